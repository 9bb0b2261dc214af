//! Each caller has their own rights, and never the operator's or another's.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testbed::mock::{Mock, Reply};
use testbed::{ADMIN, Cluster, READER, Server, shared_secured};

use super::rig::{Served, basic, call, list};
use crate::session::assert_has;
use crate::{fixtures, skills};

/// The id and the header of a new API key with this role.
fn api_key(cluster: &Cluster, role: Value) -> (String, String) {
    let key = cluster.ok("POST", "/_security/api_key", json!({"name": "test", "role_descriptors": {"role": role}}));
    let [id, secret] = ["id", "api_key"].map(|part| key[part].as_str().unwrap());
    (id.to_owned(), format!("ApiKey {}", BASE64_STANDARD.encode(format!("{id}:{secret}"))))
}

fn reader_of(index: &str) -> Value {
    json!({"indices": [{"names": [index], "privileges": ["read"]}]})
}

#[test]
fn the_operators_credentials_are_never_lent() {
    let mock = Mock::start(|_| Reply::info(Server::Es7_17));
    let in_url = mock.url().replace("://", "://operator:secret@");
    let ways: [(&str, &[_]); 3] = [
        (mock.url(), &[("ES_API_KEY", "operator:secret")]),
        (mock.url(), &[("ES_USERNAME", "operator"), ("ES_PASSWORD", "secret")]),
        (&in_url, &[]),
    ];
    for (url, variables) in ways {
        let (served, before) = (Served::start(url, variables, &[]), mock.requests().len());
        let sent = |values: &[&str]| {
            let headers: Vec<_> = values.iter().map(|value| ("authorization", *value)).collect();
            served.post(&headers, &call("cluster_info", json!({})))
        };
        for values in [&[][..], &[""], &["Bearer"], &["Negotiate abc"], &["Bearer a", "Bearer b"]] {
            let refused = sent(values);
            assert_eq!(refused.status, 401, "{variables:?} {values:?}");
            assert_has(&refused.head, &["www-authenticate: basic"]);
        }
        assert_eq!(mock.requests().len(), before);

        assert_has(&sent(&["Bearer mine"]).text(), &["7.17.29"]);
        assert!(mock.requests().iter().all(|request| request.header("authorization") == Some("Bearer mine")));
    }
}

#[test]
fn a_busy_cluster_is_not_asked_at_every_call_who_the_caller_is() {
    let mock = Mock::start(|_| Reply::error(429, "es_rejected_execution_exception", "busy"));
    let served = Served::start(mock.url(), &[("ES_MAX_RETRIES", "0")], &[]);
    for _ in 0..20 {
        assert_eq!(served.post(&[("authorization", "Bearer mine")], &list()).tools().len(), 17);
    }
    assert!(mock.requests().len() < 20);
}

#[test]
fn the_cluster_decides_for_basic_api_key_and_bearer() {
    let cluster = shared_secured();
    let [mine, other] = ["mine", "other"].map(|label| fixtures::index(cluster, label, json!({}), [json!({"a": 1})]));
    let (id, key) = api_key(cluster, reader_of(&mine));
    let grant = json!({"grant_type": "password", "username": READER.name, "password": READER.password});
    let token =
        format!("Bearer {}", cluster.ok("POST", "/_security/oauth2/token", grant)["access_token"].as_str().unwrap());
    let served = Served::start(&cluster.url_as(ADMIN), &[], &[]);
    let ask = |header: &str, tool, index: &str| {
        let response = served.post(&[("authorization", header)], &call(tool, json!({"index": index})));
        let line = served.audit();
        (response, json!([line["caller"], line["outcome"]]))
    };

    let holders =
        [(basic(READER.name, READER.password), "reader"), (token, "reader"), (key.clone(), &format!("admin key:{id}"))];
    for (header, name) in holders {
        let (counted, logged) = ask(&header, "count", &mine);
        assert_eq!((counted.text().as_str(), logged), ("count: 1", json!([name, "ok"])));
        let (created, logged) = ask(&header, "create_index", &format!("{mine}-new"));
        assert_has(&created.text(), &["HTTP 403"]);
        assert_eq!(logged, json!([name, "denied"]));
    }
    assert_has(&ask(&key, "count", &other).0.text(), &["HTTP 403"]);

    let (refused, logged) = ask(&basic(ADMIN.name, "wrong"), "count", &mine);
    assert_eq!((refused.status, logged), (401, json!(["unverified:admin", "denied"])));
    cluster.ok("DELETE", "/_security/api_key", json!({"id": id}));
    assert_has(&ask(&key, "count", &mine).0.text(), &["HTTP 401"]);
}

#[test]
fn what_is_remembered_for_one_caller_never_reaches_another() {
    let cluster = shared_secured();
    let base = cluster.name("split");
    fixtures::fill(cluster, &format!("{base}-open"), json!({"code": {"type": "long"}}), [json!({"code": 1})]);
    fixtures::fill(cluster, &format!("{base}-hidden"), json!({"code": {"type": "keyword"}}), [json!({"code": "1"})]);
    let (admin, (_, key)) = (basic(ADMIN.name, ADMIN.password), api_key(cluster, reader_of(&format!("{base}-open"))));
    let served = Served::start(cluster.urls()[0].as_str(), &[], &[]);
    let count = call("count", json!({"index": format!("{base}-*"), "query": {"term": {"code": 1}}}));
    for _ in 0..2 {
        assert_has(
            &served.post(&[("authorization", &admin)], &count).text(),
            &["different types", "hidden", "count: 2"],
        );
        assert_eq!(served.post(&[("authorization", &key)], &count).text(), "count: 1");
    }
    assert_has(&served.post(&[], &count).text(), &["HTTP 401"]);
}

#[test]
fn callers_see_the_skills_that_they_may_run() {
    let cluster = shared_secured();
    let [mine, other] = ["mine", "other"].map(|label| fixtures::index(cluster, label, json!({}), [json!({"a": 1})]));
    let counting = |index: &str| format!("[[steps]]\nendpoint = 'count'\nargs.index = '{index}'");
    let folder = skills::folder(&[
        ("any", &format!("params.index.type = 'string'\n{}", counting("{{index}}"))),
        ("health", "[[steps]]\nendpoint = 'cluster.health'"),
        ("mine", &counting(&mine)),
        ("other", &counting(&other)),
        ("other_pattern", &counting(&format!("{other}*"))),
        ("partly", &counting(&format!("{}*", cluster.prefix()))),
        ("write", &format!("[[steps]]\nendpoint = 'create'\nargs = {{ index = '{mine}', id = '1' }}\nbody = '{{}}'")),
    ]);
    let served = Served::start(cluster.urls()[0].as_str(), &[skills::variable(&folder)], &[]);
    let seen = |header: &str| served.post(&[("authorization", header)], &list()).tools().split_off(17);
    let (_, key) = api_key(cluster, reader_of(&mine));
    assert_eq!(seen(&basic(ADMIN.name, ADMIN.password)).len(), 7);
    assert_eq!(seen(&key), ["any", "mine", "partly"]);
    assert_eq!(seen(&api_key(cluster, json!({"cluster": ["monitor"]})).1), ["health"]);
    assert_has(&served.post(&[("authorization", &key)], &call("other", json!({}))).text(), &["HTTP 403"]);

    // A cluster without security can't say.
    let open = Served::start(testbed::shared(Server::Es7_17).url(), &[skills::variable(&folder)], &[]);
    assert_eq!(open.post(&[], &list()).tools().len(), 17 + 7);
}
