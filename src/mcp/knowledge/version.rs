//! Matching versions: 11 covers 11.2 and 11.2 falls under 11, but neither is 110 or 11.20.

use serde_json::{Value, json};

pub struct Version(String);

/// `v11` and `11` are one version.
pub fn without_v(version: &str) -> &str {
    version.strip_prefix(['v', 'V']).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit())).unwrap_or(version)
}

impl Version {
    pub fn new(version: &str) -> Self {
        let version = without_v(version.trim());
        Self([".x", ".X", ".*"].iter().find_map(|any| version.strip_suffix(any)).unwrap_or(version).to_owned())
    }

    pub fn matches(&self, other: &str) -> bool {
        let covers = |wide: &str, narrow: &str| {
            narrow.strip_prefix(wide).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let other = Self::new(other);
        covers(&self.0, &other.0) || covers(&other.0, &self.0)
    }

    /// The same test as a query.
    pub fn query(&self, field: &str) -> Value {
        let wider = self.0.match_indices('.').take(8).map(|(at, _)| &self.0[..at]).chain([self.0.as_str()]);
        let (mut exact, mut either) = (Vec::new(), Vec::new());
        for v in ["", "v", "V"] {
            exact.extend(wider.clone().flat_map(|name| ["", ".x", ".X", ".*"].map(|any| format!("{v}{name}{any}"))));
            either.push(json!({"prefix": {field: format!("{v}{}.", self.0)}}));
        }
        either.push(json!({"terms": {field: exact}}));
        json!({"bool": {"should": either}})
    }
}
