//! The typed responses, read from real nodes.

use es7::response::{Action, HealthStatus, MultiGetItem, Relation, SearchFailure, Total, WriteResult};
use es7::{Client, Error, api};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use testbed::Target;
use testbed::mock::{Mock, Reply};

use crate::support::*;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Book {
    title: String,
    year: u64,
}

fn library(target: &Target) -> (Client, String) {
    let index = target.name("books");
    let properties = json!({"genre": {"type": "keyword"}, "reviews": {"type": "nested"}, "added": {"type": "date"}});
    target.create(&index, json!({"properties": properties}));
    target.load(&index, [
        json!({"_id": "1", "title": "Emma", "year": 1815, "genre": "novel", "added": "2020-01-01", "reviews": [{"stars": 2}, {"stars": 5}]}),
        json!({"_id": "2", "title": "Persuasion", "year": 1817, "genre": "novel", "added": "2020-01-02"}),
        json!({"_id": "3", "title": "Lamia", "year": 1820, "genre": "poem", "added": "2020-01-02"}),
    ]);
    (client(target.url()), index)
}

#[tokio::test]
async fn hits_carry_highlights_inner_hits_and_sort_values() {
    for target in testbed::targets() {
        let (es, index) = library(target);
        let reviewed =
            json!({"nested": {"path": "reviews", "query": {"term": {"reviews.stars": 5}}, "inner_hits": {}}});
        let body = json!({
            "query": {"bool": {"must": [{"match": {"title": {"query": "emma", "_name": "named"}}}, reviewed]}},
            "highlight": {"fields": {"title": {}}}, "sort": ["year", "genre"], "docvalue_fields": ["genre"],
        });
        let page =
            api::search().index(&index).version(true).body(&body).send::<Book>(&es).await.unwrap().complete().unwrap();
        assert_eq!(page.hits.total, Some(Total { value: 1, relation: Relation::Exact }));
        let hit = &page.hits.hits[0];
        assert_eq!(
            (hit.id.as_str(), &hit.index, hit.score, hit.version, hit.source.year),
            ("1", &index, None, Some(1), 1815)
        );
        assert_eq!(hit.highlight["title"], ["<em>Emma</em>"]);
        assert_eq!((&hit.fields["genre"], &hit.matched_queries[..]), (&json!(["novel"]), &["named".to_owned()][..]));
        assert_eq!(hit.sort.as_ref().unwrap().parse::<(u64, &str)>().unwrap(), (1815, "novel"));
        let review = &hit.inner_hits["reviews"].hits.hits[0];
        assert_eq!((review.nested.as_ref().unwrap().offset, &review.source), (1, &json!({"stars": 5})));
    }
}

#[tokio::test]
async fn the_total_and_the_source_may_be_absent() {
    for target in testbed::targets() {
        let (es, index) = library(target);
        let search = || api::search().index(&index);
        let total = async |search: api::Search| search.send::<Book>(&es).await.unwrap().hits.total;
        assert_eq!(total(search().track_total_hits(2)).await, Some(Total { value: 2, relation: Relation::AtLeast }));
        assert_eq!(total(search().track_total_hits(false)).await, None);
        assert_eq!(total(search().rest_total_hits_as_int(true)).await.unwrap().value, 3);

        let bare = || search().body(&json!({"_source": false}));
        assert!(bare().send::<Option<Book>>(&es).await.unwrap().into_sources().all(|book| book.is_none()));
        assert!(bare().send::<Value>(&es).await.unwrap().into_sources().all(|book| book.is_null()));
        assert_says(bare().send::<Book>(&es).await.unwrap_err(), &["no `_source`", "Option"]);
    }
}

#[tokio::test]
async fn long_numbers_keep_their_digits_from_page_to_page() {
    for target in testbed::targets() {
        let (es, index) = (client(target.url()), target.name("long"));
        target.load(&index, [json!({"n": 9_007_199_254_740_993_i64, "k": 1}), json!({"k": 2}), json!({"k": 3})]);
        let mut body = json!({"size": 2, "sort": ["n", "k"]});
        let first = api::search().index(&index).body(&body).send::<Value>(&es).await.unwrap().hits.hits;
        assert_eq!(first[0].source["n"].to_string(), "9007199254740993");
        assert_eq!(first[1].sort.as_ref().unwrap().as_json(), "[9223372036854775807,2]");
        body["search_after"] = json!(first[1].sort);
        let second = api::search().index(&index).body(&body).send::<Value>(&es).await.unwrap();
        assert_eq!(second.into_sources().collect::<Vec<_>>(), [json!({"k": 3})]);
    }
}

#[tokio::test]
async fn the_common_aggregations_are_typed() {
    for (target, typed_keys) in testbed::targets().into_iter().flat_map(|target| [(target, false), (target, true)]) {
        let (es, index) = library(target);
        let year = json!({"field": "year"});
        let body = json!({"size": 0, "aggs": {
            "genres": {"terms": {"field": "genre", "size": 1}, "aggs": {"mean": {"avg": year}, "first": {"top_hits": {"sort": "year"}}}},
            "days": {"date_histogram": {"field": "added", "calendar_interval": "day", "format": "yyyy-MM-dd"}},
            "eras": {"range": {"field": "year", "keyed": true, "ranges": [{"key": "z", "to": 1816}, {"key": "a", "from": 1816}]}},
            "pages": {"composite": {"size": 1, "sources": [{"g": {"terms": {"field": "genre"}}}]}},
            "none": {"filter": {"term": {"genre": "play"}}, "aggs": {"max": {"max": year}, "stats": {"extended_stats": year}}},
            "stats": {"stats": year},
            "keyed": {"percentiles": {"field": "year", "percents": [50, 100]}},
            "listed": {"percentiles": {"field": "year", "percents": [50, 100], "keyed": false}},
        }});
        let all = api::search()
            .index(&index)
            .typed_keys(typed_keys)
            .body(&body)
            .send::<Book>(&es)
            .await
            .unwrap()
            .aggregations;
        let counts = |name| {
            Vec::from_iter(all.buckets(name).unwrap().into_iter().map(|b| format!("{} {}", b.key_text(), b.doc_count)))
        };
        assert_eq!(counts("days"), ["2020-01-01 1", "2020-01-02 2"]);
        assert_eq!(counts("eras"), ["z 1", "a 2"]);
        let genres = all.buckets("genres").unwrap();
        let novels = &genres.buckets[0].aggregations;
        assert_eq!((genres.sum_other_doc_count, novels.value("mean").unwrap()), (1, Some(1816.0)));
        assert_eq!(novels.top_hits::<Book>("first").unwrap().hits[0].source.title, "Emma");
        assert_eq!(all.buckets("pages").unwrap().after_key.unwrap().get(), r#"{"g":"novel"}"#);
        let none = all.bucket("none").unwrap().aggregations;
        assert_eq!((none.value("max").unwrap(), none.stats("stats").unwrap().std_deviation), (None, None));
        assert_eq!(all.stats("stats").unwrap().max, Some(1820.0));
        for name in ["keyed", "listed"] {
            assert_eq!(all.percentiles(name).unwrap(), [(50.0, Some(1817.0)), (100.0, Some(1820.0))]);
        }
        assert_says(all.buckets("genre").unwrap_err(), &["no aggregation is named \"genre\"", "genres"]);
        assert!(matches!(all.value("genres"), Err(Error::Decode { .. })));
    }
}

#[tokio::test]
async fn msearch_and_mget_report_each_item() {
    for target in testbed::targets() {
        let ((es, index), absent) = (library(target), target.name("absent"));
        let lines = [json!({"index": index}), json!({}), json!({"index": absent}), json!({})];
        let responses = api::msearch().body(lines).send::<Book>(&es).await.unwrap().responses;
        assert_eq!(responses[0].as_ref().unwrap().hits.hits.len(), 3);
        assert!(matches!(&responses[1], Err(SearchFailure::Refused(error)) if error.is_missing_index()));

        let docs = json!({"docs": [{"_id": "3"}, {"_id": "9"}, {"_index": absent, "_id": "1"}]});
        match &api::mget().index(&index).body(&docs).send::<Book>(&es).await.unwrap().docs[..] {
            [MultiGetItem::Found(found), MultiGetItem::Missing { id }, MultiGetItem::Failed { error, .. }] => {
                assert_eq!(
                    (found.source.year, id.as_str(), error.kind.as_str()),
                    (1820, "9", "index_not_found_exception")
                );
            }
            other => panic!("{other:?}"),
        }
    }
}

#[tokio::test]
async fn writes_say_what_they_did() {
    for target in testbed::targets() {
        let (es, index) = (client(target.url()), target.name("writes"));
        let created = api::indices::create(&index).send(&es).await.unwrap();
        assert_eq!((created.acknowledged, created.index.as_ref()), (true, Some(&index)));
        let book = Book { title: "Emma".into(), year: 1815 };
        let first = api::index(&index).id("1").body(&book).send(&es).await.unwrap();
        assert_eq!((first.result, first.version, first.shards.successful), (WriteResult::Created, Some(1), 1));
        let stored = api::get(&index, "1").send::<Book>(&es).await.unwrap().unwrap();
        assert_eq!((&stored.source, stored.seq_no, stored.primary_term), (&book, first.seq_no, Some(1)));

        let update = || api::update(&index, "1").body(&json!({"doc": {"year": 1816}, "_source": true}));
        assert_eq!(update().send(&es).await.unwrap().document.unwrap().source["year"], 1816);
        assert_eq!(update().send(&es).await.unwrap().result, WriteResult::Noop);
        let stale = api::delete(&index, "1").if_seq_no(first.seq_no.unwrap()).if_primary_term(1).send(&es).await;
        assert!(stale.unwrap_err().api().unwrap().is_conflict());

        let lines = [
            json!({"delete": {"_id": "9"}}),
            json!({"create": {"_id": "1"}}),
            json!({}),
            json!({"index": {}}),
            json!({}),
        ];
        let bulk = api::bulk().index(&index).refresh(true).body(lines).send(&es).await.unwrap();
        let items: Vec<_> = bulk.items.iter().map(|item| (item.action, item.status)).collect();
        assert_eq!(items, [(Action::Delete, 404), (Action::Create, 409), (Action::Index, 201)]);
        assert_eq!(bulk.failures().map(|(position, _)| position).collect::<Vec<_>>(), [1]);
        assert_eq!(api::count().index(&index).send(&es).await.unwrap().count, 2);

        assert_eq!(
            api::delete(&index, "1").refresh(true).send(&es).await.unwrap().unwrap().result,
            WriteResult::Deleted
        );
        let rest = api::delete_by_query(&index).body(&json!({"query": {"match_all": {}}})).send(&es).await.unwrap();
        assert_eq!((rest.progress.deleted, rest.shortfall()), (1, None));
    }
}

#[tokio::test]
async fn health_and_info_are_typed() {
    for target in testbed::targets() {
        let (es, index) = library(target);
        let health = api::cluster::health().index(&index).level(api::options::Level::Indices).send(&es).await.unwrap();
        assert_eq!((health.status, health.indices[&index].active_shards), (HealthStatus::Green, 1));
        let info = api::info().send(&es).await.unwrap();
        assert!(info.to_string().to_lowercase().starts_with(&target.to_string().replace('-', " ")), "{info}");
    }
}

#[tokio::test]
async fn a_search_or_count_that_misses_a_shard_is_an_error_unless_allowed() {
    for target in testbed::targets() {
        let ((es, index), red) = (library(target), target.name("red"));
        let nowhere = json!({"settings": {"index.routing.allocation.require._name": "nowhere"}});
        target.ok("PUT", &format!("/{red}?wait_for_active_shards=0"), nowhere);
        let search = api::search().index([&index, &red]);
        let count = api::count().index([&index, &red]).send(&es).await;
        let strict = search.clone().send::<Book>(&es).await;
        let allowed = search.allow_partial_search_results(true).send::<Book>(&es).await;
        target.ok("DELETE", &red, None);
        assert_says(count.unwrap_err(), &["incomplete: 1 of 2 shards"]);
        assert_says(strict.unwrap_err(), &["incomplete: 1 of 2 shards"]);
        assert_eq!(allowed.unwrap().hits.hits.len(), 3);
    }
}

#[tokio::test]
async fn work_that_was_cancelled_is_no_success() {
    let mock = Mock::sequence([Reply::ok(json!({"total": 9, "deleted": 4, "canceled": "by user request"}))]);
    let error = api::delete_by_query("a").body(&json!({})).send(&client(mock.url())).await.unwrap_err();
    assert_says(error, &["incomplete: cancelled by user request", "4 of 9 documents"]);
}

#[tokio::test]
async fn a_double_comes_back_bit_for_bit() {
    let mut random = fastrand::Rng::with_seed(7);
    let doubles: Vec<f64> = (0..200).map(|_| random.f64() * 1000.0).collect();
    for target in testbed::targets() {
        let (es, index) = (client(target.url()), target.name("doubles"));
        api::index(&index).id("1").body(&json!({"x": doubles})).send(&es).await.unwrap();
        assert_eq!(api::get_source(&index, "1").send::<Value>(&es).await.unwrap(), json!({"x": doubles}));
    }
}

/// The reply is OpenSearch 3.5's. The Elasticsearch test nodes have no `drop` processor.
#[tokio::test]
async fn a_document_that_a_pipeline_drops_is_no_error() {
    let mock = Mock::sequence([Reply::ok(json!({"_id": "auto-generated", "_version": -4, "result": "noop"}))]);
    let written = api::index("a").pipeline("drop").body(&json!({})).send(&client(mock.url())).await.unwrap();
    assert_eq!(written.result, WriteResult::Noop);
}

#[tokio::test]
async fn a_search_among_several_that_misses_a_shard_is_a_failure_with_its_hits() {
    for target in testbed::targets() {
        let (whole, other) = (numbered(target, 3), target.name("words"));
        target.load(&other, [json!({"n": "one"})]);
        let search = json!({"query": {"term": {"n": "one"}}});
        let lines = [json!({"index": other}), search.clone(), json!({"index": [whole, other]}), search];
        let responses = api::msearch().body(lines).send::<Value>(&client(target.url())).await.unwrap().responses;
        let [Ok(_), Err(failure @ SearchFailure::Incomplete(page))] = &responses[..] else { panic!("{responses:?}") };
        assert_eq!(page.hits.hits.len(), 1);
        assert_says(failure, &["1 of 4 shards"]);
    }
}
