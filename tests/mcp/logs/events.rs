use serde_json::json;

use super::{LOGS, at, column, events, notices, session};
use crate::fixtures;
use crate::session::{Session, assert_has, fact};

#[test]
fn search_reads_every_form_of_time_and_pages_without_loss() {
    for target in testbed::targets() {
        let (mut session, index) = (session(target), fixtures::logs(target));
        for (from, to) in
            [("2024-03-02", "2024-03-02"), ("1709337600", "1709423999999"), ("2024-03-01||+1d", "2024-03-02||/d")]
        {
            let answer = session.json("search_logs", json!({"index": index, "from_ts": from, "to_ts": to, "limit": 0}));
            assert_eq!(answer, json!({"total": 200, "hits": []}), "{from}");
        }
        let (mut times, mut offset) = (Vec::new(), json!(0));
        while !offset.is_null() {
            let page = session
                .json("search_logs", json!({"index": index, "to_ts": "2024-03-01", "limit": 500, "offset": offset}));
            assert_has(&notices(&page), &["capped at 200"]);
            times.extend(page["hits"].as_array().unwrap().iter().map(|hit| hit["_source"]["@timestamp"].to_string()));
            offset = page["next_offset"].clone();
        }
        assert!(times.len() == 200 && times.is_sorted_by(|a, b| a > b));

        let mut said = |arguments| notices(&session.json("search_logs", arguments));
        assert_has(&said(json!({"index": index, "limit": 1})), &["whole history"]);
        assert_has(&said(json!({"index": index, "from_ts": "15m"})), &["run from 2024-03-01"]);
        assert_has(&said(json!({"index": index, "query_string": "level:error"})), &["`log.level`"]);
        assert_has(&said(json!({"index": target.name("absent") + "*"})), &["No index"]);
        assert_has(&session.error("search_logs", json!({"index": index, "from_ts": "noon"})), &["`from_ts`", "15m"]);
        assert_has(
            &session.error("search_logs", json!({"index": index, "from_ts": "1h", "to_ts": "2h"})),
            &["is after"],
        );
    }
}

#[test]
fn the_time_field_is_found_whatever_its_format() {
    for target in testbed::targets() {
        let (base, mut session) = (target.name("clock"), session(target));
        let dates = json!({"archived": {"type": "date"}, "seen": {"type": "date", "format": "epoch_second"}});
        let documents = [json!({"seen": 1_709_287_200, "archived": "2020-01-01"}), json!({"seen": 1_709_373_600})];
        fixtures::fill(target, &format!("{base}-a"), dates, documents);
        let arguments =
            json!({"index": format!("{base}-*"), "from_ts": "2024-03-01", "to_ts": "2024-03-02", "interval": "1d"});
        let answer = session.json("log_histogram", arguments.clone());
        assert_eq!(column(&answer["buckets"], "count"), json!([1, 1]));
        assert_has(&notices(&answer), &["times are `seen`"]);

        fixtures::fill(target, &format!("{base}-b"), json!({"@timestamp": {"type": "date_nanos"}}), [at(0, json!({}))]);
        let answer = super::session(target).json("log_histogram", arguments);
        assert_eq!(column(&answer["buckets"], "count"), json!([1, 0]));
        assert_has(&notices(&answer), &["Partial", &format!("{base}-a have no `@timestamp`")]);
    }
}

#[test]
fn a_timeline_follows_a_trace_or_an_entity_in_several_fields() {
    for target in testbed::targets() {
        let hop = |service, trace| json!({"service": {"name": service}, "trace": {"id": trace}, "n": 1});
        let odd = r#"a" OR b:* \"#;
        let index = events(
            target,
            "trace",
            [
                (3, hop("db", "t1")),
                (1, hop("web", "t1")),
                (2, json!({"service": {"name": "cart"}, "request_id": "t1"})),
                (4, hop("web", "t1")),
                (5, hop("web", "t2")),
                (6, json!({"from": odd})),
                (7, json!({"to": odd, "from": "b"})),
            ],
        );
        let mut session = session(target);
        let answer = session.json("timeline", json!({"index": index, "entity": "t1", "limit": 2}));
        assert_eq!(column(&answer["services"], "service"), json!(["web", "cart", "db"]));
        assert_eq!(answer["services"][0]["last"], "2024-03-01T10:04:00Z");
        assert_has(&notices(&answer), &["first 2 of 4"]);
        let answer = session.json("timeline", json!({"index": index, "entity": odd, "fields": ["from", "to", "n"]}));
        assert_eq!((&answer["total"], &answer["events"][0]["_source"]["from"]), (&json!(2), &json!(odd)));
    }
}

#[test]
fn explain_match_names_the_condition_that_fails() {
    for target in testbed::targets() {
        let index = events(target, "why", [(0, json!({"_id": "a/1", "level": "warn", "took": 7}))]);
        let mut session = session(target);
        let mut explain = |query| {
            session.json("explain_match", json!({"index": format!("{index}*"), "doc_id": "a/1", "query_string": query}))
        };
        let answer = explain("level:error AND took:>5");
        assert_eq!(answer["matched"], false);
        assert_eq!(column(&answer["conditions"], "holds"), json!([false, true]));
        assert_eq!(answer["conditions"][0]["value"], "warn");
        assert_eq!(explain("level:warn")["matched"], true);
        assert_has(&session.error("explain_match", json!({"index": index, "doc_id": "b"})), &["no document"]);
    }
}

#[test]
fn the_right_to_search_is_enough() {
    let target = testbed::shared_secured();
    let index = fixtures::logs(target);
    let mut session = Session::start(&target.url_as(testbed::READER), &[LOGS]);
    assert_has(&session.ok("discover_fields", json!({"index": index})), &["client.ip ip ", "message text "]);
    assert_eq!(fact(&session.ok("explain_spike", json!({"index": index})), "spike"), "false");
    assert_has(&session.ok("log_patterns", json!({"index": index})), &["Cache miss for /api/<*>"]);
}
