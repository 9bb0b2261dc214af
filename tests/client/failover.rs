//! A real cluster of three nodes that loses one.

use std::collections::BTreeMap;
use std::time::Duration;

use es7::helpers::bulk::Failure;
use es7::helpers::{Loader, Operation, Scan};
use es7::{Client, api};
use futures_util::stream;
use serde::{Deserialize, Serialize};
use serde_json::json;
use testbed::{Cluster, Server, Target};

use crate::support::*;

const DOCUMENTS: usize = 200_000;

#[derive(Serialize, Deserialize)]
struct Numbered {
    n: usize,
}

/// How often a scan yields each number. `midway` runs once a quarter has been read.
async fn copies(scan: Scan, midway: impl FnOnce()) -> es7::Result<Vec<u32>> {
    let (mut hits, mut copies, mut midway, mut read) =
        (scan.page_size(5000).hits::<Numbered>(), vec![0; DOCUMENTS], Some(midway), 0);
    while let Some(hit) = hits.next().await {
        copies[hit?.source.n] += 1;
        read += 1;
        if let Some(midway) = midway.take_if(|_| read == DOCUMENTS / 4) {
            midway();
        }
    }
    Ok(copies)
}

fn is_serving_a_bulk(node: &Target) -> bool {
    node.get("/_tasks?nodes=_local&actions=indices:data/write/bulk")["nodes"] != json!({})
}

async fn settled(es: &Client, index: &str, nodes: &str) {
    let health = api::cluster::health().index(index).wait_for_nodes(nodes).timeout("1s");
    let health = health.wait_for_status(api::options::WaitForStatus::Green).wait_for_no_relocating_shards(true);
    eventually("the index is green", async || health.clone().send(es).await.is_ok()).await;
    api::indices::refresh().index(index).send(es).await.unwrap();
}

#[tokio::test]
async fn a_node_is_killed_during_a_load_and_during_scans() {
    let mut cluster = Cluster::builder(Server::Es7_17).nodes(3).heap_mb(512).start().unwrap();
    let es = Client::builder(&cluster.urls().join(",")).timeout(Duration::from_secs(180)).build().unwrap();
    let index = cluster.name("load");
    let settings = json!({"number_of_shards": 3, "number_of_replicas": 1, "unassigned.node_left.delayed_timeout": 0});
    cluster.ok("PUT", &index, json!({"settings": settings}));
    settled(&es, &index, "3").await;

    let seed = client(&cluster.urls()[0]);
    seed.sniff().await.unwrap();
    assert_eq!(seed.node_urls().len(), 3);

    // With no ids of their own, documents that were sent twice would be stored twice.
    let master = cluster.get("/_cat/master?format=json")[0]["node"].as_str().unwrap().to_owned();
    let victim = (0..3).find(|node| cluster.node(*node).get("/")["name"] == master).unwrap();
    let input = stream::iter((0..DOCUMENTS).map(|n| Operation::index(Numbered { n })));
    let (mut outcomes, mut told) = (Loader::new(&es, &index).in_flight(6).outcomes(input), BTreeMap::new());
    while let Some(outcome) = outcomes.next().await {
        assert!(told.insert(outcome.operation.into_document().unwrap().n, outcome.result.err()).is_none());
        let is_due = told.len() >= DOCUMENTS / 2 && told.len() % 1000 == 0 && cluster.pid(victim).is_some();
        if is_due && is_serving_a_bulk(cluster.node(victim)) {
            cluster.kill(victim);
        }
    }
    assert_eq!((told.len(), cluster.pid(victim)), (DOCUMENTS, None));
    settled(&es, &index, "2").await;

    let stored = copies(Scan::new(&es, &index), || ()).await.unwrap();
    let mut tally = BTreeMap::<_, u32>::new();
    for (n, failure) in &told {
        let (outcome, allowed) = match failure {
            None => ("stored", 1..=1),
            Some(Failure::Unknown(_)) => ("unknown", 0..=1),
            Some(_) => ("not applied", 0..=0),
        };
        assert!(allowed.contains(&stored[*n]), "document {n} is there {} times after {failure:?}", stored[*n]);
        *tally.entry((outcome, stored[*n])).or_default() += 1;
    }
    println!("(outcome, copies found): documents = {tally:?}");
    assert!(tally[&("stored", 1)] > 180_000, "the load went on");

    for (way, scan) in
        [("point in time", Scan::new(&es, &index)), ("scroll", Scan::new(&es, &index).by_scroll().slices(2))]
    {
        cluster.restart(victim);
        settled(&es, &index, "3").await;
        match copies(scan, || cluster.kill(victim)).await {
            Ok(found) => assert!(found == stored, "a scan by {way} ended well, but not whole"),
            Err(error) => println!("the scan by {way} failed: {error}"),
        }
    }
}
