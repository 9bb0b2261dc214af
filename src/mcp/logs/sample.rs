//! A fair sample of the events that match, for what the cluster can't count.

use serde_json::{Value, json};

use super::scope::{Scope, total};
use super::time::Millis;
use crate::mcp::answer::Datum;
use crate::mcp::failure::Failure;
use crate::mcp::hits;

/// Below this, asking for fewer events won't cure a refusal.
const SMALLEST: usize = 100;

pub struct Sample {
    /// The reply, less its hits.
    pub reply: Datum,
    pub events: Vec<Event>,
}

pub struct Event {
    pub index: Datum,
    pub id: Datum,
    pub time: Option<Millis>,
    pub source: Datum,
}

impl Sample {
    pub fn total(&self) -> u64 {
        total(&self.reply)
    }

    pub fn is_partial(&self) -> bool {
        self.total() > self.events.len() as u64
    }
}

impl Event {
    /// A field's text: its first, if it has several.
    pub fn text(&self, field: &str) -> Option<&str> {
        let value = self.source.at(field);
        Some(value.items().first().unwrap_or(value).text()).filter(|text| !text.trim().is_empty())
    }
}

impl Scope<'_> {
    /// Up to `size` events, the same ones on every call. `source` is what to fetch of each.
    pub async fn sample(&mut self, query: &Value, mut size: usize, source: Value) -> Result<Sample, Failure> {
        let shuffled =
            json!({"query": query, "random_score": {"seed": 7, "field": "_seq_no"}, "boost_mode": "replace"});
        let times =
            Vec::from_iter(self.time_field.iter().map(|field| json!({"field": field, "format": "epoch_millis"})));
        let mut body = json!({"query": {"function_score": shuffled}, "_source": source, "docvalue_fields": times});
        let mut reply = loop {
            body["size"] = size.into();
            match self.search(body.clone()).await {
                Err(failure) if size > SMALLEST && asks_too_much(&failure) => size /= 5,
                reply => break reply?,
            }
        };
        let event = |mut hit: Datum| Event {
            time: hit
                .at("fields")
                .members()
                .first()
                .and_then(|(_, times)| times.at("0").number())
                .map(super::time::of_number),
            index: hit.remove("_index"),
            id: hit.remove("_id"),
            source: hit.remove("_source"),
        };
        let events = hits::take(&mut reply).into_iter().map(event).collect();
        Ok(Sample { reply, events })
    }
}

fn asks_too_much(failure: &Failure) -> bool {
    failure.is_reply_too_large() || failure.to_string().contains("Result window is too large")
}

/// A document's values by dotted path. A list is one value.
pub fn leaves(document: &Datum) -> Vec<(String, &Datum)> {
    fn visit<'a>(prefix: &str, object: &'a Datum, found: &mut Vec<(String, &'a Datum)>) {
        for (key, value) in object.members() {
            match value {
                Datum::Object(_) => visit(&format!("{prefix}{key}."), value, found),
                _ => found.push((format!("{prefix}{key}"), value)),
            }
        }
    }
    let mut found = Vec::new();
    visit("", document, &mut found);
    found
}
