//! The console proxy of Dashboards and Kibana, against a mock.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use es7::client::Backend;
use es7::{Client, ClientBuilder, Error, Input, api};
use serde_json::{Value, json};
use testbed::Server;
use testbed::mock::{Mock, Reply};

use crate::support::*;

fn console(reply: Reply) -> Mock {
    Mock::start(move |request| match request.path().ends_with("/api/status") {
        true => Reply::ok(json!({"version": {"number": "2.19.1"}})),
        false => reply.clone(),
    })
}

fn through(url: &str) -> Client {
    ClientBuilder::default().dashboards(url).basic_auth("a", "b").gzip(true).max_retries(0).build().unwrap()
}

#[tokio::test]
async fn a_call_travels_as_the_consoles_path_and_method() {
    let mock = console(counted());
    let es = through(&format!("{}/base/", mock.url()));
    api::get("logs", "a/b").routing("x&method=DELETE").send_raw(&es).await.unwrap();
    api::search().body(&json!({"size": 1})).send_raw(&es).await.unwrap();
    api::info().send_raw(&es).await.unwrap();
    let expected = [
        ("logs/_doc/a%2Fb?routing=x%26method%3DDELETE", "GET", ""),
        ("_search", "POST", r#"{"size":1}"#),
        ("/", "GET", ""),
    ];
    assert_eq!(mock.requests().len(), expected.len());
    for (request, (path, method, body)) in mock.requests().iter().zip(expected) {
        assert_eq!(
            (request.method.as_str(), request.path(), request.text()),
            ("POST", "/base/api/console/proxy", body)
        );
        assert_eq!((request.query("path").unwrap(), request.query("method").unwrap()), (path.into(), method.into()));
        let headers =
            ["osd-xsrf", "kbn-xsrf", "content-type", "authorization"].map(|name| request.header(name).unwrap());
        assert_eq!(headers, ["true", "true", "application/json", "Basic YTpi"]);
    }
}

#[tokio::test]
async fn the_clusters_error_is_read_through_each_wrapping() {
    let plain = json!({"error": {"type": "index_not_found_exception", "reason": "no such index [a]"}, "status": 404});
    let wrapped = json!({"statusCode": 404, "error": "Not Found", "message": plain.to_string()});
    for reply in [
        Reply::json(404, plain.clone()),
        Reply::json(404, wrapped),
        Reply::ok(plain).header("x-console-proxy-status-code", 404),
    ] {
        let mock = console(reply);
        let error = api::search().index("a").send::<Value>(&through(mock.url())).await.unwrap_err();
        assert!(error.status() == Some(404) && error.api().unwrap().is_missing_index(), "{error}");
    }
}

#[tokio::test]
async fn a_console_that_is_off_is_not_a_missing_index() {
    let off = console(Reply::json(404, json!({"statusCode": 404, "error": "Not Found", "message": "Not Found"})));
    assert_says(api::indices::exists("a").send(&through(off.url())).await.unwrap_err(), &["no console proxy"]);
    let direct = counter();
    assert!(api::indices::exists("a").send(&hasty(direct.url()).dashboards(off.url()).build().unwrap()).await.unwrap());
}

#[tokio::test]
async fn the_direct_url_stands_in_until_a_probe_finds_dashboards_again() {
    let (is_up, direct) = (Arc::new(AtomicBool::new(true)), Mock::sequence([Reply::ok(json!({"count": 1}))]));
    let state = is_up.clone();
    let dashboards = Mock::start(move |_| match state.load(Ordering::SeqCst) {
        true => Reply::ok(json!({"count": 2, "version": {"number": "2.19.1"}})),
        false => Reply::hang_up(),
    });
    let es = hasty(direct.url()).dashboards(dashboards.url()).build().unwrap();
    let seen = async || (count(&es).await.unwrap(), es.backend().await.unwrap());
    assert_eq!(seen().await, (2, Backend::Dashboards));
    is_up.store(false, Ordering::SeqCst);
    assert_eq!(seen().await, (1, Backend::Direct));
    is_up.store(true, Ordering::SeqCst);
    assert_eq!(seen().await, (1, Backend::Direct));
    let probe = es.probe().await.unwrap();
    assert_eq!(
        (probe.backend, probe.url.as_str(), probe.version.as_deref()),
        (Backend::Dashboards, dashboards.url(), Some("2.19.1"))
    );

    is_up.store(false, Ordering::SeqCst);
    assert!(api::index("a").body(&json!({})).send(&es).await.unwrap_err().is_outcome_unknown());
    assert_eq!(direct.requests().len(), 2, "the write did not go a second way");
}

#[tokio::test]
async fn a_probe_passes_over_a_login_page_and_names_both_failures() {
    let (login, direct) = (
        Mock::sequence([Reply::text(200, "<html>")]),
        Mock::sequence([Reply::info(Server::OpenSearch2), Reply::status(401)]),
    );
    let es = hasty(direct.url()).dashboards(login.url()).build().unwrap();
    assert_eq!(es.probe().await.unwrap().backend, Backend::Direct);
    assert_says(es.probe().await.unwrap_err(), &[login.url(), direct.url(), "cannot be read", "HTTP 401"]);
}

#[tokio::test]
async fn dashboards_own_routes_are_not_proxied() {
    let mock = console(Reply::ok(json!({"saved_objects": []})));
    let (es, query) = (through(mock.url()), [("fields", "title"), ("fields", "a&b")]);
    es.get_from_dashboards("/api/saved_objects/_find", &query).await.unwrap();
    assert!(matches!(es.get_from_dashboards("/api/../x", &[]).await, Err(Error::InvalidRequest { .. })));
    assert!(matches!(client(mock.url()).get_from_dashboards("/api/status", &[]).await, Err(Error::Config { .. })));
    let [request] = &mock.requests()[..] else { panic!("not one request") };
    assert_eq!(
        (request.method.as_str(), request.target.as_str()),
        ("GET", "/api/saved_objects/_find?fields=title&fields=a%26b")
    );
}
