//! Prints the client's figures as a Markdown table. Linux only.
//!
//! `cargo run --release --manifest-path bench/client/Cargo.toml -- [small] [replay] [node] [build] [ROUNDS]`

mod contenders;
mod servers;

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde_json::json;
use testbed::{Cluster, Server};

use contenders::{INDEX, Measures, Work};

const ROUND_TRIP: Duration = Duration::from_millis(20);
const MILLION: usize = 1_000_000;
const READS: [(&str, Work); 3] =
    [("elasticsearch", Work::Read { slices: 1 }), ("es7", Work::Read { slices: 1 }), ("es7", Work::Read { slices: 4 })];
const LOADS: [(&str, Work); 2] = [("elasticsearch", Work::Load), ("es7", Work::Load)];

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let [mode, client, work, url, count] = &arguments[..]
        && mode == "contender"
    {
        println!("{}", json!(contenders::run(client, serde_json::from_str(work)?, url, count.parse()?)?));
        return Ok(());
    }
    let (rounds, parts): (Vec<_>, Vec<_>) = arguments.iter().partition(|argument| argument.parse::<usize>().is_ok());
    let rounds = rounds.first().map_or(Ok(3), |rounds| rounds.parse())?.max(1);
    let known = ["small", "replay", "node", "build"];
    ensure!(parts.iter().all(|part| known.contains(&part.as_str())), "the parts are {known:?}");
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|wanted| *wanted == part);

    println!("| Work | Client | Per second | CPU each, µs | Peak memory, MB |\n|---|---|--:|--:|--:|");
    if is_wanted("small") {
        let url = servers::replay(0)?;
        for in_flight in [1, 64] {
            let entrants = ["elasticsearch", "es7", "reqwest"].map(|client| (client, Work::Get { in_flight }));
            compare(&format!("Get, {in_flight} in flight"), &entrants, &url, 20_000, rounds * 5, || ())?;
        }
    }
    if is_wanted("replay") {
        for count in [MILLION / 10, MILLION] {
            let url = servers::link(&servers::replay(count)?, ROUND_TRIP)?;
            compare(&format!("Load {count}, replayed"), &LOADS, &url, count, rounds, || ())?;
            compare(&format!("Read {count}, replayed"), &READS, &url, count, rounds, || ())?;
        }
    }
    if is_wanted("node") {
        on_a_node(rounds)?;
    }
    if is_wanted("build") {
        build_times(rounds)?;
    }
    Ok(())
}

fn on_a_node(rounds: usize) -> Result<()> {
    let node = Cluster::builder(Server::Es7_17).normal_jvm().heap_mb(2048).start()?;
    let url = servers::link(node.url(), ROUND_TRIP)?;
    let keyword = json!({"type": "keyword"});
    let properties = json!({"level": keyword, "service": keyword, "host": keyword, "message": {"type": "text"}});
    let index =
        json!({"settings": {"number_of_shards": 4, "number_of_replicas": 0}, "mappings": {"properties": properties}});
    let empty_index = || {
        node.request("DELETE", INDEX, None);
        node.ok("PUT", INDEX, index.clone());
    };
    empty_index();
    measure("es7", Work::Load, node.url(), MILLION / 5)?;
    compare("Load 1000000, 7.17 node", &LOADS, &url, MILLION, rounds, empty_index)?;
    node.ok("POST", &format!("/{INDEX}/_refresh"), None);
    measure("es7", Work::Read { slices: 4 }, node.url(), MILLION)?;
    compare("Read 1000000, 7.17 node", &READS, &url, MILLION, rounds, || ())
}

/// Runs the entrants in turn, round after round, so that a change in the machine's load meets them all.
fn compare(
    title: &str,
    entrants: &[(&str, Work)],
    url: &str,
    count: usize,
    rounds: usize,
    reset: impl Fn(),
) -> Result<()> {
    let mut runs = vec![Vec::new(); entrants.len()];
    for _ in 0..rounds {
        for ((client, work), runs) in entrants.iter().zip(&mut runs) {
            reset();
            runs.push(measure(client, *work, url, count)?);
        }
    }
    for ((client, work), runs) in entrants.iter().zip(runs) {
        let of = |figure: fn(&Measures) -> f64| median(runs.iter().map(figure).collect());
        let (rate, cpu, memory) =
            (of(|run| run.per_second), of(|run| run.cpu_micros_each), of(|run| run.peak_megabytes));
        let slices =
            if let Work::Read { slices: slices @ 2.. } = work { format!(", {slices} slices") } else { String::new() };
        println!("| {title} | {client}{slices} | {rate:.0} | {cpu:.2} | {memory:.1} |");
    }
    Ok(())
}

fn measure(client: &str, work: Work, url: &str, count: usize) -> Result<Measures> {
    let arguments = ["contender", client, &json!(work).to_string(), url, &count.to_string()];
    let output = Command::new(std::env::current_exe()?).args(arguments).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{client} failed");
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Each crate alone, with its dependencies already built.
fn build_times(rounds: usize) -> Result<()> {
    let cargo = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO"));
        command.args(arguments).arg("--quiet").current_dir(env!("CARGO_MANIFEST_DIR")).env("CARGO_INCREMENTAL", "0");
        let before = cpu_seconds(UsageWho::RUSAGE_CHILDREN)?;
        ensure!(command.status()?.success(), "cargo {arguments:?} failed");
        Ok(cpu_seconds(UsageWho::RUSAGE_CHILDREN)? - before)
    };
    println!("\n| Build | Crate | CPU seconds |\n|---|---|--:|");
    for profile in ["release", "dev"] {
        let mut times = [("elasticsearch", Vec::new()), ("es7", Vec::new())];
        for _ in 0..rounds {
            for (package, times) in &mut times {
                let run = |verb| cargo(&[verb, "--profile", profile, "--package", package]);
                times.push(run("build").and_then(|_| run("clean")).and_then(|_| run("build"))?);
            }
        }
        for (package, times) in times {
            println!("| {profile} | {package} | {:.1} |", median(times));
        }
    }
    Ok(())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn cpu_seconds(who: UsageWho) -> Result<f64> {
    let usage = getrusage(who)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}
