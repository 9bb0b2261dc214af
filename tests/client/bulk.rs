//! The bulk loader.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use es7::helpers::bulk::{Failure, Outcome};
use es7::helpers::{Loader, Operation};
use es7::response::WriteResult;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use testbed::mock::{Mock, Reply, Request};
use testbed::{Cluster, Server};

use crate::support::*;

fn put(id: impl ToString, n: u64) -> Operation<Value> {
    Operation::index(json!({"n": n})).with_id(id.to_string())
}

fn loader(mock: &Mock) -> Loader {
    Loader::new(&hasty(mock.url()).max_retries(0).build().unwrap(), "a").retry_delay(Duration::from_millis(1))
}

/// The id and `n` of each operation in a request.
fn operations(request: &Request) -> Vec<(String, u64)> {
    let mut lines = request.text().lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let next = || {
        let (action, target) = lines.next()?.as_object().unwrap().clone().into_iter().next().unwrap();
        let n = if action == "delete" { 0 } else { lines.next().unwrap()["n"].as_u64().unwrap() };
        Some((target["_id"].as_str().unwrap_or_default().to_owned(), n))
    };
    std::iter::from_fn(next).collect()
}

fn items(statuses: impl IntoIterator<Item = u16>) -> Reply {
    let item =
        |status| json!({"index": {"status": status, "error": (status >= 400).then(|| json!({"type": "scripted"}))}});
    Reply::ok(json!({"items": statuses.into_iter().map(item).collect::<Vec<_>>()}))
}

fn all_stored(request: &Request) -> Reply {
    items(operations(request).iter().map(|_| 201))
}

/// The outcomes in the order of the input, having checked that each input got one.
async fn outcomes(loader: Loader, input: Vec<Operation<Value>>) -> Vec<Outcome<Value>> {
    let count = input.len() as u64;
    let mut outcomes: Vec<_> = loader.outcomes(stream::iter(input)).collect().await;
    outcomes.sort_by_key(|outcome| outcome.position);
    assert!(outcomes.iter().map(|outcome| outcome.position).eq(0..count));
    outcomes
}

#[tokio::test]
async fn every_kind_of_operation_works_and_only_the_bad_ones_fail() {
    for target in testbed::targets() {
        let (index, other) = (numbered(target, 3), target.name("other"));
        let input = vec![
            Operation::delete("0"),
            Operation::delete("none"),
            Operation::create(json!({"n": 9})).with_id("1"),
            Operation::update("2", json!({"m": 1})).retry_on_conflict(1),
            Operation::upsert("new", json!({"n": 5})),
            Operation::index(json!({"n": "text"})),
            put("x".repeat(600), 1),
            Operation::update_with("1", json!({"nope": 1})),
            put("1", 7).if_unchanged(99, 1),
            put("a\"\n", 8).in_index(&other).with_routing("r").with_external_version(40),
        ];
        let outcomes = outcomes(Loader::new(&client(target.url()), &index).in_flight(1), input).await;
        let told: Vec<_> = outcomes
            .iter()
            .map(|outcome| match &outcome.result {
                Ok(item) => Ok(item.result),
                Err(Failure::Refused { status, .. }) => Err(*status),
                Err(Failure::NotApplied(error)) => Err(error.status().unwrap()),
                Err(other) => panic!("{other}"),
            })
            .collect();
        let (deleted, not_found, updated, created) =
            (WriteResult::Deleted, WriteResult::NotFound, WriteResult::Updated, WriteResult::Created);
        let expected = [
            Ok(deleted),
            Ok(not_found),
            Err(409),
            Ok(updated),
            Ok(created),
            Err(400),
            Err(400),
            Err(400),
            Err(409),
            Ok(created),
        ];
        assert_eq!(told, expected, "{target}");
        assert_eq!(outcomes[5].operation.document(), Some(&json!({"n": "text"})));
        assert_eq!(outcomes[9].result.as_ref().map(|item| (&item.index, item.version)).unwrap(), (&other, Some(40)));
        assert_eq!(source(target, &index, "2"), json!({"n": 2, "m": 1}));
    }
}

#[tokio::test]
async fn a_node_that_rejects_work_still_gets_every_operation_once_and_in_order() {
    let node = Cluster::builder(Server::Es7_17)
        .heap_mb(512)
        .setting("thread_pool.write.size", 1)
        .setting("thread_pool.write.queue_size", 2);
    let node = node.start().unwrap();
    let index = numbered(&node, 0);
    let loader = Loader::new(&client(node.url()), &index).batch_operations(200).in_flight(8);
    // A version that came out of order would be a conflict.
    let input = (1..=20).flat_map(|version| (0..500).map(move |id| put(id, version).with_external_version(version)));
    let report = loader.max_retries(1000).retry_delay(Duration::from_millis(2)).load(input).await;
    assert_eq!((report.succeeded, report.failed.first().map(|(_, failure)| failure.to_string())), (10_000, None));
    assert_eq!(node.get(&format!("/{index}/_stats"))["_all"]["primaries"]["indexing"]["index_total"], 10_000);
    assert_ne!(node.get("/_cat/thread_pool/write?format=json")[0]["rejected"], "0");
}

#[tokio::test]
async fn only_the_rejected_item_is_resent() {
    let mock = Mock::sequence([items([200, 429, 400]), items([201])]);
    let outcomes = outcomes(loader(&mock).in_flight(1), vec![Operation::delete("a"), put("b", 1), put("c", 2)]).await;
    assert_eq!(mock.requests().iter().map(operations).nth(1), Some(vec![("b".to_owned(), 1)]));
    assert!(outcomes[0].result.is_ok() && outcomes[1].result.is_ok() && mock.requests().len() == 2);
    assert!(matches!(outcomes[2].result, Err(Failure::Refused { status: 400, .. })));
}

#[tokio::test]
async fn retries_end_and_the_operation_is_handed_back() {
    for reply in [items([429]), Reply::status(429)] {
        let mock = Mock::sequence([reply]);
        let report = loader(&mock).max_retries(2).load([put("a", 1)]).await;
        assert_eq!((mock.requests().len(), report.failed[0].0.id()), (3, Some("a")));
        assert_says(&report.failed[0].1, &["HTTP 429"]);
    }
}

#[tokio::test]
async fn a_batch_with_no_verdict_is_reported_and_holds_back_its_ids() {
    for failure in [Reply::status(500), Reply::hang_up(), items([201]), Reply::text(200, "<html>"), items([503, 503])] {
        let mock = Mock::sequence([failure, items([201])]);
        let input = vec![put("a", 1), put("b", 1), put("a", 2), put("c", 1)];
        let outcomes = outcomes(loader(&mock).batch_operations(2).in_flight(1), input).await;
        let results: Vec<_> = outcomes.into_iter().map(|outcome| outcome.result).collect();
        assert!(
            matches!(results[..], [Err(Failure::Unknown(_)), Err(Failure::Unknown(_)), Err(Failure::HeldBack), Ok(_)]),
            "{results:?}"
        );
        assert_eq!(mock.requests().len(), 2);
    }
}

#[tokio::test]
async fn under_random_rejections_each_id_keeps_its_order() {
    assert_eq!(stored_in_order(1000, 200).await, 1000);
    // A batch of one id stays whole, so a rejected operation can be overtaken, and is then reported.
    assert!(stored_in_order(1000, 1).await < 1000);
}

async fn stored_in_order(count: u64, ids: u8) -> usize {
    let applied = Arc::new(Mutex::new(HashMap::<String, Vec<u64>>::new()));
    let (store, random) = (applied.clone(), Mutex::new(fastrand::Rng::with_seed(7)));
    let mock = Mock::start(move |request| {
        let (mut store, mut random) = (store.lock().unwrap(), random.lock().unwrap());
        let statuses = operations(request).into_iter().map(|(id, n)| match random.u8(..4) {
            0 => 429,
            _ => (store.entry(id).or_default().push(n), 201).1,
        });
        items(statuses.collect::<Vec<_>>()).after(Duration::from_millis(random.u64(..3)))
    });
    let mut random = fastrand::Rng::with_seed(8);
    let input = (0..count).map(|n| put(random.u8(..ids), n)).collect();
    let mut succeeded = HashMap::<String, Vec<u64>>::new();
    for outcome in outcomes(loader(&mock).batch_operations(20).max_retries(100), input).await {
        let of_id = succeeded.entry(outcome.operation.id().unwrap().to_owned()).or_default();
        match outcome.result {
            Ok(_) => of_id.push(outcome.position),
            Err(failure) => assert!(matches!(failure, Failure::Refused { status: 429, .. })),
        }
    }
    assert_eq!(succeeded, *applied.lock().unwrap());
    succeeded.values().map(Vec::len).sum()
}

#[tokio::test]
async fn batches_respect_bytes_and_several_are_in_flight() {
    let together = Barrier::new(3);
    let mock = Mock::start(move |request| {
        if request.number < 3 {
            together.wait();
        }
        all_stored(request)
    });
    let padded = |n| Operation::index(json!({"n": n, "pad": "x".repeat(if n == 50 { 5000 } else { 100 })}));
    assert_eq!(loader(&mock).batch_bytes(1000).in_flight(3).load((0..100).map(padded)).await.succeeded, 100);
    for request in mock.requests() {
        assert!(request.body.len() <= 1000 || operations(&request) == [(String::new(), 50)]);
    }
    assert!(mock.requests().len() < 20);
}

#[tokio::test]
async fn a_batch_that_is_too_large_is_halved() {
    let mock =
        Mock::start(|request| if operations(request).len() > 3 { Reply::status(413) } else { all_stored(request) });
    assert_eq!(loader(&mock).load((0..20).map(|n| put("same", n))).await.succeeded, 20);
    let stored = mock.requests().iter().map(operations).filter(|batch| batch.len() <= 3).collect::<Vec<_>>().concat();
    assert!(stored.into_iter().map(|(_, n)| n).eq(0..20));
}

#[tokio::test]
async fn input_is_read_no_faster_than_outcomes_even_while_the_cluster_is_down() {
    let (closed, taken) = (ClosedPort::new(), Cell::new(0));
    let input = stream::iter(0..).map(|n| (taken.set(n + 1), put(n, n)).1);
    let mut outcomes = Loader::new(&client(&closed.url()), "a").batch_operations(10).in_flight(2).outcomes(input);
    for read in 0..500 {
        assert!(matches!(outcomes.next().await.unwrap().result, Err(Failure::NotApplied(_))));
        assert!(taken.get() - read <= 2 * 3 * 10 + 1);
    }
}

#[tokio::test]
async fn a_slow_input_is_flushed_and_an_unwritable_document_fails_alone() {
    let mock = Mock::sequence([items([201])]);
    let documents = [BTreeMap::from([((1, 2), 3)]), BTreeMap::new()];
    let input = stream::iter(documents.map(Operation::index)).chain(stream::pending());
    let mut outcomes = loader(&mock).flush_after(Duration::from_millis(10)).outcomes(input);
    assert_says(outcomes.next().await.unwrap().result.unwrap_err(), &["cannot be written as JSON"]);
    outcomes.next().await.unwrap().result.unwrap();
    assert_eq!(mock.requests()[0].text(), "{\"index\":{}}\n{}\n");
}

#[tokio::test]
async fn an_outage_behind_a_gateway_slows_the_load() {
    let (mock, started) = (Mock::sequence([Reply::status(502)]), std::time::Instant::now());
    let loader = loader(&mock).batch_operations(1).in_flight(1).retry_delay(Duration::from_millis(25));
    assert_eq!(loader.load((0..3).map(|n| put(n, n))).await.failed.len(), 3);
    assert!(started.elapsed() >= Duration::from_millis(300));
}
