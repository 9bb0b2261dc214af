//! What a query asks of which fields, and what must be said so that its result does not mislead.

mod clauses;
mod lucene;
mod zero;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

pub use clauses::{Clause, Kind};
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
}

impl<'a> Inspection<'a> {
    pub fn new(context: &'a Context<'a>, index: &'a str, body: &Object) -> Self {
        Self { context, index, clauses: clauses::of_body(body) }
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
        let Some(fields) = self.fields().await else { return partial };
        let is_whole = partial.is_empty();

        let conflicts = self.conflicts(&fields);
        let unusable = [self.missing(&fields).await, self.outside_nested(&fields)].concat();
        let zero = if matches == 0 && is_whole {
            zero::explain(self, &fields, !unusable.is_empty()).await
        } else {
            Vec::new()
        };
        [conflicts, partial, unusable, zero].concat()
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

    /// The clauses whose field no index has, judged by a fresh list of all fields, which comes with them.
    pub async fn on_missing_fields(&self, known: &Fields) -> Option<(Vec<&Clause>, Fields)> {
        let lacks = |fields: &Fields, name: &str| {
            let has_free_keys = ["flattened", "flat_object", "rank_features"]
                .iter()
                .any(|kind| fields.parent_of_type(name, kind).is_some());
            name != "*" && fields.matching(name).next().is_none() && !has_free_keys
        };
        if !self.clauses.iter().any(|clause| lacks(known, &clause.field)) {
            return None;
        }
        let all = self.context.fields_now(self.index, "*").await.ok().filter(|all| all.failures.is_empty())?;
        Some((self.clauses.iter().filter(|clause| lacks(&all, &clause.field)).collect(), all))
    }

    async fn missing(&self, known: &Fields) -> Vec<String> {
        let Some((clauses, all)) = self.on_missing_fields(known).await else { return Vec::new() };
        let missing: BTreeSet<_> = clauses.iter().map(|clause| clause.field.as_str()).collect();
        let notice = |name: &str| match names::nearest(name, all.leaves().map(|(name, _)| name.as_str())) {
            Some(nearest) => format!("The field `{}` does not exist. Did you mean `{nearest}`?", names::short(name)),
            None => format!("The field `{}` does not exist; field_caps lists those that do.", names::short(name)),
        };
        missing.into_iter().take(MOST_FIELD_NOTICES).map(notice).collect()
    }

    fn outside_nested(&self, fields: &Fields) -> Vec<String> {
        let notice = |clause: &Clause| {
            let parent = fields
                .parent_of_type(&clause.field, "nested")
                .filter(|_| clause.nested.is_none() && fields.get(&clause.field).is_some())?;
            let wrapper = if clause.kind == Kind::Aggregation { "aggregation" } else { "query" };
            Some(format!(
                "`{}` lies in the nested field `{parent}`: wrap it in a nested {wrapper} with that path.",
                clause.field
            ))
        };
        let notices: BTreeSet<_> =
            self.clauses.iter().filter(|clause| clause.kind != Kind::Sort).filter_map(notice).collect();
        notices.into_iter().take(MOST_FIELD_NOTICES).collect()
    }
}

/// The keys of a search body, as opposed to the names of queries.
const BODY_KEYS: [&str; 32] = [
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
    if let Some(key) = body.keys().find(|key| *key != "query") {
        refuse!(
            "`query` takes one query clause, such as {{\"term\":{{\"level\":\"error\"}}}}, and no `{}`.",
            names::short(key)
        );
    }
    body.retain(|_, query| !query.is_null() && *query != Value::Object(Object::new()));
    Ok(body)
}
