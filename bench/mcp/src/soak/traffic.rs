//! Keeping a server busy with a mix of calls, and giving up on some.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde::Deserialize;
use serde_json::json;

use super::damage;
use crate::host::{self, Call, Host};
use crate::http::{Listener, PATIENCE};
use crate::stdio::Pipes;
use crate::tour::scene::Menu;

pub const IN_FLIGHT: usize = 16;

pub struct Traffic {
    reads: Vec<Call>,
    changes: Vec<Call>,
    pub total: usize,
    pub is_slowed: AtomicBool,
    pub started: AtomicUsize,
    pub succeeded: AtomicUsize,
    pub failed: AtomicUsize,
    pub cancelled: AtomicUsize,
}

impl Traffic {
    pub fn new(menu: Menu, total: usize) -> Self {
        let [started, succeeded, failed, cancelled] = Default::default();
        let (reads, changes, is_slowed) = (menu.reads(), menu.changes(), AtomicBool::new(false));
        Self { reads, changes, total, is_slowed, started, succeeded, failed, cancelled }
    }

    /// Calls are in flight together on the one pair of pipes.
    pub fn over_stdio(&self, pipes: &mut Pipes, mut random: Rng) -> Result<()> {
        #[derive(Deserialize)]
        struct Response {
            id: u64,
        }
        let mut pending = BTreeMap::new();
        loop {
            while pending.len() < IN_FLIGHT
                && let Some(params) = self.next(&mut random)
            {
                pending.insert(pipes.start("tools/call", &params)?, (Instant::now(), params));
                if self.cancels(&mut random)
                    && let Some(id) = random.choice(pending.keys().copied())
                {
                    pending.remove(&id);
                    let params = json!({"requestId": id});
                    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params});
                    pipes.notify(&cancel.to_string())?;
                }
            }
            let Some((_, (since, oldest))) = pending.first_key_value() else { return Ok(()) };
            ensure!(since.elapsed() < PATIENCE, "no response to {oldest:.500}");
            let response = pipes.receive().with_context(|| format!("while waiting for {oldest:.500}"))?;
            // A cancellation may have crossed the response.
            if let Some((_, params)) = pending.remove(&serde_json::from_str::<Response>(&response)?.id) {
                self.count(&params, &response)?;
            }
        }
    }

    pub fn over_http(&self, listener: &Listener, mut random: Rng) -> Result<()> {
        let work = |mut random: Rng| {
            let mut caller = listener.connect(None)?;
            while let Some(params) = self.next(&mut random) {
                caller.start("tools/call", &params)?;
                if self.cancels(&mut random) {
                    thread::sleep(Duration::from_micros(random.u64(..20_000)));
                    caller.reconnect()?;
                } else {
                    self.count(&params, &caller.receive().with_context(|| format!("{params:.500}"))?)?;
                }
            }
            Ok(())
        };
        thread::scope(|scope| {
            let callers = Vec::from_iter((0..IN_FLIGHT).map(|_| random.fork()).map(|own| scope.spawn(|| work(own))));
            callers.into_iter().try_for_each(|caller| caller.join().expect("a caller panicked"))
        })
    }

    /// One call in a hundred changes something, and one in ten has a bad argument.
    fn next(&self, random: &mut Rng) -> Option<String> {
        if self.started.fetch_add(1, Relaxed) >= self.total {
            return None;
        }
        if self.is_slowed.load(Relaxed) {
            thread::sleep(Duration::from_millis(50));
        }
        let is_change = random.u8(..100) == 0 && !self.changes.is_empty();
        let mut call = random.choice(if is_change { &self.changes } else { &self.reads })?.clone();
        let good = call.1.clone();
        if random.u8(..10) == 0 {
            damage::mutate(&mut call.1, random);
        }
        // Anything but an object is the protocol's to refuse.
        Some(if call.1.is_object() { call } else { Call(call.0, good) }.params())
    }

    fn cancels(&self, random: &mut Rng) -> bool {
        let cancels = random.u8(..20) == 0;
        self.cancelled.fetch_add(cancels.into(), Relaxed);
        cancels
    }

    fn count(&self, params: &str, response: &str) -> Result<()> {
        ensure!(response.contains(r#""content":"#), "{params:.500} got no tool result: {response:.500}");
        if host::is_success(response) { &self.succeeded } else { &self.failed }.fetch_add(1, Relaxed);
        Ok(())
    }
}
