//! A date bound in epoch seconds, which most date fields read as milliseconds, and so as January 1970.

use std::ops::Range;

use serde_json::{Value, json};

use super::zero::{self, Verdict};
use super::{Clause, Inspection};
use crate::mcp::fields::Field;

/// The years 2001 to 2286.
const LIKELY_SECONDS: Range<f64> = 1e9..1e10;

impl Inspection<'_> {
    /// The first bound that is misread, or that could not be checked.
    pub(super) async fn epoch_seconds(&self) -> Verdict {
        for (clause, bound) in self.clauses.iter().filter_map(|clause| Some((clause, latest_bound(clause)?))) {
            match self.is_misread(clause, bound).await {
                Some(false) => {}
                Some(true) => {
                    return Verdict::Slip(format!(
                        "`{}` does not read {bound} as epoch seconds. Give a date, or a range with a format.",
                        clause.field
                    ));
                }
                None => return Verdict::Unknown,
            }
        }
        Verdict::Matches
    }

    /// Only the mapping knows a field's format, so this asks which reading has documents before it.
    async fn is_misread(&self, clause: &Clause, bound: u64) -> Option<bool> {
        if !self.fields().await?.get(&clause.field).is_some_and(Field::is_date) {
            return Some(false);
        }
        let has_any = async |range: Value| {
            zero::matches(self, &zero::within_nested(clause, &json!({"range": {&clause.field: range}}))).await
        };
        Some(!has_any(json!({"lte": bound})).await? && has_any(json!({"lte": bound, "format": "epoch_second"})).await?)
    }
}

fn latest_bound(clause: &Clause) -> Option<u64> {
    let numbers: Vec<f64> = match (&clause.query["range"][&clause.field], &clause.query["query_string"]["query"]) {
        (Value::Object(range), _) if !range.contains_key("format") => {
            range.values().filter_map(|bound| bound.as_f64().or_else(|| bound.as_str()?.parse().ok())).collect()
        }
        (_, Value::String(term)) if term.contains(['<', '>', '[', '{']) => {
            term.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
        }
        _ => return None,
    };
    numbers.into_iter().filter(|number| LIKELY_SECONDS.contains(number)).map(|number| number as u64).max()
}
