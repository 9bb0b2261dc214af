//! The audit log, on stdio as over HTTP.

use serde_json::{Value, json};
use testbed::mock::{Mock, Reply};
use testbed::targets;

use super::rig::{Served, basic, call};
use crate::session::{Session, assert_has, run};

#[test]
fn each_call_on_stdio_is_one_line_without_its_data() {
    for target in targets() {
        let (folder, [index, copy]) =
            (tempfile::tempdir().unwrap(), ["audited", "copy"].map(|label| target.name(label)));
        let path = folder.path().join("audit.jsonl");
        let mut session = Session::start(target.url(), &[("ES_AUDIT_LOG", path.to_str().unwrap())]);
        let answers = [
            session.ok("bulk", json!({"index": index, "documents": [{"card": "private-text"}], "refresh": true})),
            session.error("search", json!({"index": index, "queryBody": {"query": {"private-text": {}}}})),
            session.error("reindex", json!({"sourceIndex": index, "destIndex": format!("{copy}*")})),
            session.error("no\nsuch", json!({})),
        ];

        let log = std::fs::read_to_string(&path).unwrap();
        assert!(!log.contains("private-text"), "{log}");
        let lines: Vec<Value> = log.lines().map(|line| line.parse().unwrap()).collect();
        let mut both = [index.clone(), format!("{copy}*")];
        both.sort();
        assert_eq!(
            lines
                .iter()
                .map(|line| json!([line["caller"], line["tool"], line["indices"], line["outcome"]]))
                .collect::<Value>(),
            json!([
                ["local", "bulk", [index], "ok"],
                ["local", "search", [index], "error"],
                ["local", "reindex", both, "refused"],
                ["local", "no\nsuch", [], "refused"],
            ])
        );
        for (line, answer) in lines.iter().zip(answers) {
            assert_eq!(line["bytes"], answer.len());
            assert!(line["duration_ms"].is_f64() && line["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
        }
    }
}

#[test]
fn a_name_that_may_be_a_secret_is_not_logged() {
    let mock = Mock::start(|_| Reply::error(400, "illegal_argument_exception", "no handler"));
    let served = Served::start(mock.url(), &[], &[]);
    for (header, name) in [
        (basic("ann", "secret"), "unverified:ann"),
        (basic("secret", ""), "unverified:token"),
        ("Bearer secret".to_owned(), "unverified:token"),
        ("ApiKey secret".to_owned(), "unverified:token"),
    ] {
        served.post(&[("authorization", &header)], &call("cluster_info", json!({})));
        assert_eq!(served.audit()["caller"], name);
    }
}

#[test]
fn a_log_that_cannot_be_opened_stops_the_start() {
    let mock = Mock::start(|_| Reply::hang());
    let (code, _, error) = run(&[("ES_HOST", mock.url()), ("ES_AUDIT_LOG", "no/such/folder/audit")], &[]);
    assert_eq!(code, 2);
    assert_has(&error, &["ES_AUDIT_LOG", "no/such/folder/audit"]);
}
