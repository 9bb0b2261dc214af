//! Every zero is explained.

use serde_json::json;
use testbed::targets;

use crate::fixtures;
use crate::session::{Session, assert_has};

#[test]
fn each_cause_of_an_empty_answer_is_named() {
    for target in targets() {
        let (logs, products) = (fixtures::logs(target), fixtures::products(target));
        let empty = fixtures::index(target, "empty", json!({}), []);
        let both = json!({"bool": {"filter": [{"term": {"sku": "P00001"}}, {"term": {"sku": "P00002"}}], "should": {"term": {"sku": "p00003"}}}});
        let cases = [
            (&logs.replace("-*", "x-*"), json!({"match_all": {}}), "No index that you may read matches"),
            (&empty, json!({"match_all": {}}), "holds no searchable documents"),
            (&logs, json!({"term": {"log.levle": "error"}}), "`log.levle` does not exist. Did you mean `log.level`?"),
            (
                &logs,
                json!({"query_string": {"query": "level:error"}}),
                "`level` does not exist. Did you mean `log.level`?",
            ),
            (&logs, json!({"term": {"log.level.keyword": "error"}}), "Did you mean `log.level`?"),
            (
                &logs,
                json!({"term": {"log.level": {"value": "ERROR"}}}),
                r#"case-sensitive: it holds "error", not "ERROR""#,
            ),
            (
                &logs,
                json!({"query_string": {"query": "service.name:cart AND log.level:Error"}}),
                r#"it holds "error", not "Error""#,
            ),
            (&logs, json!({"term": {"service": "cart"}}), "`service` is an object"),
            (&logs, json!({"range": {"@timestamp": {"gte": "now-1h"}}}), "its values run from 2024-03-01T"),
            (
                &products,
                json!({"term": {"name": "Red"}}),
                "analysed text, so a term-level query meets single words, mostly in lower case. Use match, or `name.keyword`",
            ),
            (
                &products,
                json!({"match": {"reviews.stars": 5}}),
                "lies in the nested field `reviews`: wrap it in a nested query",
            ),
            (
                &products,
                json!({"term": {"category": "spaceships"}}),
                r#"No document matches {"term":{"category":"spaceships"}} even by itself"#,
            ),
            (&products, json!({"term": {"category.keyword": "kitchen"}}), "Did you mean `category`?"),
            (&products, json!({"exists": {"field": "reviews"}}), "wrap it in a nested query"),
            (&products, both, "no document meets them all"),
        ];
        let mut session = Session::start(target.url(), &[]);
        for (index, query, explanation) in cases {
            for (tool, zero) in [("search", "total: 0"), ("count", "count: 0")] {
                let answer = session.ok(tool, json!({"index": index, "query": query}));
                assert_has(&answer, &[explanation, zero]);
                assert_eq!(answer.lines().count(), 2, "one cause, one notice:\n{answer}");
            }
        }
    }
}

#[test]
fn a_wrong_field_is_named_where_it_leaves_the_total_whole() {
    for target in targets() {
        let products = fixtures::products(target);
        let mut session = Session::start(target.url(), &[]);
        let mut search = |body| session.ok("search", json!({"index": products, "queryBody": body}));
        assert_has(
            &search(json!({"size": 0, "aggs": {"top": {"terms": {"field": "categry"}}}})),
            &["Did you mean `category`?", "total: 60"],
        );
        assert_has(
            &search(json!({"size": 0, "aggs": {"top": {"avg": {"field": "reviews.stars"}}}})),
            &["nested aggregation"],
        );
        assert_has(
            &search(json!({"size": 0, "query": {"bool": {"must_not": {"exists": {"field": "pirce"}}}}})),
            &["Did you mean `price`?"],
        );

        assert_has(
            &search(json!({"size": 1, "_source": ["name", "reviews.text", "pirce"]})),
            &["Did you mean `price`?"],
        );
        assert_has(
            &search(json!({"track_total_hits": false, "term": {"sku": "p00001"}})),
            &["case-sensitive", "total: 0"],
        );
        assert_has(&search(json!({"min_score": 100, "match": {"name": "red"}})), &["none reaches `min_score`"]);

        let right = json!({"size": 0, "aggs": {"reviews": {"nested": {"path": "reviews"}, "aggs": {"stars": {"max": {"field": "reviews.stars"}}}}}});
        assert!(!search(right).contains('!'));
    }
}

#[test]
fn an_index_that_is_not_there_is_told_from_an_empty_one() {
    for target in targets() {
        let products = fixtures::products(target);
        let mut session = Session::start(target.url(), &[crate::session::ADMIN]);
        let pattern = format!("{products}x*");
        for tool in [
            "list_indices",
            "get_aliases",
            "get_mappings",
            "field_caps",
            "list_shards",
            "get_index_settings",
            "get_index_stats",
        ] {
            assert_has(
                &session.ok(tool, json!({"index": pattern})),
                &["! No index that you may read matches", "Did you mean"],
            );
        }
        assert_has(&session.ok("get_aliases", json!({"index": products})), &["has no alias"]);
        for tool in ["get_mappings", "field_caps"] {
            assert_has(
                &session.ok(tool, json!({"index": products, "fields": "pirce"})),
                &["No field matches `pirce`. Did you mean `price`?"],
            );
        }
    }
}

#[test]
fn an_exclusion_that_leaves_out_nothing_is_named() {
    for target in targets() {
        let (logs, products) = (fixtures::logs(target), fixtures::products(target));
        let mut session = Session::start(target.url(), &[]);
        let not = |clause| json!({"bool": {"must_not": clause}});
        let wrong_case = r#"An exclusion leaves out nothing. `log.level` is case-sensitive: it holds "error""#;
        for (index, query, notice) in [
            (&logs, not(json!({"term": {"log.level": "ERROR"}})), wrong_case),
            (&logs, not(json!({"terms": {"log.level": ["info", "ERROR"]}})), wrong_case),
            (&logs, json!({"query_string": {"query": "NOT log.level:Error"}}), wrong_case),
            (&logs, not(json!({"term": {"log.levle": "error"}})), "Did you mean `log.level`?"),
            (&products, not(json!({"term": {"name": "Red"}})), "leaves out nothing. `name` is analysed text"),
        ] {
            for tool in ["search", "count"] {
                assert_has(&session.ok(tool, json!({"index": index, "query": query})), &[notice]);
            }
        }
        for (index, clause) in [
            (&logs, json!({"term": {"log.level": "error"}})),
            (&logs, json!({"term": {"log.level": "unheard"}})),
            (&logs, json!({"terms": {"log.level": ["ERROR", "error"]}})),
            (&products, json!({"term": {"name": "unheard"}})),
        ] {
            let answer = session.ok("count", json!({"index": index, "query": not(clause)}));
            assert!(!answer.contains('!'), "{answer}");
        }
    }
}

#[test]
fn a_value_too_long_to_index_is_not_called_absent() {
    let (target, note) = (testbed::shared(testbed::Server::Es7_17), "longer than the limit");
    let mapping = json!({"note": {"type": "keyword", "ignore_above": 5}});
    let index = fixtures::index(target, "ignored", mapping, [json!({"note": note})]);
    let answer =
        Session::start(target.url(), &[]).ok("count", json!({"index": index, "query": {"term": {"note": note}}}));
    assert_has(&answer, &["too long to index", "count: 0"]);
}

#[test]
fn epoch_seconds_that_are_read_as_milliseconds_are_named_and_delete_nothing() {
    const MARCH_2024: u64 = 1_709_251_200;
    for target in targets() {
        let mapping = json!({"at": {"type": "date"}, "second": {"type": "date", "format": "epoch_second"}});
        let event = |second: u64| json!({"at": second * 1000, "second": second});
        let index = fixtures::index(target, "epoch", mapping, [event(MARCH_2024 - 9), event(MARCH_2024 + 9)]);
        let mut session = Session::start(target.url(), &[("ES_ALLOW_DESTRUCTIVE", "true")]);
        let call = |field: &str, range| json!({"index": index, "query": {"range": {field: range}}});
        let since = json!({"gte": MARCH_2024});
        assert_has(&session.ok("count", call("at", since.clone())), &["as epoch seconds", "count: 2"]);
        assert_has(&session.error("delete_by_query", call("at", since.clone())), &["Nothing was changed"]);
        let spared = json!({"range": {"at": {"gte": MARCH_2024 - 99, "lt": MARCH_2024}}});
        for query in [json!({"bool": {"must_not": spared}}), json!({"query_string": {"query": "at:>=1709251200"}})] {
            let refusal = session.error("delete_by_query", json!({"index": index, "query": query}));
            assert_has(&refusal, &["as epoch seconds", "Nothing was changed"]);
        }
        assert_eq!(session.ok("count", call("second", since)), "count: 1");
        assert_eq!(session.ok("count", call("at", json!({"gte": MARCH_2024, "format": "epoch_second"}))), "count: 1");
    }
}

#[test]
fn a_field_that_is_only_stored_is_not_said_to_be_absent() {
    for target in targets() {
        let properties = json!({"raw": {"enabled": false}, "extra": {"dynamic": false, "type": "object"}});
        let index = fixtures::index(target, "stored", properties, [json!({"raw": {"a": 1}, "extra": [{"b": 1}]})]);
        let mut session = Session::start(target.url(), &[("ES_LOG_TOOLS", "true")]);
        let mut count = |field: &str| session.ok("count", json!({"index": index, "query": {"term": {field: 1}}}));
        assert_has(&count("raw.a"), &["`raw.a` is stored but not indexed"]);
        assert_has(&count("extra.b"), &["`extra.b` is stored but not indexed"]);
        assert_has(&count("extra.c"), &["`extra.c` does not exist"]);
        let error = session.error("search", json!({"index": index, "queryBody": {"sort": "raw.a"}}));
        assert_has(&error, &["stored but not indexed"]);
        let error = session.error("field_stats", json!({"index": index, "field": "raw.a"}));
        assert_has(&error, &["stored but not indexed"]);
        let error = session.error("field_stats", json!({"index": fixtures::logs(target), "field": "log.*"}));
        assert!(!error.contains("stored"), "{error}");
    }
}

#[test]
fn a_pattern_that_adds_nothing_to_a_list_is_named() {
    for target in targets() {
        let (logs, products) = (fixtures::logs(target), fixtures::products(target));
        let mut session = Session::start(target.url(), &[]);
        let mut count = |index: String| session.ok("count", json!({"index": index}));
        let named = format!("! `{products}x*` matches no open index");
        assert_has(&count(format!("{products},{products}x*")), &[&named, "count: 60"]);
        assert!(count(format!("{products}*,{logs},-{products}x*")).starts_with("count: "));
        assert_eq!(count(format!("{products}x*,{products}y*")).lines().count(), 2);
    }
}

#[test]
fn a_closed_index_and_a_slip_in_a_pattern_are_named() {
    for target in targets() {
        let family = target.name("shelf");
        let (open, closed) = (format!("{family}-1"), format!("{family}-2"));
        fixtures::fill(target, &open, json!({}), [json!({"n": 1})]);
        fixtures::fill(target, &closed, json!({}), [json!({"n": 2})]);
        target.ok("POST", &format!("/{closed}/_close"), None);
        let mut session = Session::start(target.url(), &[]);
        let mut count = |index: String| session.ok("count", json!({"index": index, "query": {"term": {"n": 2}}}));
        let named = format!("leaves out the closed {closed}.");
        assert_has(&count(format!("{family}-*")), &[&named, "count: 0"]);
        assert_has(&count(format!("{closed}*")), &[&named, "count: 0"]);
        assert!(!count(format!("{open}*")).contains("closed"));
        assert_has(&count(format!("{}-* ", family.to_uppercase())), &[&format!("Did you mean `{family}-*`?")]);
        assert_has(&session.error("count", json!({"index": closed})), &[&format!("closed [{closed}]")]);
        assert_has(&session.error("count", json!({"index": format!("{open},-{open}")})), &["must follow a pattern"]);

        let copy = json!({"sourceIndex": format!("{family}x*"), "destIndex": format!("{family}-copy")});
        assert_has(&session.ok("reindex", copy), &["No index", "nothing to copy"]);
    }
}
