//! `find_api`: endpoints from plain words, a name or a path. It asks nothing of the cluster.

use super::{path, ranking};
use crate::catalog;
use crate::client::{BodyFormat, Effect, Endpoint, Param, Secrets};
use crate::mcp::answer::{Answer, Datum, Part, record};
use crate::mcp::context::Context;
use crate::mcp::failure::refuse;
use crate::mcp::names;
use crate::mcp::tools::Outcome;
use crate::tools::FindApiInput;

const IN_FULL: usize = 3;
const IN_BRIEF: usize = 5;
const MAX_QUERY_BYTES: usize = 4096;

pub async fn find(_: &Context<'_>, input: FindApiInput) -> Outcome {
    let query = input.query.as_str();
    if query.len() > MAX_QUERY_BYTES {
        refuse!("`query` takes at most {MAX_QUERY_BYTES} bytes. A few words find the most.");
    }
    let by_path =
        || query.split(' ').take(2).any(|word| word.starts_with(['/', '_'])).then(|| path::resolve(query).ok())?;
    let exact = catalog::find(&query.to_ascii_lowercase()).or_else(|| Some(by_path()?.0));
    let mut found = ranking::rank(query);
    found.retain(|endpoint| exact.is_none_or(|exact| exact.name != endpoint.name));
    found.splice(..0, exact);
    if found.is_empty() {
        let hint = names::did_you_mean(query, catalog::ENDPOINTS.iter().map(|endpoint| endpoint.name));
        return Ok(Answer::new()
            .notice(format!("No endpoint matches.{hint} Name the thing in English, such as snapshot or shard.")));
    }

    let (best, others) = found.split_at(if exact.is_some() { 1 } else { IN_FULL.min(found.len()) });
    let refused: Vec<_> = best
        .iter()
        .filter(|found| found.effect != Effect::Read || found.secrets == Secrets::Returned)
        .map(|found| found.name)
        .collect();
    let answer = Answer::new()
        .notices(
            (!refused.is_empty())
                .then(|| format!("call_api refuses what writes or returns credentials: {}.", refused.join(", "))),
        )
        .table("endpoints", best.iter().map(|endpoint| in_full(endpoint)))
        .after_cut("Give one endpoint's name as the query.");
    let others = others.iter().take(IN_BRIEF).map(|endpoint| in_brief(endpoint));
    Ok(if others.len() == 0 { answer } else { answer.part(Part::table("others", others).expendable()) })
}

fn in_brief(endpoint: &Endpoint) -> Datum {
    record! {"endpoint" => endpoint.name, "effect" => endpoint.effect.to_string(), "summary" => endpoint.summary}
}

fn in_full(endpoint: &Endpoint) -> Datum {
    let is_all_deprecated = endpoint.routes.iter().all(|route| route.deprecated);
    let paths =
        endpoint.routes.iter().filter(|route| route.deprecated == is_all_deprecated).map(|route| route.template);
    let body = endpoint.body.map(|format| match (format, endpoint.body_required) {
        (BodyFormat::Lines, _) => "lines",
        (BodyFormat::Json, true) => "required",
        (BodyFormat::Json, false) => "optional",
    });
    let params: Vec<_> = endpoint.params.iter().map(describe).collect();
    let details = record! {
        "since" => endpoint.since.map_or("OpenSearch".into(), |minor| Datum::numeral(&format!("7.{minor}"))),
        "deprecated" => is_all_deprecated.then_some(true),
        "paths" => paths.collect::<Vec<_>>().join(" "),
        "params" => (!params.is_empty()).then(|| params.join(" ")),
        "body" => body,
        "docs" => endpoint.documentation,
    };
    Datum::Object([in_brief(endpoint).into_members(), details.into_members()].concat())
}

/// Such as `index:list(required)` or `time:s|ms(since 7.5)`.
fn describe(param: &Param) -> String {
    let required = if param.required { "(required)" } else { "" };
    let since = param.since.map(|minor| format!("(since 7.{minor})")).unwrap_or_default();
    format!("{}:{}{required}{since}", param.name, param.kind)
}
