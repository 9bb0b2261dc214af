//! Replies about work that runs for a while: reindexing, and updating or deleting by query.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use crate::client::Cause;

/// The reply to `reindex`, `update_by_query` or `delete_by_query`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ByQuery {
    /// The task's id, with `wait_for_completion=false`. The work has then only begun, and all else is zero.
    pub task: Option<String>,
    /// The milliseconds that the cluster took.
    pub took: u64,
    /// Whether a search or a write timed out, which ends the work early.
    pub timed_out: bool,
    /// Why the work was cancelled, if it was.
    pub canceled: Option<String>,
    /// The documents and shards that failed, which ends the work early.
    pub failures: Vec<TaskFailure>,
    /// What was done.
    #[serde(flatten)]
    pub progress: Progress,
}

impl ByQuery {
    /// Why the work ended before it was done, if it did.
    pub fn shortfall(&self) -> Option<String> {
        match (self.failures.as_slice(), &self.canceled) {
            ([only], _) => Some(format!("1 failure: {only}")),
            ([first, ..], _) => Some(format!("{} failures, the first: {first}", self.failures.len())),
            ([], Some(reason)) => Some(format!("cancelled {reason}")),
            ([], None) => self.timed_out.then(|| "timed out".to_owned()),
        }
    }
}

/// The counts of a reindex or by-query task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Progress {
    /// The documents to handle. Zero until the first search has answered.
    pub total: u64,
    /// Those created.
    pub created: u64,
    /// Those replaced or changed.
    pub updated: u64,
    /// Those removed.
    pub deleted: u64,
    /// Those that a script left alone.
    pub noops: u64,
    /// Those left alone because they had changed meanwhile, or already existed.
    pub version_conflicts: u64,
    /// The pages read.
    pub batches: u64,
}

impl Progress {
    /// The documents handled so far, out of `total`.
    pub fn done(&self) -> u64 {
        [self.created, self.updated, self.deleted, self.noops, self.version_conflicts]
            .into_iter()
            .fold(0, u64::saturating_add)
    }

    /// What work that ended early has left behind.
    pub(crate) fn changes(&self) -> String {
        let changed = self.created.saturating_add(self.updated).saturating_add(self.deleted);
        format!("{changed} of {} documents were written or deleted, and stay so", self.total)
    }
}

/// A document that a task could not write, or a shard that it could not read.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TaskFailure {
    /// The index concerned.
    pub index: Option<String>,
    /// The document's id, for a write.
    pub id: Option<String>,
    /// The HTTP status.
    pub status: Option<u16>,
    /// What went wrong.
    #[serde(alias = "reason")]
    pub cause: Cause,
}

impl fmt::Display for TaskFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.id {
            Some(id) => write!(f, "document {id:?}: {}", self.cause.explained()),
            None => f.write_str(&self.cause.explained()),
        }
    }
}

/// The reply to `tasks.get`. A task that is `completed` may still have failed: see [`Task::shortfall`].
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Task {
    /// Whether it has ended, well or not.
    pub completed: bool,
    /// What it is.
    #[serde(default)]
    pub task: TaskInfo,
    /// What it answered, whose shape depends on its action.
    pub response: Option<Value>,
    /// The exception that ended it.
    pub error: Option<Cause>,
}

impl Task {
    /// The counts, for a reindex or by-query task.
    pub fn progress(&self) -> Option<Progress> {
        Progress::deserialize(by_query_part(&self.response).or(by_query_part(&self.task.status))?).ok()
    }

    /// The result with its failures, for a reindex or by-query task that has answered.
    pub fn outcome(&self) -> Option<ByQuery> {
        ByQuery::deserialize(by_query_part(&self.response)?).ok()
    }

    /// Why it ended before its work was done, if it did.
    pub fn shortfall(&self) -> Option<String> {
        self.error.as_ref().map(Cause::explained).or_else(|| self.outcome()?.shortfall())
    }
}

fn by_query_part(part: &Option<Value>) -> Option<&Value> {
    part.as_ref().filter(|part| part.get("batches").is_some())
}

/// A task as the cluster lists it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TaskInfo {
    /// The id of its node.
    pub node: String,
    /// Its number on that node.
    pub id: u64,
    /// What it does, such as `indices:data/write/reindex`.
    pub action: String,
    /// What it works on.
    pub description: Option<String>,
    /// When it began, in milliseconds since 1970.
    pub start_time_in_millis: u64,
    /// How long it has run.
    pub running_time_in_nanos: u64,
    /// Whether `tasks.cancel` can stop it.
    pub cancellable: bool,
    /// How far it is, in a shape that depends on its action.
    pub status: Option<Value>,
}
