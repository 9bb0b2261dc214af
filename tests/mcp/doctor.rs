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

#[test]
fn a_wrong_address_or_sign_in_gets_its_own_remedy() {
    let (plain, secure) = (shared(Server::Es7_17).url(), shared_tls());
    let ca = ("ES_CA_CERT", secure.certificates().ca.to_str().unwrap());
    for (url, setting, remedy) in [
        (plain.replace("http:", "https:"), ca, "start ES_HOST with http://."),
        (secure.url().replace("https:", "http:"), ca, "start ES_HOST with https://."),
        (format!("{plain}/absent"), ca, "no index or page after it."),
        (secure.url().to_owned(), ca, "none are set. Set ES_API_KEY, or ES_USERNAME and ES_PASSWORD."),
        (secure.url().to_owned(), ("ES_GZIP", "false"), "ES_SSL_SKIP_VERIFY turns the check off."),
    ] {
        let (code, report, _) = run(&[("ES_HOST", &url), setting], &["doctor"]);
        assert!(code == 1 && report.trim_end().ends_with(remedy), "{report}");
    }
    let shadowed = run(&[("ES_HOST", &secure.url_as(ADMIN)), ca, ("ES_API_KEY", "old:key")], &["doctor"]);
    assert_has(&shadowed.1, &["a password is not sent"]);
}

#[test]
fn a_reader_is_given_the_tools_to_hide_and_no_reason_to_ask_for_writes() {
    let cluster = shared_tls();
    let (url, ca) = (cluster.url_as(READER), cluster.certificates().ca.to_str().unwrap());
    let reader = [("ES_HOST", url.as_str()), ("ES_CA_CERT", ca), ("ES_LOG_TOOLS", "1")];
    let (_, report, log) = run(&reader, &["doctor"]);
    assert!(report.contains("has no SQL") && !report.contains("data/write") && log.is_empty(), "{report}{log}");

    let (_, refused) = report.trim_end().split_once("ES_DISABLE_TOOLS: ").unwrap();
    let (code, report, _) = run(&[&reader[..], &[("ES_DISABLE_TOOLS", refused)]].concat(), &["doctor"]);
    assert_eq!(code, 0, "{report}");
}
