//! Checking, loading and reloading the files. No cluster is needed.

use std::fs;

use serde_json::json;
use testbed::mock::{Mock, Reply};

use super::{folder, skill, variable};
use crate::session::{Session, assert_has, run};

const INFO: &str = "[[steps]]\nendpoint = 'info'";

/// The first line of `body` is line 9 of the file.
fn with_body(endpoint: &str, param: &str, body: &str) -> String {
    skill(
        "a",
        &format!(
            "params.x = {{ {param} }}\n[[steps]]\nendpoint = '{endpoint}'\nargs.index = 'i'\nbody = '''\n{body}'''"
        ),
    )
}

#[test]
fn check_names_the_file_the_line_and_the_cause() {
    const STRING: &str = "type = 'string'";
    const OPTIONAL: &str = "type = 'string', optional = true";
    let search = |body: &str| with_body("search", STRING, body);
    let term = |param: &str| with_body("search", param, r#"{"query": {"term": {"f": "{{x}}"}}}"#);
    let all_but_found = r#"{"query": {"bool": {"must_not": {"ids": {"values": "{{steps.step1.hits.hits.*._id}}"}}}}}"#;
    let cases = [
        (skill("a", "tag = []\nsteps = []"), 4, "Did you mean `tags`?"),
        (skill("a", "format = 2\nnew_key = 1"), 4, "reads format 1, not 2"),
        (skill("a", "steps = ["), 4, "expected"),
        (skill("a", "steps = []"), 1, "1 to 32 steps"),
        (skill("search", INFO), 1, "built-in tool"),
        (skill("deleteIndex", INFO), 1, "`delete_index` is the name"),
        (skill("a.b", INFO), 1, "letters, digits"),
        (skill("good", INFO), 1, "taken by"),
        (skill("a", "[[steps]]\nendpoint = 'serch'"), 5, "Did you mean `search`?"),
        (skill("a", "[[steps]]\nendpoint = 'search'\nargs.indx = 'i'"), 6, "Did you mean `index`?"),
        (skill("a", "[[steps]]\nendpoint = 'search'\nargs.size = 'many'"), 6, "takes integer"),
        (skill("a", "[[steps]]\nendpoint = 'get'\nargs.index = 'i'"), 5, "needs `id`"),
        (skill("a", "[[steps]]\nendpoint = 'info'\nbody = '{}'"), 6, "takes no body"),
        (skill("a", "[[steps]]\nendpoint = 'info'\nshape = { kind = 'record', sort = 'a' }"), 6, "only a table"),
        (term("type = 'object'"), 4, "unknown variant `object`"),
        (term("type = 'integer', default = 'x'"), 4, "takes a whole number"),
        (term("type = 'duration', default = '5'"), 4, "takes a span"),
        (term("type = 'string', default = 'x', optional = true"), 4, "never absent"),
        (search("{}"), 4, "no step uses"),
        (search("{\n\"size\": {{x}}\n}"), 10, "needs quotes"),
        (search("{\n\n\"size\": \"{{y}}\"}"), 11, "no parameter has that name"),
        (search("{\"size\": \"{{x}}\",\n\"qeury\": {}}"), 10, "Did you mean `query`?"),
        (with_body("count", STRING, r#"{"size": "{{x}}"}"#), 9, "no such key"),
        (with_body("msearch", STRING, r#"[{"index": "{{x}}"}, {"agg": {}}]"#), 9, "Did you mean `aggs`?"),
        (search(r#"{"size": "1{{x}}"}"#), 9, "whole value"),
        (search(r#"{"{{x}}": 1}"#), 9, "never a key"),
        (search(r#"{"size": "{{x}}", "size": 1}"#), 9, "twice"),
        (search(r#"{"size": "{{steps.later.a}}"}"#), 9, "no earlier step"),
        (search(r#"{"query": {"query_string": {"query": "{{x}}"}}}"#), 9, "could rewrite"),
        (search(r#"{"query": {"wrapper": {"query": "{{x}}"}}}"#), 9, "could rewrite"),
        (search(r#"{"query": {"script": {"script": {"source": "{{x}}"}}}}"#), 9, "could rewrite"),
        (with_body("search_template", STRING, r#"{"source": "{{x}}"}"#), 9, "could rewrite"),
        (with_body("search", "type = 'duration'", r#"{"query": {"range": {"t": {"gte": "{{x}}"}}}}"#), 9, "{{x.ago}}"),
        (with_body("delete_by_query", OPTIONAL, r#"{"query": {"term": {"f": "{{x}}"}}}"#), 9, "could change more"),
        (
            term(OPTIONAL) + "\n[[steps]]\nendpoint = 'delete'\nargs = { index = 'i', id = '{{steps.step1.a}}' }",
            9,
            "change more",
        ),
        (
            term(STRING) + &format!("\n[[steps]]\nendpoint = 'delete_by_query'\nbody = '{all_but_found}'"),
            12,
            "spare too few",
        ),
    ];
    let skills = folder(&[("good", INFO)]);
    for (number, (text, ..)) in cases.iter().enumerate() {
        fs::write(skills.path().join(format!("z{number:02}.toml")), text).unwrap();
    }
    let (code, listed, problems) = run(&[], &["skills", "check", variable(&skills).1]);
    assert_eq!(
        (code, listed.as_str(), problems.lines().count()),
        (1, "good() 1.0.0: read\n", cases.len()),
        "{problems}"
    );
    for (number, (problem, (_, line, cause))) in problems.lines().zip(cases).enumerate() {
        assert_has(problem, &[&format!("z{number:02}.toml:{line}: "), cause]);
    }

    let (code, tools, problems) = run(&[variable(&skills)], &["tools"]);
    assert_eq!(code, 0);
    assert_has(&tools, &["good()"]);
    assert_has(&problems, &["z00.toml:4: "]);
}

#[test]
fn reads_a_file_as_editors_save_it() {
    let (clean, saved) = (folder(&[]), folder(&[]));
    let text = include_str!("format_1/every_type.toml").replace("\"The parts that", "\"\"\"The parts\nthat");
    let text = text.replace("condition.\"", "condition.\"\"\"");
    fs::write(clean.path().join("parts.toml"), &text).unwrap();
    fs::write(saved.path().join("PARTS.TOML"), format!("\u{feff}\r\n{}\r\n", text.replace('\n', "\r\n"))).unwrap();
    for litter in [".#parts.toml", "parts.toml~", "README.md"] {
        fs::write(saved.path().join(litter), "not a skill").unwrap();
    }
    let [clean, saved] = [&clean, &saved].map(|skills| run(&[variable(skills)], &["tools", "--json"]));
    assert_has(&clean.1, &["find_parts"]);
    assert_eq!(clean, saved);
}

#[test]
fn a_folder_that_is_missing_or_empty_is_an_error() {
    let (code, _, error) = run(&[("ES_SKILLS", "builtin, no-such-folder")], &["tools"]);
    assert_eq!(code, 2);
    assert_has(&error, &["ES_SKILLS", "no-such-folder"]);
    assert_eq!(run(&[], &["skills", "check", variable(&folder(&[])).1]).0, 2);
}

#[test]
fn an_edited_folder_is_picked_up_and_announced() {
    let (mock, skills) = (Mock::start(|_| Reply::ok(json!({"name": "node"}))), folder(&[("first", INFO)]));
    let mut session = Session::start(mock.url(), &[variable(&skills)]);
    assert_eq!(session.server["capabilities"]["tools"]["listChanged"], true);

    // Renamed into place, so that each edit is one change.
    let save = |text: &str| {
        fs::write(skills.path().join(".draft"), text).unwrap();
        fs::rename(skills.path().join(".draft"), skills.path().join("first.toml")).unwrap();
    };
    save(&skill("second", INFO));
    assert_eq!(session.receive()["method"], "notifications/tools/list_changed");
    assert_eq!(session.ok("second", json!({})), "name: node");
    assert_has(&session.error("first", json!({})), &["no tool is named"]);

    save("broken");
    assert_eq!(session.receive()["method"], "notifications/tools/list_changed");
    assert_eq!(session.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len(), 17);
}

#[test]
fn a_subscriber_on_the_stateless_revision_hears_of_an_edit() {
    let (mock, skills) = (Mock::start(|_| Reply::hang()), folder(&[]));
    let mut session = Session::spawn(&[("ES_HOST", mock.url()), variable(&skills)]);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    session.send("subscriptions/listen", json!({"_meta": meta, "notifications": {"toolsListChanged": true}}));
    assert_eq!(session.receive()["method"], "notifications/subscriptions/acknowledged");
    fs::write(skills.path().join("new.toml"), skill("new", INFO)).unwrap();
    assert_eq!(session.receive()["method"], "notifications/tools/list_changed");
}
