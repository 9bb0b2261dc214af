//! Measures `es7-mcp` beside its peers, and prints the tables of docs/performance.md. Linux only.

mod cases;
mod check;
mod data;
mod measure;
mod replay;
mod report;
mod scale;
mod servers;
mod session;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use clap::{Parser, value_parser};
use testbed::Cluster;

use measure::Plan;
use replay::Replay;
use servers::Server;

/// Measures es7-mcp beside the Elasticsearch MCP servers on npm and PyPI.
#[derive(Parser)]
struct Options {
    /// A built es7-mcp to measure, in place of a release build of this checkout
    #[arg(long, value_name = "PATH")]
    server: Option<PathBuf>,
    /// Start no node, and replay what the last run recorded
    #[arg(long)]
    replay: bool,
    /// Measure es7-mcp alone
    #[arg(long)]
    no_peers: bool,
    /// Timed calls of each kind, after as many to warm up
    #[arg(long, default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    calls: u32,
    /// Timed starts of each server
    #[arg(long, default_value_t = 11, value_parser = value_parser!(u32).range(1..))]
    starts: u32,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let caches = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache = caches.context("neither XDG_CACHE_HOME nor HOME is set")?.join("es7-bench");
    fs::create_dir_all(&cache)?;
    let ours = Server::ours(options.server, &cache)?;
    let peers = if options.no_peers { Vec::new() } else { Server::peers(&cache)? };
    let servers = Vec::from_iter(peers.iter().chain([&ours]));

    let recording = cache.join("recording.json");
    if !options.replay {
        record(&servers)?.save(&recording)?;
    }
    let replay = Replay::of_file(&recording)?;
    let (truths, answers) = (truths(&replay)?, cache.join("answers"));
    let plan =
        Plan { url: replay.url(), truths: &truths, starts: options.starts, calls: options.calls, answers: &answers };
    let measure = |server: &&Server| {
        eprintln!("Measuring {}", server.name);
        measure::server(server, &plan).with_context(|| server.name.clone())
    };
    report::comparison(&servers.iter().map(measure).collect::<Result<Vec<_>>>()?);
    report::floors(&truths);
    scale::report(&ours)?;
    eprintln!("\nThe answers are in {}", answers.display());
    Ok(())
}

/// Has every server ask a real node every question. The node is gone before anything is timed.
fn record(servers: &[&Server]) -> Result<Replay> {
    eprintln!("Starting a node and filling it");
    let node = Cluster::builder(testbed::Server::Es7_10).start()?;
    data::load(&node);
    let replay = Replay::of_node(node.url());
    truths(&replay)?;
    for server in servers {
        let mut session = session::Session::start(server.command(replay.url())).with_context(|| server.name.clone())?;
        for call in cases::CASES.iter().filter_map(|case| case.question.call(server.kind)) {
            // A failure is recorded too, and is reported when it is replayed.
            let _ = session.call(&call);
        }
    }
    Ok(replay)
}

fn truths(replay: &Replay) -> Result<Vec<serde_json::Value>> {
    let requests = cases::CASES.iter().map(|case| case.question.request());
    requests.map(|(path, body)| replay.ask(&path, body.as_ref())).collect()
}
