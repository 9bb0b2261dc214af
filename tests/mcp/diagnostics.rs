//! The admin set, on healthy nodes and on ones that are really broken.

use serde_json::{Value, json};
use testbed::{Cluster, Server, Target, targets};

use crate::fixtures;
use crate::session::{ADMIN, JSON, Session, assert_has, eventually, fact};

fn set(cluster: &Target, settings: Value) {
    cluster.ok("PUT", "/_cluster/settings", json!({"transient": settings}));
}

/// The finding whose problem holds these words, once the cluster shows it.
fn finding(session: &mut Session, words: &str) -> String {
    eventually(|| {
        let findings = session.json("diagnose_cluster", json!({}))["findings"].take();
        let severities: Vec<_> = findings
            .as_array()?
            .iter()
            .map(|finding| ["critical", "warning", "info"].iter().position(|name| finding["severity"] == *name))
            .collect();
        assert!(severities.is_sorted(), "{findings}");
        findings
            .as_array()?
            .iter()
            .find(|finding| finding["problem"].as_str().unwrap().contains(words))
            .map(Value::to_string)
    })
}

#[test]
fn nodes_indices_and_settings_are_described() {
    for target in targets() {
        let logs = fixtures::logs(target);
        let mut session = Session::start(target.url(), &[ADMIN, JSON]);
        let nodes = session.json("list_nodes", json!({}));
        assert!(
            nodes["rows"].as_array().unwrap().iter().any(|node| node["master"] == "*" && node["heap.percent"].is_u64()),
            "{nodes}"
        );
        let stats = session.json("get_node_stats", json!({"verbose": true}));
        assert!(stats["nodes"][0]["gc"]["young"]["count"].is_u64() && stats["breakers"].is_array(), "{stats}");
        assert_has(&stats["thread_pools"].to_string(), &[r#""pool":"search""#]);
        assert!(session.ok("get_node_stats", json!({})).len() * 3 < stats.to_string().len());
        assert_eq!(session.json("get_index_stats", json!({"index": logs}))["docs"], 600);
        assert!(session.json("get_cluster_settings", json!({}))["persistent"].is_object());
        assert!(session.json("diagnose_cluster", json!({}))["status"].is_string());
        let placed = session.json("explain_allocation", json!({"index": fixtures::products(target)}));
        assert_eq!(
            (&placed["state"], &placed["shard"], &placed["primary"]),
            (&json!("started"), &json!(0), &json!(true))
        );
    }
}

#[test]
fn a_broken_cluster_is_diagnosed() {
    let mut cluster = Cluster::builder(Server::Es7_17)
        .nodes(3)
        .setting("thread_pool.search.size", 1)
        .setting("thread_pool.search.queue_size", 1)
        .start()
        .unwrap();
    let (mut json, mut text) = (Session::start(cluster.url(), &[ADMIN, JSON]), Session::start(cluster.url(), &[ADMIN]));
    set(&cluster, json!({"cluster.routing.rebalance.enable": "none"}));
    assert_has(&text.ok("diagnose_cluster", json!({})), &["status: green"]);
    assert_has(&text.ok("explain_allocation", json!({})), &["No such shard is unassigned"]);

    cluster.ok("PUT", "/crowded", json!({"settings": {"number_of_replicas": 3}}));
    assert_has(&finding(&mut json, "1 replica unassigned (same_shard)"), &["warning", "crowded", "number_of_replicas"]);

    cluster.ok(
        "PUT",
        "/stranded?wait_for_active_shards=0",
        json!({"settings": {"number_of_shards": 2, "number_of_replicas": 0, "routing.allocation.require.rack": "r9"}}),
    );
    assert_has(&finding(&mut json, "2 primary shards unassigned (filter)"), &["critical", "stranded", "r9"]);
    let picked = json.json("explain_allocation", json!({}));
    assert_eq!((&picked["index"], &picked["primary"]), (&json!("stranded"), &json!(true)));
    assert_eq!(picked["objections"].as_array().unwrap().len(), 1, "three nodes give one reason: {picked}");
    assert_has(picked["objections"][0]["nodes"].as_str().unwrap(), &["{0..2}"]);
    let shards =
        eventually(|| Some(text.ok("list_shards", json!({}))).filter(|shards| shards.contains("notStarted: 3")));
    assert_has(&shards, &["! Unassigned: 2 primary shards"]);

    cluster.ok("PUT", "/frozen", json!({"settings": {"blocks.write": true}}));
    assert_has(&finding(&mut json, "Writes are blocked on 1 index"), &["index.blocks.write on frozen"]);
    assert_has(&text.ok("bulk", json!({"index": "frozen", "documents": [{}]})), &["failed: 1", "blocked"]);

    cluster.ok("PUT", "/busy", json!({"settings": {"number_of_shards": 30, "number_of_replicas": 0}}));
    cluster.load("busy", (0..300).map(|n| json!({"n": n})));
    eventually(|| {
        let search = || {
            cluster.request(
                "POST",
                "/busy/_search?max_concurrent_shard_requests=30&request_cache=false",
                json!({"aggs": {"n": {"terms": {"field": "n"}}}}),
            )
        };
        Some(search().1).filter(|reply| reply.to_string().contains("rejected"))
    });
    assert_has(&finding(&mut json, "search pool"), &["rejected in"]);
    assert_has(&text.ok("get_node_stats", json!({})), &["rejected"]);

    set(&cluster, json!({"indices.breaker.request.limit": "1b"}));
    cluster.request("POST", "/busy/_search?request_cache=false", json!({"aggs": {"n": {"terms": {"field": "n"}}}}));
    set(&cluster, json!({"indices.breaker.request.limit": null}));
    assert_has(&finding(&mut json, "request breaker"), &["tripped"]);

    let last_node = cluster.node(2).get("/")["name"].take();
    cluster.ok(
        "PUT",
        "/lonely",
        json!({"settings": {"number_of_replicas": 0, "routing.allocation.require._name": last_node}}),
    );
    cluster.kill(2);
    eventually(|| {
        Some(cluster.request("GET", "/_cluster/health?wait_for_nodes=2&timeout=1s", None).0)
            .filter(|status| *status == 200)
    });
    assert_has(&finding(&mut json, "(no_valid_shard_copy)"), &["critical", "lonely", "snapshot"]);

    set(&cluster, json!({"cluster.routing.allocation.enable": "primaries"}));
    assert_has(&finding(&mut json, "allocation is disabled"), &["enable=primaries"]);
    assert_has(&text.ok("get_cluster_settings", json!({})), &[r#""cluster.routing.allocation.enable":"primaries""#]);

    let marks =
        ["low", "high", "flood_stage"].map(|mark| (format!("cluster.routing.allocation.disk.watermark.{mark}"), "1pb"));
    set(&cluster, marks.into_iter().collect());
    set(&cluster, json!({"cluster.routing.allocation.disk.threshold_enabled": true}));
    assert_has(&finding(&mut json, "flood_stage watermark"), &["critical", "against 1pb"]);
    assert_eq!(fact(&text.ok("diagnose_cluster", json!({})), "status"), "red");
}
