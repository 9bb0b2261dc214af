//! Many callers at once on `es7-mcp http`, beside a Python server.
//!
//! Each caller may see one document, which names its owner. It fails on any error, on an answer or an
//! audit line for the wrong caller, and on memory that grows.

mod cluster;

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use serde_json::{Value, json};

use crate::host::{self, Call, Host};
use crate::http::{Caller, Listener};
use crate::process::{self, Process};
use crate::servers::{PYTHON_ES7, Server};
use crate::{milliseconds, table_header};
use cluster::{Cluster, INDEX, owner};

#[derive(Args)]
pub struct Options {
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u16).range(1..))]
    callers: u16,
    #[arg(long, default_value_t = 100_000)]
    calls: usize,
    /// The calls for the Python server; 0 leaves it out
    #[arg(long, default_value_t = 4_000)]
    peer_calls: usize,
    /// Start a real node with an API key for each caller, in place of a stand-in that costs almost nothing
    #[arg(long)]
    node: bool,
}

pub fn run(ours: &Server, options: &Options) -> Result<()> {
    let count = usize::from(options.callers);
    let (cluster, credentials) = Cluster::start(options.node, count);
    let body = json!({"size": 1, "query": {"term": {"kind": "note"}}});
    table_header(&["Server", "Calls", "Calls/s", "CPU per call, ms", "Memory after each quarter, MB"]);

    let folder = tempfile::tempdir()?;
    let (audit, calls_each) = (folder.path().join("audit.jsonl"), options.calls.div_ceil(count));
    let mut command = ours.command(&cluster.url());
    command.env("ES_AUDIT_LOG", &audit);
    let listener = Listener::start(ours.kind, command)?;
    let callers = credentials.iter().enumerate().map(|(nth, key)| Ok((listener.connect(Some(key))?, owner(nth))));
    let call = Call("search", json!({"index": INDEX, "queryBody": body}));
    let memory = load(ours, &listener.process, callers.collect::<Result<_>>()?, &call, calls_each)?;
    check_audit(&audit, count, calls_each)?;
    process::check_flat(&memory)?;
    drop(listener);

    if options.peer_calls > 0 {
        // It has one identity for all its callers.
        let peer = PYTHON_ES7.install()?;
        let mut command = peer.command(&cluster.url());
        command.env("ELASTICSEARCH_API_KEY", credentials[0].trim_start_matches("ApiKey "));
        let listener = Listener::start(peer.kind, command)?;
        let callers = (0..count).map(|_| Ok((listener.connect(None)?, owner(0)))).collect::<Result<_>>()?;
        let call = Call("search_documents", json!({"index": INDEX, "body": body}));
        load(&peer, &listener.process, callers, &call, options.peer_calls.div_ceil(count))?;
    }
    println!("\n{count} callers: no error, and every answer and audit line was the caller's own.");
    Ok(())
}

/// Prints the server's row, and returns its memory after each quarter of the calls.
fn load(
    server: &Server,
    process: &Process,
    callers: Vec<(Caller, String)>,
    call: &Call,
    calls_each: usize,
) -> Result<Vec<f64>> {
    let (done, total, params) = (AtomicUsize::new(0), callers.len() * calls_each, call.params());
    let work = |(mut caller, owner): (Caller, String)| {
        // A server may have closed the connection while the other callers shook hands.
        caller.reconnect()?;
        for _ in 0..calls_each {
            let answer = caller.request("tools/call", &params)?;
            let is_own = answer.contains(&owner) && answer.matches("owner-").count() == answer.matches(&owner).count();
            ensure!(is_own && host::is_success(&answer), "{owner} got {answer}");
            done.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let (cpu_before, began, mut memory) = (process.cpu()?, Instant::now(), Vec::new());
        let threads: Vec<_> = callers.into_iter().map(|caller| scope.spawn(|| work(caller))).collect();
        for quarter in 1..=4 {
            while done.load(Ordering::Relaxed) < total * quarter / 4
                && !threads.iter().all(|thread| thread.is_finished())
            {
                thread::sleep(Duration::from_millis(10));
            }
            memory.push(process.megabytes()?);
        }
        let (seconds, cpu) = (began.elapsed().as_secs_f64(), process.cpu()? - cpu_before);
        threads.into_iter().try_for_each(|thread| thread.join().expect("a caller panicked"))?;
        let (rate, cost) = (total as f64 / seconds, milliseconds(cpu) / total as f64);
        println!("| {} | {total} | {rate:.0} | {cost:.2} | {} |", server.name, process::listed(&memory));
        Ok(memory)
    })
}

fn check_audit(log: &Path, callers: usize, calls_each: usize) -> Result<()> {
    let mut lines_by_caller = HashMap::<_, usize>::new();
    for line in fs::read_to_string(log)?.lines() {
        let line: Value = line.parse()?;
        ensure!(line["outcome"] == "ok", "the audit log has {line}");
        *lines_by_caller.entry(line["caller"].to_string()).or_default() += 1;
    }
    let lines = Vec::from_iter(lines_by_caller.into_values());
    ensure!(lines == vec![calls_each; callers], "the callers have these numbers of audit lines: {lines:?}");
    Ok(())
}
