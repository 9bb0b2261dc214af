//! The search body of a scan. The caller's parts stay as they were written, digit for digit.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::{Error, Result};

/// What the scan sets itself, or what would make a page something other than the next hits.
const REFUSED_KEYS: [&str; 10] =
    ["aggregations", "aggs", "collapse", "from", "pit", "rescore", "search_after", "size", "slice", "terminate_after"];

#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub(super) struct Body {
    parts: BTreeMap<String, Box<RawValue>>,
    #[serde(skip)]
    mistake: Option<String>,
}

impl Body {
    pub fn set<V: Serialize + ?Sized>(&mut self, key: &str, value: &V) {
        match to_raw_value(value) {
            Ok(value) => _ = self.parts.insert(key.to_owned(), value),
            Err(error) => self.mistake = Some(format!("`{key}` cannot be written as JSON: {error}")),
        }
    }

    pub fn merge<B: Serialize + ?Sized>(&mut self, body: &B) {
        match serde_json::to_vec(body).and_then(|json| serde_json::from_slice(&json)) {
            Ok(mut parts) => self.parts.append(&mut parts),
            Err(error) => self.mistake = Some(format!("the body is no JSON object: {error}")),
        }
    }

    pub fn check(&self, slices: u32) -> Result<()> {
        let problem = if let Some(mistake) = &self.mistake {
            mistake.clone()
        } else if let Some(key) = REFUSED_KEYS.iter().find(|key| self.parts.contains_key(**key)) {
            format!("a scan reads every hit and does its own paging, so its body takes no `{key}`")
        } else if slices > 1 && !self.sort().is_empty() {
            "slices come mixed, so their hits cannot be sorted; use `sort` or `slices`".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::InvalidRequest { endpoint: "scan", problem })
    }

    /// Makes `field` the last thing to sort by.
    pub fn break_ties_by(&mut self, field: &str) {
        let last = to_raw_value(field).unwrap_or_default();
        let sort: Vec<_> = self.sort().into_iter().chain([last]).collect();
        self.set("sort", &sort);
    }

    fn sort(&self) -> Vec<Box<RawValue>> {
        let Some(sort) = self.parts.get("sort") else { return Vec::new() };
        serde_json::from_str(sort.get()).unwrap_or_else(|_| vec![sort.clone()])
    }
}
