//! `diagnose_cluster`: gathers the evidence at once, and lists what `symptoms` finds in it.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::{join, join_all, join5};
use serde::Deserialize;

use super::allocation::Explanation;
use super::nodes;
use super::settings::OfIndex;
use super::shards::{self, Shard};
use super::symptoms::{self, ClusterSettings, Finding, Severity};
use crate::api::{self, options::GroupBy};
use crate::mcp::answer::{Answer, counted, fold, record};
use crate::mcp::context::Context;
use crate::mcp::failure::Failure;
use crate::mcp::tools::Outcome;
use crate::response::{Health, TaskInfo};
use crate::tools::DiagnoseClusterInput;

/// Each explanation is work for the master, which may be what is struggling.
const MOST_EXPLAINED_GROUPS: usize = 20;

#[derive(Default, Deserialize)]
struct Tasks {
    tasks: BTreeMap<String, TaskInfo>,
}

pub async fn run(context: &Context<'_>, _: DiagnoseClusterInput) -> Outcome {
    let index_settings = api::indices::get_settings()
        .index("*")
        .name("index.blocks.*,index.routing.allocation.*,index.number_of_replicas");
    let (health, (shards, indices, cluster, nodes, tasks)) = join(
        context.json::<Health>(api::cluster::health()),
        join5(
            shards::read(context, None),
            context.json::<BTreeMap<String, OfIndex>>(index_settings.flat_settings(true)),
            context.json::<ClusterSettings>(api::cluster::get_settings().flat_settings(true).include_defaults(true)),
            nodes::read(context, api::nodes::stats().metric("jvm,thread_pool,breaker,fs")),
            context.json::<Tasks>(api::tasks::list().detailed(true).group_by(GroupBy::Parents)),
        ),
    )
    .await;
    // Without a master the health fails, and the nodes may still have something to say.
    let health = match health {
        Err(failure) if failure.status() != Some(503) => return Err(failure),
        health => health,
    };

    let mut notices = Vec::new();
    let (shards, indices) =
        (or_notice(shards, "shards", &mut notices), or_notice(indices, "index blocks", &mut notices));
    let (cluster, tasks) =
        (or_notice(cluster, "cluster settings", &mut notices), or_notice(tasks, "tasks", &mut notices));
    let (nodes, failed_nodes) = or_notice(nodes, "nodes", &mut notices);
    let mut findings = unassigned(context, &shards, &indices).await;
    findings.extend(symptoms::of_master(&health));
    findings.extend(symptoms::of_settings(&cluster));
    findings.extend(symptoms::of_index_blocks(&indices));
    findings.extend(nodes.iter().flat_map(|node| symptoms::of_node(node, &cluster)));
    findings.extend(symptoms::of_tasks(&tasks.tasks));
    findings.sort_by_key(|finding| finding.severity);

    let summary = health.ok().map(|health| record! {"status" => health.status.to_string(), "nodes" => health.number_of_nodes, "active_shards" => health.active_shards});
    let answer = Answer::new().notices(notices).notices(failed_nodes).facts(summary.unwrap_or_default());
    if findings.is_empty() {
        return Ok(
            answer.fact("findings", "none in shards, disk, blocks, allocation, heap, rejections, breakers or tasks")
        );
    }
    Ok(answer
        .table("findings", findings.iter().map(Finding::row))
        .after_cut("The worst are shown: mend those, then ask again."))
}

/// A check that can't run must not pass for a clean one.
fn or_notice<T: Default>(result: Result<T, Failure>, subject: &str, notices: &mut Vec<String>) -> T {
    result.unwrap_or_else(|failure| {
        notices.push(format!("Partial: {subject} could not be checked: {failure}"));
        T::default()
    })
}

/// Explains one shard of each group that is alike in all that allocation looks at, then merges by cause.
async fn unassigned(context: &Context<'_>, shards: &[Shard], indices: &BTreeMap<String, OfIndex>) -> Vec<Finding> {
    let unassigned = || shards.iter().filter(|shard| shard.is_unassigned());
    let lost: BTreeSet<_> =
        unassigned().filter(|shard| shard.is_primary()).map(|shard| (&shard.index, shard.number())).collect();
    let mut groups: BTreeMap<_, Vec<&Shard>> = BTreeMap::new();
    for shard in unassigned() {
        let settings = indices.get(shard.index.as_str()).map(|index| format!("{:?}", index.settings));
        groups
            .entry((!shard.is_primary(), lost.contains(&(&shard.index, shard.number())), &shard.reason, settings))
            .or_default()
            .push(shard);
    }
    let explanations =
        join_all(groups.values().take(MOST_EXPLAINED_GROUPS).map(|group| Explanation::of(context, group[0]))).await;

    let mut by_cause: BTreeMap<_, (Option<&Explanation>, Vec<&Shard>)> = BTreeMap::new();
    for (position, group) in groups.into_values().enumerate() {
        let explanation = explanations.get(position).and_then(|explanation| explanation.as_ref().ok());
        let key =
            (!group[0].is_primary(), explanation.map(Explanation::causes), explanation.and_then(Explanation::evidence));
        by_cause.entry(key).or_insert((explanation, Vec::new())).1.extend(group);
    }
    by_cause.into_values().map(|(explanation, shards)| finding(explanation, &shards)).collect()
}

fn finding(explanation: Option<&Explanation>, shards: &[&Shard]) -> Finding {
    let (severity, noun) =
        if shards[0].is_primary() { (Severity::Critical, "primary shard") } else { (Severity::Warning, "replica") };
    let causes =
        explanation.map_or("not explained".to_owned(), |explanation| Vec::from_iter(explanation.causes()).join(", "));
    let indices = fold::names(shards.iter().map(|shard| shard.index.as_str()).collect::<BTreeSet<_>>());
    Finding {
        severity,
        problem: format!("{} unassigned ({causes})", counted(shards.len(), noun)),
        evidence: explanation
            .and_then(Explanation::evidence)
            .map_or(indices.clone(), |evidence| format!("{indices}: {evidence}")),
        remedy: explanation
            .map_or("Call explain_allocation with one of these indices.".to_owned(), Explanation::remedy),
    }
}
