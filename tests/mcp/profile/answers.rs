use serde_json::{Value, json};

use super::{call, start};
use crate::logs::events;
use crate::session::assert_has;

const QUERY: &str = "index query_string? from_ts? to_ts? ts_field?";

#[test]
fn it_lists_the_22_tools_with_their_arguments() {
    let expected = [
        ("test", ""),
        ("cluster_health", ""),
        ("list_indices", ""),
        ("list_index_patterns", ""),
        ("get_mapping", "index"),
        ("discover_fields", "Q sample_size?"),
        ("search", "Q limit? offset? sort_field? sort_dir? source_fields?"),
        ("count", "Q"),
        ("timeline", "index from_ts? to_ts? ts_field? entity fields limit? source_fields? extra_query?"),
        ("terms", "Q field size?"),
        ("multi_terms", "Q aggregations"),
        ("histogram", "index query_string? from_ts to_ts ts_field? interval?"),
        ("stats", "Q field"),
        ("compare", "index query_string? ts_field? field baseline_from baseline_to selection_from selection_to size?"),
        ("explain", "index query_string? doc_id"),
        ("index_settings", "index"),
        ("ppl", "query"),
        ("api", "path"),
        ("list_monitors", "size?"),
        ("get_alerts", "state? monitor_id? size?"),
        ("list_detectors", "size?"),
        ("get_anomaly_results", "detector_id? from_ts? to_ts? min_grade? size?"),
    ];
    let mut session = start("http://127.0.0.1:1", &[("ES_ALLOW_DESTRUCTIVE", "true"), ("ES_LOG_TOOLS", "true")]);
    let signature = |tool: &Value| {
        assert_eq!(tool["annotations"]["readOnlyHint"], true);
        let schema = &tool["inputSchema"];
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
        let names = schema["properties"].as_object().unwrap().keys();
        let names: Vec<_> = names.map(|name| format!("{name}{}", if is_required(name) { "" } else { "?" })).collect();
        (tool["name"].as_str().unwrap().to_owned(), names.join(" "))
    };
    assert_eq!(
        session.tools.iter().map(signature).collect::<Vec<_>>(),
        expected.map(|(name, arguments)| (format!("opensearch_{name}"), arguments.replace('Q', QUERY)))
    );
    assert_has(&session.error("delete_index", json!({"index": "a"})), &["replaces it"]);
}

#[test]
fn answers_have_the_keys_of_mcp_opensearch() {
    for target in testbed::targets() {
        let event = |id, user, n: Value| json!({"_id": id, "user": {"name": user}, "n": n, "tags": ["a"]});
        let index = events(
            target,
            "keys",
            [
                (0, event("a", "ann", json!(1))),
                (1, event("b", "_warning", json!(3))),
                (70, event("c", "ann", json!(5))),
                (71, event("d", "ann", json!(null))),
                (72, event("e", "cy", json!(null))),
            ],
        );
        let mut session =
            start(target.url(), &[("OPENSEARCH_MAX_SEARCH_LIMIT", "2"), ("OPENSEARCH_MAX_AGGREGATIONS", "1")]);
        let time = |hour: u32| format!("2024-03-01T{hour}:00:00Z");
        let mut ranged = |tool, mut arguments: Value| {
            (arguments["index"], arguments["from_ts"], arguments["to_ts"]) =
                (json!(index), json!(time(10)), json!(time(12)));
            call(&mut session, tool, arguments)
        };
        assert_eq!(ranged("count", json!({"query_string": "n:>1"})), json!({"count": 2}));
        assert_eq!(
            ranged("search", json!({"source_fields": ["user.name"]})),
            json!({"warning": "`limit` is capped at 2; 50 was asked for.", "total": 5, "ids": ["e", "d"],
                "hits": [{"user": {"name": "cy"}}, {"user": {"name": "ann"}}]})
        );
        assert_eq!(
            ranged(
                "timeline",
                json!({"entity": "ann", "fields": ["user.name"], "limit": 1, "source_fields": "n", "extra_query": "n:5"})
            ),
            json!({"total": 1, "entity": "ann", "fields": ["user.name"], "events": [{"n": 5}]})
        );
        assert_eq!(
            ranged("discover_fields", json!({})),
            json!({"@timestamp": "str", "n": "int", "tags": "list", "user.name": "str"})
        );
        assert_eq!(
            ranged("terms", json!({"field": "user.name.keyword"})),
            json!({"ann": 3, "_warning (data)": 1, "cy": 1})
        );
        let several = json!([{"id": "users", "field": "user.name", "size": 1}, {"id": "late", "field": "n"}]);
        let several = ranged("multi_terms", json!({"aggregations": several}));
        assert_eq!(several["users"], json!({"ann": 3}));
        assert_has(several["_warning"].as_str().unwrap(), &["dropped: late. | ", "occur 2 times"]);
        assert_eq!(
            ranged("histogram", json!({})),
            json!({"interval_used": "1h", "results":
                {"2024-03-01T10:00:00.000Z": 2, "2024-03-01T11:00:00.000Z": 3, "2024-03-01T12:00:00.000Z": 0}})
        );
        assert_eq!(
            ranged("stats", json!({"field": "n", "query_string": "n:<5"})),
            json!({"count": 2, "min": 1.0, "max": 3.0, "avg": 2.0, "sum": 4.0, "std_deviation": 1.0})
        );
        assert_eq!(ranged("stats", json!({"field": "n", "query_string": "n:9"})).get("min"), Some(&Value::Null));

        let windows = json!({"index": index, "field": "user.name.keyword", "baseline_from": time(10), "baseline_to": time(11),
            "selection_from": time(11), "selection_to": time(12)});
        assert_eq!(
            call(&mut session, "compare", windows),
            json!({"added": {"cy": 1}, "removed": {"_warning": 1}, "unchanged": {}, "baseline_warning": null, "selection_warning": null,
                "changed": {"ann": {"baseline": 1, "selection": 2, "delta": 1, "pct_change": 100.0}}})
        );
        let explained = call(&mut session, "explain", json!({"index": index, "doc_id": "a", "query_string": "n:1"}));
        assert!(explained["matched"] == true && explained["explanation"].is_object(), "{explained}");
        assert_has(
            call(&mut session, "count", json!({"index": index}))["warning"].as_str().unwrap(),
            &["whole history"],
        );
        assert_has(
            &session.error("opensearch_terms", json!({"index": index, "field": "x"})),
            &[" opensearch_discover_fields"],
        );
    }
}

#[test]
fn the_cluster_and_its_indices_are_described() {
    for target in testbed::targets() {
        let index = events(target, "about", [(0, json!({"user": {"name": "ann"}}))]);
        let mut session = start(target.url(), &[]);
        let events = call(&mut session, "search", json!({"index": crate::fixtures::logs(target), "limit": 200}));
        assert_eq!([&events["ids"], &events["hits"]].map(|rows| rows.as_array().unwrap().len()), [200, 200]);
        let test = call(&mut session, "test", json!({}));
        assert!(
            test["backend"] == "opensearch"
                && test["version"].as_str().unwrap().starts_with(&target.version().to_string())
        );
        assert!(call(&mut session, "cluster_health", json!({}))["number_of_nodes"].is_u64());
        let indices = call(&mut session, "list_indices", json!({}));
        assert_eq!(indices.as_array().unwrap().iter().find(|row| row["index"] == index).unwrap()["docs.count"], "1");
        assert_eq!(
            call(&mut session, "get_mapping", json!({"index": index})),
            json!({&index: {"@timestamp": "date", "user": "object", "user.name": "text", "user.name.keyword": "keyword"}})
        );
        let settings = &call(&mut session, "index_settings", json!({"index": index}))[&index];
        assert_eq!([&settings["number_of_shards"], &settings["refresh_interval"]], ["1", "1s"]);
        let rows = call(&mut session, "api", json!({"path": format!("/_cat/indices/{index}?format=json&h=index")}));
        assert_eq!(rows, json!({"result": [{"index": index}]}));
        assert_has(&session.error("opensearch_api", json!({"path": format!("/{index}/_refresh")})), &["only reads"]);
        assert_has(&session.error("opensearch_list_index_patterns", json!({})), &["OPENSEARCH_DASHBOARDS_URL"]);
        for (tool, arguments, alternative) in [
            ("ppl", json!({"query": "source=a"}), "opensearch_terms"),
            ("list_monitors", json!({}), "Alerting plugin"),
            ("get_alerts", json!({}), "Alerting plugin"),
            ("list_detectors", json!({}), "opensearch_histogram"),
            ("get_anomaly_results", json!({}), "opensearch_histogram"),
        ] {
            assert_has(&session.error(&format!("opensearch_{tool}"), arguments), &["lacks", alternative]);
        }
    }
}
