//! No read returns credentials, and the guards hold for the other tools too.

use base64::prelude::{BASE64_STANDARD, Engine};
use es7::catalog::ENDPOINTS;
use es7::client::Secrets;
use serde_json::json;
use testbed::mock::{Mock, Reply};

use super::{path, post, session};
use crate::fixtures;
use crate::session::{assert_has, text};

#[test]
fn never_shows_a_password_hash_to_a_superuser() {
    let cluster = testbed::shared_secured();
    let node = cluster.node(0);
    let user = node.name("api-user");
    node.ok("PUT", &format!("/_security/user/{user}"), json!({"password": "long-enough", "roles": []}));
    let (id, hash) = (format!("user-{user}"), "$2a$");
    let index = fixtures::index(node, "api-open", json!({"a": {"type": "keyword"}}), [json!({"a": "b"})]);
    let lookup = json!({"terms": {"a": {"index": ".security", "id": id, "path": "password"}}});
    assert_has(&node.get(&format!("/.security/_doc/{id}")).to_string(), &[hash]);

    let mut session = session(&cluster.url_as(testbed::ADMIN));
    let template = r#"{"profile":true,"query":{"terms":{"a":{"index":".sec{{x}}","id":"1","path":"password"}}}}"#;
    let template = json!({"source": template, "params": {"x": "urity"}});
    let wrapped = json!({"wrapper": {"query": BASE64_STANDARD.encode(lookup.to_string())}});
    for arguments in [
        path(format!("/.security/_doc/{id}")),
        path(format!("/%2Esecurity-7/_source/{id}")),
        path("/%3C.secu%7Bnow%7B'rity'%7D%7D%3E/_search"),
        post("/_mget", json!({"docs": [{"_index": ".security", "_id": id}]})),
        post("/_mget", json!({"docs": [{"_index": ".sec*", "_id": id}]})),
        post("/_mtermvectors", json!({"parameters": {"_index": ".security"}, "ids": [id]})),
        post(format!("/{index}/_termvectors/{id}"), json!({"_index": ".security"})),
        post("/_msearch", json!([{"indices": [index, ".security"]}, {}])),
        post("/_msearch", json!([{"index": index}, {"query": lookup}])),
        post(format!("/{index}/_validate/query?rewrite"), json!({"query": lookup})),
        post(format!("/{index}/_search"), json!({"profile": true, "query": wrapped})),
        post(format!("/{index}/_search/template"), template.clone()),
        post("/_msearch/template", json!([{"index": index}, template])),
        post("/_sql", json!({"query": "SELECT password FROM \".security\""})),
        post("/_transform/_preview", json!({"source": {"index": "*"}})),
    ] {
        assert_has(&session.error("call_api", arguments), &["credentials"]);
    }
    assert_has(&session.error("search", json!({"index": index, "query": {"query": lookup}})), &["credentials"]);

    let users = json!({"query": {"bool": {"should": [{"ids": {"values": [id]}}, {"term": {"_index": index}}]}}});
    assert_has(&node.ok("POST", "/_search", users.clone()).to_string(), &[hash]);
    for arguments in [
        post("/_search", users.clone()),
        post("/_all/_search?expand_wildcards=all", users.clone()),
        post(format!("/{index},.s*/_search"), users.clone()),
        post("/_search/template", json!({"source": users})),
        post("/_msearch", json!([{}, users, {"index": []}, users, {"index": "*"}, users])),
    ] {
        let answer = session.ok("call_api", arguments);
        assert!(answer.contains(&index) && !answer.contains(hash), "{answer}");
    }
    assert!(!text(&session.call("call_api", path(format!("/.sec*/_doc/{id}")))).contains(hash));
}

#[test]
fn refuses_the_endpoints_that_return_credentials() {
    let mock = Mock::sequence([Reply::ok(json!({}))]);
    let mut session = session(mock.url());
    assert_has(&session.error("call_api", path("/_watcher/watch/a")), &["returns credentials"]);
    for endpoint in ENDPOINTS.iter().filter(|endpoint| endpoint.secrets == Secrets::Returned) {
        let params = json!({"id": endpoint.param("id").map(|_| "a")});
        session.error("call_api", json!({"endpoint": endpoint.name, "params": params}));
    }
    assert_eq!(mock.requests().len(), 0);
}

#[test]
fn masks_settings_in_every_form_and_leaves_documents_alone() {
    for target in testbed::targets() {
        let index = target.name("api-secret");
        let filter =
            json!({"type": "stop", "secret_key": "hunter2", "api": {"key": "hunter2"}, "at": "http://a:hunter2@b"});
        target.ok("PUT", &format!("/{index}"), json!({"settings": {"analysis.filter.own": filter}}));
        target.load(&index, [json!({"_id": "1", "password": "mine"})]);
        let mut session = session(target.url());
        for spelling in [
            format!("/{index}"),
            format!("/{index}/_settings?flat_settings"),
            format!("/{index}/_settings?filter_path=**.key"),
            format!("/_cluster/state/metadata/{index}?filter_path=metadata.indices"),
        ] {
            let answer = session.ok("call_api", path(spelling));
            assert!(answer.contains("(masked)") && !answer.contains("hunter2"), "{answer}");
        }
        assert_has(&session.ok("call_api", path(format!("/{index}/_source/1"))), &["mine"]);
    }
}

#[test]
fn admits_searches_that_only_look_like_lookups() {
    let mock = Mock::sequence([Reply::ok(json!({"hits": {"hits": []}}))]);
    let mut session = session(mock.url());
    for body in [
        json!({"query": {"term": {"index": ".security-7"}}}),
        json!({"query": {"match": {"wrapper": {"query": "gift paper"}}}}),
        json!({"aggs": {"index": {"terms": {"field": "a"}}, "id": {"terms": {"field": "b"}}}}),
    ] {
        session.ok("call_api", post("/audit/_search", body));
    }
}

#[test]
fn no_alias_takes_a_system_name() {
    let mock = Mock::sequence([Reply::ok(json!({}))]);
    let mut session = session(mock.url());
    for action in [json!({"index": "a", "alias": ".kibana"}), json!({"index": "<.kibana>", "alias": "a"})] {
        assert_has(&session.error("update_aliases", json!({"actions": [{"add": action}]})), &["system indices"]);
    }
    assert_eq!(mock.requests().len(), 0);
}
