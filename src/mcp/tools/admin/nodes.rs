//! `get_node_stats`, and the statistics that `diagnose_cluster` reads.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::Request;
use crate::mcp::answer::{Answer, Datum, byte_size, record, time_span};
use crate::mcp::context::Context;
use crate::mcp::failure::Failure;
use crate::mcp::partial;
use crate::mcp::tools::Outcome;
use crate::tools::GetNodeStatsInput;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: String,
    pub jvm: Jvm,
    pub thread_pool: BTreeMap<String, Pool>,
    pub breakers: BTreeMap<String, Breaker>,
    pub fs: Filesystem,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Jvm {
    pub uptime_in_millis: u64,
    pub mem: Heap,
    gc: Collectors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Heap {
    pub heap_used_percent: u64,
    pub heap_max_in_bytes: u64,
}

#[derive(Default, Deserialize)]
struct Collectors {
    collectors: BTreeMap<String, Collector>,
}

#[derive(Deserialize)]
struct Collector {
    collection_count: i64,
    collection_time_in_millis: i64,
}

/// The cluster gives -1 for what it does not know.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Pool {
    active: i64,
    pub queue: i64,
    pub rejected: i64,
    completed: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Breaker {
    pub tripped: u64,
    estimated_size: String,
    pub limit_size: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filesystem {
    pub data: Vec<Disk>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Disk {
    pub total_in_bytes: i64,
    pub available_in_bytes: i64,
}

/// The nodes by name, and notices about those that did not answer.
pub async fn read(context: &Context<'_>, request: impl Into<Request>) -> Result<(Vec<Node>, Vec<String>), Failure> {
    #[derive(Deserialize)]
    struct Reply {
        #[serde(default)]
        _nodes: Datum,
        nodes: BTreeMap<String, Node>,
    }
    let reply: Reply = context.json(request).await?;
    let mut nodes: Vec<_> = reply.nodes.into_values().collect();
    nodes.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((nodes, partial::notices(&record! {"_nodes" => reply._nodes})))
}

pub async fn stats(context: &Context<'_>, input: GetNodeStatsInput) -> Outcome {
    let (nodes, notices) = read(context, input.request()).await?;
    let overview = nodes.iter().map(|Node { name, jvm, .. }| {
        let collectors = jvm.gc.collectors.iter().map(|(kind, gc)| {
            (kind.as_str(), record! {"count" => gc.collection_count, "ms" => gc.collection_time_in_millis})
        });
        record! {
            "node" => name,
            "uptime" => time_span(jvm.uptime_in_millis),
            "heap_percent" => jvm.mem.heap_used_percent,
            "heap_max" => byte_size(jvm.mem.heap_max_in_bytes),
            "gc" => Datum::record(collectors),
        }
    });
    let (mut pools, mut breakers) = (Vec::new(), Vec::new());
    for node in &nodes {
        // This very request keeps one management thread busy.
        let is_busy = |(name, pool): &(&String, &Pool)| {
            pool.active > i64::from(*name == "management") || pool.queue > 0 || pool.rejected > 0
        };
        pools.extend(node.thread_pool.iter().filter(|pool| input.verbose || is_busy(pool)).map(|(name, pool)| {
            record! {"node" => &node.name, "pool" => name, "active" => pool.active, "queue" => pool.queue, "rejected" => pool.rejected, "completed" => pool.completed}
        }));
        breakers.extend(node.breakers.iter().filter(|(_, breaker)| input.verbose || breaker.tripped > 0).map(|(name, breaker)| {
            record! {"node" => &node.name, "breaker" => name, "tripped" => breaker.tripped, "used" => &breaker.estimated_size, "limit" => &breaker.limit_size}
        }));
    }
    let answer = Answer::new().notices(notices).table("nodes", overview);
    let answer = if pools.is_empty() {
        answer.fact("thread_pools", "all idle, no rejections")
    } else {
        answer.table("thread_pools", pools)
    };
    Ok(if breakers.is_empty() { answer.fact("breakers", "none tripped") } else { answer.table("breakers", breakers) }
        .after_cut("Leave out verbose."))
}
