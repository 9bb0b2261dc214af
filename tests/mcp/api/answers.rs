//! What `call_api` says of each kind of reply, and of each mistake.

use serde_json::json;
use testbed::mock::{Mock, Reply};

use super::{path, post, session};
use crate::fixtures;
use crate::session::{ADMIN, JSON, Session, assert_has, fact};

#[test]
fn shows_each_kind_of_reply() {
    for target in testbed::targets() {
        let (logs, products) = (fixtures::logs(target), fixtures::products(target));
        let mut session = session(target.url());
        let mut call = |arguments| session.ok("call_api", arguments);

        let table = call(
            json!({"endpoint": "cat.indices", "params": {"index": logs, "h": ["index", "docs.count"], "s": "index"}}),
        );
        assert_has(&table, &["rows (3):", "index"]);
        assert_eq!(call(path(format!("GET /_cat/indices/{logs}/?v&h=index%2Cdocs.count&s=index&format=yaml"))), table);
        assert_has(&call(path("/_nodes/hot_threads?interval=10ms&snapshots=1")), &["text (", "Hot threads at"]);
        let misspelt = call(path(format!("/_cat/indices/{logs}?h=i,docs.cnt,store.*")));
        assert_has(&misspelt, &["! The reply has no column `docs.cnt`. Did you mean `docs.count`?"]);
        assert_eq!(misspelt.matches("no column").count(), 1, "{misspelt}");
        assert_has(&call(path("_cat/health?help")), &["number of nodes"]);
        assert_eq!(call(path(format!("HEAD /{products}"))), "exists: true");
        assert_eq!(call(json!({"endpoint": "exists", "params": {"index": products, "id": "a/b"}})), "exists: false");
        assert_has(&call(path(format!("/{products}/_doc/a%2Fb"))), &["! Not found.", "_id: a/b"]);
        let waited = call(path(format!("/_cluster/health/{products}?wait_for_nodes=99&timeout=1ms")));
        assert_has(&waited, &["did not come in time", "number_of_nodes"]);
        assert_has(&call(path(format!("/{products}/_stats?filter_path=nope"))), &["Nothing matches filter_path"]);
        assert_has(&call(path(format!("/{products}-none*/_stats"))), &["! No index"]);
    }
}

#[test]
fn explains_searches_as_the_search_tool_does() {
    for target in testbed::targets() {
        let documents = ["error", "error", "warn"].map(|level| json!({"level": level}));
        let index = fixtures::index(target, "api-levels", json!({"level": {"type": "keyword"}}), documents);
        let mut session = session(target.url());
        let mut call = |arguments| session.ok("call_api", arguments);

        let body = json!({"track_total_hits": 2, "size": 1, "aggs": {"top": {"terms": {"field": "level", "size": 1}}}});
        let answer = call(post(format!("/{index}/_search"), body));
        assert_has(&answer, &["lower bound", "total_at_least: 2", "the others hold 1 document", "hits (1):"]);
        assert_has(&call(path(format!("/{index}/_count?q=levle:warn"))), &["Did you mean `level`?", "total: 0"]);

        let lines =
            json!([{"index": index}, {"query": {"term": {"level": "WARN"}}}, {"index": format!("{index}-no")}, {}]);
        let answer = call(json!({"endpoint": "msearch", "body": lines}));
        assert_has(
            &answer,
            &["! Search 1: ", "warn", "! Search 2: It failed: index_not_found_exception: no such index"],
        );

        let template = json!({"source": {"size": 0, "track_total_hits": true}, "params": {"id": 7}});
        let answer = call(post(format!("/{index}/_search/template"), template));
        assert!(answer.starts_with("total: 3"), "{answer}");

        let first = call(path(format!("/{index}/_search?scroll=1m&size=2")));
        let id = fact(&first, "_scroll_id");
        assert_has(&call(json!({"endpoint": "scroll", "params": {"scroll_id": id, "scroll": "1m"}})), &["hits (1):"]);
        assert_has(&call(json!({"endpoint": "clear_scroll", "params": {"scrollId": id}})), &["num_freed: 1"]);
    }
}

#[test]
fn keeps_the_budget_and_offers_filter_path() {
    for target in testbed::targets() {
        let mut session = Session::start(target.url(), &[ADMIN, JSON, ("ES_MAX_RESULT_BYTES", "2048")]);
        assert_has(&session.json("call_api", path("/_nodes/stats"))["notices"].to_string(), &["filter_path"]);
        let narrow = session.json("call_api", path("/_nodes/stats?filter_path=cluster_name"));
        assert_eq!(narrow, json!({"cluster_name": target.get("/")["cluster_name"]}));
    }
}

#[test]
fn a_filter_cannot_hide_that_a_reply_is_partial() {
    let mock = Mock::sequence([Reply::ok(json!({"timed_out": true, "hits": {"total": {"value": 1}}}))]);
    assert_has(&session(mock.url()).ok("call_api", path("/a/_search?filter_path=hits.total")), &["! Partial"]);
    assert_has(
        &mock.requests().last().unwrap().query("filter_path").unwrap(),
        &["hits.total,", "_shards", "timed_out"],
    );
}

#[test]
fn names_each_mistake_and_sends_nothing() {
    let mock = Mock::sequence([Reply::ok(json!({}))]);
    let mut session = session(mock.url());
    for (arguments, said) in [
        (json!({}), "either `endpoint` or `path`"),
        (json!({"endpoint": "cat.indicies"}), "Did you mean `cat.indices`?"),
        (json!({"endpoint": "indices.stats", "index": "a"}), "inside `params`"),
        (json!({"endpoint": "get", "params": {"index": "a"}}), "`id`"),
        (json!({"endpoint": "get", "params": {"index": "a", "id": "_search"}}), "into that of `search`"),
        (json!({"endpoint": "search", "params": {"size": 1.5}}), "takes integer"),
        (json!({"endpoint": "search", "params": {"q": {"a": 1}}}), "plain value"),
        (json!({"path": "/a/_search", "params": {"index": "b"}}), "given twice"),
        (path("/_cat/indices?helth=red"), "Did you mean `health`?"),
        (path("/_nothing/here"), "no known route"),
        (path("/a/_search?source=%7B%7D"), "no parameter `source`"),
        (path("/a/_search?scroll=24h"), "at most 10m"),
        (post("/_search", json!({"pit": {"id": "a", "keep_alive": "1d"}})), "at most 10m"),
        (path("/_nodes/hot_threads?interval=5m"), "at most 1m"),
        (path("/_cluster/health?wait_for_nodes=9&timeout=1h"), "at most 1m"),
        (path("/a/_mvt/b/1/1/1"), "binary"),
        (path("/a/_mget"), "needs a body"),
        (post("/a/_stats", json!({"a": 1})), "takes no body"),
        (post("/_msearch", json!([{}])), "in pairs"),
    ] {
        assert_has(&session.error("call_api", arguments), &[said]);
    }
    assert_eq!(mock.requests().len(), 0);
}
