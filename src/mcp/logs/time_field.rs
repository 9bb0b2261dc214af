//! Which field holds an event's time: the one that was named, or the date that most events have.

use serde_json::json;

use super::scope::{Scope, all_of};
use super::{column, roles};
use crate::api;
use crate::mcp::answer::fold;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::fields::{Field, Fields};
use crate::mcp::names;

const USUAL_TIME_FIELD: &str = "@timestamp";
const MOST_TIME_CANDIDATES: usize = 50;

impl Scope<'_> {
    pub(super) async fn find_time_field(&mut self, asked: &str) -> Result<Option<String>, Failure> {
        if self.fields.get(asked).is_some_and(Field::is_date) {
            return Ok(Some(asked.to_owned()));
        }
        if asked != USUAL_TIME_FIELD {
            let field = self.field(asked).await?;
            if !field.is_date() {
                refuse!("`ts_field` takes a date field, and `{asked}` is {}.", column::types(field));
            }
            return Ok(Some(asked.to_owned()));
        }
        let fields = self.fields.clone();
        let mut dates: Vec<_> = fields.leaves().filter(|(_, field)| field.is_date()).map(|(name, _)| name).collect();
        let rank = |name: &str| roles::TIME.iter().position(|usual| names::same_but_for_case(usual, name));
        dates.sort_by_key(|name| rank(name).unwrap_or(usize::MAX));
        dates.truncate(MOST_TIME_CANDIDATES);
        let counts = match dates.len() {
            0 | 1 => vec![0],
            _ => {
                self.count_each(all_of([]), dates.iter().map(|name| json!({"exists": {"field": name}})).collect())
                    .await?
            }
        };
        // Of equals the last wins, hence the reversal.
        let found = dates.iter().zip(counts).rev().max_by_key(|(_, count)| *count).map(|(name, _)| (*name).clone());
        if let Some(name) = &found {
            let choice = if dates.len() > 1 { ", the date that most events have. ts_field picks another" } else { "" };
            self.note(format!("There is no date field `{USUAL_TIME_FIELD}`, so times are `{name}`{choice}."));
        }
        Ok(found)
    }

    /// A range drops the indices that keep their time elsewhere, and the cluster says nothing of it.
    pub(super) async fn note_indices_without_time(&mut self) {
        let has_choice = self.fields.leaves().filter(|(_, field)| field.is_date()).count() > 1;
        let Some(name) = self.time_field.clone().filter(|_| has_choice && self.fields.indices.len() > 1) else {
            return;
        };
        let request = api::field_caps().index(self.index).fields(name.as_str()).include_unmapped(true);
        let fields: Fields = self.context.json(request).await.unwrap_or_default();
        if let Some(unmapped) = fields.get(&name).and_then(|field| field.0.get("unmapped")) {
            let indices = fold::names(unmapped.indices.iter().map(String::as_str));
            self.note(format!("Partial: events of {indices} have no `{name}` and are left out; see ts_field."));
        }
    }
}
