//! Real servers, a mock and sample data for tests, the demo and benchmarks.
//!
//! Every call blocks and needs no runtime, so async tests can make it too.
//!
//! ```no_run
//! use serde_json::json;
//!
//! for target in testbed::targets() {
//!     let index = target.name("books");
//!     target.load(&index, [json!({"title": "Emma"})]);
//!     assert_eq!(target.get(&format!("/{index}/_count"))["count"], 1);
//! }
//! ```

mod cluster;
pub mod data;
mod http;
mod install;
pub mod mock;
mod server;
mod shared;
mod target;

pub use cluster::{ADMIN, Authority, Builder, Certificates, Cluster, Kept, READER, User};
pub use install::{fetch, maven_artifact};
pub use server::{Product, Server, Version};
pub use shared::{shared, shared_secured, shared_tls, targets};
pub use target::Target;
