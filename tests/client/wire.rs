//! What goes on the wire, and what comes back.

use std::io::{Read, Write};
use std::time::Duration;

use es7::helpers::{Loader, Operation};
use es7::{Error, Input, Request, api};
use percent_encoding::percent_decode_str;
use proptest::prelude::*;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use testbed::ADMIN;
use testbed::mock::{Mock, Reply};

use crate::support::*;

#[tokio::test]
async fn ids_come_back_unchanged() {
    for target in testbed::targets() {
        let (es, index) = (client(target.url()), target.name("ids"));
        for id in [
            "a/b", "/a/b", "a#b", "a?b", "a%2Fb", "a+b c", "%2e%2e", "...", "a;b", "a\\b", "_search", "_mapping",
            "_bulk", "日本,*",
        ] {
            assert_eq!(api::index(&index).id(id).body(&json!({"id": id})).send(&es).await.unwrap().id, id);
            let found = api::get(&index, id).send::<Value>(&es).await.unwrap().unwrap();
            assert_eq!((found.id.as_str(), &found.source["id"]), (id, &json!(id)), "{target}");
        }
    }
}

#[tokio::test]
async fn a_part_that_would_select_another_route_is_refused_before_sending() {
    let mock = counter();
    let es = client(mock.url());
    let requests: [Request; 9] = [
        api::delete("logs", "").into(),
        api::delete("logs", ".").into(),
        api::delete("logs", "..").into(),
        api::delete("_template", "x").into(),
        api::delete_by_query(Vec::<String>::new()).into(),
        api::indices::delete(["a", ""]).into(),
        api::count().index("").into(),
        api::tasks::cancel().actions(Vec::<String>::new()).into(),
        api::get("logs", "x".repeat(70_000)).into(),
    ];
    for request in requests {
        assert!(matches!(es.send(request).await, Err(Error::InvalidRequest { .. })));
    }
    assert!(mock.requests().is_empty());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_stays_one_part_and_one_parameter(id in "(?s)[._/%2eE?#&=+ \\\\]{1,5}|.{1,20}", name in "(?s).{1,8}", value in "(?s).{0,20}") {
        let prepared = Request::from(api::get("i", &id).param(&name, &value)).prepare();
        prop_assert_eq!(prepared.is_err(), id == "." || id == "..");
        if let Ok(prepared) = prepared {
            let url = reqwest::Url::parse(&format!("http://node{}", prepared.target)).unwrap();
            let segments: Vec<_> = url.path_segments().unwrap().map(|part| percent_decode_str(part).decode_utf8().unwrap()).collect();
            prop_assert_eq!(segments, ["i", "_doc", &id]);
            prop_assert_eq!(url.query_pairs().into_owned().collect::<Vec<_>>(), [(name, value)]);
            prop_assert_eq!(url.fragment(), None);
        }
    }
}

#[tokio::test]
async fn a_body_never_goes_by_get_and_a_scroll_id_never_in_the_url() {
    let mock = counter();
    let (es, body, id) = (client(mock.url()), json!({}), "x".repeat(5000));
    let requests: [Request; 5] = [
        api::search().body(&body).into(),
        api::count().body(&body).into(),
        api::msearch().body([&body, &body]).into(),
        api::scroll().scroll_id(&id).into(),
        api::clear_scroll().scroll_id(&id).into(),
    ];
    for request in requests {
        es.send(request).await.unwrap();
    }
    let seen = mock.requests();
    assert_eq!(
        seen.iter().map(|request| &request.method).collect::<Vec<_>>(),
        ["POST", "POST", "POST", "POST", "DELETE"]
    );
    assert_eq!((seen[3].target.as_str(), seen[3].json()), ("/_search/scroll", json!({"scroll_id": id})));
    assert_eq!((seen[4].target.as_str(), seen[4].json()), ("/_search/scroll", json!({"scroll_id": [id]})));
}

#[tokio::test]
async fn an_indented_value_stays_on_one_line() {
    let mock = counter();
    let document = RawValue::from_string("{\r\n \"a\": \"x\\ny\"\n}".to_owned()).unwrap();
    let action = RawValue::from_string(r#"{"index":{}}"#.to_owned()).unwrap();
    api::bulk().body([action, document]).send_raw(&client(mock.url())).await.unwrap();
    let request = &mock.requests()[0];
    assert_eq!(request.text(), "{\"index\":{}}\n{   \"a\": \"x\\ny\" }\n");
    assert_eq!(request.header("content-type"), Some("application/x-ndjson"));
}

#[tokio::test]
async fn a_success_with_no_body_is_no_error() {
    let mock = Mock::sequence([Reply::status(200)]);
    assert_eq!(api::cluster::delete_voting_config_exclusions().send(&client(mock.url())).await.unwrap(), Value::Null);
}

#[tokio::test]
async fn exists_is_false_only_for_404() {
    let mock = Mock::sequence([200, 404, 401].map(Reply::status));
    let es = client(mock.url());
    assert!(api::indices::exists("a").send(&es).await.unwrap());
    assert!(!api::indices::exists("a").send(&es).await.unwrap());
    assert_eq!(api::indices::exists("a").send(&es).await.unwrap_err().status(), Some(401));
}

#[tokio::test]
async fn an_error_holds_the_clusters_account() {
    for target in testbed::targets() {
        let (es, index) = (client(target.url()), numbered(target, 1));
        let error =
            api::search().index(&index).body(&json!({"query": {"nope": {}}})).send::<Value>(&es).await.unwrap_err();
        let refusal = error.api().unwrap();
        assert_eq!((refusal.status, refusal.cause.root().kind.as_str()), (400, "parsing_exception"));
        assert_says(&error, &["HTTP 400", "[nope]"]);
        assert_says(String::from_utf8_lossy(&refusal.body), &["root_cause"]);

        assert!(api::get(&index, "none").send::<Value>(&es).await.unwrap().is_none());
        assert!(api::delete(&index, "none").send(&es).await.unwrap().is_none());
        let no_index = api::get(target.name("none"), "0").send::<Value>(&es).await.unwrap_err();
        assert!(no_index.api().unwrap().is_missing_index());
    }
}

#[tokio::test]
async fn a_path_prefix_is_kept_with_and_without_a_final_slash() {
    let mock = counter();
    for prefix in ["/es", "/es/"] {
        let es = client(&format!("{}{prefix}", mock.url()));
        count(&es).await.unwrap();
        es.probe().await.unwrap();
        api::terms_enum("a").body(&json!({})).send(&es).await.unwrap();
    }
    let paths: Vec<_> = mock.requests().iter().map(|request| request.path().to_owned()).collect();
    assert_eq!(paths, ["/es/_count", "/es/", "/es/a/_terms_enum", "/es/a/_terms_enum"].repeat(2));
}

#[tokio::test]
async fn a_call_takes_its_own_parameter_header_and_timeout() {
    let mock = Mock::sequence([counted(), Reply::hang()]);
    let es = hasty(mock.url()).header("x-opaque-id", "client").header("x-team", "a").build().unwrap();
    api::count().routing("typed").param("routing", "raw").header("X-Opaque-Id", "call").send(&es).await.unwrap();
    let request = &mock.requests()[0];
    assert_eq!(request.target, "/_count?routing=raw");
    assert_eq!((request.header("x-opaque-id"), request.header("x-team")), (Some("call"), Some("a")));

    let timeout = Duration::from_millis(50);
    assert!(
        matches!(api::count().request_timeout(timeout).send(&es).await, Err(Error::Timeout(after)) if after == timeout)
    );
    assert!(matches!(api::count().header("x", "a\r\nb: c").send(&es).await, Err(Error::InvalidRequest { .. })));
}

#[tokio::test]
async fn gzip_is_announced_only_on_a_body_that_was_compressed() {
    let mock = counter();
    let es = hasty(mock.url()).gzip(true).build().unwrap();
    api::indices::refresh().send(&es).await.unwrap();
    api::bulk().body([json!({"delete": {}})]).send_raw(&es).await.unwrap();
    api::bulk().body([json!({"delete": {}})]).send_raw(&client(mock.url())).await.unwrap();
    let seen = mock.requests();
    assert_eq!(
        seen.iter().map(|request| request.header("content-encoding")).collect::<Vec<_>>(),
        [None, Some("gzip"), None]
    );
    let mut plain = String::new();
    flate2::read::GzDecoder::new(&seen[1].body[..]).read_to_string(&mut plain).unwrap();
    assert_eq!((seen[0].text(), plain.as_str()), ("", seen[2].text()));

    for target in testbed::targets() {
        let (es, index) = (hasty(target.url()).gzip(true).build().unwrap(), target.name("gzip"));
        let document = json!({"text": "word ".repeat(5000)});
        api::index(&index).id("1").body(&document).send(&es).await.unwrap();
        assert_eq!(api::get_source(&index, "1").send::<Value>(&es).await.unwrap(), document);
        assert!(api::exists(&index, "1").send(&es).await.unwrap());
    }
}

#[tokio::test]
async fn a_reply_over_the_limit_is_refused_however_it_comes() {
    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    bomb.write_all(&[b' '; 1 << 20]).unwrap();
    let bomb = Reply::status(200).header("content-encoding", "gzip").body(bomb.finish().unwrap());
    for reply in [Reply::status(200).body(vec![b' '; 100_001]), counted().endless(), bomb] {
        let mock = Mock::sequence([reply]);
        let es = hasty(mock.url()).max_reply_bytes(100_000).build().unwrap();
        assert!(matches!(count(&es).await, Err(Error::ReplyTooLarge { limit: 100_000 })));
        assert_eq!(mock.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_deprecation_warning_is_logged_once() {
    let cluster = testbed::shared_secured();
    let (es, index, log) = (client(&cluster.url_as(ADMIN)), numbered(cluster, 1), Log::start());
    for _ in 0..5 {
        let reply = api::search().index(&index).type_("_doc").send_raw(&es).await.unwrap();
        assert_eq!(
            reply.warnings().collect::<Vec<_>>(),
            ["[types removal] Specifying types in search requests is deprecated."]
        );
    }
    assert_eq!(log.text().matches("WARN es7::deprecation [types removal]").count(), 1, "{}", log.text());

    let mock =
        Mock::sequence([counted().header("warning", r#"299 Elasticsearch-7.0.0 "use \"b\"" "Mon, 1 Apr 2019""#)]);
    let reply = api::count().send_raw(&client(mock.url())).await.unwrap();
    assert_eq!(reply.warnings().collect::<Vec<_>>(), [r#"use "b""#]);
}

#[tokio::test]
async fn an_error_names_the_reason_that_the_cluster_buries() {
    for target in testbed::targets() {
        let (es, index, copy) = (client(target.url()), numbered(target, 3), target.name("copy"));
        let script = json!({"script": {"lang": "nope", "source": "1"}});
        let error = api::update(&index, "0").body(&script).send(&es).await.unwrap_err();
        assert_says(error, &["failed to execute script", "[nope]"]);
        let report = Loader::new(&es, &index).load([Operation::update_with("0", script)]).await;
        assert_says(&report.failed[0].1, &["failed to execute script", "[nope]"]);

        let wait = api::cluster::health().wait_for_nodes("99").timeout("1ms");
        assert_says(wait.send(&es).await.unwrap_err(), &["HTTP 408", "`timeout` ran out"]);

        target.load(&copy, [json!({"_id": "1"})]);
        let work = json!({"source": {"index": index}, "dest": {"index": copy, "op_type": "create"}});
        let error = api::reindex().body(&work).send(&es).await.unwrap_err();
        assert_says(error, &["HTTP 409", "2 of 3 documents were written"]);
    }
}

#[tokio::test]
async fn json_text_in_place_of_a_value_is_refused_before_sending() {
    let (mock, text) = (counter(), r#"{"n": 1}"#);
    let es = client(mock.url());
    assert_says(api::index("a").body(text).send(&es).await.unwrap_err(), &["is a string"]);
    assert_says(api::bulk().body([text]).send(&es).await.unwrap_err(), &["is a string"]);
    assert_says(&Loader::new(&es, "a").load([Operation::index(text)]).await.failed[0].1, &["is a string"]);
    assert!(mock.requests().is_empty());
}
