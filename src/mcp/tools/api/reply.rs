//! Any endpoint's reply as an answer.

use super::{gaps, searches};
use crate::Request;
use crate::client::ReplyFormat;
use crate::mcp::answer::{Answer, Datum, Part, record};
use crate::mcp::context::Context;
use crate::mcp::failure::Failure;
use crate::mcp::tools::{Outcome, plain};
use crate::mcp::{query, secrets};
use crate::tools::groups;

/// What shows that a reply is partial. No filter may hide it.
const SIGNS: &str = "_shards,timed_out,terminated_early,_clusters,_nodes,node_failures,task_failures,is_partial,\
    responses.error,responses._shards,responses.timed_out,response._shards,response.timed_out,docs.error";

pub async fn fetch(context: &Context<'_>, request: Request) -> Outcome {
    match request.endpoint().reply {
        ReplyFormat::Empty => Ok(Answer::new().fact("exists", exists(context, request).await?)),
        ReplyFormat::Json if request.argument("help") != Some("true") => json(context, request).await,
        _ => {
            let reply = context.send(request).await?;
            let text = reply.text();
            let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
            let rows = lines.filter(|line| !line.is_empty()).map(|line| record! {"line" => line});
            Ok(Answer::new().part(Part::lines("text", rows)).after_cut("Ask for fewer nodes or threads."))
        }
    }
}

/// Sends a request that is answered by its status alone.
pub async fn exists(context: &Context<'_>, request: Request) -> Result<bool, Failure> {
    match context.send(request).await {
        Err(failure) if failure.status() == Some(404) && !failure.is_missing_endpoint() => Ok(false),
        reply => reply.map(|_| true),
    }
}

async fn json(context: &Context<'_>, request: Request) -> Outcome {
    let name = request.endpoint().name;
    let is_cat = groups::CAT.has(request.endpoint());
    let filter = request.argument("filter_path");
    let sent =
        match filter.filter(|filter| name != "get_source" && filter.split(',').any(|path| !path.starts_with('-'))) {
            Some(filter) => request.clone().with("filter_path", format!("{filter},{SIGNS}")),
            None => request.clone(),
        };
    let (mut answer, mut reply) = match context.datum(sent).await {
        Ok(reply) => (Answer::new(), reply),
        Err(failure) => {
            let (answer, mut reply) = unsuccessful(failure)?;
            secrets::mask_reply_of(request.endpoint(), &mut reply);
            (answer, reply)
        }
    };
    let advice = advice(&reply, is_cat);
    if name == "get_source" {
        return Ok(answer.fact("_source", reply).after_cut(advice));
    }
    if is_cat {
        plain::type_cells(&mut reply);
    }

    if filter.is_none() && searches::is_result(name, &reply) {
        return Ok(answer.and(searches::answer(context, &request, reply).await).after_cut(advice));
    }
    answer = answer.notices(gaps::notices(context, &request, &reply).await);
    searches::tidy_several(&mut reply);
    let no_index = query::no_index_reached(context, request.argument("index"), &reply).await;
    for said in ["_shards", "_nodes"].into_iter().filter(|key| filter.is_none_or(|filter| !filter.contains(key))) {
        reply.remove(said);
    }
    if filter.is_some_and(|filter| !filter.contains("timed_out")) {
        reply.remove("timed_out");
    }
    let is_empty = reply.members().is_empty() && reply.items().is_empty();
    let why_empty = is_empty.then_some(match filter {
        Some(_) => "Nothing matches filter_path. Call without it to see the keys.",
        None => "The reply is empty: there are none, or none match the names given.",
    });
    Ok(answer.notices(no_index.as_deref().or(why_empty)).and(parts(reply)).after_cut(advice))
}

/// A missing document, or a wait that ran out, comes as an ordinary reply with an error's status.
fn unsuccessful(failure: Failure) -> Result<(Answer, Datum), Failure> {
    let without_cause =
        failure.api().filter(|error| error.cause.to_string().is_empty() && !failure.is_missing_endpoint());
    let (notice, body) = match without_cause {
        Some(error) if error.status == 404 => ("Not found.", &error.body),
        Some(error) if error.status == 408 => ("The state that was awaited did not come in time.", &error.body),
        _ => return Err(failure),
    };
    let Ok(reply) = Datum::parse(body) else { return Err(failure) };
    Ok((Answer::new().notice(notice), reply))
}

/// Lists of objects become tables.
pub fn parts(reply: Datum) -> Answer {
    let part = |name: &str, value: Datum| match value {
        Datum::List(rows) if rows.iter().all(|row| !row.members().is_empty()) && !rows.is_empty() => {
            Part::table(name, rows)
        }
        value => Part::value(name, value),
    };
    match reply {
        // An index may have the name under which JSON answers keep their notices.
        Datum::Object(members) if members.iter().all(|(name, _)| name != "notices") => {
            members.into_iter().fold(Answer::new(), |answer, (name, value)| answer.part(part(&name, value)))
        }
        Datum::List(_) => Answer::new().part(part("rows", reply)),
        _ => Answer::new().fact("reply", reply),
    }
}

fn advice(reply: &Datum, is_cat: bool) -> &'static str {
    match reply.find("hits") {
        _ if is_cat => "Narrow it with params: a name or pattern, h for the columns, s for the order, or filter_path.",
        Some(_) => {
            "Ask for a smaller size or fewer fields (_source), or set filter_path in params. The search tool pages."
        }
        None => "Set filter_path in params to get only some keys, such as nodes.*.jvm.mem or **.name.",
    }
}
