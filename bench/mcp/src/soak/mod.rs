//! A long run of mixed calls on a real node, through a relay that breaks one reply in ten.
//!
//! It fails on a panic, on a call with no response, on memory that grows, on a socket or search context
//! that stays open, and unless every tool works again once the replies are whole.

mod damage;
mod traffic;

use std::fs::{self, File};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use fastrand::Rng;
use testbed::Cluster;
use testbed::mock::{Mock, Reply};

use crate::host::Host;
use crate::http::{Listener, PATIENCE};
use crate::process::{self, Process};
use crate::servers::{self, Server};
use crate::stdio::Session;
use crate::table_header;
use crate::tour::scene::{self, Menu, Size};
use crate::tour::script::Task;
use traffic::Traffic;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Options {
    /// The calls over stdio, and again over HTTP. The opensearch profile gets a tenth as many.
    #[arg(long, default_value_t = 100_000)]
    calls: usize,
    #[arg(long, default_value_t = 7)]
    seed: u64,
}

struct Soak {
    node: Cluster,
    relay: Mock,
    is_breaking: Arc<AtomicBool>,
}

pub fn run(ours: &Server, options: &Options) -> Result<()> {
    let mut random = Rng::with_seed(options.seed);
    let mut soak = Soak::new(scene::start(Size::Small, ours)?, random.fork());
    let log = servers::cache()?.join("soak.log");
    let counts = ["Server", "Calls", "Succeeded", "Failed", "Cancelled", "Seconds"];
    table_header(&[&counts[..], &["Memory after each quarter, MB", "Open descriptors before, after"]].concat());
    let (all, tenth) = (options.calls, options.calls / 10);
    for (name, menu, calls) in
        [("stdio", Menu::AllSets, all), ("HTTP", Menu::AllSets, all), ("stdio, profile", Menu::Profile, tenth)]
    {
        let mut command = menu.command(ours, soak.relay.url());
        command.env("ES_REQUEST_TIMEOUT", REQUEST_TIMEOUT.as_millis().to_string());
        command.env("OPENSEARCH_TIMEOUT", REQUEST_TIMEOUT.as_secs().to_string());
        command.env("ES_MAX_REPLY_BYTES", "2000000").env("ES_AUDIT_LOG", "/dev/null").stderr(File::create(&log)?);
        let (traffic, random) = (Traffic::new(menu, calls), random.fork());
        let outcome = if name == "HTTP" {
            let listener = Listener::start(ours.kind, command)?;
            soak.watch(name, &listener.process, &traffic, || traffic.over_http(&listener, random))
                .and_then(|()| check_recovery(&mut listener.connect(None)?, menu, &soak.node))
        } else {
            let Session { process, mut pipes, .. } = Session::start(command)?;
            soak.watch(name, &process, &traffic, || traffic.over_stdio(&mut pipes, random))
                .and_then(|()| check_recovery(&mut pipes, menu, &soak.node))
        };
        let said = fs::read_to_string(&log)?;
        ensure!(!said.contains("panicked"), "the server panicked: see {}", log.display());
        outcome.context(name)?;
    }
    Ok(())
}

impl Soak {
    fn new(node: Cluster, random: Rng) -> Self {
        let (url, is_breaking) = (node.url().to_owned(), Arc::new(AtomicBool::new(false)));
        let (breaks, random) = (is_breaking.clone(), Mutex::new(random));
        let relay = Mock::start(move |request| {
            let mut random = random.lock().unwrap().fork();
            match scene::answer(&url, request) {
                Ok(good) if breaks.load(Relaxed) && random.u8(..10) == 0 => {
                    damage::broken(good, 2 * REQUEST_TIMEOUT, &mut random)
                }
                Ok(good) => good.reply(),
                Err(_) => Reply::hang_up(),
            }
        });
        Self { node, relay, is_breaking }
    }

    /// Runs the traffic, restarts the node a quarter of the way through, and prints the row.
    fn watch(
        &mut self,
        name: &str,
        server: &Process,
        traffic: &Traffic,
        drive: impl FnOnce() -> Result<()> + Send,
    ) -> Result<()> {
        let (before, began, mut memory) = (server.descriptors()?, Instant::now(), Vec::new());
        self.is_breaking.store(true, Relaxed);
        thread::scope(|scope| {
            let driver = scope.spawn(drive);
            for quarter in 1..=4 {
                wait_for(traffic, traffic.total * quarter / 4, &driver, server)?;
                memory.push(server.megabytes()?);
                if quarter == 1 {
                    self.node.kill(0);
                    // Calls fail at once meanwhile, and would use up the run.
                    traffic.is_slowed.store(true, Relaxed);
                    self.node.restart(0);
                    self.node.get("/_cluster/health?wait_for_status=yellow&timeout=60s");
                    traffic.is_slowed.store(false, Relaxed);
                }
            }
            wait_for(traffic, usize::MAX, &driver, server)?;
            driver.join().expect("the driver panicked")
        })?;
        self.is_breaking.store(false, Relaxed);
        let seconds = began.elapsed().as_secs();

        // Idle connections are closed after a while.
        let is_at_rest = eventually(|| Ok(server.descriptors()? <= before))?;
        let [succeeded, failed, cancelled] =
            [&traffic.succeeded, &traffic.failed, &traffic.cancelled].map(|count| count.load(Relaxed));
        let (total, sizes, after) = (traffic.total, process::listed(&memory), server.descriptors()?);
        println!(
            "| {name} | {total} | {succeeded} | {failed} | {cancelled} | {seconds} | {sizes} | {before}, {after} |"
        );
        ensure!(is_at_rest, "sockets stay open");
        ensure!(succeeded > failed, "most calls failed");
        let contexts = &self.node.get("/_stats/search")["_all"]["total"]["search"]["open_contexts"];
        ensure!(contexts == 0, "{contexts} search contexts stay open");
        process::check_flat(&memory)
    }
}

/// Waits until this many calls have started, or the driver has ended. A server that hangs is killed.
fn wait_for<T>(traffic: &Traffic, calls: usize, driver: &ScopedJoinHandle<T>, server: &Process) -> Result<()> {
    loop {
        let seen = traffic.started.load(Relaxed);
        if seen >= calls || driver.is_finished() {
            return Ok(());
        }
        if !eventually(|| Ok(driver.is_finished() || traffic.started.load(Relaxed) > seen))? {
            return server.kill();
        }
    }
}

fn eventually(holds: impl Fn() -> Result<bool>) -> Result<bool> {
    let began = Instant::now();
    while !holds()? && began.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(20));
    }
    holds()
}

fn check_recovery(host: &mut impl Host, menu: Menu, node: &Cluster) -> Result<()> {
    // The mixed calls have left these in any state, and may have started tasks that write to them.
    node.get("/_tasks?actions=*reindex,*byquery&wait_for_completion");
    for made in ["trial*", "_index_template/*"] {
        node.request("DELETE", made, None);
    }
    let mut task = Task::default();
    for call in [menu.reads(), menu.changes()].concat() {
        let answer = host.call(&task.put_into(call))?;
        task.note(&answer);
    }
    Ok(())
}
