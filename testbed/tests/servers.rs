//! The servers have what `docs/testing.md` says they have.

use std::fs;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testbed::data::{Logs, Products};
use testbed::{ADMIN, Cluster, Product, READER, Server, Target};
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

/// The status of a GET by a client that trusts the cluster's authority.
fn status(cluster: &Cluster, path: &str, authorization: &str, with_certificate: bool) -> Result<u16, ureq::Error> {
    let files = cluster.certificates();
    let certificate = |path| Certificate::from_pem(&fs::read(path).unwrap()).unwrap();
    let key = PrivateKey::from_pem(&fs::read(&files.client_key).unwrap()).unwrap();
    let client = ClientCert::new_with_certs(&[certificate(&files.client_certificate)], key);
    #[allow(deprecated)]
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::new_with_certs(&[certificate(&files.ca)]))
        .client_cert(with_certificate.then_some(client));
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).tls_config(tls.build());
    let request = config.build().new_agent().get(format!("{}{path}", cluster.url()));
    Ok(request.header("authorization", authorization).call()?.status().as_u16())
}

fn pair(scheme: &str, name: &str, secret: &str) -> String {
    format!("{scheme} {}", BASE64_STANDARD.encode(format!("{name}:{secret}")))
}

fn count(target: &Target, index: &str) -> Value {
    target.get(&format!("/{index}/_count"))["count"].take()
}

/// Returns the index of products.
fn load_samples(target: &Target) -> String {
    let (logs, products) = (target.name("logs"), target.name("products"));
    let days = Logs::new(300).load_daily(target, &logs);
    target.create(&products, Products::mapping());
    target.load(&products, Products::new(50).documents());
    assert_eq!((count(target, &format!("{logs}-*")), count(target, &products)), (json!(300), json!(50)));
    for (index, mapping) in [(&days[0], Logs::mapping()), (&products, Products::mapping())] {
        assert_eq!(target.get(&format!("/{index}/_mapping"))[index]["mappings"], mapping, "no field is unmapped");
    }
    products
}

fn check_security(cluster: &Cluster, index: &str) {
    let reader = pair("Basic", READER.name, READER.password);
    let get = |path: &str, authorization: &str| status(cluster, path, authorization, true).unwrap();
    assert_eq!(get("/", &pair("Basic", ADMIN.name, "wrong")), 401);
    assert_eq!(get(&format!("/{index}/_search"), &reader), 200);
    for path in ["/", "/other/_search", &format!("/{index}/_settings")] {
        assert_eq!(get(path, &reader), 403, "{path}");
    }
}

#[test]
fn a_secured_node_has_users_keys_tokens_client_certificates_and_snapshots() {
    let cluster = Cluster::builder(Server::Es7_10).require_client_certificate().repository().start().unwrap();
    check_security(&cluster, &load_samples(&cluster));
    assert!(status(&cluster, "/", &pair("Basic", ADMIN.name, ADMIN.password), false).is_err());

    let key = cluster.ok("POST", "/_security/api_key", json!({"name": "test"}));
    let key = pair("ApiKey", key["id"].as_str().unwrap(), key["api_key"].as_str().unwrap());
    let token = cluster.ok("POST", "/_security/oauth2/token", json!({"grant_type": "client_credentials"}));
    for authorization in [key, format!("Bearer {}", token["access_token"].as_str().unwrap())] {
        assert_eq!(status(&cluster, "/", &authorization, true).unwrap(), 200);
    }
    cluster.ok("PUT", "/_snapshot/backups", json!({"type": "fs", "settings": {"location": cluster.repository()}}));
}

#[test]
fn a_node_that_cannot_start_says_why() {
    let error = Cluster::builder(Server::Es7_17).setting("no.such.setting", 1).start().unwrap_err();
    assert!(format!("{error:#}").contains("unknown setting [no.such.setting]"), "{error:#}");
    let error = Cluster::builder(Server::Es7_3).tls().start().unwrap_err();
    assert_eq!(error.to_string(), "elasticsearch-7.3.0 has no security or TLS");
}

#[test]
#[ignore = "fetches and starts all six servers"]
fn every_server_has_its_modules() {
    for server in Server::ALL {
        let cluster = Cluster::builder(server).start().unwrap();
        assert!(cluster.is(server), "{cluster:?}");
        let index = load_samples(&cluster);
        let works = |method, path: &str, body: Value| cluster.request(method, path, body).0 == 200;
        let reindex = json!({"source": {"index": index}, "dest": {"index": cluster.name("copy")}});
        cluster.ok("POST", "/_reindex", reindex);
        cluster.ok("POST", "/_render/template", json!({"source": {"size": "{{n}}"}, "params": {"n": 1}}));

        let scripted = json!({"query": {"script": {"script": "doc['price'].value > 50"}}});
        let stemmed = json!({"analyzer": "english", "text": "running"});
        assert_eq!(works("POST", &format!("/{index}/_search"), scripted), server != Server::Es7_17, "{server}");
        assert_eq!(works("POST", "/_analyze", stemmed), server != Server::Es7_17, "{server}");
        if server.product() == Product::OpenSearch {
            check_vector_search(&cluster);
        }
    }
}

fn check_vector_search(target: &Target) {
    let index = target.name("vectors");
    let field = json!({"type": "knn_vector", "dimension": 2, "method": {"name": "hnsw", "engine": "lucene"}});
    target.ok("PUT", &index, json!({"settings": {"index.knn": true}, "mappings": {"properties": {"v": field}}}));
    target.load(&index, [json!({"_id": "near", "v": [1, 1]}), json!({"_id": "far", "v": [9, 9]})]);
    let query = json!({"query": {"knn": {"v": {"vector": [0, 1], "k": 1}}}});
    assert_eq!(target.ok("POST", &format!("/{index}/_search"), query)["hits"]["hits"][0]["_id"], "near");
}

#[test]
#[ignore = "starts four nodes"]
fn three_nodes_survive_the_loss_and_return_of_one() {
    let mut cluster = Cluster::builder(Server::Es7_17).nodes(3).heap_mb(512).tls().start().unwrap();
    let index = cluster.name("replicated");
    cluster.ok("PUT", &format!("/{index}?wait_for_active_shards=all"), json!({"settings": {"number_of_replicas": 2}}));
    cluster.load(&index, [json!({"n": 1})]);
    check_security(&cluster, &index);

    cluster.kill(0);
    assert!(status(&cluster, "/", "none", true).is_err());
    cluster.node(1).get("/_cluster/health?wait_for_nodes=2");
    cluster.restart(0);
    assert_eq!(cluster.get("/_cluster/health")["number_of_nodes"], 3);
    assert_eq!(count(&cluster, &index), 1);
}

#[test]
#[ignore = "starts a node twice, with the slower JVM"]
fn a_node_keeps_its_data_over_a_restart() {
    let mut cluster = Cluster::builder(Server::Es7_10).normal_jvm().start().unwrap();
    let index = load_samples(&cluster);
    cluster.restart(0);
    assert_eq!(count(&cluster, &index), 50);
    assert!(cluster.get("/_nodes/jvm?filter_path=**.gc_collectors").to_string().contains("G1"));
}

#[test]
#[ignore = "starts the shared nodes, which the other crates' tests use too"]
fn shared_nodes_and_artifacts_are_there() {
    for target in testbed::targets() {
        load_samples(target);
    }
    assert_eq!(testbed::shared_secured().get("/_security/_authenticate")["username"], ADMIN.name);
    let admin = pair("Basic", ADMIN.name, ADMIN.password);
    assert_eq!(status(testbed::shared_tls(), "/", &admin, false).unwrap(), 200);
    let jar = testbed::maven_artifact("org.elasticsearch:rest-api-spec:7.10.2").unwrap();
    assert!(
        zip::ZipArchive::new(fs::File::open(jar).unwrap()).unwrap().by_name("rest-api-spec/api/search.json").is_ok()
    );
}
