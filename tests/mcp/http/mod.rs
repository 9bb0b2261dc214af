//! The shared server: its protocol, limits and lifetime. `callers` has who may do what.

mod audit;
mod callers;
mod rig;

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::sync::{Arc, Barrier};

use serde_json::json;
use testbed::mock::{Mock, Reply};
use testbed::{Server, targets};

use crate::session::{assert_has, eventually, run};
use crate::{fixtures, skills};
use rig::{Response, Served, call, list};

fn cluster() -> Mock {
    Mock::start(|request| if request.path() == "/" { Reply::info(Server::Es7_17) } else { Reply::hang() })
}

#[test]
fn a_plain_post_with_no_handshake_gets_plain_json() {
    for target in targets() {
        let served = Served::start(target.url(), &[], &[]);
        // A listed cluster may carry credentials in its URL, and then a caller needs them too.
        let url = reqwest::Url::parse(target.url()).unwrap();
        let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8().unwrap();
        let own = url.password().map(|password| rig::basic(&decode(url.username()), &decode(password)));
        let headers = Vec::from_iter(own.as_deref().map(|own| ("authorization", own)));

        let listed = served.post(&headers, &list());
        assert_eq!(listed.tools().len(), 17);
        assert!(!listed.head.contains("mcp-session-id"));
        assert_eq!(
            served.post(&headers, &call("count", json!({"index": fixtures::logs(target)}))).text(),
            "count: 600"
        );
    }
}

#[test]
fn any_copy_answers_any_request_of_any_revision() {
    let mock = cluster();
    let [first, second] = [(); 2].map(|()| Served::start(mock.url(), &[], &[]));
    let accept = ("accept", "application/json, text/event-stream");
    for revision in ["2025-03-26", "2025-06-18", "2025-11-25"] {
        let params =
            json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "t", "version": "0"}});
        let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
        assert_eq!(first.post(&[accept], &hello.to_string()).result()["protocolVersion"], revision);
        let headers = [accept, ("mcp-protocol-version", revision)];
        assert_eq!(second.post(&headers, r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#).status, 202);
        assert_has(&second.post(&headers, &call("cluster_info", json!({}))).text(), &["7.17.29"]);
    }
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": meta}});
    let listed = first
        .post(&[accept, ("mcp-protocol-version", "2026-07-28"), ("mcp-method", "tools/list")], &request.to_string());
    assert_eq!(listed.result()["cacheScope"], "private", "no shared cache may keep one caller's list");

    assert_eq!(first.post(&[], "{\"jsonrpc").status, 400);
    assert_eq!(first.post(&[("content-type", "text/plain")], &list()).status, 415);
    assert_eq!(Response::read(first.open("GET /mcp", &[accept], "")).status, 405);
    assert_eq!(Response::read(first.open("POST /", &[], &list())).status, 404);
}

#[test]
fn host_and_origin_are_checked_before_anything_reaches_the_cluster() {
    let mock = cluster();
    let served =
        Served::start(mock.url(), &[], &["--allow-host", "MCP.example", "--allow-origin", "https://chat.example:443/"]);
    for header in [
        ("host", "other.example"),
        ("host", "127.0.0.1.other.example"),
        ("origin", "https://other.example"),
        ("origin", "http://chat.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
    ] {
        assert_eq!(served.post(&[header, ("authorization", "Bearer t")], &list()).status, 403, "{header:?}");
    }
    assert_eq!(mock.connections(), 0);

    let (own, page) = (format!("http://{}", served.address), ("origin", "https://chat.example"));
    for header in [("host", "localhost:1"), ("host", "[::1]:1"), ("host", "mcp.example"), ("origin", &own), page] {
        assert_eq!(served.post(&[header], &list()).status, 200, "{header:?}");
    }
    let preflight =
        Response::read(served.open("OPTIONS /mcp", &[page, ("access-control-request-headers", "authorization")], ""));
    assert_has(&preflight.head, &["allow-origin: https://chat.example", "allow-headers: authorization"]);
}

#[test]
fn a_body_over_the_limit_is_refused_without_waiting_for_it() {
    let mock = cluster();
    let served = Served::start(mock.url(), &[], &["--max-body-bytes", "100"]);
    assert_eq!(served.post(&[], &format!("{:100}", list())).status, 200);
    assert_eq!(served.post(&[("content-length", "101")], "").status, 413);
    let unfinished = served.post(&[("transfer-encoding", "chunked")], &format!("65\r\n{:101}\r\n", list()));
    assert_eq!(unfinished.status, 413);
    assert_has(&unfinished.body, &["100 bytes"]);
}

#[test]
fn calls_over_the_limit_are_refused_and_a_caller_who_leaves_frees_a_place() {
    let mock = cluster();
    let served = Served::start(mock.url(), &[("ES_REQUEST_TIMEOUT", "600000")], &["--max-calls", "2"]);
    let mut hanging =
        [(); 2].map(|()| served.open("POST /mcp", &[], &call("elasticsearch_health", json!({})))).into_iter();
    mock.wait_for_requests(2);
    let refused = served.post(&[], &list());
    assert_eq!(refused.status, 503);
    assert_has(&refused.head, &["retry-after: 1"]);
    assert_eq!(Response::read(served.open("GET /healthz", &[("host", "probe.example")], "")).status, 200);

    drop(hanging.next());
    mock.wait_for_disconnects(1);
    assert_eq!(served.audit()["outcome"], "cancelled");
    eventually(|| (served.post(&[], &list()).status == 200).then_some(()));
}

#[test]
fn a_stop_lets_calls_finish_and_ends_streams_of_changes() {
    let gate = Arc::new(Barrier::new(2));
    let held = gate.clone();
    let mock = Mock::start(move |_| {
        held.wait();
        Reply::info(Server::Es7_17)
    });
    let folder = skills::folder(&[]);
    let mut served = Served::start(mock.url(), &[skills::variable(&folder)], &[]);

    let stream = served.open("GET /mcp", &[("accept", "text/event-stream")], "");
    let mut events = BufReader::new(stream).lines().map(Result::unwrap);
    assert_eq!(events.next().unwrap(), "HTTP/1.1 200 OK");
    std::fs::write(folder.path().join("new.toml"), skills::skill("new", "[[steps]]\nendpoint = 'info'")).unwrap();
    assert!(events.any(|line| line.contains("notifications/tools/list_changed")));

    let (in_flight, _idle) =
        (served.open("POST /mcp", &[], &call("cluster_info", json!({}))), TcpStream::connect(&served.address));
    mock.wait_for_requests(1);
    served.ask_to_stop();
    assert!(events.any(|line| line == "0"), "the stream ends with its last chunk");
    assert!(TcpStream::connect(&served.address).is_err());
    gate.wait();
    assert_has(&Response::read(in_flight).text(), &["7.17.29"]);
    assert!(served.exit().success());
}

#[tokio::test]
async fn serves_https() {
    let (mock, folder) = (cluster(), tempfile::tempdir().unwrap());
    let files = testbed::Authority::new().unwrap().write_client_files(folder.path()).unwrap();
    let [ca, certificate, key] =
        [&files.ca, &files.client_certificate, &files.client_key].map(|path| path.to_str().unwrap());
    let served = Served::start(mock.url(), &[], &["--tls-cert", certificate, "--tls-key", key]);

    let root = reqwest::Certificate::from_pem(&std::fs::read(ca).unwrap()).unwrap();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([root]).build().unwrap();
    let post = |scheme| {
        let request = client.post(format!("{scheme}://{}/mcp", served.address));
        request.header("content-type", "application/json").body(call("cluster_info", json!({}))).send()
    };
    assert!(post("http").await.is_err());
    assert_has(&post("https").await.unwrap().text().await.unwrap(), &["7.17.29"]);

    let (code, _, error) =
        run(&[("ES_HOST", mock.url())], &["http", "--listen", "127.0.0.1:0", "--tls-cert", ca, "--tls-key", key]);
    assert_eq!(code, 2);
    assert_has(&error, &["not a certificate and its key"]);
}
