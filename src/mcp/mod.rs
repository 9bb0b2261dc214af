//! The MCP server behind the `es7-mcp` binary.
//!
//! A call passes through `server` (the protocol), `toolbox` (gates and arguments) and a handler in
//! `tools`, which reaches the cluster through `context` alone and returns an `answer`.

mod answer;
mod arguments;
mod audit;
mod caller;
mod cli;
mod config;
mod context;
mod doctor;
mod failure;
mod fields;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzz;
mod gates;
mod guard;
mod hits;
mod http;
mod install;
mod knowledge;
mod logs;
mod menu;
mod names;
mod partial;
mod privileges;
mod profile;
mod prompts;
mod query;
mod secrets;
mod server;
mod skills;
mod stdio;
mod toolbox;
mod tools;

pub use cli::main;

/// Property tests take the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
