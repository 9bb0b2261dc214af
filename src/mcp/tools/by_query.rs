//! Counting, copying and deleting the documents that match a query.

use serde_json::json;

use super::{Outcome, bulk};
use crate::api::{self, options::Conflicts};
use crate::curated::Object;
use crate::mcp::answer::Answer;
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::guard;
use crate::mcp::query::{self, Inspection};
use crate::tools::{CountInput, DeleteByQueryInput, ReindexInput};

const FOLLOW: &str = "It has started, and is not done until get_task says so.";

pub async fn count(context: &Context<'_>, input: CountInput) -> Outcome {
    let (count, answer) = matches(context, &input.index, &query::only_query(input.query)?).await?;
    Ok(answer.fact("count", count))
}

/// The number of matches, with all that must be said of it.
async fn matches(context: &Context<'_>, index: &str, body: &Object) -> Result<(u64, Answer), Failure> {
    let reply = context.datum(api::count().index(index).body(body)).await?;
    let count = reply.at("count").count().ok_or_else(|| Failure::lacking("count"))?;
    Ok((count, Answer::new().notices(Inspection::new(context, index, body).notices(&reply, count).await)))
}

pub async fn reindex(context: &Context<'_>, input: ReindexInput) -> Outcome {
    let mut source = query::only_query(input.query)?;
    let (count, answer) = matches(context, &input.source_index, &source).await?;
    source.insert("index".to_owned(), input.source_index.split(',').collect());
    let op_type = if context.may_overwrite() { "index" } else { "create" };
    let mut body =
        json!({"source": source, "dest": {"index": input.dest_index, "op_type": op_type}, "conflicts": "proceed"});
    if let Some(script) = input.script {
        body["script"] = script.into();
    }
    let is_new = count > 0 && bulk::is_absent(context, &input.dest_index).await;
    let answer = answer.notices(is_new.then(|| format!("`{}` is new, and does not get the source's mappings: its types are guessed, or come from a template. To choose them, use create_index first.", input.dest_index)));
    let started = context.datum(api::reindex().wait_for_completion(false).refresh(true).body(&body)).await?;
    let outlook = if count == 0 { "Nothing matches, so its task has nothing to copy." } else { FOLLOW };
    Ok(answer.notice(outlook).fact("matching", count).fact("taskId", started.at("task")))
}

pub async fn delete(context: &Context<'_>, input: DeleteByQueryInput) -> Outcome {
    let (index, body) = (&input.index, query::only_query(Some(input.query))?);
    if !body.get("query").is_some_and(query::has_condition) {
        refuse!(
            "`query` has no condition. To delete every document say so with {{\"match_all\":{{}}}}. Nothing was changed."
        );
    }
    guard::check_index(context, index).await?;
    // The deletion sees every document that is searchable by then, so the count must too.
    context.send(api::indices::refresh().index(index)).await.ok();
    Inspection::new(context, index, &body).refuse_slips().await?;
    let (count, answer) = matches(context, index, &body).await?;
    let answer = answer.fact("matching", count);
    if input.dry_run || count == 0 {
        return Ok(answer.notice("Nothing was deleted."));
    }
    let deletion =
        api::delete_by_query(index).conflicts(Conflicts::Proceed).refresh(true).wait_for_completion(false).body(&body);
    Ok(answer.notice(FOLLOW).fact("taskId", context.datum(deletion).await?.at("task")))
}
