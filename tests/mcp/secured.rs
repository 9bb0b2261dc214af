//! A node with security and TLS: each way to sign in, and a user who may only search.

use serde_json::json;
use testbed::{ADMIN, Cluster, READER, Server, shared_secured, shared_tls};

use crate::fixtures;
use crate::session::{Session, assert_has, run};

fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap();
    format!("{scheme}://{}", rest.rsplit('@').next().unwrap())
}

#[test]
fn a_password_or_an_api_key_signs_in() {
    let cluster = shared_secured();
    let url = without_credentials(cluster.url());
    let key = cluster.ok("POST", "/_security/api_key", json!({"name": "test"}));
    let key = format!("{}:{}", key["id"].as_str().unwrap(), key["api_key"].as_str().unwrap());
    for credentials in [&[("ES_USERNAME", ADMIN.name), ("ES_PASSWORD", ADMIN.password)][..], &[("ES_API_KEY", &key)]] {
        assert_has(&Session::start(&url, credentials).ok("cluster_info", json!({})), &["7.10.2"]);
    }
    let refused = Session::start(&url, &[("ES_USERNAME", ADMIN.name), ("ES_PASSWORD", "wrong-password")])
        .error("cluster_info", json!({}));
    assert!(refused.contains("ES_PASSWORD") && !refused.contains("wrong-password"), "{refused}");
}

#[test]
fn a_private_ca_is_trusted_only_when_named() {
    let cluster = shared_tls();
    let (url, ca) = (cluster.url_as(ADMIN), cluster.certificates().ca.to_str().unwrap());
    assert_has(&run(&[("ES_HOST", &url), ("ES_CA_CERT", ca)], &["call", "cluster_info"]).1, &["7.10.2"]);
    let (code, _, message) = run(&[("ES_HOST", &url)], &["call", "cluster_info"]);
    assert!(code == 1 && message.contains("ES_CA_CERT"), "{message}");
}

#[test]
fn the_right_to_search_is_enough_to_search() {
    let cluster = shared_secured();
    let products = fixtures::products(cluster);
    fixtures::fill(cluster, "secret-plans", json!({}), [json!({"n": 1})]);
    let mut session = Session::start(&cluster.url_as(READER), &[]);

    let body = json!({"query": {"match": {"name": "red jacket"}}, "size": 1});
    let first = session.ok("search", json!({"index": products, "queryBody": body}));
    assert_has(&first, &["<em>jacket</em>"]);
    assert_has(
        &session.ok(
            "search",
            json!({"index": products, "queryBody": body, "cursor": crate::session::fact(&first, "cursor")}),
        ),
        &["hits (1)"],
    );
    assert_has(
        &session.ok("count", json!({"index": products, "query": {"term": {"categry": "x"}}})),
        &["Did you mean `category`?"],
    );
    assert_has(&session.ok("list_indices", json!({})), &[&products, "not see health or size"]);
    assert_has(
        &session.error("get_mappings", json!({"index": products})),
        &["field_caps needs only the right to search"],
    );

    let hidden = session.ok("search", json!({"index": "secret*"}));
    assert_eq!(hidden, "! No index that you may read matches `secret*`.\ntotal: 0");
    assert_has(
        &session.error("bulk", json!({"index": products, "documents": [{}], "refresh": false})),
        &["lack that privilege"],
    );
}

#[test]
fn password_hashes_are_out_of_reach_even_for_a_superuser() {
    let cluster = shared_secured();
    cluster.ok("PUT", "/_security/user/kim", json!({"password": "kims-password", "roles": []}));
    assert_has(&cluster.get("/.security/_search?q=username:kim").to_string(), &["$2a$"]);
    let mut session = Session::start(&cluster.url_as(ADMIN), &[]);
    for index in ["*", "_all", ".*", ".sec*", "*,-other*"] {
        let answer = session.ok("search", json!({"index": index, "query": {"term": {"username": "kim"}}}));
        assert!(answer.contains("total: 0") && !answer.contains("$2a$"), "{answer}");
        assert!(!answer.contains("closed"), "{answer}");
    }
    assert_has(&session.error("get_document", json!({"index": ".security", "id": "user-kim"})), &["credentials"]);
    assert_has(&session.error("reindex", json!({"sourceIndex": ".s*", "destIndex": "copy"})), &["credentials"]);
}

#[test]
fn an_alias_does_not_bring_password_hashes_within_reach() {
    // On a shared node the alias would meet other tests' wildcards.
    let cluster = &Cluster::builder(Server::Es7_10).security().start().unwrap();
    cluster.ok("PUT", "/_security/user/lee", json!({"password": "lees-password", "roles": []}));
    let audit = fixtures::index(cluster, "audit", json!({}), [json!({"about": {"_index": ".security-7"}})]);
    let mut session = Session::start(&cluster.url_as(ADMIN), &[("ES_ADMIN_TOOLS", "true")]);
    assert_has(&session.ok("search", json!({"index": audit})), &[".security-7"]);
    session.ok("call_api", json!({"path": "/_search?filter_path=hits.total"}));

    let alias = "careless";
    cluster.ok("POST", "/_aliases", json!({"actions": [{"add": {"index": ".security-7", "alias": alias}}]}));
    let errors = [
        ("search", json!({"index": alias})),
        ("search", json!({"index": "*"})),
        ("search", json!({"index": alias, "queryBody": {"size": 0, "aggs": {"_source": {"top_hits": {}}}}})),
        ("call_api", json!({"path": format!("/{alias}/_source/user-lee")})),
        ("call_api", json!({"path": "/_search?filter_path=hits.hits._source"})),
        ("get_document", json!({"index": alias, "id": "user-lee"})),
        ("reindex", json!({"sourceIndex": alias, "destIndex": "copy"})),
    ]
    .map(|(tool, arguments)| session.error(tool, arguments));
    errors.iter().for_each(|error| assert_has(error, &["an alias leads to `.security-7`"]));
}
