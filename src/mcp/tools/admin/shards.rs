//! `list_shards`.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
use serde::Deserialize;

use crate::mcp::answer::{Answer, Datum, Part, byte_size, counted, fold, record};
use crate::mcp::context::Context;
use crate::mcp::failure::Failure;
use crate::mcp::query;
use crate::mcp::tools::Outcome;
use crate::mcp::tools::listing::{Paging, sum};
use crate::tools::ListShardsInput;

#[derive(Deserialize)]
pub struct Shard {
    pub index: CompactString,
    shard: CompactString,
    prirep: CompactString,
    state: CompactString,
    docs: Option<CompactString>,
    store: Option<CompactString>,
    node: Option<CompactString>,
    #[serde(rename = "unassigned.reason")]
    pub reason: Option<CompactString>,
}

impl Shard {
    pub fn number(&self) -> u64 {
        self.shard.parse().unwrap_or(0)
    }

    pub fn is_primary(&self) -> bool {
        self.prirep == "p"
    }

    pub fn is_unassigned(&self) -> bool {
        self.state == "UNASSIGNED"
    }

    fn is_started(&self) -> bool {
        self.state == "STARTED"
    }
}

/// The shards of some or all indices: those that are not started first, and primaries first among those.
pub async fn read(context: &Context<'_>, index: Option<String>) -> Result<Vec<Shard>, Failure> {
    let mut shards: Vec<Shard> = context.json(ListShardsInput { index, verbose: false, offset: 0 }.request()).await?;
    shards.sort_by_cached_key(|shard| {
        let is_started = shard.is_started();
        (
            is_started,
            !is_started && !shard.is_primary(),
            shard.index.clone(),
            shard.number(),
            !shard.is_primary(),
            shard.node.clone(),
        )
    });
    Ok(shards)
}

pub async fn list(context: &Context<'_>, input: ListShardsInput) -> Outcome {
    let shards = read(context, input.index.clone()).await?;
    let mut answer = Answer::new().after_cut("Narrow it with index, or page with verbose=true.");
    if let Some(index) = &input.index {
        answer = answer.part(Part::value("index", index.into()).json_only());
    }
    if shards.is_empty() {
        answer = answer.notice(query::no_index(context, input.index.as_deref().unwrap_or("*")).await);
    }
    let lost = shards.iter().filter(|shard| shard.is_primary() && shard.is_unassigned()).count();
    answer = answer.notices(
        (lost > 0).then(|| format!("Unassigned: {}, whose documents can't be read.", counted(lost, "primary shard"))),
    );
    let answer = answer.fact("notStarted", shards.iter().filter(|shard| !shard.is_started()).count());
    Ok(answer.and(Paging::new(input.verbose, input.offset).list("shards", &shards, row, folded)))
}

fn row(shard: &Shard) -> Datum {
    record! {
        "index" => &shard.index,
        "shard" => Datum::numeral(&shard.shard),
        "prirep" => &shard.prirep,
        "state" => &shard.state,
        "docs" => shard.docs.as_deref().map(Datum::numeral),
        "store" => shard.store.as_deref().map(Datum::numeral),
        "node" => shard.node.as_ref(),
        "unassigned.reason" => shard.reason.as_ref(),
    }
}

/// A row for each series of indices whose shards are in the same state on the same node.
fn folded(shards: &[Shard]) -> Part {
    let mut groups: BTreeMap<_, Vec<&Shard>> = BTreeMap::new();
    for shard in shards {
        groups
            .entry((shard.is_started(), &shard.prirep, &shard.state, &shard.node, &shard.reason))
            .or_default()
            .push(shard);
    }
    let rows = groups.into_iter().flat_map(|((_, prirep, state, node, reason), shards)| {
        fold::series(shards, |shard| &shard.index).into_iter().map(move |series| {
            let numbers: BTreeSet<_> = series.members.iter().map(|shard| shard.number()).collect();
            record! {
                "index" => &series.name,
                "shards" => series.members.len(),
                "numbers" => Datum::from_iter(numbers),
                "prirep" => prirep,
                "state" => state,
                "docs" => sum(series.members.iter().map(|shard| &shard.docs)),
                "store" => sum(series.members.iter().map(|shard| &shard.store)).map(byte_size),
                "node" => node.as_ref(),
                "reason" => reason.as_ref(),
            }
        })
    });
    Part::lines("folded", rows)
}
