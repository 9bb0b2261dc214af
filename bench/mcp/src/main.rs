//! Measures a built `es7-mcp` from outside, and prints the tables of the docs. It reads `/proc`, so it needs Linux.

mod callers;
mod host;
mod http;
mod knowledge;
mod peers;
mod process;
mod replay;
mod servers;
mod soak;
mod stdio;
mod tour;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, Subcommand};

use servers::Server;

/// Benchmarks and the soak test of es7-mcp.
#[derive(Parser)]
struct Options {
    /// A built es7-mcp to measure, in place of a release build of this checkout
    #[arg(long, global = true, value_name = "PATH")]
    server: Option<PathBuf>,
    #[command(subcommand)]
    measure: Measure,
}

#[derive(Subcommand)]
enum Measure {
    /// Tokens, time and memory beside the Elasticsearch MCP servers on npm and PyPI
    Peers(peers::Options),
    /// Every tool through stdio and HTTP, on a small or a large cluster
    Tools(tour::Options),
    /// Many callers at once over HTTP, each with rights of their own
    Callers(callers::Options),
    /// The quality and time of knowledge search
    Knowledge(knowledge::Options),
    /// Mixed calls with cancellations, bad arguments, broken replies and a node's restart
    Soak(soak::Options),
}

fn main() -> Result<()> {
    let options = Options::parse();
    let ours = Server::ours(options.server)?;
    match options.measure {
        Measure::Peers(options) => peers::run(&ours, &options),
        Measure::Tools(options) => tour::run(&ours, &options),
        Measure::Callers(options) => callers::run(&ours, &options),
        Measure::Knowledge(options) => knowledge::run(&ours, options),
        Measure::Soak(options) => soak::run(&ours, &options),
    }
}

fn table_header(columns: &[&str]) {
    println!("\n| {} |\n|---{}|", columns.join(" | "), "|--:".repeat(columns.len() - 1));
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}
