//! Faults that a real node can't be made to show in a test.

use serde_json::{Value, json};
use testbed::mock::{Mock, Reply};

use crate::session::{ADMIN, DESTRUCTIVE, Session, assert_has};

const ONCE: (&str, &str) = ("ES_MAX_RETRIES", "0");

#[test]
fn an_endless_reply_is_refused_at_the_limit() {
    let mock = Mock::start(|_| Reply::ok(json!({})).endless());
    let mut session = Session::start(mock.url(), &[("ES_MAX_REPLY_BYTES", "1000000")]);
    assert_has(&session.error("search", json!({"index": "a"})), &["1000000 bytes", "ES_MAX_REPLY_BYTES"]);
    mock.wait_for_disconnects(1);
}

#[test]
fn a_silent_or_absent_cluster_is_an_error_with_a_next_step() {
    let mock = Mock::start(|_| Reply::hang());
    let mut session = Session::start(mock.url(), &[("ES_REQUEST_TIMEOUT", "50"), ONCE]);
    assert_has(&session.error("count", json!({"index": "a"})), &["50ms", "ES_REQUEST_TIMEOUT"]);

    let mock = Mock::start(|_| Reply::hang_up());
    let url = mock.url().replace("://", "://kim:hunter2@");
    let message = Session::start(&url, &[ONCE]).error("cluster_info", json!({}));
    assert!(message.contains("ES_HOST") && !message.contains("hunter2"), "{message}");
}

#[test]
fn a_write_that_may_have_happened_is_sent_once() {
    let mock =
        Mock::start(
            |request| if request.path().ends_with("_bulk") { Reply::hang_up() } else { Reply::ok(json!({"a": {}})) },
        );
    assert_has(
        &Session::start(mock.url(), &[]).error("bulk", json!({"index": "a", "documents": [{}]})),
        &["outcome unknown"],
    );
    assert_eq!(mock.requests().iter().filter(|request| request.path().ends_with("_bulk")).count(), 1);
}

/// Each tool that is on, with a plausible value for each required argument.
fn every_call(session: &Session) -> Vec<(String, Value)> {
    let call = |tool: &Value| {
        let schema = &tool["inputSchema"];
        let value = |name: &str| match (
            schema["properties"][name]["type"].as_str(),
            schema["properties"][name]["items"]["type"].as_str(),
        ) {
            (Some("object"), _) => json!({"match_all": {}}),
            (_, Some("object")) => json!([{"a": 1}]),
            _ => json!("a"),
        };
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        (tool["name"].as_str().unwrap().to_owned(), required.map(|name| (name, value(name))).collect())
    };
    session.tools.iter().map(call).collect()
}

#[test]
fn a_reply_from_something_else_never_passes_for_an_answer() {
    let replies: [fn() -> Reply; 4] = [
        || Reply::text(200, "<html>Sign in</html>"),
        || Reply::text(502, "<html>Bad gateway</html>"),
        || Reply::ok(json!({"hits": {"hits": []}})).cut_off(9),
        || Reply::text(200, &"[".repeat(100_000)),
    ];
    for reply in replies {
        let mock = Mock::start(move |_| reply());
        let mut session = Session::start(mock.url(), &[ADMIN, DESTRUCTIVE, ONCE]);
        // This one reads the catalog alone.
        for (tool, arguments) in every_call(&session).into_iter().filter(|(tool, _)| tool != "find_api") {
            let message = session.error(&tool, arguments);
            assert!(message.len() < 500 && !message.contains("<html>"), "{tool}: {message}");
        }
    }
}

#[test]
fn json_of_the_wrong_shape_crashes_nothing() {
    let huge = json!({"total": u64::MAX, "successful": 0, "failed": -1, "failures": [1, {"reason": 2}]});
    for body in [
        json!(null),
        json!([[]]),
        json!({}),
        json!({"a": 1, "hits": {"hits": [1, {"sort": 2}]}, "aggregations": {"a": {"buckets": [3]}}, "_shards": huge}),
    ] {
        let mock = Mock::start(move |_| Reply::ok(body.clone()));
        let mut session = Session::start(mock.url(), &[ADMIN, DESTRUCTIVE, ONCE]);
        // `call` fails on a protocol error, which is what a panic becomes.
        every_call(&session)
            .into_iter()
            .for_each(|(tool, arguments)| assert!(session.call(&tool, arguments)["content"].is_array()));
    }
}

#[test]
fn a_search_that_timed_out_says_so_first() {
    let hits = json!({"total": {"value": 1, "relation": "eq"}, "hits": [{"_id": "1"}]});
    let mock = Mock::start(move |_| {
        Reply::ok(json!({"timed_out": true, "_shards": {"total": 1, "successful": 1}, "hits": hits}))
    });
    assert!(Session::start(mock.url(), &[]).ok("search", json!({"index": "a"})).starts_with("! Partial: it timed out"));
}

#[test]
fn a_full_heap_a_long_task_and_a_failed_check_are_reported() {
    let mock = Mock::start(|request| match request.path() {
        "/_cluster/health" => Reply::ok(json!({"status": "green"})),
        "/_tasks" => Reply::ok(
            json!({"tasks": {"n:1": {"action": "indices:data/write/reindex", "running_time_in_nanos": 7_200_000_000_000_u64, "cancellable": true}}}),
        ),
        path if path.starts_with("/_nodes") => {
            Reply::ok(json!({"nodes": {"n": {"name": "hot", "jvm": {"mem": {"heap_used_percent": 97}}}}}))
        }
        _ => Reply::error(403, "security_exception", "unauthorized"),
    });
    let answer = Session::start(mock.url(), &[ADMIN]).ok("diagnose_cluster", json!({}));
    assert_has(
        &answer,
        &["! Partial: shards could not be checked", "critical \"High heap on hot\"", "A task has run for 2.0h"],
    );
}

#[test]
fn secrets_in_settings_are_masked() {
    let settings = json!({"exporter.auth.password": "hunter2", "exporter.host": ["https://kim:hunter2@example.test/"], "exporter.enabled": "true"});
    let mock = Mock::start(move |_| Reply::ok(json!({"persistent": settings})));
    let answer = Session::start(mock.url(), &[ADMIN]).ok("get_cluster_settings", json!({}));
    assert!(
        !answer.contains("hunter2")
            && answer.contains("example.test")
            && answer.contains(r#""exporter.enabled":"true""#),
        "{answer}"
    );
}
