//! One test: whether it applies, its steps, and clearing up after it.

use std::sync::Mutex;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use testbed::{Target, Version};

use crate::Tally;
use crate::call::Caller;
use crate::check::{State, as_list, as_text};

const FEATURES: [&str; 11] = [
    "allowed_warnings",
    "arbitrary_key",
    "contains",
    "default_shards",
    "headers",
    "node_selector",
    "regex",
    "spi_on_classpath_jdk9",
    "stash_in_path",
    "warnings",
    "yaml",
];

pub enum Verdict {
    Passed,
    Skipped(String),
    Failed(String),
}

pub struct Runner<'a> {
    node: &'a Target,
    caller: Caller<'a>,
}

impl<'a> Runner<'a> {
    pub fn new(node: &'a Target, tally: &'a Mutex<Tally>) -> Result<Self> {
        Ok(Self { node, caller: Caller::new(node.url(), tally)? })
    }

    pub async fn test(&mut self, setup: &[Value], steps: &[Value], teardown: &[Value]) -> Verdict {
        let mut skips = setup.iter().chain(steps).chain(teardown).filter_map(|step| step.get("skip"));
        if let Some(reason) = skips.find_map(|skip| self.reason_to_skip(skip)) {
            return Verdict::Skipped(reason);
        }
        let mut state = State::default();
        let result = self.steps(&[setup, steps].concat(), &mut state).await;
        let result = result.and(self.steps(teardown, &mut state).await);
        self.clear();
        result.map_or_else(|error| Verdict::Failed(format!("{error:#}")), |()| Verdict::Passed)
    }

    fn reason_to_skip(&self, skip: &Value) -> Option<String> {
        match as_list(&skip["features"]).iter().map(as_text).find(|feature| !FEATURES.contains(&feature.as_str())) {
            Some(feature) if feature.contains("no_xpack") => return Some("it wants a node without X-Pack".to_owned()),
            Some(feature) => return Some(format!("the runner lacks the feature {feature}")),
            None => {}
        }
        match skip["version"].as_str()?.trim() {
            "all" => Some("its authors turned it off for all versions".to_owned()),
            ranges => is_within(self.node.version(), ranges).then(|| "its authors turned it off for 7.10.2".to_owned()),
        }
    }

    async fn steps(&mut self, steps: &[Value], state: &mut State) -> Result<()> {
        for (kind, step) in steps.iter().filter_map(Value::as_object).flatten() {
            match kind.as_str() {
                "skip" => Ok(()),
                "do" => self.caller.run(step, state).await,
                _ => state.check(kind, step).with_context(|| format!("{kind} {step}")),
            }?;
        }
        Ok(())
    }

    fn clear(&self) {
        for repository in self.node.get("/_snapshot").as_object().into_iter().flat_map(Map::keys) {
            self.node.request("DELETE", &format!("/_snapshot/{repository}/*"), None);
            self.node.ok("DELETE", &format!("/_snapshot/{repository}"), None);
        }
        for path in [
            "/*?expand_wildcards=all",
            "/_template/*",
            "/_index_template/*",
            "/_component_template/*",
            "/_ingest/pipeline/*",
        ] {
            self.node.request("DELETE", path, None);
        }
        if self.node.get("/_cluster/settings") != json!({"persistent": {}, "transient": {}}) {
            self.node.ok("PUT", "/_cluster/settings", json!({"persistent": {"*": null}, "transient": {"*": null}}));
        }
    }
}

/// Ranges look like `" - 7.3.99, 7.9.0 - "`.
fn is_within(version: Version, ranges: &str) -> bool {
    let bound = |text: &str| {
        let mut numbers = text.trim().split('.').map(|number| number.parse().ok());
        Some(Version(numbers.next()??, numbers.next()??, numbers.next()??))
    };
    let mut ranges = ranges.split(',').filter_map(|range| range.split_once('-'));
    ranges.any(|(from, to)| bound(from).is_none_or(|from| from <= version) && bound(to).is_none_or(|to| version <= to))
}
