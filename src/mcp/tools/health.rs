//! `elasticsearch_health`.

use super::Outcome;
use crate::api::{self, options::Level};
use crate::mcp::answer::{Answer, fold, record};
use crate::mcp::context::Context;
use crate::mcp::failure::Failure;
use crate::response::HealthStatus::{Green, Red, Unknown, Yellow};
use crate::response::{Health, IndexHealth};
use crate::tools::ElasticsearchHealthInput;

pub async fn run(context: &Context<'_>, input: ElasticsearchHealthInput) -> Outcome {
    let level = if input.include_indices { Level::Indices } else { Level::Cluster };
    let health: Health = context.json(api::cluster::health().level(level)).await?;
    let meaning = match health.status {
        Red => Some("Red: a primary shard is unassigned, so searches miss documents and some writes fail."),
        Yellow if health.number_of_data_nodes == 1 => {
            Some("Yellow: all data is available. With one data node, replicas have nowhere to go.")
        }
        Yellow => Some("Yellow: all data is available, but some of it has no replica."),
        Green => None,
        Unknown => return Err(Failure::lacking("status")),
    };
    let indices = [Red, Yellow, Green].into_iter().flat_map(|status| {
        let in_state = health.indices.iter().filter(move |(_, index)| index.status == status);
        fold::series(in_state, |(name, _)| name).into_iter().map(move |series| {
            let sum = |count: fn(&IndexHealth) -> u64| {
                series.members.iter().map(|(_, index)| count(index)).fold(0, u64::saturating_add)
            };
            record! {
                "index" => &series.name,
                "status" => status.to_string(),
                "active_shards" => sum(|index| index.active_shards),
                "unassigned_shards" => sum(|index| index.unassigned_shards),
            }
        })
    });
    let summary = record! {
        "cluster" => &health.cluster_name,
        "status" => health.status.to_string(),
        "nodes" => health.number_of_nodes,
        "data_nodes" => health.number_of_data_nodes,
        "shards" => record! {
            "active" => health.active_shards,
            "primary" => health.active_primary_shards,
            "relocating" => health.relocating_shards,
            "initializing" => health.initializing_shards,
            "unassigned" => health.unassigned_shards,
        },
        "pending_tasks" => health.number_of_pending_tasks,
    };
    Ok(Answer::new()
        .notices(meaning)
        .facts(summary)
        .table("indices", indices)
        .after_cut("list_indices takes a pattern."))
}
