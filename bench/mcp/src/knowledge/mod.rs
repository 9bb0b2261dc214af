//! Knowledge search on a node of its own.

mod latency;
mod program;
mod quality;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use testbed::Cluster;

use crate::servers::Server;

#[derive(Args)]
pub struct Options {
    /// The node to start
    #[arg(long, default_value = "7.10")]
    node: testbed::Server,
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

pub fn run(ours: &Server, options: Options) -> Result<()> {
    let cluster = Cluster::builder(options.node).normal_jvm().heap_mb(1024).start()?;
    let program = program::Program::new(ours.program.clone(), cluster.url());
    match options.measure {
        Measure::Quality { folder } => quality::run(program, &folder),
        Measure::Latency { chunks } => latency::run(program, &cluster, &chunks),
    }
}
