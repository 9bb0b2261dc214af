//! `es7-mcp doctor`.

use testbed::mock::{Mock, Reply};
use testbed::{ADMIN, READER, Server, shared, shared_secured, shared_tls};

use crate::session::{assert_has, run};

#[test]
fn each_node_is_checked_by_itself() {
    let (target, silent) = (shared(Server::Es7_17), Mock::start(|_| Reply::hang_up()));
    let (code, report, _) = run(&[("ES_HOST", target.url()), crate::session::ADMIN], &["doctor"]);
    assert_eq!(code, 0, "{report}");
    assert_has(
        &report,
        &["Elasticsearch 7.17.29", "Tried, and working: elasticsearch_health", "Allowed: get_mappings"],
    );

    let hosts = format!("{},{}", target.url(), silent.url());
    let (code, report, _) = run(&[("ES_HOST", &hosts), ("ES_LOG_TOOLS", "1")], &["doctor"]);
    assert_eq!(code, 1, "{report}");
    assert_has(&report, &[&format!("FAIL  {}: ", silent.url()), "Check that the cluster is up", ": sql\n"]);
}

#[test]
fn lacking_privileges_are_named() {
    let cluster = shared_secured();
    let (code, report, _) = run(&[("ES_HOST", &cluster.url_as(READER))], &["doctor"]);
    assert!(code == 1 && !report.contains(READER.password), "{report}");
    assert_has(
        &report,
        &[r#"Signed in as "reader""#, "No TLS", &format!("Allowed on {}", cluster.prefix()), "search, count"],
    );
    assert_has(
        &report,
        &["the index privilege create_doc: bulk, reindex", "the cluster privilege manage_index_templates"],
    );
}

#[test]
fn tls_is_judged() {
    let cluster = shared_tls();
    let (url, ca) = (cluster.url_as(ADMIN), cluster.certificates().ca.to_str().unwrap());
    for (setting, code, finding) in [
        (("ES_CA_CERT", ca), 0, "ok    TLS: the certificate is trusted"),
        (("ES_SSL_SKIP_VERIFY", "true"), 0, "note  TLS: the certificate is not checked"),
        (("ES_GZIP", "false"), 1, "ES_CA_CERT"),
    ] {
        let report = run(&[("ES_HOST", &url), setting], &["doctor"]);
        assert!(report.0 == code && report.1.contains(finding), "{report:?}");
    }
}
