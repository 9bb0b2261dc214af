//! Measures knowledge search through a built `es7-mcp`. docs/knowledge.md has the commands.

mod latency;
mod quality;
mod server;

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use testbed::{Cluster, Server};

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Measures search_knowledge on a node of its own.
#[derive(Parser)]
struct Options {
    /// The es7-mcp to measure
    #[arg(long, default_value = "target/release/es7-mcp")]
    binary: PathBuf,
    /// The server to start
    #[arg(long, default_value = "7.10")]
    server: Server,
    #[command(subcommand)]
    measure: Measure,
}

#[derive(Subcommand)]
enum Measure {
    /// nDCG@10 by keyword alone, and with the model that the build or the ES_EMBEDDING_ variables give
    Quality {
        /// Holds documents.jsonl (id, title, text) and queries.jsonl (query, relevant)
        folder: PathBuf,
    },
    /// Time per search over made-up text, with made-up vectors from a mock endpoint
    Latency {
        #[arg(default_values_t = [10_000, 100_000])]
        chunks: Vec<usize>,
    },
}

#[tokio::main]
async fn main() -> Fallible {
    let options = Options::parse();
    let cluster = Cluster::builder(options.server).normal_jvm().heap_mb(1024).start()?;
    let program = server::Program::new(options.binary, cluster.url());
    match options.measure {
        Measure::Quality { folder } => quality::run(program, &folder).await,
        Measure::Latency { chunks } => latency::run(program, &cluster, &chunks).await,
    }
}
