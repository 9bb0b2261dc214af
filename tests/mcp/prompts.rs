//! The prompts.

use serde_json::{Value, json};

use crate::logs::LOGS;
use crate::session::{Session, Variables, assert_has, run};

const NOWHERE: &str = "http://127.0.0.1:1";
const PROFILE: (&str, &str) = ("ES_PROFILE", "opensearch");

/// Each prompt's text, with every argument given as its own name.
fn texts(variables: Variables<'_>) -> Vec<String> {
    let mut session = Session::start(NOWHERE, variables);
    let listed = session.request("prompts/list", json!({}))["result"]["prompts"].take();
    let text = |prompt: &Value| {
        let names = prompt["arguments"].as_array().unwrap().iter().map(|argument| argument["name"].as_str().unwrap());
        let arguments: Value = names.map(|name| (name, format!("{{{name}}}\""))).collect();
        let reply = session.request("prompts/get", json!({"name": prompt["name"], "arguments": arguments}));
        reply["result"]["messages"][0]["content"]["text"].as_str().unwrap().to_owned()
    };
    listed.as_array().unwrap().iter().map(text).collect()
}

#[test]
fn prompts_name_only_the_tools_that_are_on_and_the_fields_of_their_schema() {
    let ecs = texts(&[LOGS]);
    assert_eq!(ecs.len(), 4);
    assert_has(&ecs[0], &[r#"host.name:"{agent_name}\"""#, "1. Ask explain_spike"]);
    assert!(!ecs.concat().contains("opensearch_"));

    let wazuh = texts(&[PROFILE]);
    assert_eq!(wazuh.len(), 4);
    assert_has(&wazuh.concat(), &["agent.name", "rule.level:>=12", "data.srcip", "opensearch_get_alerts"]);
    assert!(!wazuh.concat().contains("explain_spike"));

    let own = texts(&[LOGS, ("ES_DISABLE_TOOLS", "explain_spike"), ("ES_PROMPT_FIELDS", "Host=node, severe=>3")]);
    assert_has(&own[0], &["node:", "log.level:>3", "1. See with top_values"]);
    assert!(!own.concat().contains("explain_spike"));
}

#[test]
fn mistakes_are_named_and_a_default_server_has_no_prompts() {
    assert_eq!(Session::start(NOWHERE, &[]).server["capabilities"].get("prompts"), None);
    let reply = Session::start(NOWHERE, &[LOGS]).request("prompts/get", json!({"name": "top_offenders"}));
    assert_has(reply["error"]["message"].as_str().unwrap(), &["`index` is required"]);
    let (code, _, message) = run(&[("ES_HOST", NOWHERE), ("ES_PROMPT_FIELDS", "hots=a")], &[]);
    assert!(code == 2 && message.contains("ES_PROMPT_FIELDS"), "{message}");
}
