//! The same work by each client. Every run is a process of its own, on one thread.

use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use elasticsearch::http::transport::Transport;
use elasticsearch::{BulkOperation, BulkParts, ClearScrollParts, Elasticsearch, GetParts, ScrollParts, SearchParts};
use es7::helpers::{Loader, Operation, Scan};
use futures_util::future::try_join_all;
use nix::sys::resource::UsageWho;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const INDEX: &str = "events";
/// The documents in a batch and in a page of the `elasticsearch` crate. es7 has its defaults.
const PAGE: usize = 1000;

#[derive(Serialize, Deserialize)]
pub struct Event {
    timestamp: u64,
    level: String,
    service: String,
    host: String,
    status: u16,
    duration_ms: f64,
    message: String,
}

impl Event {
    pub fn number(n: usize) -> Self {
        Self {
            timestamp: 1_700_000_000_000 + n as u64 * 17,
            level: "info".into(),
            service: ["cart", "checkout", "search"][n % 3].into(),
            host: ["web-1.example.test", "web-2.example.test"][n % 2].into(),
            status: 200,
            duration_ms: (n % 997) as f64 / 4.0,
            message: format!("GET /api/orders/{n} completed for a signed-in customer"),
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Work {
    Get { in_flight: usize },
    Load,
    Read { slices: u32 },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Measures {
    pub per_second: f64,
    pub cpu_micros_each: f64,
    pub peak_megabytes: f64,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(client: &str, work: Work, url: &str, count: usize) -> Result<Measures> {
    let (started, cpu_before) = (Instant::now(), crate::cpu_seconds(UsageWho::RUSAGE_SELF)?);
    let done = match client {
        "es7" => with_es7(work, url, count).await?,
        "elasticsearch" => with_elasticsearch(work, url, count).await?,
        _ => with_reqwest(work, url, count).await?,
    };
    ensure!(done == count, "{client} did {done} of {count}");
    let (seconds, cpu) = (started.elapsed().as_secs_f64(), crate::cpu_seconds(UsageWho::RUSAGE_SELF)? - cpu_before);
    // `getrusage` would count the parent's memory from before the exec.
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next()).context("no VmHWM")?;
    let count = count as f64;
    Ok(Measures {
        per_second: count / seconds,
        cpu_micros_each: cpu * 1e6 / count,
        peak_megabytes: peak.parse::<f64>()? / 1024.0,
    })
}

async fn repeat(count: usize, in_flight: usize, get: impl AsyncFn() -> Result<Event>) -> Result<usize> {
    let worker = async |first| {
        let mut found = 0;
        for _ in (first..count).step_by(in_flight) {
            found += usize::from(get().await?.status == 200);
        }
        anyhow::Ok(found)
    };
    Ok(try_join_all((0..in_flight).map(worker)).await?.into_iter().sum())
}

async fn with_es7(work: Work, url: &str, count: usize) -> Result<usize> {
    let es = es7::Client::new(url)?;
    match work {
        Work::Get { in_flight } => {
            repeat(count, in_flight, async || {
                Ok(es7::api::get(INDEX, "1").send(&es).await?.context("not found")?.source)
            })
            .await
        }
        Work::Load => {
            Ok(Loader::new(&es, INDEX).load((0..count).map(Event::number).map(Operation::index)).await.succeeded
                as usize)
        }
        Work::Read { slices } => {
            let (mut hits, mut read) = (Scan::new(&es, INDEX).slices(slices).hits::<Event>(), 0);
            while let Some(hit) = hits.next().await {
                read += usize::from(hit?.source.status == 200);
            }
            Ok(read)
        }
    }
}

/// As its documentation shows: one request after another, and replies read as `Value`.
async fn with_elasticsearch(work: Work, url: &str, count: usize) -> Result<usize> {
    let (es, mut done) = (Elasticsearch::new(Transport::single_node(url)?), 0);
    match work {
        Work::Get { in_flight } => {
            let get = async || {
                let mut reply: Value = es.get(GetParts::IndexId(INDEX, "1")).send().await?.json().await?;
                Ok(Event::deserialize(reply["_source"].take())?)
            };
            done = repeat(count, in_flight, get).await?;
        }
        Work::Load => {
            for first in (0..count).step_by(PAGE) {
                let numbers = first..count.min(first + PAGE);
                let batch: Vec<BulkOperation<_>> =
                    numbers.map(|n| BulkOperation::index(Event::number(n)).into()).collect();
                let reply: Value = es.bulk(BulkParts::Index(INDEX)).body(batch).send().await?.json().await?;
                ensure!(reply["errors"] == false, "a document failed");
                done += reply["items"].as_array().map_or(0, Vec::len);
            }
        }
        Work::Read { .. } => {
            let search =
                es.search(SearchParts::Index(&[INDEX])).scroll("5m").body(json!({"size": PAGE, "sort": ["_doc"]}));
            let mut page: Value = search.send().await?.json().await?;
            while let Some(hits) = page["hits"]["hits"].as_array_mut().filter(|hits| !hits.is_empty()) {
                for hit in hits {
                    done += usize::from(Event::deserialize(hit["_source"].take())?.status == 200);
                }
                let next = json!({"scroll": "5m", "scroll_id": page["_scroll_id"]});
                page = es.scroll(ScrollParts::None).body(next).send().await?.json().await?;
            }
            es.clear_scroll(ClearScrollParts::None).body(json!({"scroll_id": page["_scroll_id"]})).send().await?;
        }
    }
    Ok(done)
}

async fn with_reqwest(work: Work, url: &str, count: usize) -> Result<usize> {
    #[derive(Deserialize)]
    struct Found {
        _source: Event,
    }
    let Work::Get { in_flight } = work else { bail!("bare reqwest is the floor for small requests only") };
    let (http, url) =
        (reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?, format!("{url}/{INDEX}/_doc/1"));
    repeat(count, in_flight, async || {
        Ok(serde_json::from_slice::<Found>(&http.get(&url).send().await?.bytes().await?)?._source)
    })
    .await
}
