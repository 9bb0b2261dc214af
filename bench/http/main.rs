//! Many callers at once on `es7-mcp http`, beside a Python server: `cargo bench --bench http -- --help`.
//!
//! Each caller may see one document, which names its owner. It fails on any error, on an answer or an
//! audit line for the wrong caller, and on memory that grows. It reads `/proc`, so it needs Linux.

mod caller;
mod cluster;
mod servers;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use clap::Parser;
use serde_json::{Value, json};

use caller::Caller;
use cluster::{Cluster, INDEX, owner};
use servers::Server;

/// What memory may gain in the second half of the calls, once buffers and pools have filled.
const MOST_GROWTH: f64 = 1.1;

#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 200)]
    callers: usize,
    #[arg(long, default_value_t = 100_000)]
    calls: usize,
    /// The calls for the Python server; 0 leaves it out
    #[arg(long, default_value_t = 4_000)]
    peer_calls: usize,
    /// Start a real node with an API key for each caller, in place of a stand-in that costs almost nothing
    #[arg(long)]
    node: bool,
    /// The es7-mcp to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_es7-mcp"))]
    server: PathBuf,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let options = Options::parse();
    let (cluster, credentials) = Cluster::start(options.node, options.callers);
    let body = json!({"size": 1, "query": {"term": {"kind": "note"}}});
    println!("| Server | Calls | Calls/s | CPU per call, ms | Memory after each quarter, MB |\n|---|---|---|---|---|");

    let folder = tempfile::tempdir().unwrap();
    let (audit, calls_each) = (folder.path().join("audit.jsonl"), options.calls.div_ceil(options.callers));
    let ours = Server::ours(&options.server, &cluster.url(), &audit);
    let call = json!({"name": "search", "arguments": {"index": INDEX, "queryBody": body}});
    let callers = credentials.iter().enumerate().map(|(number, header)| (Some(header.as_str()), owner(number)));
    let memory = load(&ours, callers.collect(), &call, calls_each);
    check_audit(&audit, options.callers, calls_each);
    assert!(memory[3] <= memory[1] * MOST_GROWTH, "memory grew");
    drop(ours);

    if options.peer_calls > 0 {
        // It has one identity for all its callers.
        let peer = Server::peer(&cluster.url(), &credentials[0]);
        let call = json!({"name": "search_documents", "arguments": {"index": INDEX, "body": body}});
        load(&peer, vec![(None, owner(0)); options.callers], &call, options.peer_calls.div_ceil(options.callers));
    }
    println!("\n{} callers: no error, and every answer and audit line was the caller's own.", options.callers);
}

/// Prints the server's row, and returns its memory after each quarter of the calls.
fn load(server: &Server, callers: Vec<(Option<&str>, String)>, call: &Value, calls_each: usize) -> [f64; 4] {
    let (done, start) = (AtomicUsize::new(0), Barrier::new(callers.len() + 1));
    let total = callers.len() * calls_each;
    let connected: Vec<_> =
        callers.iter().map(|(header, owner)| (Caller::connect(server.port, *header), owner)).collect();
    thread::scope(|scope| {
        let (done, start) = (&done, &start);
        let work = |(mut caller, owner): (Caller, &String)| {
            start.wait();
            for _ in 0..calls_each {
                let answer = caller.request("tools/call", call);
                let is_own = answer.contains(owner.as_str())
                    && answer.matches("owner-").count() == answer.matches(owner.as_str()).count();
                assert!(is_own && answer.contains(r#""isError":false"#), "{owner} got {answer}");
                done.fetch_add(1, Ordering::Relaxed);
            }
        };
        let threads: Vec<_> = connected.into_iter().map(|caller| scope.spawn(move || work(caller))).collect();
        let (cpu_before, began) = (server.cpu_seconds(), Instant::now());
        start.wait();
        let memory = [1, 2, 3, 4].map(|quarter| {
            while done.load(Ordering::Relaxed) < total * quarter / 4
                && !threads.iter().all(|thread| thread.is_finished())
            {
                thread::sleep(Duration::from_millis(10));
            }
            server.megabytes()
        });
        let (seconds, cpu) = (began.elapsed().as_secs_f64(), server.cpu_seconds() - cpu_before);
        threads.into_iter().for_each(|thread| thread.join().expect("every caller's calls succeed"));
        let (rate, cost) = (total as f64 / seconds, cpu * 1000.0 / total as f64);
        let sizes = memory.map(|megabytes| format!("{megabytes:.1}")).join(", ");
        println!("| {} | {total} | {rate:.0} | {cost:.2} | {sizes} |", server.name);
        memory
    })
}

fn check_audit(log: &Path, callers: usize, calls_each: usize) {
    let mut lines_by_caller = HashMap::<_, usize>::new();
    for line in fs::read_to_string(log).unwrap().lines() {
        let line: Value = line.parse().expect("whole lines");
        assert_eq!(line["outcome"], "ok");
        *lines_by_caller.entry(line["caller"].to_string()).or_default() += 1;
    }
    assert_eq!(lines_by_caller.into_values().collect::<Vec<_>>(), vec![calls_each; callers]);
}
