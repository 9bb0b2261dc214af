use serde_json::{Value, json};

use super::{at, column, events, notices, session};
use crate::fixtures;
use crate::session::assert_has;

#[test]
fn top_values_gives_remainder_and_missing_and_reads_text_by_its_keyword() {
    for target in testbed::targets() {
        let users =
            ["Ann Lee", "Ann Lee", "Ann Lee", "Bo", "Bo", "Cy"].map(|user| (0, json!({"user": user, "ok": true})));
        let index = events(target, "top", users.into_iter().chain([(1, json!({"ok": false}))]));
        let mut session = session(target);
        let answer = session.json("top_values", json!({"index": index, "fields": ["user", "ok"], "size": 2}));
        assert_eq!(answer["top.user"][0], json!({"value": "Ann Lee", "count": 3, "percent": 42.9}));
        assert_eq!(answer["fields"][0], json!({"field": "user", "remainder": 1, "missing": 1}));
        assert_eq!(column(&answer["top.ok"], "value"), json!(["true", "false"]));
        assert_has(&notices(&answer), &["read from `user.keyword`"]);

        let logs = fixtures::logs(target);
        assert_has(&session.error("top_values", json!({"index": logs, "field": "message"})), &["log_patterns"]);
        assert_has(&session.error("top_values", json!({"index": logs, "field": "level"})), &["`log.level`"]);
    }
}

#[test]
fn counts_are_merged_where_a_type_differs() {
    for target in testbed::targets() {
        let base = target.name("mixed");
        let text = json!({"type": "text", "fields": {"raw": {"type": "keyword"}}});
        for (name, kind, values) in [
            ("a", json!({"type": "long"}), json!([500, 500, 200])),
            ("b", json!({"type": "keyword"}), json!(["500", "n/a"])),
            ("c", text, json!(["500", "n/a", "200"])),
            ("d", json!({"type": "double"}), json!([100.5])),
        ] {
            let documents = values.as_array().unwrap().iter().map(|status| at(0, json!({"status": status})));
            fixtures::fill(target, &format!("{base}-{name}"), json!({"status": kind}), documents);
        }
        let mut session = session(target);
        let arguments = json!({"index": format!("{base}-*"), "field": "status"});
        let answer = session.json("top_values", arguments.clone());
        assert_eq!(column(&answer["top.status"], "count"), json!([4, 2, 2, 1]), "{answer}");
        assert_has(&notices(&answer), &["merged"]);
        let split = session.json("log_histogram", arguments.clone());
        assert_eq!(split["buckets"][0]["by"], json!({"500": 4, "200": 2, "n/a": 2, "100.5": 1}));
        let stats = session.json("field_stats", arguments);
        assert_eq!([&stats["count"], &stats["missing"], &stats["avg"]], [&json!(4), &json!(5), &json!(325.125)]);
        assert!((stats["std_deviation"].as_f64().unwrap() - 178.378).abs() < 0.001, "{stats}");

        let alias = target.name("only-500");
        let add = json!({"index": format!("{base}-*"), "alias": alias, "filter": {"term": {"status": 500}}});
        target.ok("POST", "/_aliases", json!({"actions": [{"add": add}]}));
        assert_has(&session.error("top_values", json!({"index": alias, "field": "status"})), &["filtered alias"]);
    }
}

#[test]
fn a_histogram_is_filled_to_both_ends_and_refuses_too_many_buckets() {
    for target in testbed::targets() {
        let index = events(target, "shape", [10, 20, 21, 22].map(|minute| (minute, json!({"n": minute % 2}))));
        let mut session = session(target);
        let with = |interval| json!({"index": index, "from_ts": "2024-03-01T10:00", "to_ts": "2024-03-01T10:45", "interval": interval});
        let answer = session.json("log_histogram", with("10m"));
        assert_eq!(column(&answer["buckets"], "count"), json!([0, 1, 3, 0, 0]));
        assert_eq!(answer["sparkline"], ".▃█..");
        assert_eq!(answer["peak"], json!({"time": "2024-03-01T10:20:00Z", "count": 3}));
        assert_eq!(session.json("log_histogram", with("auto"))["interval"], "1m");
        assert_eq!(session.json("log_histogram", with("1M"))["buckets"][0]["time"], "2024-03-01T00:00:00Z");
        assert_has(&session.error("log_histogram", with("1s")), &["2701 buckets", "interval=5s"]);
        assert_has(&session.error("log_histogram", with("2M")), &["`interval`"]);
    }
}

#[test]
fn windows_compare_by_rate_and_only_absent_values_are_new_or_gone() {
    for target in testbed::targets() {
        let times = |count: u32, minute: u32, host: &str| vec![(minute, json!({"host": host})); count as usize];
        // 250 busier hosts push `rare` out of the baseline's commonest.
        let crowd = (0..250).flat_map(|host| times(2, 5, &format!("old-{host}")));
        let own = [(40, 5, "steady"), (20, 130, "steady"), (1, 5, "rare"), (30, 130, "rare"), (3, 120, "fresh")];
        let own = own.into_iter().chain([(1, 0, "old-0"), (1, 200, "later")]);
        let index = events(target, "windows", crowd.chain(own.flat_map(|(n, at, host)| times(n, at, host))));
        let time = |hour: u32| Value::from(format!("2024-03-01T{hour}:00:00Z"));
        let answer = session(target).json(
            "compare_windows",
            json!({"index": index, "field": "host", "size": 2, "baseline_from": time(10), "baseline_to": time(12),
                "selection_from": time(12), "selection_to": time(13)}),
        );
        assert_eq!(column(&answer["new"], "value"), json!(["fresh"]), "{answer}");
        assert_eq!(column(&answer["unchanged"], "value"), json!(["steady"]));
        assert_eq!(
            (&answer["changed"][0]["baseline"], &answer["changed"][0]["pct_change"]),
            (&json!(1), &json!(5900.0))
        );
        assert_eq!(answer["gone"].as_array().unwrap().len(), 2);
        assert_has(&notices(&answer), &["compare rates", "gone values the top 2"]);
    }
}

#[test]
fn time_outside_the_data_does_not_thin_out_a_rate() {
    for target in testbed::targets() {
        let index = events(target, "flat", (0..=240).map(|minute| (minute, json!({"host": "a"}))));
        let answer = session(target).json(
            "compare_windows",
            json!({"index": index, "field": "host", "baseline_from": "2024-03-01", "baseline_to": "2024-03-01T12:00",
                "selection_from": "2024-03-01T12:00", "selection_to": "2024-03-01T15:00"}),
        );
        assert_eq!(answer["changed"][0]["pct_change"], 0.8, "{answer}");
        assert_has(&notices(&answer), &["baseline's rate counts 2.0h of its 12.0h", "2.0h of its 3.0h"]);
    }
}

#[test]
fn a_histogram_keeps_an_event_inside_its_last_millisecond() {
    for target in testbed::targets() {
        let event = json!({"@timestamp": "2024-03-01T10:00:00.123456Z"});
        let index = fixtures::index(target, "nanos", json!({"@timestamp": {"type": "date_nanos"}}), [event]);
        assert_eq!(session(target).json("log_histogram", json!({"index": index}))["total"], 1);
    }
}

#[test]
fn a_window_that_lacks_the_field_says_so() {
    for target in testbed::targets() {
        let index = events(target, "renamed", [(5, json!({"host": "a"})), (65, json!({"hostname": "a"}))]);
        let answer = session(target).json(
            "compare_windows",
            json!({"index": index, "field": "host", "baseline_from": "2024-03-01T10:00", "baseline_to": "2024-03-01T11:00",
                "selection_from": "2024-03-01T11:00", "selection_to": "2024-03-01T12:00"}),
        );
        assert_has(&notices(&answer), &["No event of the selection has a value in `host`"]);
    }
}
