//! A date bound in epoch seconds, which most date fields read as milliseconds, and so as January 1970.

use std::ops::Range;

use serde_json::{Value, json};

use super::{Clause, Inspection, Kind, zero};

/// The years 2001 to 2286.
const LIKELY_SECONDS: Range<f64> = 1e9..1e10;

impl Inspection<'_> {
    pub(super) async fn seconds_read_as_millis(&self) -> Option<String> {
        for (clause, bound) in self.clauses.iter().filter_map(|clause| Some((clause, bound_in_seconds(clause)?))) {
            let name = &clause.field;
            if !self.fields().await?.get(name).is_some_and(|field| field.is("date") || field.is("date_nanos")) {
                continue;
            }
            // Only the mapping knows the field's format, so this asks whether the two readings differ.
            let as_written = json!({"range": {name: {"lt": bound}}});
            let as_seconds = json!({"range": {name: {"lt": bound, "format": "epoch_second"}}});
            let between = json!({"bool": {"filter": as_seconds, "must_not": as_written}});
            if zero::matches(self, &zero::within_nested(clause, &between)).await == Some(true) {
                return Some(format!(
                    "`{name}` does not read {bound} as epoch seconds. Add \"format\":\"epoch_second\" to the range."
                ));
            }
        }
        None
    }
}

fn bound_in_seconds(clause: &Clause) -> Option<&Value> {
    let range = Some(&clause.query["range"][&clause.field]).filter(|_| clause.kind == Kind::Range)?;
    let is_likely = |bound: &&Value| {
        bound.as_f64().or_else(|| bound.as_str()?.parse().ok()).is_some_and(|number| LIKELY_SECONDS.contains(&number))
    };
    let mut bounds = ["gte", "gt", "from", "lte", "lt", "to"].into_iter().map(|key| &range[key]);
    bounds.find(is_likely).filter(|_| range.get("format").is_none())
}
