//! Runs Elastic's YAML REST tests of 7.10.2 through the typed functions, on a node of that version.
//!
//! `cargo run -p conformance -- [PART_OF_A_FILE_NAME]`

mod call;
mod check;
mod known;
mod run;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::read_to_string;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use testbed::{Cluster, Server};

use run::{Runner, Verdict};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let filter = std::env::args().nth(1).unwrap_or_default();
    let mut jar =
        zip::ZipArchive::new(File::open(testbed::maven_artifact("org.elasticsearch:rest-api-spec:7.10.2")?)?)?;
    let node = Cluster::builder(Server::Es7_10).repository().setting("node.attr.testattr", "test").start()?;
    let mut runner = Runner::new(&node)?;
    let (mut tally, mut failed) = (BTreeMap::<String, usize>::new(), 0);
    for position in 0..jar.len() {
        let entry = jar.by_index(position)?;
        let path = entry.enclosed_name().context("a name in the jar is no path")?.display().to_string();
        let Some(file) =
            path.strip_prefix("rest-api-spec/test/").filter(|file| file.ends_with(".yml") && file.contains(&filter))
        else {
            continue;
        };
        let mut sections = sections(&read_to_string(entry)?).with_context(|| file.to_owned())?;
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
                        failed += 1;
                        "failed: UNEXPLAINED".to_owned()
                    })
                }
            };
            *tally.entry(heading).or_default() += 1;
        }
    }
    for (heading, count) in &tally {
        println!("{count:>5} {heading}");
    }
    println!("{}", runner.coverage());
    ensure!(failed == 0 && !tally.is_empty(), "{failed} tests failed with no known cause, or none was found");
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
