//! What a query asks of which fields, and what must be said so that its result does not mislead.

mod clauses;
mod exclusions;
mod lucene;
mod slips;
mod zero;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

pub use clauses::{Clause, Kind, has_condition};

pub use zero::no_index;

use super::answer::Datum;
use super::context::Context;
use super::failure::{Failure, refuse};
use super::fields::Fields;
use super::{names, partial};
use crate::curated::Object;

/// Notices about more fields than this would bury the answer.
const MOST_FIELD_NOTICES: usize = 5;

/// The fields that a search body names, and how.
pub struct Inspection<'a> {
    context: &'a Context<'a>,
    index: &'a str,
    pub clauses: Vec<Clause>,
    /// Whether an empty list of hits means that nothing matched.
    pub asks_for_first_hits: bool,
    /// The fields that each hit is to show.
    wanted: Vec<String>,
    /// The query, where a `min_score` may drop what it matches.
    scored_query: Option<Value>,
    query_strings: Vec<Value>,
}

impl<'a> Inspection<'a> {
    pub fn new(context: &'a Context<'a>, index: &'a str, body: &Object) -> Self {
        let is_zero = |key| body.get(key).map(|number| *number == 0 || number == "0");
        Self {
            context,
            index,
            clauses: clauses::of_body(body),
            asks_for_first_hits: is_zero("size") != Some(true)
                && is_zero("from") != Some(false)
                && !body.contains_key("search_after"),
            wanted: clauses::wanted_fields(body),
            scored_query: body.get("min_score").and(body.get("query")).cloned(),
            query_strings: body.get("query").map(slips::query_strings).unwrap_or_default(),
        }
    }

    /// What the cluster says of the named fields. Nothing where the user may not look.
    pub async fn fields(&self) -> Option<Arc<Fields>> {
        let names = self.clauses.iter().map(|clause| clause.field.as_str()).filter(|name| *name != "*");
        self.context.fields(self.index, names).await.ok()
    }

    /// All that must be said of a search's or count's reply in which `matches` documents matched.
    pub async fn notices(&self, reply: &Datum, matches: u64) -> Vec<String> {
        let shards = reply.at("_shards.total").count();
        if shards == Some(0) {
            return vec![no_index(self.context, self.index).await];
        }
        self.context.field_cache.saw_shards(self.index, shards.unwrap_or(0));
        let partial = partial::notices(reply);
        let slips = self.slips().await;
        let Some(fields) = self.fields().await else { return [partial, slips].concat() };
        let is_whole = partial.is_empty();

        let conflicts = self.conflicts(&fields);
        let unusable = [self.missing(&fields).await, self.outside_nested(&fields).await].concat();
        let causes = match matches {
            _ if !is_whole => Vec::new(),
            0 => zero::explain(self, &fields, !unusable.is_empty() || !slips.is_empty()).await,
            _ => self.idle_exclusions(&fields).await,
        };
        [conflicts, partial, slips, unusable, causes].concat()
    }

    /// Puts a field's differing types before the cluster's own error, which does not name them.
    pub async fn explain(&self, failure: Failure) -> Failure {
        let fields = if matches!(failure.status(), Some(400 | 500)) { self.fields().await } else { None };
        match fields.map(|fields| self.conflicts(&fields)).filter(|conflicts| !conflicts.is_empty()) {
            Some(conflicts) => Failure::new(format!("{} The cluster said: {failure}", conflicts.join(" "))),
            None => failure,
        }
    }

    fn conflicts(&self, fields: &Fields) -> Vec<String> {
        let named =
            self.clauses.iter().filter(|clause| clause.field != "*").flat_map(|clause| fields.matching(&clause.field));
        let conflicts: BTreeSet<_> = named
            .filter(|(_, field)| field.has_conflict())
            .map(|(name, field)| (name, field.types_by_index()))
            .collect();
        let notice = |(name, types)| {
            format!(
                "`{name}` has different types: {types}. The result may be incomplete; query these indices separately."
            )
        };
        conflicts.into_iter().take(MOST_FIELD_NOTICES).map(notice).collect()
    }

    /// Notices for the fields that the hits were to show, and that neither they nor the mapping have.
    pub async fn absent_from(&self, hits: &[Datum]) -> Vec<String> {
        let is_in = |hit: &Datum, name: &str| {
            let lies_in_list =
                name.match_indices('.').any(|(end, _)| !hit.at("_source").at(&name[..end]).items().is_empty());
            lies_in_list || ["_source", "fields"].iter().any(|part| hit.at(part).find(name).is_some())
        };
        let names = self.wanted.iter().map(String::as_str);
        let absent: Vec<_> =
            names.filter(|name| !hits.is_empty() && !hits.iter().any(|hit| is_in(hit, name))).collect();
        match self.context.fields(self.index, absent.clone()).await {
            Ok(known) => self.missing_among(absent, &known).await,
            Err(_) => Vec::new(),
        }
    }

    async fn missing(&self, known: &Fields) -> Vec<String> {
        let expected = self.clauses.iter().filter(|clause| !(clause.kind == Kind::Sort && clause.optional));
        self.missing_among(expected.map(|clause| clause.field.as_str()).collect(), known).await
    }

    /// A field counts as missing only once a fresh list of all fields lacks it too.
    async fn missing_among(&self, names: Vec<&str>, known: &Fields) -> Vec<String> {
        if !names.iter().any(|name| lacks(known, name)) {
            return Vec::new();
        }
        let Some(all) = self.context.fields_now(self.index, "*").await.ok().filter(|all| all.failures.is_empty())
        else {
            return Vec::new();
        };
        let missing: BTreeSet<_> = names.into_iter().filter(|name| lacks(&all, name)).collect();
        missing.into_iter().take(MOST_FIELD_NOTICES).map(|name| does_not_exist(name, &all)).collect()
    }

    async fn outside_nested(&self, fields: &Fields) -> Vec<String> {
        let (mut notices, mut seen) = (Vec::new(), BTreeSet::new());
        for clause in &self.clauses {
            if clause.kind != Kind::Sort
                && clause.nested.is_none()
                && notices.len() < MOST_FIELD_NOTICES
                && seen.insert(&clause.field)
            {
                notices.extend(self.needs_nested(clause, fields).await);
            }
        }
        notices
    }

    async fn needs_nested(&self, clause: &Clause, fields: &Fields) -> Option<String> {
        let parent = fields
            .nested_path(&clause.field)
            .filter(|_| clause.nested.is_none() && fields.get(&clause.field).is_some())?;
        // A mapping can copy nested values to the root, and then no wrapper is needed.
        if zero::matches(self, &json!({"exists": {"field": clause.field}})).await == Some(true) {
            return None;
        }
        let wrapper = if clause.kind == Kind::Aggregation { "aggregation" } else { "query" };
        Some(format!(
            "`{}` lies in the nested field `{parent}`: wrap it in a nested {wrapper} with that path.",
            clause.field
        ))
    }
}

fn lacks(fields: &Fields, name: &str) -> bool {
    let has_free_keys =
        || ["flattened", "flat_object", "rank_features"].iter().any(|kind| fields.parent_of_type(name, kind).is_some());
    name != "*" && fields.matching(name).next().is_none() && !has_free_keys()
}

fn does_not_exist(name: &str, all: &Fields) -> String {
    // Models add `.keyword` to fields that are keywords already.
    let parent = name
        .rsplit_once('.')
        .map(|(parent, _)| parent)
        .filter(|parent| all.get(parent).is_some_and(|field| !field.is_parent()));
    let exact = parent.map(|parent| all.keyword_of(parent).unwrap_or(parent));
    match exact.or_else(|| names::nearest(name, all.leaves().map(|(name, _)| name.as_str()))) {
        Some(nearest) => format!("The field `{}` does not exist. Did you mean `{nearest}`?", names::short(name)),
        None => format!("The field `{}` does not exist; field_caps lists those that do.", names::short(name)),
    }
}

/// The items of an array, or the value itself, as the cluster takes either.
pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The keys of a search body, as opposed to the names of queries.
pub const BODY_KEYS: [&str; 32] = [
    "query",
    "size",
    "from",
    "sort",
    "aggs",
    "aggregations",
    "_source",
    "fields",
    "docvalue_fields",
    "stored_fields",
    "script_fields",
    "runtime_mappings",
    "highlight",
    "post_filter",
    "rescore",
    "collapse",
    "suggest",
    "search_after",
    "pit",
    "slice",
    "min_score",
    "track_total_hits",
    "track_scores",
    "timeout",
    "terminate_after",
    "explain",
    "profile",
    "version",
    "seq_no_primary_term",
    "indices_boost",
    "stats",
    "ext",
];

/// Models mix up a search body and the query inside it. Either becomes a body.
pub fn as_body(mut given: Object) -> Object {
    let mut others = given.keys().filter(|key| !BODY_KEYS.contains(&key.as_str()));
    if let (Some(kind), None, false) = (others.next().cloned(), others.next(), given.contains_key("query")) {
        let is_misspelt_key = BODY_KEYS.iter().any(|key| key.len() > 4 && strsim::damerau_levenshtein(key, &kind) == 1);
        if !is_misspelt_key && let Some(clause) = given.shift_remove_entry(&kind) {
            given.insert("query".to_owned(), Object::from_iter([clause]).into());
        }
    }
    given
}

/// A body with nothing but a query, for the calls that would ignore anything else.
pub fn only_query(given: Option<Object>) -> Result<Object, Failure> {
    let mut body = as_body(given.unwrap_or_default());
    if body.keys().filter(|key| !BODY_KEYS.contains(&key.as_str())).count() > 1 {
        refuse!("`query` takes one clause. Join several with {{\"bool\":{{\"must\":[{{…}},{{…}}]}}}}.");
    }
    if let Some(key) = body.keys().find(|key| *key != "query") {
        refuse!(
            "`query` takes one query clause, such as {{\"term\":{{\"level\":\"error\"}}}}, and no `{}`.",
            names::short(key)
        );
    }
    body.retain(|_, query| !query.is_null() && *query != Value::Object(Object::new()));
    Ok(body)
}
