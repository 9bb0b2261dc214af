//! Clusters that all the tests of a process share, started on first use.

use std::sync::OnceLock;
use std::{env, thread};

use anyhow::{Context, Result};

use crate::http::Http;
use crate::{Cluster, Server, Target};

/// Holds a failure too, so that each test reports it and none tries again.
type Once<T> = OnceLock<Result<T>>;

#[track_caller]
fn once<T>(cell: &'static Once<T>, make: impl FnOnce() -> Result<T>) -> &'static T {
    match cell.get_or_init(make) {
        Ok(value) => value,
        Err(error) => panic!("testbed: {error:#}"),
    }
}

fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().into_owned();
    Some(value).filter(|value| !value.trim().is_empty())
}

/// The clusters that tool tests run on: 7.17.29 and 7.10.2, unless `ES_TEST_SERVERS` names
/// other servers or `ES_TEST_URL` lists running clusters. Never empty.
pub fn targets() -> Vec<&'static Target> {
    let servers = match variable("ES_TEST_SERVERS") {
        Some(list) => crate::target::must(Server::parse_list(&list).context("ES_TEST_SERVERS")),
        None if listed().is_empty() => Server::USUAL.into(),
        None => return listed().iter().collect(),
    };
    let starts: Vec<_> = servers.into_iter().map(|server| thread::spawn(move || shared(server))).collect();
    starts.into_iter().map(|start| start.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
}

/// A node of this server: one that `ES_TEST_URL` lists, or else this process's own.
///
/// Touch only what [`Target::name`] names, and no cluster setting.
pub fn shared(server: Server) -> &'static Target {
    static NODES: [Once<Cluster>; Server::ALL.len()] = [const { OnceLock::new() }; _];
    match listed().iter().find(|target| target.is(server)) {
        Some(target) => target,
        None => once::<Cluster>(&NODES[server as usize], || Cluster::builder(server).start()),
    }
}

/// This process's 7.10.2 node with [security](crate::Builder::security), over plain HTTP.
pub fn shared_secured() -> &'static Cluster {
    static NODE: Once<Cluster> = OnceLock::new();
    once(&NODE, || Cluster::builder(Server::Es7_10).security().start())
}

/// This process's 7.10.2 node with security and [TLS](crate::Builder::tls).
pub fn shared_tls() -> &'static Cluster {
    static NODE: Once<Cluster> = OnceLock::new();
    once(&NODE, || Cluster::builder(Server::Es7_10).tls().start())
}

static LISTED: Once<Vec<Target>> = OnceLock::new();

#[allow(unsafe_code)]
fn listed() -> &'static [Target] {
    once::<Vec<Target>>(&LISTED, || {
        let urls = variable("ES_TEST_URL").unwrap_or_default();
        let urls = urls.split(',').map(str::trim).filter(|url| !url.is_empty());
        let targets = urls.map(|url| Target::detect(url, Http::new(url, None)?));
        let targets = targets.collect::<Result<Vec<_>>>().context("ES_TEST_URL")?;
        if !targets.is_empty() {
            // SAFETY: `clean_up` takes nothing, does not unwind and lives as long as the process.
            unsafe { libc::atexit(clean_up) };
        }
        Ok(targets)
    })
}

/// Runs at exit, because statics are never dropped.
extern "C" fn clean_up() {
    let Some(Ok(targets)) = LISTED.get() else {
        return;
    };
    // The exiting thread has lost its thread-locals, which the HTTP client may need.
    let work = thread::Builder::new().spawn(move || {
        for target in targets {
            if let Err(error) = target.clean_up() {
                eprintln!("testbed: {}* is left on {target:?}: {error:#}", target.prefix());
            }
        }
    });
    let _ = work.map(thread::JoinHandle::join);
}
