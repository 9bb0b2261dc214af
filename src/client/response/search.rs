//! Replies to searches and counts.

use serde::Deserialize;
use serde_json::Value;

use super::{Aggregations, Hits};
use crate::client::{Cause, Error, Result};

/// The reply to a search or a scroll.
///
/// The cluster answers 200 even where shards failed or time ran out. `send` makes that an error, unless
/// the call sets `allow_partial_search_results`. In a raw reply, [`Search::complete`] does.
#[derive(Clone, Debug, Deserialize)]
#[serde(bound = "T: Deserialize<'de>")]
#[non_exhaustive]
pub struct Search<T = Value> {
    /// The milliseconds that the cluster took.
    #[serde(default)]
    pub took: u64,
    /// Whether the search's own `timeout` cut it short.
    #[serde(default)]
    pub timed_out: bool,
    /// Whether `terminate_after` cut it short. OpenSearch 3 also sets it on a whole search of `size` 0.
    #[serde(default)]
    pub terminated_early: bool,
    /// The shards that were asked.
    #[serde(default, rename = "_shards")]
    pub shards: Shards,
    /// The clusters that were asked, in a search across clusters.
    #[serde(rename = "_clusters")]
    pub clusters: Option<Clusters>,
    /// The hits and their total.
    #[serde(default)]
    pub hits: Hits<T>,
    /// The aggregations, by name.
    #[serde(default)]
    pub aggregations: Aggregations,
    /// The suggestions, by name.
    pub suggest: Option<Value>,
    /// The id that gets the next page of a scroll.
    #[serde(rename = "_scroll_id")]
    pub scroll_id: Option<String>,
    /// The newest id of the point in time.
    pub pit_id: Option<String>,
}

impl<T> Search<T> {
    /// What keeps this from being the whole answer, if anything does.
    pub fn shortfall(&self) -> Option<String> {
        let skipped_clusters = self.clusters.filter(|clusters| clusters.successful < clusters.total);
        self.shards
            .shortfall()
            .or_else(|| skipped_clusters.map(|of| format!("{} of {} clusters answered", of.successful, of.total)))
            .or_else(|| self.timed_out.then(|| "the search timed out on the cluster".to_owned()))
    }

    /// This reply, or [`Error::Incomplete`] where shards or clusters are missing from it or it timed out.
    pub fn complete(self) -> Result<Self> {
        self.shortfall().map_or(Ok(self), |shortfall| Err(Error::Incomplete(shortfall)))
    }

    /// The documents of this page.
    pub fn into_sources(self) -> impl Iterator<Item = T> {
        self.hits.hits.into_iter().map(|hit| hit.source)
    }
}

/// How many shards took part.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Shards {
    /// The shards that the call concerns.
    pub total: u64,
    /// Those that answered, the skipped ones included.
    pub successful: u64,
    /// Those that could not hold a match.
    pub skipped: u64,
    /// Those that failed. A shard that is not allocated may count in neither this nor `successful`.
    pub failed: u64,
    /// The failures, with repeats left out.
    pub failures: Vec<ShardFailure>,
}

impl Shards {
    /// How many shards of a read are missing and why, if any are.
    pub fn shortfall(&self) -> Option<String> {
        (self.failed > 0 || self.successful < self.total).then(|| {
            let why = self.failures.first().map(|failure| format!(" ({})", failure.reason)).unwrap_or_default();
            format!("{} of {} shards answered{why}", self.successful, self.total)
        })
    }
}

/// Why a shard did not answer.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ShardFailure {
    /// The shard's index.
    #[serde(alias = "_index")]
    pub index: Option<String>,
    /// The shard's number, or -1.
    #[serde(alias = "_shard")]
    pub shard: Option<i64>,
    /// The id of its node.
    #[serde(alias = "_node")]
    pub node: Option<String>,
    /// What went wrong.
    pub reason: Cause,
}

/// How many clusters took part.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Clusters {
    /// The clusters that the search names.
    pub total: u64,
    /// Those that answered.
    pub successful: u64,
    /// Those that could not be reached.
    pub skipped: u64,
}

/// The reply to `count`. Where shards are missing from it, `send` gives an error.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Count {
    /// The matches on the shards that answered.
    pub count: u64,
    /// The shards that were asked.
    #[serde(default, rename = "_shards")]
    pub shards: Shards,
}
