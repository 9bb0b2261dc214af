//! The profile's tools for the Alerting and Anomaly Detection plugins.

use serde_json::json;

use super::{list, rows};
use crate::curated::Shape;
use crate::mcp::answer::{Answer, Datum, Part};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::logs::time::Window;
use crate::mcp::logs::{WHOLE_HISTORY, all_of, capped};
use crate::mcp::tools::Outcome;
use crate::mcp::{hits, partial};
use crate::tools::{
    self, OpensearchGetAlertsInput, OpensearchGetAnomalyResultsInput, OpensearchListDetectorsInput,
    OpensearchListMonitorsInput,
};
use crate::{Request, api};

/// What a plugin is called, and what a caller without its privilege can do.
struct Plugin {
    role: &'static str,
    alternative: &'static str,
}

const ALERTING: Plugin =
    Plugin { role: "alerting_read_access", alternative: "look at the events themselves with opensearch_search" };
const ANOMALY_DETECTION: Plugin =
    Plugin { role: "anomaly_read_access", alternative: "look for unusual counts with opensearch_histogram" };

pub async fn list_monitors(context: &Context<'_>, input: OpensearchListMonitorsInput) -> Outcome {
    let request = api::opensearch::search_monitors().into();
    definitions(context, &ALERTING, request, input.size, &tools::OPENSEARCH_LIST_MONITORS_SHAPE).await
}

pub async fn list_detectors(context: &Context<'_>, input: OpensearchListDetectorsInput) -> Outcome {
    let request = api::opensearch::search_detectors().into();
    definitions(context, &ANOMALY_DETECTION, request, input.size, &tools::OPENSEARCH_LIST_DETECTORS_SHAPE).await
}

async fn definitions(
    context: &Context<'_>,
    plugin: &Plugin,
    request: Request,
    size: i64,
    shape: &Shape<'_>,
) -> Outcome {
    let (size, notice) = capped("size", size, context.logs.most_values);
    let reply = plugin.ask(context, request.with_json(&json!({"size": size, "query": {"match_all": {}}}))).await?;
    let rows = rows(&reply, shape);
    let more = beyond(hits::total(&reply).unwrap_or(0), rows.len());
    Ok(list(rows).notices(partial::notices(&reply)).notices(notice).notices(more))
}

pub async fn get_alerts(context: &Context<'_>, mut input: OpensearchGetAlertsInput) -> Outcome {
    let (size, notice) = capped("size", input.size, context.logs.most_hits);
    input.size = size as i64;
    let reply = ALERTING.ask(context, input.request()).await?;
    let rows = rows(&reply, &tools::OPENSEARCH_GET_ALERTS_SHAPE);
    Ok(page("alerts", reply.at("totalAlerts").count(), rows).notices(notice))
}

pub async fn get_anomaly_results(context: &Context<'_>, input: OpensearchGetAnomalyResultsInput) -> Outcome {
    let (size, notice) = capped("size", input.size, context.logs.most_hits);
    let window = Window::read(("from_ts", input.from_ts.as_deref()), ("to_ts", input.to_ts.as_deref()))?;
    // Every interval leaves a result, and the ordinary ones have grade zero.
    let bound = if input.min_grade > 0.0 { "gte" } else { "gt" };
    let conditions = [
        Some(json!({"range": {"anomaly_grade": {bound: input.min_grade}}})),
        input.detector_id.map(|id| json!({"term": {"detector_id": id}})),
        (!window.is_open()).then(|| window.on("data_end_time")),
    ];
    let body = json!({
        "size": size,
        "query": all_of(conditions.into_iter().flatten()),
        "sort": [{"anomaly_grade": {"order": "desc"}}],
        "track_total_hits": true,
    });
    let reply = ANOMALY_DETECTION.ask(context, api::opensearch::search_anomaly_results().body(&body).into()).await?;
    let rows = rows(&reply, &tools::OPENSEARCH_GET_ANOMALY_RESULTS_SHAPE);
    Ok(Answer::new()
        .notices(partial::notices(&reply))
        .notices(notice)
        .notices(window.is_open().then_some(WHOLE_HISTORY))
        .and(page("anomalies", hits::total(&reply), rows)))
}

fn page(name: &str, total: Option<u64>, rows: Vec<Datum>) -> Answer {
    let total = total.unwrap_or(rows.len() as u64);
    Answer::new().notices(beyond(total, rows.len())).fact("total", total).part(Part::table(name, rows))
}

fn beyond(total: u64, shown: usize) -> Option<String> {
    (total > shown as u64).then(|| format!("These are {shown} of {total}. Raise size for more."))
}

impl Plugin {
    async fn ask(&self, context: &Context<'_>, request: Request) -> Result<Datum, Failure> {
        // A plugin makes its index when the first monitor or detector is saved.
        let has_no_index = |failure: &Failure| {
            let is_wrapped = failure.status() == Some(404) && failure.to_string().contains("indices are not found");
            failure.missing_index().is_some_and(|index| index.starts_with('.')) || is_wrapped
        };
        match context.datum(request).await {
            Err(failure) if has_no_index(&failure) => Ok(Datum::Null),
            Err(failure) if failure.status() == Some(403) => {
                refuse!("{failure} The role {} has it. Until then, {}.", self.role, self.alternative)
            }
            reply => reply,
        }
    }
}
