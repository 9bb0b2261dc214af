//! What `send` returns for the endpoints that services use most.
//!
//! The types ignore fields that they do not know, and default those that some versions or a
//! `filter_path` leave out. For anything else, [`send_raw`](crate::Input::send_raw) gives the bytes.

pub mod aggregation;
mod bulk;
mod cluster;
mod document;
mod hit;
mod multi_search;
mod search;
mod task;

pub use aggregation::Aggregations;
pub use bulk::{Action, Bulk, BulkItem};
pub use cluster::{Acknowledged, Health, HealthStatus, IndexHealth, Info, Version};
pub use document::{Document, MultiGet, MultiGetItem, WriteResult, Written};
pub use hit::{Hit, Hits, InnerHits, Nested, Relation, SortValues, Total};
pub use multi_search::{MultiSearch, SearchFailure};
pub use search::{Clusters, Count, Search, ShardFailure, Shards};
pub use task::{ByQuery, Progress, Task, TaskFailure, TaskInfo};
