//! Typical answers as an assistant reads them, and how arguments are read.

use serde_json::json;
use testbed::{Server, shared, targets};

use crate::fixtures;
use crate::session::{JSON, Session, assert_has, fact};

#[test]
fn typical_answers_change_only_on_purpose() {
    let target = shared(Server::Es7_17);
    let (logs, products) = (fixtures::logs(target), fixtures::products(target));
    let by_day = json!({"day": {
        "date_histogram": {"field": "@timestamp", "calendar_interval": "day"},
        "aggs": {"level": {"terms": {"field": "log.level"}}, "slowest": {"max": {"field": "event.duration"}}},
    }});
    let calls = [
        ("get_mappings", json!({"index": logs})),
        ("field_caps", json!({"index": products})),
        ("analyze", json!({"index": products, "field": "name", "text": "Red rain-jacket"})),
        (
            "search",
            json!({"index": products, "queryBody": {"query": {"match": {"name": "red jacket"}}, "size": 3, "_source": ["name", "price"]}}),
        ),
        ("search", json!({"index": logs, "queryBody": {"size": 0, "aggs": by_day}})),
        ("count", json!({"index": logs, "query": {"term": {"level": "error"}}})),
        ("get_document", json!({"index": products, "id": "P00002"})),
    ];
    let mut session = Session::start(target.url(), &[]);
    let transcript: String = calls
        .into_iter()
        .map(|(tool, arguments)| format!("> {tool} {arguments}\n{}\n\n", session.ok(tool, arguments.clone())))
        .collect();
    let stable = transcript
        .lines()
        .map(|line| if line.starts_with("cursor: ") { "cursor: …" } else { line })
        .collect::<Vec<_>>()
        .join("\n");
    insta::assert_snapshot!("typical_answers", stable.replace(&logs, "logs-*").replace(&products, "products"));
}

#[test]
fn the_cluster_describes_itself() {
    for target in targets() {
        let products = fixtures::products(target);
        let mut session = Session::start(target.url(), &[]);
        assert!(fact(&session.ok("cluster_info", json!({})), "version").starts_with(&target.version().to_string()));
        let health =
            Session::start(target.url(), &[JSON]).json("elasticsearch_health", json!({"includeIndices": true}));
        assert!(health["nodes"].as_u64() >= Some(1) && health["shards"]["active"].as_u64() >= Some(1));
        assert_has(&health["indices"].to_string(), &[target.prefix()]);
        assert_has(
            &session.ok("analyze", json!({"text": "Quick Fox", "analyzer": "standard"})),
            &["quick 0 0 5", "fox 1 6 9"],
        );
        assert_has(
            &session.ok("analyze", json!({"text": "?!", "index": products, "field": "name"})),
            &["! The text yields no terms"],
        );
    }
}

#[test]
fn arguments_are_read_kindly() {
    for target in targets() {
        let index = fixtures::products(target);
        let mut session = Session::start(target.url(), &[]);
        for arguments in [
            json!({"index": index, "queryBody": {"query": {"term": {"sku": "P00001"}}, "size": 1}}),
            json!({"index": format!(" {index} "), "query_body": r#"{"query": {"term": {"sku": "P00001"}}}"#, "cursor": ""}),
            json!({"index": index, "query": {"term": {"sku": "P00001"}}, "cursor": null}),
            json!({"index": index, "body": {"term": {"sku": "P00001"}, "size": "1"}}),
        ] {
            assert_eq!(fact(&session.ok("search", arguments), "total"), "1");
        }
        assert_eq!(fact(&session.ok("search", json!({"index": index})), "total"), "60");
        assert_eq!(session.ok("count", json!({"index": index, "query": {"query": {"match_all": {}}}})), "count: 60");
        for (verbose, offset) in [(json!("True"), json!("12")), (json!(true), json!(12.0))] {
            assert_has(
                &session.ok("get_mappings", json!({"index": index, "verbose": verbose, "offset": offset})),
                &["fields (1):", "tags"],
            );
        }
    }
}

#[test]
fn arguments_are_never_guessed() {
    let mock = testbed::mock::Mock::start(|_| testbed::mock::Reply::status(500));
    let mut session = Session::start(mock.url(), &[]);
    for (tool, arguments, message) in [
        ("search", json!({"indx": "a"}), "unknown argument `indx`. Did you mean `index`?"),
        ("search", json!({"index": "a", "size": 1}), "Does it belong inside `queryBody`?"),
        ("count", json!({"index": "a", "query": {"match": {}, "range": {}}}), "Join several"),
        ("search", json!({}), "`index` is required"),
        ("search", json!({"index": " "}), "`index` is empty"),
        ("search", json!({"index": "a", "queryBody": "{oops"}), "`queryBody` is text that is no valid JSON"),
        ("search", json!({"index": "a", "queryBody": {}, "query": {}}), "given twice"),
        ("search", json!({"index": "a", "queryBody": {"size": -1}}), "`size` in the body"),
        ("search", json!({"index": "a", "cursor": "nonsense"}), "`cursor` can't be read"),
        ("list_indices", json!({"offset": 5.5}), "`offset` takes a whole number, not 5.5"),
        ("list_indices", json!({"offset": -1}), "`offset` takes 0 or more"),
        ("count", json!({"index": "a", "query": {"query": {"match_all": {}}, "size": 5}}), "no `size`"),
        ("count", json!({"index": ".."}), "a URL cannot carry"),
        ("count", json!({"index": ","}), "empty entry"),
        ("bulk", json!({"index": "a", "documents": []}), "`documents` takes 1 or more items"),
        ("bulk", json!({"index": "a", "documents": vec![json!({}); 1001]}), "at most 1000 items"),
        ("bulk", json!({"index": "a", "documents": [{}, 5]}), "item 2 takes an object"),
        ("cluster_info", json!({"x": 1}), "takes none"),
    ] {
        assert_has(&session.error(tool, arguments), &["Error: ", message]);
    }
    assert_eq!(mock.connections(), 0);
}

#[test]
fn a_search_is_said_to_stop_early_only_where_it_was_asked_to() {
    for target in targets() {
        let (index, mut session) = (fixtures::products(target), Session::start(target.url(), &[]));
        let mut search = |body| session.ok("search", json!({"index": index, "queryBody": body}));
        let whole = search(json!({"size": 0, "aggs": {"most": {"max": {"field": "price"}}}}));
        assert!(!whole.contains('!'), "{target}: {whole}");
        assert_has(&search(json!({"terminate_after": 1, "sort": "price"})), &["stopped early"]);
    }
}

#[test]
fn errors_give_the_root_cause_once_and_a_next_step() {
    for target in targets() {
        let index = fixtures::products(target);
        let mut session = Session::start(target.url(), &[]);
        let mut search = |body| session.error("search", json!({"index": index, "queryBody": body}));
        let unknown = search(json!({"query": {"nope": {}}}));
        assert_has(&unknown, &["parsing_exception", "[nope]", "Correct the request"]);
        assert!(!unknown.contains("root_cause") && unknown.len() < 300, "{unknown}");
        assert_has(&search(json!({"sort": "description"})), &["keyword sub-field"]);
        assert_has(&search(json!({"from": 10_000})), &["cursor"]);
        assert_has(&search(json!({"term": {"price": "cheap"}})), &["cheap", "get_mappings"]);
    }
}

#[test]
fn a_document_keeps_its_id_digits_and_key_order() {
    for target in targets() {
        let index = fixtures::index(target, "exact", json!({"z": {"type": "long"}}), []);
        let mut session = Session::start(target.url(), &[]);
        for id in ["a/b", "/a#b?c", "a%2Fb", " a ", "日本語+,*"] {
            let document = json!({"z": 9_007_199_254_740_993_i64, "id": id, "a": 0.1});
            session.ok("bulk", json!({"index": index, "idField": "id", "documents": [document]}));
            assert_eq!(
                fact(&session.ok("get_document", json!({"index": index, "id": id})), "_source"),
                document.to_string()
            );
        }
        assert_has(&session.ok("search", json!({"index": index})), &["z=9007199254740993"]);
        assert_has(
            &session.ok("get_document", json!({"index": index, "id": 7})),
            &["no document with the id \"7\"", "found: false"],
        );
        assert_has(
            &session.error("get_document", json!({"index": format!("{index}x"), "id": "1"})),
            &["No index that you may read", "Did you mean"],
        );
    }
}

#[test]
fn a_huge_document_is_clipped_by_value_and_can_be_read_whole() {
    let essay: String = (0..30_000).map(|n| format!("{n}語 ")).collect();
    for target in targets() {
        let document =
            json!({"_id": "1", "body": {"text": essay}, "numbers": Vec::from_iter(0..20_000), "last": "kept"});
        let index = fixtures::index(target, "huge", json!({}), [document]);
        let mut session = Session::start(target.url(), &[JSON]);
        for (tool, arguments) in
            [("get_document", json!({"index": index, "id": "1"})), ("search", json!({"index": index}))]
        {
            assert_has(
                &session.ok(tool, arguments),
                &["clipped", "field", "characters]", "more items", r#""last":"kept""#],
            );
        }
        let (mut read, mut offset) = (String::new(), Some(0));
        while let Some(start) = offset {
            let page =
                session.json("get_document", json!({"index": index, "id": "1", "field": "body.text", "offset": start}));
            offset = page["notices"][0]
                .as_str()
                .and_then(|notice| notice.strip_suffix('.')?.rsplit('=').next()?.parse::<usize>().ok());
            read += page["value"].as_str().unwrap().split('…').next().unwrap();
        }
        assert!(read == essay);
        assert_has(
            &session.error("get_document", json!({"index": index, "id": "1", "field": "body.txt"})),
            &["Did you mean `body.text`?"],
        );
    }
}

#[test]
fn every_budget_holds_and_json_stays_valid() {
    let target = shared(Server::Es7_17);
    let logs = fixtures::logs(target);
    for budget in ["1", "200", "1000", "5000"] {
        let mut session = Session::start(target.url(), &[JSON, crate::session::ADMIN, ("ES_MAX_RESULT_BYTES", budget)]);
        for tool in ["search", "get_mappings", "list_indices", "list_shards", "get_index_settings", "field_caps"] {
            let result = session.call(tool, json!({"index": logs}));
            match result["isError"] == true {
                true => assert!(budget.len() < 4, "{tool} gave nothing in {budget} bytes"),
                false => assert!(
                    serde_json::from_str::<serde_json::Value>(crate::session::text(&result)).unwrap().is_object()
                ),
            }
        }
    }
}
