//! The admin set's diagnostics.

pub mod allocation;
pub mod diagnose;
pub mod nodes;
pub mod settings;
pub mod shards;
mod symptoms;
