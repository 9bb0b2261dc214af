//! Running a reindex, or an update or delete by query, as a task of the cluster.
//!
//! ```no_run
//! # async fn example(es: es7::Client) -> es7::Result<()> {
//! use es7::{api, helpers::RunningTask};
//!
//! let copy = api::reindex().body(&serde_json::json!({"source": {"index": "old"}, "dest": {"index": "new"}}));
//! let task = RunningTask::start(&es, copy).await?;
//! let result = task.wait(|progress| println!("{} of {}", progress.done(), progress.total)).await?;
//! println!("created {}", result.progress.created);
//! # Ok(())
//! # }
//! ```

use std::time::Duration;

use serde::Deserialize;

use crate::client::Cause;
use crate::response::{ByQuery, Progress, Task};
use crate::{Client, Error, Input, Result, api};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The calls that can run as a task.
pub trait TaskInput: Input {}

impl TaskInput for api::DeleteByQuery {}
impl TaskInput for api::Reindex {}
impl TaskInput for api::UpdateByQuery {}

/// A task on the cluster. It runs on when this is dropped.
#[derive(Clone, Debug)]
pub struct RunningTask {
    client: Client,
    id: String,
}

impl RunningTask {
    /// Starts the work and returns at once.
    pub async fn start(client: &Client, work: impl TaskInput) -> Result<Self> {
        #[derive(Deserialize)]
        struct Started {
            task: String,
        }
        let reply = work.param("wait_for_completion", false).send_raw(client).await?;
        Ok(Self::with_id(client, reply.json::<Started>()?.task))
    }

    /// A task that was started earlier.
    pub fn with_id(client: &Client, id: impl Into<String>) -> Self {
        Self { client: client.clone(), id: id.into() }
    }

    /// Its id, such as `oTUltX4IQMOUUVeiohTt8A:124`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// How it stands now.
    pub async fn status(&self) -> Result<Task> {
        api::tasks::get(&self.id).send(&self.client).await
    }

    /// Waits for its end, and tells each change of its counts.
    ///
    /// A task that failed, was cancelled or left documents undone is an [`Error::TaskFailed`]. After
    /// any other error it may still be running, and can be waited for again.
    pub async fn wait(&self, mut on_progress: impl FnMut(Progress)) -> Result<ByQuery> {
        let (mut pause, mut told) = (FIRST_PAUSE, None);
        loop {
            let task = self.status().await?;
            if let Some(progress) = task.progress().filter(|progress| Some(*progress) != told) {
                told = Some(progress);
                on_progress(progress);
            }
            if task.completed {
                let outcome = task.outcome().filter(|_| task.shortfall().is_none());
                return outcome.ok_or_else(|| Error::TaskFailed(task.into()));
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 3 / 2).min(LONGEST_PAUSE);
        }
    }

    /// Asks it to stop. What it has written stays.
    pub async fn cancel(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Cancelled {
            #[serde(default)]
            node_failures: Vec<Cause>,
            #[serde(default)]
            task_failures: Vec<OfTask>,
        }
        #[derive(Deserialize)]
        struct OfTask {
            reason: Cause,
        }
        let reply: Cancelled = api::tasks::cancel().task_id(&self.id).send_raw(&self.client).await?.json()?;
        match reply.node_failures.first().or(reply.task_failures.first().map(|task| &task.reason)) {
            Some(failure) => {
                Err(Error::Incomplete(format!("not cancelled: {}", failure.caused_by.as_deref().unwrap_or(failure))))
            }
            None => Ok(()),
        }
    }
}
