//! The client through its public API: on real nodes, and on mocks for the faults that those cannot be made to show.

mod auth;
#[cfg(feature = "aws")]
mod aws;
mod bulk;
mod dashboards;
mod failover;
mod missing;
mod oauth;
mod responses;
mod retries;
mod scan;
mod support;
mod task;
mod tls;
mod variables;
mod wire;
