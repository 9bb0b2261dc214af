//! The logs set.

mod counting;
mod dynamic;
mod events;
mod patterns;
mod spikes;
mod sql;

use serde_json::{Value, json};
use testbed::Target;

use crate::fixtures;
use crate::session::{JSON, Session};

pub const LOGS: (&str, &str) = ("ES_LOG_TOOLS", "true");

fn session(target: &Target) -> Session {
    Session::start(target.url(), &[LOGS, JSON])
}

/// Events at the given minutes after 10:00 on 1 March 2024, with whatever types the cluster gives their fields.
pub fn events(target: &Target, label: &str, events: impl IntoIterator<Item = (u32, Value)>) -> String {
    fixtures::index(target, label, json!({}), events.into_iter().map(|(minute, event)| at(minute, event)))
}

pub fn at(minute: u32, mut event: Value) -> Value {
    event["@timestamp"] = format!("2024-03-01T{:02}:{:02}:00Z", 10 + minute / 60, minute % 60).into();
    event
}

/// One column of an answer's rows.
pub fn column(rows: &Value, name: &str) -> Value {
    rows.as_array().into_iter().flatten().map(|row| row[name].clone()).collect()
}

fn notices(answer: &Value) -> String {
    answer["notices"].to_string()
}

#[test]
fn either_switch_turns_the_set_on_and_the_pattern_is_the_default_index() {
    let has_set = |name, value| Session::start("http://127.0.0.1:1", &[(name, value)]).tool_names().contains(&"sql");
    assert!(has_set("ES_LOG_TOOLS", " TRUE ") && has_set("ES_ECS_TOOLS", "1") && !has_set("ES_LOG_TOOLS", "yes"));
    for target in testbed::targets() {
        let pattern = fixtures::logs(target);
        let mut session =
            Session::start(target.url(), &[("ES_ECS_TOOLS", "true"), ("ES_ECS_INDEX_PATTERN", &pattern), JSON]);
        assert_eq!(session.json("search_logs", json!({"since": "2024-03-03", "limit": 1}))["total"], 200);
    }
}
