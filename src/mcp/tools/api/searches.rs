//! The replies of searches, with the notices that the `search` tool gives.

use serde_json::{Value, json};

use super::reply;
use crate::Request;
use crate::curated::Object;
use crate::mcp::answer::{Answer, Datum};
use crate::mcp::context::Context;
use crate::mcp::guard::body::strings;
use crate::mcp::query::Inspection;
use crate::mcp::tools::search::{aggregations, tidy_hit};
use crate::mcp::{failure, hits, partial};
use crate::tools::groups;

const LOWER_BOUND: &str = "The total is a lower bound. Set track_total_hits to true for the exact one.";

pub fn is_result(endpoint: &str, reply: &Datum) -> bool {
    endpoint == "count" || matches!(reply.at("hits.hits"), Datum::List(_))
}

/// Each search or search template that a request holds, with its indices if it names any.
pub fn of(request: &Request) -> Vec<(Option<String>, Object)> {
    match request.endpoint() {
        endpoint if groups::SEVERAL_SEARCHES.has(endpoint) => pairs_of(request),
        // Whatever takes a search body also takes its query in the URL.
        endpoint if endpoint.param("q").is_some() || groups::SEARCH_TEMPLATES.has(endpoint) => {
            vec![(request.argument("index").map(str::to_owned), body_of(request))]
        }
        _ => Vec::new(),
    }
}

fn body_of(request: &Request) -> Object {
    let mut body: Object = request.body().and_then(|body| serde_json::from_slice(body).ok()).unwrap_or_default();
    if let Some(query) = request.argument("q") {
        let options = [("default_operator", "default_operator"), ("df", "default_field")];
        let given = options.into_iter().filter_map(|(param, key)| Some((key, request.argument(param)?)));
        let options: Value = [("query", query)].into_iter().chain(given).collect();
        body.insert("query".to_owned(), json!({"query_string": options}));
    }
    body
}

fn pairs_of(request: &Request) -> Vec<(Option<String>, Object)> {
    let mut lines = serde_json::Deserializer::from_slice(request.body().unwrap_or_default()).into_iter::<Object>();
    let next = || {
        let (header, body) = (lines.next()?.ok()?, lines.next()?.ok()?);
        let named = header.get("index").or(header.get("indices")).map(|index| strings(index).join(","));
        Some((named.or_else(|| request.argument("index").map(str::to_owned)), body))
    };
    std::iter::from_fn(next).collect()
}

pub async fn answer(context: &Context<'_>, request: &Request, mut reply: Datum) -> Answer {
    let body = body_of(request);
    let is_plain = matches!(request.endpoint().name, "search" | "count") && !body.contains_key("pit");
    let index = is_plain.then(|| request.argument("index").unwrap_or("*"));
    let mut answer = Answer::new().notices(notices(context, index, &body, &reply).await);
    if reply.find("_scroll_id").is_some() {
        answer = answer.notice("A scroll is open. End it with clear_scroll.");
    }
    let (total_name, total) = (hits::total_name(&reply), hits::total(&reply));
    let mut rows = hits::take(&mut reply);
    rows.iter_mut().for_each(tidy_hit);
    let tables = aggregations::tables(&reply.remove("aggregations"), total != Some(0));
    for said in ["_shards", "_clusters", "timed_out", "terminated_early", "took", "count", "hits"] {
        reply.remove(said);
    }
    answer.fact(total_name, total).and(reply::parts(reply)).and(tables).table("hits", rows)
}

/// The notices of each search in a reply to several.
pub async fn of_several(context: &Context<'_>, request: &Request, reply: &Datum) -> Vec<String> {
    let Datum::List(responses) = reply.at("responses") else { return Vec::new() };
    let is_plain = request.endpoint().name == "msearch" && request.argument("filter_path").is_none();
    let mut all = Vec::new();
    for (position, (response, (index, body))) in responses.iter().zip(pairs_of(request)).enumerate() {
        let found = match response.find("error") {
            Some(error) => {
                let cause = serde_json::from_value(error.into()).unwrap_or_default();
                vec![format!("It failed: {}.", failure::explain(&cause))]
            }
            None => notices(context, index.as_deref().filter(|_| is_plain), &body, response).await,
        };
        all.extend(found.into_iter().map(|notice| format!("Search {}: {notice}", position + 1)));
    }
    all
}

/// Drops from a reply to several searches what their notices say.
pub fn tidy_several(reply: &mut Datum) {
    let Some(Datum::List(responses)) = reply.member_mut("responses") else { return };
    for response in responses {
        for said in ["_shards", "timed_out", "took", "error"] {
            response.remove(said);
        }
    }
}

/// Fields and zeros can be explained only where the index and the query are known.
pub async fn notices(context: &Context<'_>, index: Option<&str>, body: &Object, reply: &Datum) -> Vec<String> {
    let mut notices = match index {
        Some(index) => Inspection::new(context, index, body).notices(reply, hits::total(reply).unwrap_or(1)).await,
        None => partial::notices(reply),
    };
    notices.extend(hits::is_lower_bound(reply).then(|| LOWER_BOUND.to_owned()));
    notices
}
