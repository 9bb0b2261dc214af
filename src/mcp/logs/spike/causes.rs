//! What the events of a spike have that the events around it have not.
//!
//! Samples nominate the values, and the cluster then counts just those. That costs the same whether a
//! mapping has twenty fields or two thousand, and builds no list of a field's every value.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::mcp::answer::Datum;
use crate::mcp::failure::Failure;
use crate::mcp::logs::column::Column;
use crate::mcp::logs::sample::{Event, Sample, leaves};
use crate::mcp::logs::scope::Scope;
use crate::mcp::logs::{miner, roles};

const SAMPLE: usize = 1000;
const MOST_NOMINEES: usize = 60;
const MOST_VALUES: usize = 10;
const MOST_OF_A_FIELD: usize = 3;
const MOST_CONSTANTS: usize = 4;
const MOST_PATTERNS: usize = 3;
/// A value must have gained this much of the events to matter.
const LEAST_GAIN: f64 = 0.05;
/// In standard errors. Many values are tried, so the usual two or three would let chance in.
const LEAST_CERTAINTY: f64 = 4.0;
/// Keyword fields mostly leave longer values out.
const LONGEST_VALUE: usize = 256;

pub struct Causes {
    /// The most telling first.
    pub values: Vec<Finding>,
    /// What nearly every event has, in the spike and around it.
    pub constants: Vec<Finding>,
    pub patterns: Vec<Pattern>,
    /// How many of the spike's events the patterns come from, if not all.
    pub sampled: Option<usize>,
}

pub struct Finding {
    pub field: String,
    pub value: String,
    pub shares: Shares,
}

pub struct Pattern {
    pub text: String,
    pub shares: Shares,
    pub example_index: Datum,
    pub example_id: Datum,
}

/// How many events have something and how many there are, in the spike and in the baseline.
#[derive(Clone, Copy)]
pub struct Shares {
    pub spike: (u64, u64),
    pub baseline: (u64, u64),
}

fn share((part, whole): (u64, u64)) -> f64 {
    (part as f64 / whole.max(1) as f64).min(1.0)
}

impl Shares {
    fn gain(self) -> f64 {
        share(self.spike) - share(self.baseline)
    }

    /// High for what is both common in the spike and rare otherwise.
    fn weight(self) -> f64 {
        let usual = (self.baseline.0 as f64 + 0.5) / (self.baseline.1 as f64 + 1.0);
        self.gain() * (share(self.spike) / usual).ln().clamp(0.01, 5.0)
    }

    fn is_over_represented(self) -> bool {
        let pooled = share((self.spike.0 + self.baseline.0, self.spike.1 + self.baseline.1));
        let sizes = 1.0 / self.spike.1.max(1) as f64 + 1.0 / self.baseline.1.max(1) as f64;
        self.gain() >= LEAST_GAIN && self.gain() >= LEAST_CERTAINTY * (pooled * (1.0 - pooled) * sizes).sqrt()
    }

    fn is_constant(self) -> bool {
        share(self.spike) >= 0.9 && !self.is_over_represented()
    }
}

pub async fn find(
    scope: &mut Scope<'_>,
    spike: Value,
    baseline: Value,
    message: Option<&str>,
) -> Result<Causes, Failure> {
    let inside = scope.sample(&spike, SAMPLE, true.into()).await?;
    let outside = scope.sample(&baseline, SAMPLE, true.into()).await?;
    let key_fields = [roles::SERVICE, roles::HOST, roles::VERSION].map(|usual| roles::find(&scope.fields, usual));
    let key_fields: Vec<_> = key_fields.into_iter().flatten().map(str::to_owned).collect();

    let (mut findings, filters): (Vec<_>, Vec<_>) = nominees(scope, &inside, &outside, message, &key_fields);
    let in_spike = scope.count_each(spike, filters.clone()).await?;
    let in_baseline = scope.count_each(baseline, filters).await?;
    for ((finding, spike), baseline) in findings.iter_mut().zip(in_spike).zip(in_baseline) {
        finding.shares = Shares { spike: (spike, inside.total()), baseline: (baseline, outside.total()) };
    }
    findings.sort_by(|a, b| b.shares.weight().total_cmp(&a.shares.weight()));
    let (mut constants, mut values): (Vec<_>, Vec<_>) = findings.into_iter().partition(|own| own.shares.is_constant());
    values.retain(|own| own.shares.is_over_represented());
    // Beside a cause, the faint echoes of what merely goes with it would mislead.
    let faint = values.first().map_or(0.0, |best| best.shares.weight() / 20.0);
    values.retain(|own| own.shares.weight() >= faint || key_fields.contains(&own.field));
    shorten(&mut values, &key_fields, MOST_VALUES);
    shorten(&mut constants, &key_fields, MOST_CONSTANTS);
    Ok(Causes {
        values,
        constants,
        patterns: message.map(|field| patterns(&inside.events, &outside.events, field)).unwrap_or_default(),
        sampled: inside.is_partial().then_some(inside.events.len()),
    })
}

/// The values that the samples make likely, each with the query that counts it.
fn nominees(
    scope: &Scope<'_>,
    inside: &Sample,
    outside: &Sample,
    message: Option<&str>,
    key_fields: &[String],
) -> (Vec<Finding>, Vec<Value>) {
    let (usual, sizes) = (tally(&outside.events), [inside, outside].map(|sample| sample.events.len() as u64));
    let mut findings = Vec::new();
    for (pair, count) in tally(&inside.events) {
        let shares = Shares { spike: (count, sizes[0]), baseline: (usual.get(&pair).copied().unwrap_or(0), sizes[1]) };
        let (field, value) = pair;
        if (shares.gain() >= LEAST_GAIN / 2.0 || shares.is_constant()) && count > 1 && Some(field.as_str()) != message {
            let sources = Column::of(&scope.fields, &field).sources;
            if !sources.is_empty() && sources.iter().all(|source| is_category(&source.kind)) {
                findings.push(Finding { field, value, shares });
            }
        }
    }
    findings.sort_by(|a, b| b.shares.weight().total_cmp(&a.shares.weight()));
    shorten(&mut findings, key_fields, MOST_NOMINEES);
    let filters = findings.iter().map(|own| Column::of(&scope.fields, &own.field).equals(&own.value)).collect();
    (findings, filters)
}

fn is_category(kind: &str) -> bool {
    ["keyword", "text"].iter().any(|word| kind.contains(word))
        || matches!(kind, "ip" | "boolean" | "long" | "integer" | "short" | "byte" | "version" | "wildcard")
}

/// How many events have each value of each field.
fn tally(events: &[Event]) -> BTreeMap<(String, String), u64> {
    let mut counts = BTreeMap::new();
    for event in events {
        let mut own = BTreeSet::new();
        for (path, value) in leaves(&event.source) {
            for value in value.items().iter().chain([value]) {
                let text = if let Datum::Bool(flag) = value { flag.to_string() } else { value.text().to_owned() };
                own.extend((1..=LONGEST_VALUE).contains(&text.len()).then(|| (path.clone(), text)));
            }
        }
        own.into_iter().for_each(|pair| *counts.entry(pair).or_default() += 1);
    }
    counts
}

/// Keeps the first few, in their order. The best service, host and version always stay.
fn shorten(findings: &mut Vec<Finding>, key_fields: &[String], most: usize) {
    let reserved = key_fields.iter().filter(|field| findings.iter().any(|own| own.field == **field)).count();
    let (mut room, mut of_field) = (most.saturating_sub(reserved), BTreeMap::new());
    findings.retain(|own| {
        let nth = *of_field.entry(own.field.clone()).and_modify(|count| *count += 1).or_insert(1);
        let is_reserved = nth == 1 && key_fields.contains(&own.field);
        let has_room = !is_reserved && nth <= MOST_OF_A_FIELD && room > 0;
        room -= usize::from(has_room);
        is_reserved || has_room
    });
}

/// The over-represented patterns, or else the commonest one.
fn patterns(inside: &[Event], outside: &[Event], field: &str) -> Vec<Pattern> {
    let with_text = |events| -> Vec<(&Event, &str)> {
        <[Event]>::iter(events).filter_map(|event| Some((event, event.text(field)?))).collect()
    };
    let (own, others) = (with_text(inside), with_text(outside));
    let mined = miner::mine(own.iter().chain(&others).map(|(_, text)| *text));
    let pattern = |group: &miner::Group<'_>| {
        let (members, usual) = group.members.split_at(group.members.partition_point(|at| *at < own.len()));
        let (example, _) = own[*members.first()?];
        let spike = (members.len() as u64, inside.len() as u64);
        Some(Pattern {
            text: mined.template(group, members).text,
            shares: Shares { spike, baseline: (usual.len() as u64, outside.len() as u64) },
            example_index: example.index.clone(),
            example_id: example.id.clone(),
        })
    };
    let (mut telling, ordinary): (Vec<_>, Vec<_>) =
        mined.groups.iter().filter_map(pattern).partition(|pattern| pattern.shares.is_over_represented());
    telling.sort_by(|a, b| b.shares.weight().total_cmp(&a.shares.weight()));
    telling.truncate(MOST_PATTERNS);
    if telling.is_empty() {
        telling.extend(ordinary.into_iter().max_by_key(|pattern| pattern.shares.spike.0));
    }
    telling
}
