//! The scan helper.

use es7::Error;
use es7::helpers::Scan;
use futures_util::TryStreamExt;
use serde::Deserialize;
use serde_json::{Value, json};
use testbed::mock::{Mock, Reply};
use testbed::{Product, READER, Target, Version};

use crate::support::*;

#[derive(Debug, Deserialize)]
struct Numbered {
    n: u64,
}

async fn numbers(scan: Scan) -> es7::Result<Vec<u64>> {
    scan.hits::<Numbered>().map_ok(|hit| hit.source.n).try_collect().await
}

fn search_statistic(target: &Target, index: &str, name: &str) -> u64 {
    target.get(&format!("/{index}/_stats/search"))["_all"]["total"]["search"][name].as_u64().unwrap()
}

/// The cluster frees the contexts of a search's last page after it has answered.
async fn released(target: &Target, index: &str) {
    eventually("all contexts are released", async || search_statistic(target, index, "open_contexts") == 0).await;
}

#[tokio::test]
async fn every_document_comes_once() {
    for target in testbed::targets() {
        let (es, index) = (client(target.url()), numbered(target, 3000));
        let scan = Scan::new(&es, &index).page_size(100);
        for scan in [scan.clone(), scan.clone().slices(4), scan.clone().by_scroll(), scan.clone().by_scroll().slices(2)]
        {
            let mut found = numbers(scan).await.unwrap();
            found.sort();
            assert!(found.into_iter().eq(0..3000), "{target}");
        }
        let sorted = scan.clone().body(&json!({"sort": {"n": "desc"}})).query(&json!({"range": {"n": {"lt": 250}}}));
        assert!(numbers(sorted).await.unwrap().into_iter().eq((0..250).rev()), "{target}");
        assert!(numbers(scan.query(&json!({"term": {"n": -1}}))).await.unwrap().is_empty());
        assert!(numbers(Scan::new(&es, target.name("none") + "*")).await.unwrap().is_empty());
        released(target, &index).await;
    }
}

#[tokio::test]
async fn small_documents_come_in_larger_pages_where_the_index_allows_them() {
    for target in testbed::targets() {
        let (es, index) = (client(target.url()), target.name("pages"));
        target.create(&index, json!({}));
        target.load(&index, (0..12_000).map(|n| json!({"n": n})));
        let searches_of_a_scan = async || {
            let before = search_statistic(target, &index, "query_total");
            assert_eq!(numbers(Scan::new(&es, &index)).await.unwrap().len(), 12_000, "{target}");
            search_statistic(target, &index, "query_total") - before
        };
        // Three pages, the sample, and perhaps the trial of a point in time.
        assert!(searches_of_a_scan().await <= 5, "{target}");
        target.ok("PUT", &format!("/{index}/_settings"), json!({"max_result_window": 1000}));
        assert!(searches_of_a_scan().await >= 12, "{target}");
    }
}

#[tokio::test]
async fn a_point_in_time_is_used_only_where_it_can_page_and_the_view_is_fixed() {
    for target in testbed::targets() {
        let index = numbered(target, 100);
        let mut hits = Scan::new(&client(target.url()), &index).page_size(10).hits::<Numbered>();
        let first = hits.next().await.unwrap().unwrap();
        let first_with_shard_doc =
            if target.product() == Product::OpenSearch { Version(3, 3, 0) } else { Version(7, 12, 0) };
        target.load(&index, (100..200).map(|n| json!({"n": n})));
        let rest: Vec<_> = hits.try_collect().await.unwrap();
        // `_shard_doc` holds the shard's number in its upper half, and `_doc` does not.
        let is_shard_doc = rest
            .iter()
            .chain([&first])
            .any(|hit| hit.sort.as_ref().unwrap().parse::<[u64; 1]>().unwrap()[0] >= 1 << 32);
        assert_eq!((rest.len(), is_shard_doc), (99, target.version() >= first_with_shard_doc), "{target}");
    }
}

#[tokio::test]
async fn the_context_is_released_on_close_drop_and_error() {
    for target in testbed::targets() {
        let index = numbered(target, 300);
        let scan = Scan::new(&client(target.url()), &index).page_size(10).keep_alive("1h");
        for (scan, is_closed) in [(scan.clone(), true), (scan.clone(), false), (scan.clone().slices(3), false)] {
            let mut hits = scan.hits::<Value>();
            hits.next().await.unwrap().unwrap();
            assert_ne!(search_statistic(target, &index, "open_contexts"), 0);
            if is_closed {
                hits.close().await
            } else {
                drop(hits)
            }
            released(target, &index).await;
        }
        let mut misfits = scan.hits::<String>();
        assert!(matches!(misfits.next().await, Some(Err(Error::Decode { .. }))) && misfits.next().await.is_none());
        released(target, &index).await;
    }
}

#[tokio::test]
async fn a_shard_that_is_not_allocated_fails_the_scan_unless_allowed() {
    for target in testbed::targets() {
        let (es, index, red) = (client(target.url()), numbered(target, 10), target.name("red"));
        let nowhere = json!({"settings": {"index.routing.allocation.require._name": "nowhere"}});
        target.ok("PUT", &format!("/{red}?wait_for_active_shards=0"), nowhere);
        let scan = Scan::new(&es, [&index, &red]);
        let (first, partial) =
            (scan.clone().hits::<Value>().next().await.unwrap(), numbers(scan.allow_partial()).await);
        target.ok("DELETE", &red, None);
        assert_says(first.unwrap_err(), &["3 of 4 shards"]);
        assert_eq!(partial.unwrap().len(), 10, "{target}");
        released(target, &index).await;
    }
}

#[tokio::test]
async fn a_user_who_may_only_read_can_scan() {
    let cluster = testbed::shared_secured();
    let index = numbered(cluster, 50);
    assert_eq!(numbers(Scan::new(&client(&cluster.url_as(READER)), &index).page_size(20)).await.unwrap().len(), 50);
    released(cluster, &index).await;
}

#[tokio::test]
async fn mistakes_are_errors() {
    for target in testbed::targets() {
        let scan = Scan::new(&client(target.url()), numbered(target, 1));
        assert_says(numbers(scan.clone().body(&json!({"size": 5}))).await.unwrap_err(), &["takes no `size`"]);
        assert_says(
            numbers(scan.clone().body(&json!({"sort": "n"})).slices(2)).await.unwrap_err(),
            &["cannot be sorted"],
        );
        assert_says(numbers(scan.query(&json!({"nope": {}}))).await.unwrap_err(), &["[nope]"]);
        let absent = numbers(Scan::new(&client(target.url()), target.name("absent"))).await.unwrap_err();
        assert!(absent.api().unwrap().is_missing_index());
    }
}

fn page(id: Option<&str>, total: u64, hits: u64, successful: u64) -> Reply {
    let hits: Vec<_> = (0..hits).map(|n| json!({"_source": {"n": n}})).collect();
    let shards = json!({"total": 2, "successful": successful, "failed": 0});
    Reply::ok(json!({"_scroll_id": id, "_shards": shards, "hits": {"total": total, "hits": hits}}))
}

#[tokio::test]
async fn a_faulty_second_page_ends_the_scan_and_the_newest_id_is_released() {
    let faults = [
        (page(Some("new"), 4, 2, 1), "1 of 2 shards", "new"),
        (page(Some("new"), 4, 0, 2), "counted 4 matches and returned 2", "new"),
        (Reply::hang_up(), "no reply", "old"),
    ];
    for (second, told, released) in faults {
        let mock = Mock::sequence([page(Some("old"), 4, 2, 2), second, Reply::ok(json!({}))]);
        let results: Vec<_> = futures_util::StreamExt::collect(
            Scan::new(&client(mock.url()), "a").by_scroll().page_size(2).hits::<Value>(),
        )
        .await;
        let [Ok(_), Ok(_), Err(error)] = &results[..] else { panic!("{results:?}") };
        assert_says(error, &[told]);
        let last = &mock.requests()[2];
        assert_eq!((last.method.as_str(), last.json()), ("DELETE", json!({"scroll_id": [released]})));
    }
}

#[tokio::test]
async fn a_reply_with_no_id_is_the_end_only_if_nothing_is_left() {
    let mock = Mock::sequence([Reply::ok(json!({"hits": {"hits": []}})), page(None, 4, 2, 2)]);
    let scan = Scan::new(&client(mock.url()), "a").by_scroll().page_size(2);
    assert!(numbers(scan.clone()).await.unwrap().is_empty());
    assert!(matches!(numbers(scan).await, Err(Error::Incomplete(_))));
}
