//! `get_task`: a task that completed has not always succeeded.

use super::{Outcome, bulk};
use crate::mcp::answer::{Answer, Datum, counted, record, time_span};
use crate::mcp::context::Context;
use crate::mcp::failure::{explain, refuse};
use crate::mcp::{names, partial};
use crate::response::{Progress, Task};
use crate::tools::GetTaskInput;

pub async fn get(context: &Context<'_>, input: GetTaskInput) -> Outcome {
    let task: Task = match context.json(input.request()).await {
        Err(failure) if failure.status() == Some(404) => {
            refuse!(
                "no task `{}` is running, and none stored a result. Use the taskId that started it.",
                names::short(&input.task_id)
            )
        }
        reply => reply?,
    };
    let (info, outcome) = (&task.task, task.outcome().unwrap_or_default());
    let is_cancelled =
        outcome.canceled.is_some() || info.status.as_ref().is_some_and(|status| status.get("canceled").is_some());
    let state = match task.completed {
        false if is_cancelled => "cancelling",
        false => "running",
        true if is_cancelled => "cancelled",
        true if task.shortfall().is_some() => "failed",
        true => "done",
    };

    let failures = outcome
        .failures
        .iter()
        .map(|failure| (failure.index.as_deref().unwrap_or_default(), bulk::rejection(&failure.cause)));
    let conflicts = task.progress().map(|progress| progress.version_conflicts).filter(|conflicts| *conflicts > 0);
    let notices = [
        task.error.as_ref().map(|error| format!("The task failed: {}.", explain(error))),
        outcome.timed_out.then(|| "The task timed out, so its work is incomplete.".to_owned()),
        (failures.len() > 0).then(|| {
            format!(
                "The task stopped at {}, so its work is incomplete: {}.",
                counted(failures.len(), "failure"),
                partial::grouped(failures)
            )
        }),
        conflicts.map(|conflicts| match info.action.ends_with("reindex") {
            true => bulk::already_there(conflicts),
            false => format!("{} changed meanwhile, and stayed untouched.", counted(conflicts, "document")),
        }),
    ];
    let failed_ids: Vec<_> = outcome.failures.iter().filter_map(|failure| failure.id.as_ref()).collect();
    Ok(Answer::new().notices(notices.into_iter().flatten()).after_cut("The counts are whole.").facts(record! {
        "state" => state,
        "action" => &info.action,
        "description" => info.description.as_ref().filter(|text| !text.is_empty()),
        "running_time" => time_span(info.running_time_in_nanos / 1_000_000),
        "cancellable" => (!task.completed).then_some(info.cancellable),
        "progress" => task.progress().map_or_else(|| info.status.as_ref().into(), progress),
        "failed_ids" => (!failed_ids.is_empty()).then(|| Datum::from_iter(failed_ids)),
    }))
}

fn progress(progress: Progress) -> Datum {
    let some = |count: u64| (count > 0).then_some(count);
    record! {
        "total" => progress.total,
        "percent" => progress.done().saturating_mul(100).checked_div(progress.total),
        "created" => some(progress.created),
        "updated" => some(progress.updated),
        "deleted" => some(progress.deleted),
        "noops" => some(progress.noops),
        "version_conflicts" => some(progress.version_conflicts),
    }
}
