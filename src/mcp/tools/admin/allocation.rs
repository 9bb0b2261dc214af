//! `explain_allocation`, and the causes that `diagnose_cluster` groups by.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::json;

use super::shards::{self, Shard};
use crate::api;
use crate::mcp::answer::{Answer, fold, record};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::query;
use crate::mcp::tools::Outcome;
use crate::tools::ExplainAllocationInput;

#[derive(Deserialize)]
pub struct Explanation {
    current_state: String,
    current_node: Option<Node>,
    unassigned_info: Option<Unassigned>,
    can_allocate: Option<String>,
    allocate_explanation: Option<String>,
    move_explanation: Option<String>,
    rebalance_explanation: Option<String>,
    explanation: Option<String>,
    #[serde(default)]
    can_remain_decisions: Vec<Decider>,
    #[serde(default)]
    node_allocation_decisions: Vec<NodeDecision>,
}

#[derive(Deserialize)]
struct Node {
    name: String,
}

#[derive(Deserialize)]
struct Unassigned {
    reason: String,
    at: Option<String>,
    details: Option<String>,
}

#[derive(Deserialize)]
struct NodeDecision {
    node_name: String,
    #[serde(default)]
    deciders: Vec<Decider>,
}

#[derive(Deserialize)]
struct Decider {
    decider: String,
    decision: String,
    explanation: String,
}

impl Explanation {
    pub async fn of(context: &Context<'_>, shard: &Shard) -> Result<Self, Failure> {
        let body = json!({"index": shard.index, "shard": shard.number(), "primary": shard.is_primary()});
        context.json(api::cluster::allocation_explain().body(&body)).await
    }

    /// Each objection, with the node that has it.
    fn objections(&self) -> impl Iterator<Item = (&str, &Decider)> {
        let staying = self
            .can_remain_decisions
            .iter()
            .map(|decider| (self.current_node.as_ref().map_or("", |node| &node.name), decider));
        let going = self
            .node_allocation_decisions
            .iter()
            .flat_map(|node| node.deciders.iter().map(|decider| (node.node_name.as_str(), decider)));
        staying.chain(going).filter(|(_, decider)| decider.decision != "YES")
    }

    /// The rules that keep the shard unassigned. That a node holds a copy already matters only if nothing else does.
    pub fn causes(&self) -> BTreeSet<&str> {
        let mut causes: BTreeSet<_> = self.objections().map(|(_, decider)| decider.decider.as_str()).collect();
        if causes.len() > 1 {
            causes.remove("same_shard");
        }
        match self.can_allocate.as_deref() {
            Some(verdict) if verdict != "no" || causes.is_empty() => BTreeSet::from([verdict]),
            _ => causes,
        }
    }

    /// The cluster's own words for the first cause.
    pub fn evidence(&self) -> Option<&str> {
        let causes = self.causes();
        let objection = self.objections().find(|(_, decider)| causes.contains(decider.decider.as_str()));
        objection.map(|(_, decider)| decider.reason()).or(self.allocate_explanation.as_deref())
    }

    pub fn remedy(&self) -> String {
        self.causes().into_iter().map(remedy).collect::<Vec<_>>().join(" ")
    }
}

impl Decider {
    /// Without the dump of the shard's routing, which differs on every node and says nothing new.
    fn reason(&self) -> &str {
        let cut = [" [[", ", [unassigned_info["].into_iter().filter_map(|dump| self.explanation.find(dump)).min();
        &self.explanation[..cut.unwrap_or(self.explanation.len())]
    }
}

fn remedy(cause: &str) -> &'static str {
    match cause {
        "same_shard" => "Add a data node, or lower index.number_of_replicas.",
        "filter" | "data_tier" => "Correct the routing.allocation filter, or add a node that matches it.",
        "disk_threshold" => "Free disk space or add a node.",
        "enable" => "Reset routing.allocation.enable to null.",
        "max_retry" => "Mend the failure, then POST /_cluster/reroute?retry_failed=true.",
        "awareness" => "Add a node in the missing zone, or lower the number of replicas.",
        "shards_limit" => "Raise total_shards_per_node, or add a node.",
        "node_version" => "Finish the upgrade: a replica can't go to an older node than its primary.",
        "replica_after_primary_active" => "Get the primary assigned first.",
        "no_valid_shard_copy" => "Bring back the node that held it, or restore the index from a snapshot.",
        "allocation_delayed" => "Bring back the node that left, or wait for the delay to pass.",
        "yes" | "throttled" | "throttling" | "awaiting_info" => "Wait: it is queued for recovery.",
        _ => "See the evidence.",
    }
}

pub async fn explain(context: &Context<'_>, input: ExplainAllocationInput) -> Outcome {
    let shards = shards::read(context, input.index.clone()).await?;
    let is_asked_for = |shard: &&Shard| {
        input.shard.is_none_or(|number| u64::try_from(number) == Ok(shard.number()))
            && input.primary.is_none_or(|primary| primary == shard.is_primary())
    };
    let shard = match (
        shards.iter().filter(is_asked_for).find(|shard| input.index.is_some() || shard.is_unassigned()),
        &input.index,
    ) {
        (Some(shard), _) => shard,
        (None, None) => {
            return Ok(Answer::new()
                .notice("No such shard is unassigned. Name an index to see why its shard is where it is.")
                .fact("unassigned", 0_u8));
        }
        (None, Some(index)) if shards.is_empty() => refuse!("{}", query::no_index(context, index).await),
        (None, Some(index)) => refuse!("`{index}` has no such shard. list_shards shows those that it has."),
    };
    let found = Explanation::of(context, shard).await?;

    let mut nodes_by_reason: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for (node, decider) in found.objections() {
        nodes_by_reason.entry((&decider.decider, &decider.decision, decider.reason())).or_default().push(node);
    }
    let objections = nodes_by_reason.into_iter().map(|((decider, decision, reason), nodes)| {
        record! {"nodes" => fold::names(nodes), "decider" => decider, "decision" => decision, "reason" => reason}
    });
    let info = found.unassigned_info.as_ref();
    let verdicts =
        [&found.allocate_explanation, &found.move_explanation, &found.rebalance_explanation, &found.explanation];
    let unassigned = shards.iter().filter(|shard| shard.is_unassigned()).count();
    let summary = record! {
        "index" => &shard.index,
        "shard" => shard.number(),
        "primary" => shard.is_primary(),
        "state" => &found.current_state,
        "node" => found.current_node.as_ref().map(|node| &node.name),
        "reason" => info.map(|info| &info.reason),
        "since" => info.and_then(|info| info.at.as_ref()),
        "details" => info.and_then(|info| info.details.as_deref()?.lines().next()),
        "explanation" => verdicts.into_iter().flatten().next(),
        "remedy" => shard.is_unassigned().then(|| found.remedy()),
    };
    let others = (unassigned > 1)
        .then(|| format!("{unassigned} shards are unassigned; diagnose_cluster groups them all by cause."));
    Ok(Answer::new().notices(others).facts(summary).table("objections", objections))
}
