//! Log investigation: the logs set, and the engine that the opensearch profile shares with it.
//!
//! A tool opens a `scope` (indices, filter and time), computes a typed result, and gives that in the
//! form that the server speaks.

mod column;
pub mod compare;
pub mod discover;
pub mod events;
pub mod explain;
pub mod histogram;
mod interval;
mod message;
mod miner;
pub mod patterns;
mod roles;
mod sample;
mod scope;
pub mod spike;
pub mod sql;
pub mod stats;
pub mod time;
mod time_field;
pub mod timeline;
pub mod values;

use std::sync::Arc;

pub use scope::{WHOLE_HISTORY, all_of};

use super::answer::{Answer, Datum, rounded};

#[derive(Clone)]
pub struct Settings {
    /// Answers have mcp-opensearch's JSON keys.
    pub is_profile: bool,
    /// The profile's user name, which its connection test reports.
    pub user: Option<Arc<str>>,
    pub most_hits: usize,
    pub most_buckets: usize,
    pub most_values: usize,
    pub most_fields: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { is_profile: false, user: None, most_hits: 200, most_buckets: 2000, most_values: 1000, most_fields: 20 }
    }
}

/// A result that the logs set and the profile both serve.
trait Findings {
    fn lean(self) -> Answer;
    /// Under mcp-opensearch's keys.
    fn keyed(self) -> Answer;
}

/// A size within its limit, with a notice if it had to be lowered.
pub fn capped(name: &str, asked: i64, limit: usize) -> (usize, Option<String>) {
    match usize::try_from(asked) {
        Ok(asked) if asked <= limit => (asked, None),
        _ => (limit, Some(format!("`{name}` is capped at {limit}; {asked} was asked for."))),
    }
}

fn percent(part: u64, whole: u64) -> f64 {
    rounded(100.0 * part as f64 / whole.max(1) as f64, 1)
}

fn doc_count(bucket: &Datum) -> u64 {
    bucket.at("doc_count").count().unwrap_or(0)
}
