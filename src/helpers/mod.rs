//! Work that takes many calls: loading documents, reading them all, and waiting for a task.
//!
//! The helpers spawn Tokio tasks, so they run inside a Tokio runtime.

pub mod bulk;
pub mod scan;
pub mod task;

pub use bulk::{Loader, Operation};
pub use scan::Scan;
pub use task::RunningTask;
