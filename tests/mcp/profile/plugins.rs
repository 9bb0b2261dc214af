//! No test server has these plugins or Dashboards, so a mock answers in the shapes of their source.

use serde_json::{Value, json};
use testbed::mock::{Mock, Reply};

use super::{call, start};
use crate::logs::column;
use crate::session::{Session, assert_has};

fn hits(total: u64, sources: Value) -> Reply {
    let hits: Value = sources.as_array().unwrap().iter().map(|source| json!({"_id": "x", "_source": source})).collect();
    Reply::ok(json!({"hits": {"total": {"value": total}, "hits": hits}}))
}

#[test]
fn the_plugins_get_the_requests_that_they_read() {
    let mock = Mock::start(|request| match request.path() {
        "/_plugins/_ppl" => Reply::ok(json!({"schema": [{"name": "n"}], "datarows": [[1]]})),
        "/_plugins/_alerting/monitors/_search" => {
            hits(2, json!([{"name": "a"}, {"monitor": {"name": "b", "monitor_type": "t"}}]))
        }
        "/_plugins/_alerting/monitors/alerts" => {
            Reply::ok(json!({"totalAlerts": 9, "alerts": [{"id": "1", "state": "ACTIVE"}]}))
        }
        "/_plugins/_anomaly_detection/detectors/_search" => hits(3, json!([{"name": "d", "indices": ["a"]}])),
        _ => hits(1, json!([{"detector_id": "d", "anomaly_grade": 0.5, "model_id": "m"}])),
    });
    let (mut session, last) = (start(mock.url(), &[]), || mock.requests().pop().unwrap());
    assert_eq!(call(&mut session, "ppl", json!({"query": "source=a"}))["datarows"], json!([[1]]));
    let training = json!({"query": "source=a | ml action='train' algorithm='kmeans'"});
    assert_has(&session.error("opensearch_ppl", training), &["can store a model"]);
    assert_eq!(last().json(), json!({"query": "source=a"}));

    let monitors = call(&mut session, "list_monitors", json!({}));
    assert_eq!(monitors[1], json!({"id": "x", "name": "b", "enabled": null, "type": "t", "schedule": null}));
    assert_eq!(last().json(), json!({"size": 50, "query": {"match_all": {}}}));

    let alerts = call(&mut session, "get_alerts", json!({"state": "active", "monitor_id": "m 1", "size": 999}));
    assert_eq!((&alerts["total"], alerts["alerts"][0].get("acknowledged_time")), (&json!(9), Some(&Value::Null)));
    let sent = ["alertState", "monitorId", "size", "sortString", "sortOrder"].map(|name| last().query(name).unwrap());
    assert_eq!(sent, ["ACTIVE", "m 1", "200", "start_time", "desc"]);

    let detectors = call(&mut session, "list_detectors", json!({"size": 1}));
    assert_eq!(column(&detectors["result"], "indices"), json!([["a"]]));
    assert_has(detectors["warning"].as_str().unwrap(), &["1 of 3"]);

    let anomalies = call(&mut session, "get_anomaly_results", json!({"detector_id": "d", "from_ts": "2024-03-01"}));
    assert_eq!(anomalies["anomalies"][0]["anomaly_grade"], 0.5);
    assert_eq!(last().path(), "/_plugins/_anomaly_detection/detectors/results/_search");
    assert_has(
        last().text(),
        &[r#""anomaly_grade":{"gt":0.0}"#, r#""detector_id":"d""#, "data_end_time", "2024-03-01T00"],
    );
}

#[test]
fn a_missing_privilege_names_the_role_and_an_unused_plugin_has_nothing() {
    let refusal =
        Mock::start(|_| Reply::error(403, "security_exception", "no permissions for [cluster:admin/opendistro]"));
    let message = start(refusal.url(), &[]).error("opensearch_get_alerts", json!({}));
    assert_has(&message, &["alerting_read_access", "opensearch_search"]);
    let cause = json!({"type": "index_not_found_exception", "index": ".opendistro-anomaly-detectors"});
    let unused = Mock::start(move |_| Reply::json(404, json!({"error": cause})));
    assert_eq!(call(&mut start(unused.url(), &[]), "list_detectors", json!({})), json!([]));
}

#[test]
fn dashboards_carries_the_calls_and_gives_all_its_index_patterns() {
    let target = testbed::targets()[0];
    let index = crate::fixtures::logs(target);
    let dashboards = Mock::start(move |request| match request.path() {
        "/api/status" => Reply::ok(json!({"version": {"number": "2.19.1"}})),
        "/api/console/proxy" => {
            let (method, path) = (request.query("method").unwrap(), request.query("path").unwrap());
            let body = (!request.body.is_empty()).then(|| request.json());
            let (status, reply) = target.request(&method, &format!("/{path}"), body);
            Reply::json(status, reply)
        }
        _ => {
            let first = (request.query("page").unwrap().parse::<usize>().unwrap() - 1) * 200;
            let page: Value =
                (first..450).take(200).map(|n| json!({"id": n, "attributes": {"title": "a-*"}})).collect();
            Reply::ok(json!({"total": 450, "saved_objects": page}))
        }
    });
    let through =
        |url: &str| Session::with_variables(&[("OPENSEARCH_DASHBOARDS_URL", url), ("OPENSEARCH_URL", target.url())]);
    let mut session = through(dashboards.url());
    assert_eq!(call(&mut session, "test", json!({}))["backend"], "dashboards");
    assert_eq!(call(&mut session, "count", json!({"index": index}))["count"], 600);
    assert_has(&dashboards.requests().pop().unwrap().target, &["/api/console/proxy"]);
    assert_eq!(
        call(&mut session, "list_index_patterns", json!({}))[449],
        json!({"id": 449, "title": "a-*", "timeFieldName": null})
    );
    assert_eq!(call(&mut session, "api", json!({"path": "/api/status"}))["version"]["number"], "2.19.1");

    let down = Mock::start(|_| Reply::status(503));
    let mut session = through(down.url());
    assert_eq!(call(&mut session, "count", json!({"index": index}))["count"], 600);
    assert_eq!(call(&mut session, "test", json!({}))["backend"], "opensearch");
}
