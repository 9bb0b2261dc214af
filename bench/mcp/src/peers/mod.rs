//! `es7-mcp` beside the other servers, on the same questions.

mod cases;
mod check;
mod data;
mod measure;
mod report;
mod scale;

use anyhow::{Context, Result};
use clap::{Args, value_parser};
use testbed::Cluster;

use crate::host::Host;
use crate::replay::{self, Replay};
use crate::servers::{self, PEERS, Peer, Server};
use crate::stdio::Session;
use measure::Plan;

#[derive(Args)]
pub struct Options {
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

pub fn run(ours: &Server, options: &Options) -> Result<()> {
    let cache = servers::cache()?;
    let peers = PEERS.iter().filter(|_| !options.no_peers).map(Peer::install).collect::<Result<Vec<_>>>()?;
    let servers = Vec::from_iter(peers.iter().chain([ours]));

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
    scale::report(ours)?;
    eprintln!("\nThe answers are in {}", answers.display());
    Ok(())
}

/// Has every server ask a real node every question. The node is gone before anything is timed.
fn record(servers: &[&Server]) -> Result<Replay> {
    eprintln!("Starting a node and filling it");
    let node = Cluster::builder(testbed::Server::Es7_10).start()?;
    data::load(&node);
    let url = node.url().to_owned();
    let replay = Replay::of(move |request| replay::forward(&url, request));
    truths(&replay)?;
    for server in servers {
        let mut session = Session::start(server.command(replay.url())).with_context(|| server.name.clone())?;
        for call in cases::CASES.iter().filter_map(|case| case.question.call(server.kind)) {
            // A failure is recorded too, and is reported when it is replayed.
            let _ = session.pipes.call(&call);
        }
    }
    Ok(replay)
}

fn truths(replay: &Replay) -> Result<Vec<serde_json::Value>> {
    let requests = cases::CASES.iter().map(|case| case.question.request());
    requests.map(|(path, body)| replay.ask(&path, body.as_ref())).collect()
}
