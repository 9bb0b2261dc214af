//! The protocol, the list of tools and the gates. No cluster is needed.

use serde_json::{Value, json};
use testbed::mock::{Mock, Reply};

use crate::session::{ADMIN, DESTRUCTIVE, Session, assert_has, text};

fn cluster() -> Mock {
    Mock::start(|request| match request.path() {
        "/" => Reply::info(testbed::Server::Es7_17),
        _ => Reply::hang(),
    })
}

fn call(tool: &str) -> Value {
    json!({"name": tool, "arguments": {}})
}

#[test]
fn serves_each_revision_that_has_a_handshake() {
    let mock = cluster();
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut session = Session::spawn(&[("ES_HOST", mock.url())]);
        assert_eq!(session.initialize(revision)["protocolVersion"], revision);
        assert_has(text(&session.request("tools/call", call("cluster_info"))["result"]), &["7.17.29"]);
    }
}

#[test]
fn serves_the_stateless_revision() {
    let mock = cluster();
    let mut session = Session::spawn(&[("ES_HOST", mock.url())]);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "0"},
    });
    assert_has(&session.request("server/discover", json!({"_meta": meta}))["result"].to_string(), &["2026-07-28"]);
    assert_eq!(session.request("tools/list", json!({"_meta": meta}))["result"]["tools"].as_array().unwrap().len(), 17);
    assert_has(
        text(&session.request("tools/call", json!({"name": "cluster_info", "_meta": meta}))["result"]),
        &["7.17.29"],
    );
}

#[test]
fn starts_without_the_network_and_keeps_logs_off_stdout() {
    let mock = cluster();
    let mut session = Session::start(mock.url(), &[("ES_LOG_LEVEL", "trace"), ("ES_INSTANCE_LABEL", "staging")]);
    assert_eq!(session.server["serverInfo"]["title"], "Elasticsearch 7.x — staging");
    assert_eq!(mock.connections(), 0);
    session.write_line("not JSON");
    assert_has(&session.ok("cluster_info", json!({})), &["7.17.29"]);
}

#[test]
fn runs_calls_side_by_side_and_ends_a_cancelled_one() {
    let mock = cluster();
    let mut session = Session::start(mock.url(), &[("ES_REQUEST_TIMEOUT", "600000")]);
    let hanging = session.send("tools/call", call("elasticsearch_health"));
    mock.wait_for_requests(1);
    assert_has(&session.ok("cluster_info", json!({})), &["7.17.29"]);
    assert_eq!(mock.disconnects(), 0);

    session.notify("notifications/cancelled", json!({"requestId": hanging}));
    mock.wait_for_disconnects(1);
    let ping = session.send("ping", json!({}));
    assert_eq!(session.receive()["id"], ping, "a cancelled call gets no reply");
}

#[cfg(unix)]
#[test]
fn serves_on_sockets_and_answers_before_it_ends() {
    use std::io::{Read, Write};
    use std::os::{fd::OwnedFd, unix::net::UnixStream};

    let mock = cluster();
    let ((mut input, stdin), (mut output, stdout)) = (UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
    let mut child = crate::session::command(&[("ES_HOST", mock.url())])
        .stdin(OwnedFd::from(stdin))
        .stdout(OwnedFd::from(stdout))
        .spawn()
        .unwrap();
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}});
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})).unwrap();
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call("cluster_info")}))
        .unwrap();
    drop(input);
    let mut replies = String::new();
    output.read_to_string(&mut replies).unwrap();
    assert_has(&replies, &["7.17.29"]);
    assert!(child.wait().unwrap().success());
}

#[test]
fn the_default_list_is_small_and_changes_only_on_purpose() {
    let session = Session::start(cluster().url(), &[]);
    let for_the_model = session.tools.iter().map(
        |tool| json!({"name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"]}),
    );
    let bytes = Value::from_iter(for_the_model).to_string().len();
    assert!(bytes <= 8_000, "{bytes} bytes");
    insta::assert_snapshot!("default_tools", format!("{:#}", json!(session.tools)));
}

#[test]
fn every_schema_suits_every_host() {
    fn assert_flat(schema: &Value) {
        let keywords = schema.as_object().unwrap_or_else(|| panic!("{schema} is no object"));
        let known = [
            "type",
            "description",
            "default",
            "enum",
            "items",
            "properties",
            "required",
            "minimum",
            "maximum",
            "minItems",
            "maxItems",
        ];
        assert!(keywords.keys().all(|keyword| known.contains(&keyword.as_str())), "{schema}");
        assert!(schema["type"].is_string(), "{schema}");
        assert_eq!(schema["type"] == "array", keywords.contains_key("items"), "{schema}");
        schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|properties| properties.values())
            .chain(schema.get("items"))
            .for_each(assert_flat);
    }
    for tool in &Session::start(cluster().url(), &[ADMIN, DESTRUCTIVE]).tools {
        assert!(tool["title"].is_string() && tool["description"].as_str().unwrap().len() < 1024, "{tool}");
        for schema in [tool.get("inputSchema"), tool.get("outputSchema")].into_iter().flatten() {
            assert!(schema["type"] == "object" && schema["properties"].is_object(), "{schema}");
            assert_flat(schema);
        }
    }
}

#[test]
fn a_set_that_is_off_is_neither_listed_nor_callable() {
    let mock = cluster();
    let has = |variables: &[(&str, &str)], tool| Session::start(mock.url(), variables).tool_names().contains(&tool);
    for (value, is_on) in [("true", true), (" TRUE ", true), ("1", true), ("yes", false), ("0", false), ("", false)] {
        assert_eq!(has(&[("ES_ALLOW_DESTRUCTIVE", value)], "delete_index"), is_on, "{value:?}");
        assert_eq!(has(&[("ES_ADMIN_TOOLS", value)], "list_nodes"), is_on, "{value:?}");
    }
    assert!(!has(&[("ALLOW_DESTRUCTIVE", "true")], "delete_index") && !has(&[("ADMIN_TOOLS", "true")], "list_nodes"));

    let mut session = Session::start(
        mock.url(),
        &[("ES_READ_ONLY", "true"), DESTRUCTIVE, ADMIN, ("ES_DISABLE_TOOLS", "count, analyze")],
    );
    assert!(session.tools.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    assert_has(session.server["instructions"].as_str().unwrap(), &["write set is off (ES_READ_ONLY is set)"]);
    assert_has(&session.error("delete_index", json!({"index": "a"})), &["ES_READ_ONLY"]);
    assert_has(&session.error("count", json!({"index": "a"})), &["ES_DISABLE_TOOLS"]);

    let mut session = Session::start(mock.url(), &[]);
    assert_has(session.server["instructions"].as_str().unwrap(), &["ES_ADMIN_TOOLS", "ES_ALLOW_DESTRUCTIVE"]);
    assert_has(&session.error("delete_index", json!({"index": "a"})), &["ES_ALLOW_DESTRUCTIVE=true"]);
    assert_has(&session.error("list_indexes", json!({})), &["Did you mean `list_indices`?"]);
    assert_eq!(mock.connections(), 0);
}

#[test]
fn annotations_follow_the_gates() {
    let mock = cluster();
    let destroys = |variables: &[(&str, &str)]| {
        let session = Session::start(mock.url(), variables);
        session.tools.iter().find(|tool| tool["name"] == "bulk").unwrap()["annotations"]["destructiveHint"].clone()
    };
    assert_eq!((destroys(&[]), destroys(&[DESTRUCTIVE])), (json!(false), json!(true)));
}
