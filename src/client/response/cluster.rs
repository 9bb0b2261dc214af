//! Replies about the cluster as a whole.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

/// The reply to a change of the cluster's state.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Acknowledged {
    /// Whether every node confirmed in time. If not, the change may still take effect.
    pub acknowledged: bool,
    /// Whether enough shards of the index started in time.
    pub shards_acknowledged: Option<bool>,
    /// The index that was created, with any date math worked out.
    pub index: Option<String>,
}

/// The reply to `info`. It displays as product and version, such as `OpenSearch 2.19.1`.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Info {
    /// The name of the node that answered.
    #[serde(default)]
    pub name: String,
    /// The cluster's name.
    #[serde(default)]
    pub cluster_name: String,
    /// The cluster's unique id.
    #[serde(default)]
    pub cluster_uuid: String,
    /// The node's build.
    pub version: Version,
    /// The makers' motto.
    #[serde(default)]
    pub tagline: String,
}

/// A node's build.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Version {
    /// Such as `7.17.29`.
    pub number: String,
    /// `opensearch`, or absent.
    pub distribution: Option<String>,
    /// `default` or `oss`, on Elasticsearch.
    pub build_flavor: Option<String>,
    /// The version of Lucene.
    pub lucene_version: Option<String>,
}

impl Info {
    /// Whether this is OpenSearch, even where it is set to claim 7.10.2.
    pub fn is_opensearch(&self) -> bool {
        self.version.distribution.as_deref() == Some("opensearch") || self.tagline.contains("OpenSearch")
    }

    /// `Elasticsearch` or `OpenSearch`.
    pub fn product(&self) -> &'static str {
        if self.is_opensearch() { "OpenSearch" } else { "Elasticsearch" }
    }
}

impl fmt::Display for Info {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.product(), self.version.number)
    }
}

/// The reply to `cluster.health`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Health {
    /// The cluster's name.
    pub cluster_name: String,
    /// The status of the worst index.
    pub status: HealthStatus,
    /// Whether a `wait_for_*` condition was not met in time. The status is then 408, so `send` gives an error.
    pub timed_out: bool,
    /// All nodes.
    pub number_of_nodes: u64,
    /// The nodes that hold data.
    pub number_of_data_nodes: u64,
    /// The primary shards that serve.
    pub active_primary_shards: u64,
    /// The primaries and replicas that serve.
    pub active_shards: u64,
    /// The shards that move between nodes.
    pub relocating_shards: u64,
    /// The shards that are starting.
    pub initializing_shards: u64,
    /// The shards that have no node.
    pub unassigned_shards: u64,
    /// Those of them that wait for their node to come back.
    pub delayed_unassigned_shards: u64,
    /// The changes of cluster state that wait.
    pub number_of_pending_tasks: u64,
    /// How long the oldest of them has waited.
    pub task_max_waiting_in_queue_millis: u64,
    /// The share of all shards that serve.
    #[serde(deserialize_with = "super::hit::optional_float")]
    pub active_shards_percent_as_number: Option<f64>,
    /// Each index, with `level=indices`.
    pub indices: BTreeMap<String, IndexHealth>,
}

/// The health of one index.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct IndexHealth {
    /// The status of its worst shard.
    pub status: HealthStatus,
    /// Its primary shards.
    pub number_of_shards: u64,
    /// The replicas of each.
    pub number_of_replicas: u64,
    /// The primary shards that serve.
    pub active_primary_shards: u64,
    /// The primaries and replicas that serve.
    pub active_shards: u64,
    /// The shards that move between nodes.
    pub relocating_shards: u64,
    /// The shards that are starting.
    pub initializing_shards: u64,
    /// The shards that have no node.
    pub unassigned_shards: u64,
}

/// Whether all shards have a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HealthStatus {
    /// All have.
    Green,
    /// A replica has none.
    Yellow,
    /// A primary has none, so data is missing.
    Red,
    /// The reply does not say.
    #[default]
    #[serde(other)]
    Unknown,
}

impl fmt::Display for HealthStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Green => "green",
            Self::Yellow => "yellow",
            Self::Red => "red",
            Self::Unknown => "unknown",
        })
    }
}
