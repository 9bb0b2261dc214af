//! What a query asks of which fields, and what must be said so that its result does not mislead.

mod body;
mod clauses;
mod epoch;
mod exclusions;
mod index;
mod lucene;
mod missing;
mod slips;
mod zero;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

pub use body::{BODY_KEYS, as_body, one_or_many, only_query};
pub use clauses::{Clause, Kind, has_condition};
pub use index::{idle_patterns, no_index, no_index_reached};
pub use missing::{absent_from, only_stored};

use super::answer::Datum;
use super::context::Context;
use super::failure::Failure;
use super::fields::Fields;
use super::partial;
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
        if let Some(notice) = no_index_reached(self.context, Some(self.index), reply).await {
            return vec![notice];
        }
        self.context.field_cache.saw_shards(self.index, reply.at("_shards.total").count().unwrap_or(0));
        let partial = partial::notices(reply);
        let mut slips = self.slips().await;
        if let zero::Verdict::Slip(slip) = self.epoch_seconds().await {
            slips.push(slip);
        }
        let Some(fields) = self.fields().await else { return [partial, slips].concat() };
        let is_whole = partial.is_empty();

        let conflicts = self.conflicts(&fields);
        let unusable = [self.missing(&fields).await, self.outside_nested(&fields).await].concat();
        let causes = match matches {
            _ if !is_whole => Vec::new(),
            0 => {
                let causes = zero::explain(self, &fields, !unusable.is_empty() || !slips.is_empty());
                let (closed, causes) = tokio::join!(index::closed_in(self.context, self.index), causes);
                closed.into_iter().chain(causes).collect()
            }
            _ => self.idle_exclusions(&fields).await,
        };
        [conflicts, partial, slips, unusable, causes].concat()
    }

    /// Puts a field's differing types, or why it is not mapped, before the cluster's own error, which says neither.
    pub async fn explain(&self, failure: Failure) -> Failure {
        let fields = if matches!(failure.status(), Some(400 | 500)) { self.fields().await } else { None };
        let Some(fields) = fields else { return failure };
        match [self.conflicts(&fields), self.missing(&fields).await].concat() {
            causes if causes.is_empty() => failure,
            causes => Failure::new(format!("{} The cluster said: {failure}", causes.join(" "))),
        }
    }

    fn conflicts(&self, fields: &Fields) -> Vec<String> {
        let named =
            self.clauses.iter().filter(|clause| clause.field != "*").flat_map(|clause| fields.matching(&clause.field));
        // A sub-field is mostly absent where its field has another type, and the cluster does not list that.
        let owner = |name| fields.fields.get_key_value(fields.owner_of(name)?);
        let conflicts: BTreeSet<_> = named
            .filter_map(|(name, field)| if field.has_conflict() { Some((name, field)) } else { owner(name) })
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
        absent_from(self.context, self.index, self.wanted.iter().map(String::as_str), hits).await
    }

    async fn missing(&self, known: &Fields) -> Vec<String> {
        let expected = self.clauses.iter().filter(|clause| !(clause.kind == Kind::Sort && clause.optional));
        missing::among(self.context, self.index, expected.map(|clause| clause.field.as_str()).collect(), known).await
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
