//! The replies of searches, with the notices that the `search` tool gives.

use serde_json::{Value, json};

use super::reply;
use crate::Request;
use crate::curated::Object;
use crate::mcp::answer::{Answer, Datum};
use crate::mcp::context::Context;
use crate::mcp::partial;
use crate::mcp::query::Inspection;
use crate::mcp::tools::search::{aggregations, tidy_hit};

const LOWER_BOUND: &str = "The total is a lower bound. Set track_total_hits to true for the exact one.";

pub fn is_result(endpoint: &str, reply: &Datum) -> bool {
    endpoint == "count" || matches!(reply.at("hits.hits"), Datum::List(_))
}

pub async fn answer(context: &Context<'_>, request: &Request, mut reply: Datum) -> Answer {
    let mut body: Object = request.body().and_then(|body| serde_json::from_slice(body).ok()).unwrap_or_default();
    if let Some(query) = request.argument("q") {
        body.insert("query".to_owned(), json!({"query_string": {"query": query}}));
    }
    let is_plain = matches!(request.endpoint().name, "search" | "count") && !body.contains_key("pit");
    let index = is_plain.then(|| request.argument("index").unwrap_or("*"));
    let mut answer = Answer::new().notices(notices(context, index, &body, &reply).await);
    if reply.find("_scroll_id").is_some() {
        answer = answer.notice("A scroll is open. End it with clear_scroll.");
    }
    let total = total(&reply);
    let total_name = if is_lower_bound(&reply) { "total_at_least" } else { "total" };
    let mut rows = reply.remove("hits").remove("hits").into_items();
    rows.iter_mut().for_each(tidy_hit);
    let tables = aggregations::tables(&reply.remove("aggregations"), total != Some(0));
    for said in ["_shards", "_clusters", "timed_out", "terminated_early", "took", "count"] {
        reply.remove(said);
    }
    answer.fact(total_name, total).and(reply::parts(reply)).and(tables).table("hits", rows)
}

/// The notices of each search in a reply to several.
pub async fn of_several(context: &Context<'_>, request: &Request, reply: &Datum) -> Vec<String> {
    let Datum::List(responses) = reply.at("responses") else { return Vec::new() };
    let lines = serde_json::Deserializer::from_slice(request.body().unwrap_or_default()).into_iter::<Object>();
    let lines: Vec<_> = lines.map_while(Result::ok).collect();
    let is_plain = request.endpoint().name == "msearch" && request.argument("filter_path").is_none();
    let mut all = Vec::new();
    for (position, (response, pair)) in responses.iter().zip(lines.as_chunks::<2>().0).enumerate() {
        let [header, body] = pair;
        let index = header.get("index").map_or(request.argument("index"), Value::as_str).filter(|_| is_plain);
        let found = match response.find("error") {
            Some(error) => {
                let reason = error.find("root_cause.0.reason").unwrap_or(error.at("reason"));
                vec![format!("It failed: {}.", reason.text())]
            }
            None => notices(context, index, body, response).await,
        };
        all.extend(found.into_iter().map(|notice| format!("Search {}: {notice}", position + 1)));
    }
    all
}

/// Drops from a reply to several searches what their notices say.
pub fn tidy_several(reply: &mut Datum) {
    let Datum::Object(members) = reply else { return };
    let Some((_, Datum::List(responses))) = members.iter_mut().find(|(name, _)| name == "responses") else { return };
    for response in responses {
        for said in ["_shards", "timed_out", "took", "error"] {
            response.remove(said);
        }
    }
}

/// Fields and zeros can be explained only where the index and the query are known.
pub async fn notices(context: &Context<'_>, index: Option<&str>, body: &Object, reply: &Datum) -> Vec<String> {
    let mut notices = match index {
        Some(index) => Inspection::new(context, index, body).notices(reply, total(reply).unwrap_or(1)).await,
        None => partial::notices(reply),
    };
    notices.extend(is_lower_bound(reply).then(|| LOWER_BOUND.to_owned()));
    notices
}

pub fn total(reply: &Datum) -> Option<u64> {
    ["hits.total.value", "hits.total", "count"].iter().find_map(|path| reply.at(path).count())
}

fn is_lower_bound(reply: &Datum) -> bool {
    reply.at("hits.total.relation").text() == "gte"
}
