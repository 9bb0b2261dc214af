//! Runs Elastic's YAML REST tests of 7.10.2 through the typed functions, on a node of that version.
//!
//! `cargo run -p conformance -- [PART_OF_A_FILE_NAME]…`

mod call;
mod check;
mod known;
mod run;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::read_to_string;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use testbed::{Cluster, Server};

use run::{Runner, Verdict};

/// A test mostly waits for its node's disk, so several nodes share the files.
const NODES: usize = 4;

/// How the tests ended, and what they covered.
#[derive(Default)]
pub struct Tally {
    verdicts: BTreeMap<String, usize>,
    calls: usize,
    endpoints: BTreeSet<&'static str>,
    typed_replies: usize,
    /// The arguments that no typed setter took.
    untyped: BTreeSet<String>,
}

const UNEXPLAINED: &str = "failed: UNEXPLAINED";

fn main() -> Result<()> {
    let files = files(&Vec::from_iter(std::env::args().skip(1)))?;
    ensure!(!files.is_empty(), "no file has that in its name");
    let (nodes, files, tally) = (NODES.min(files.len().div_ceil(25)), Mutex::new(files), Mutex::default());
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..nodes).map(|_| scope.spawn(|| work(&files, &tally))).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker panicked"))
    })?;
    let Tally { verdicts, calls, endpoints, typed_replies, untyped } = tally.into_inner()?;
    for (heading, count) in &verdicts {
        println!("{count:>5} {heading}");
    }
    println!("{calls} calls of {} endpoints; {typed_replies} replies also read as typed responses", endpoints.len());
    println!("Values that no typed setter takes: {untyped:?}");
    ensure!(!verdicts.contains_key(UNEXPLAINED), "tests failed with no known cause");
    Ok(())
}

/// The names and texts of the test files, the longest last.
fn files(filters: &[String]) -> Result<Vec<(String, String)>> {
    let mut jar =
        zip::ZipArchive::new(File::open(testbed::maven_artifact("org.elasticsearch:rest-api-spec:7.10.2")?)?)?;
    let is_wanted = |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    let mut files = Vec::new();
    for position in 0..jar.len() {
        let entry = jar.by_index(position)?;
        let path = entry.enclosed_name().context("a name in the jar is no path")?.display().to_string();
        if let Some(name) =
            path.strip_prefix("rest-api-spec/test/").filter(|name| name.ends_with(".yml") && is_wanted(name))
        {
            files.push((name.to_owned(), read_to_string(entry)?));
        }
    }
    files.sort_by_key(|(_, text)| text.len());
    Ok(files)
}

#[tokio::main(flavor = "current_thread")]
async fn work(files: &Mutex<Vec<(String, String)>>, tally: &Mutex<Tally>) -> Result<()> {
    let node = Cluster::builder(Server::Es7_10).repository().setting("node.attr.testattr", "test").start()?;
    let mut runner = Runner::new(&node, tally)?;
    for (file, text) in std::iter::from_fn(|| files.lock().unwrap().pop()) {
        let mut sections = sections(&text).with_context(|| file.clone())?;
        let mut take = |name: &str| {
            sections.extract_if(.., |(title, _)| title == name).flat_map(|(_, steps)| steps).collect::<Vec<_>>()
        };
        let (setup, teardown) = (take("setup"), take("teardown"));
        for (title, steps) in sections {
            let heading = match runner.test(&setup, &steps, &teardown).await {
                Verdict::Passed => "passed".to_owned(),
                Verdict::Skipped(reason) => format!("skipped: {reason}"),
                Verdict::Failed(problem) => {
                    known::cause(&problem).map(|cause| format!("failed: {cause}")).unwrap_or_else(|| {
                        println!("FAILED {file}, {title:?}: {problem:.600}");
                        UNEXPLAINED.to_owned()
                    })
                }
            };
            *tally.lock().unwrap().verdicts.entry(heading).or_default() += 1;
        }
    }
    Ok(())
}

/// The titles and steps of a file's tests, set-up and tear-down.
fn sections(text: &str) -> Result<Vec<(String, Vec<Value>)>> {
    let mut sections = Vec::new();
    for document in serde_norway::Deserializer::from_str(text) {
        for (title, steps) in Option::<Map<String, Value>>::deserialize(document)?.unwrap_or_default() {
            sections.push((title, Vec::deserialize(steps)?));
        }
    }
    Ok(sections)
}
