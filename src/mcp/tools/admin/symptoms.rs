//! What counts as wrong with a cluster, and what to do about it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::nodes::{Disk, Node};
use super::settings::OfIndex;
use crate::mcp::answer::{Datum, byte_size, counted, fold, record, time_span};
use crate::mcp::failure::Failure;
use crate::mcp::names;
use crate::response::{Health, TaskInfo};

/// The collector starts work at 75%, so a heap that stays above this is not being freed.
const HIGH_HEAP_PERCENT: u64 = 85;
/// The parent circuit breaker's default limit.
const CRITICAL_HEAP_PERCENT: u64 = 95;
const LONG_TASK_MILLIS: u64 = 5 * 60 * 1000;
const LONG_QUEUE_MILLIS: u64 = 10 * 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Critical,
    Warning,
    Info,
}

pub struct Finding {
    pub severity: Severity,
    pub problem: String,
    pub evidence: String,
    pub remedy: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ClusterSettings {
    transient: Datum,
    persistent: Datum,
    defaults: Datum,
}

impl Finding {
    fn new(
        severity: Severity,
        problem: impl Into<String>,
        evidence: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { severity, problem: problem.into(), evidence: evidence.into(), remedy: remedy.into() }
    }

    pub fn row(&self) -> Datum {
        let severity = match self.severity {
            Severity::Critical => "critical",
            Severity::Warning => "warning",
            Severity::Info => "info",
        };
        record! {"severity" => severity, "problem" => &self.problem, "evidence" => &self.evidence, "remedy" => &self.remedy}
    }
}

impl ClusterSettings {
    fn get(&self, name: &str) -> &str {
        [&self.transient, &self.persistent, &self.defaults]
            .into_iter()
            .find_map(|layer| layer.find(name))
            .map_or("", Datum::text)
    }
}

pub fn of_master(health: &Result<Health, Failure>) -> Vec<Finding> {
    let health = match health {
        Ok(health) => health,
        Err(failure) => {
            return vec![Finding::new(
                Severity::Critical,
                "No master answers",
                failure.to_string(),
                "Bring back a majority of the master-eligible nodes.",
            )];
        }
    };
    let backlog = (health.task_max_waiting_in_queue_millis > LONG_QUEUE_MILLIS).then(|| {
        let evidence = format!(
            "{} pending, the oldest for {}",
            health.number_of_pending_tasks,
            time_span(health.task_max_waiting_in_queue_millis)
        );
        Finding::new(
            Severity::Warning,
            "The master is behind",
            evidence,
            "Look for a burst of new indices or fields, and at the master's heap.",
        )
    });
    let recovering = (health.initializing_shards > 0).then(|| {
        Finding::new(
            Severity::Info,
            "Shards are recovering",
            format!("{} initializing", health.initializing_shards),
            "Wait; list_shards shows which.",
        )
    });
    backlog.into_iter().chain(recovering).collect()
}

pub fn of_settings(settings: &ClusterSettings) -> Vec<Finding> {
    let checks = [
        ("cluster.blocks.read_only", "false", Severity::Critical, "The whole cluster refuses writes"),
        ("cluster.blocks.read_only_allow_delete", "false", Severity::Critical, "The whole cluster refuses writes"),
        ("cluster.routing.allocation.enable", "all", Severity::Warning, "Shard allocation is disabled"),
    ];
    let is_changed = |(name, usual, ..): &(&str, &str, _, _)| {
        !settings.get(name).is_empty() && !settings.get(name).eq_ignore_ascii_case(usual)
    };
    let finding = |(name, _, severity, problem)| {
        Finding::new(
            severity,
            problem,
            format!("{name}={}", settings.get(name)),
            "Reset this cluster setting to null once maintenance is over.",
        )
    };
    checks.into_iter().filter(is_changed).map(finding).collect()
}

pub fn of_index_blocks(indices: &BTreeMap<String, OfIndex>) -> Vec<Finding> {
    let mut by_block: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (index, of_index) in indices {
        let blocks = of_index
            .settings
            .members()
            .iter()
            .filter(|(name, value)| name.starts_with("index.blocks.") && value.text() == "true");
        blocks.for_each(|(name, _)| by_block.entry(name).or_default().push(index));
    }
    let finding = |(block, indices): (&str, Vec<&str>)| {
        let (severity, remedy) = match block {
            "index.blocks.read_only_allow_delete" => {
                (Severity::Critical, "A full disk sets this. Free space; before 7.4, also set it to null.")
            }
            _ => {
                (Severity::Warning, "Unless it is meant, as for old indices under a lifecycle policy, set it to null.")
            }
        };
        let what = if matches!(block, "index.blocks.read" | "index.blocks.metadata") { "Reads" } else { "Writes" };
        Finding::new(
            severity,
            format!("{what} are blocked on {}", counted(indices.len(), "index")),
            format!("{block} on {}", fold::names(indices)),
            remedy,
        )
    };
    by_block.into_iter().map(finding).collect()
}

pub fn of_node(node: &Node, settings: &ClusterSettings) -> Vec<Finding> {
    let (name, uptime) = (&node.name, time_span(node.jvm.uptime_in_millis));
    let mut findings: Vec<_> = node.fs.data.iter().filter_map(|disk| of_disk(name, disk, settings)).collect();
    let heap = node.jvm.mem.heap_used_percent;
    if heap >= HIGH_HEAP_PERCENT {
        let severity = if heap >= CRITICAL_HEAP_PERCENT { Severity::Critical } else { Severity::Warning };
        let evidence = format!("{heap}% of {} right now", byte_size(node.jvm.mem.heap_max_in_bytes));
        findings.push(Finding::new(
            severity,
            format!("High heap on {name}"),
            evidence,
            "If it stays high, cut shards, fielddata or large aggregations, or add heap.",
        ));
    }
    findings.extend(node.thread_pool.iter().filter(|(_, pool)| pool.rejected > 0).map(|(pool_name, pool)| {
        let evidence = format!("{} rejected in {uptime} of uptime; {} queued now", pool.rejected, pool.queue);
        Finding::new(
            Severity::Warning,
            format!("The {pool_name} pool of {name} rejected work"),
            evidence,
            "If the count still grows, send fewer requests at once or add nodes.",
        )
    }));
    findings.extend(node.breakers.iter().filter(|(_, breaker)| breaker.tripped > 0).map(|(breaker_name, breaker)| {
        let evidence =
            format!("{} in {uptime} of uptime; limit {}", counted(breaker.tripped, "time"), breaker.limit_size);
        Finding::new(
            Severity::Warning,
            format!("The {breaker_name} breaker of {name} tripped"),
            evidence,
            "If the count still grows, make requests smaller or add heap.",
        )
    }));
    findings
}

fn of_disk(node: &str, disk: &Disk, settings: &ClusterSettings) -> Option<Finding> {
    const PREFIX: &str = "cluster.routing.allocation.disk";
    let (total, free) = (
        u64::try_from(disk.total_in_bytes).ok().filter(|total| *total > 0)?,
        u64::try_from(disk.available_in_bytes).ok()?,
    );
    let used = 1.0 - free as f64 / total as f64;
    let marks = [
        ("flood_stage", Severity::Critical, "indices with a shard there become read-only"),
        ("high", Severity::Warning, "shards are moved away"),
        ("low", Severity::Warning, "no replica is placed there"),
    ];
    marks.into_iter().find_map(|(mark, severity, consequence)| {
        let limit = settings.get(&format!("{PREFIX}.watermark.{mark}"));
        let is_passed = match Watermark::parse(limit)? {
            Watermark::UsedShare(share) => used > share,
            Watermark::FreeBytes(least) => (free as f64) < least,
        };
        let consequence = if settings.get(&format!("{PREFIX}.threshold_enabled")) == "false" {
            "watermarks are not enforced"
        } else {
            consequence
        };
        let evidence = format!("{:.0}% used, {} free, against {limit}: {consequence}", used * 100.0, byte_size(free));
        is_passed.then(|| {
            Finding::new(
                severity,
                format!("The disk of {node} is past the {mark} watermark"),
                evidence,
                "Delete old indices, add disk or add a node.",
            )
        })
    })
}

enum Watermark {
    UsedShare(f64),
    FreeBytes(f64),
}

impl Watermark {
    /// Reads `85%`, `0.85` or `20gb`.
    fn parse(text: &str) -> Option<Self> {
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
        let number: f64 = number.parse().ok()?;
        Some(match unit.trim().to_ascii_lowercase().chars().next() {
            None => Self::UsedShare(number),
            Some('%') => Self::UsedShare(number / 100.0),
            Some(unit) => Self::FreeBytes(number * 1024_f64.powi("bkmgtp".find(unit)? as i32)),
        })
    }
}

pub fn of_tasks(tasks: &BTreeMap<String, TaskInfo>) -> Vec<Finding> {
    // Persistent tasks, such as machine-learning jobs, are meant to run for ever.
    let is_long =
        |task: &TaskInfo| task.running_time_in_nanos / 1_000_000 > LONG_TASK_MILLIS && !task.action.ends_with("[c]");
    let finding = |(id, task): (&String, &TaskInfo)| {
        let problem = format!("A task has run for {}", time_span(task.running_time_in_nanos / 1_000_000));
        let evidence =
            format!("{id} {} {}", task.action, names::short(task.description.as_deref().unwrap_or_default()));
        let remedy = if task.cancellable {
            "get_task shows its progress; cancel it if it is not wanted."
        } else {
            "It can't be cancelled; get_task shows its progress."
        };
        Finding::new(Severity::Info, problem, evidence.trim_end(), remedy)
    };
    tasks.iter().filter(|(_, task)| is_long(task)).map(finding).collect()
}
