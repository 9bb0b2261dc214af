//! `timeline`: the events of one entity, and the services that it passed.

use std::collections::BTreeMap;

use serde_json::json;

use super::column::{Column, key};
use super::events::{ASK_FOR_LESS, Page};
use super::scope::{Scope, lucene, open};
use super::time::{Millis, iso};
use super::{Findings, doc_count, roles};
use crate::mcp::answer::{Answer, Datum, Part, record};
use crate::mcp::context::Context;
use crate::mcp::failure::Failure;
use crate::mcp::tools::Outcome;
use crate::tools::TimelineInput;

const MOST_SERVICES: usize = 100;

struct Timeline {
    entity: String,
    fields: Vec<String>,
    services: Vec<(String, Visit)>,
    page: Page,
}

/// One service's share in a timeline.
struct Visit {
    first: Millis,
    last: Millis,
    events: u64,
}

pub async fn run(context: &Context<'_>, input: TimelineInput) -> Outcome {
    let mut scope = open!(context, input);
    scope.conditions.extend(input.extra_query.as_deref().and_then(lucene));
    let limit = scope.capped("limit", input.limit, context.logs.most_hits);
    let mut fields = input.fields.map_or_else(|| roles::request_ids(&scope.fields), |list| scope.field_names(&list));
    if fields.is_empty() {
        scope.note("No field is named like a trace or request id, so all fields were searched.");
        fields.push("*".to_owned());
    }
    let phrase = json!({"query": input.entity, "type": "phrase", "fields": fields, "lenient": true});
    scope.conditions.push(json!({"multi_match": phrase}));
    let oldest_first = scope.by_time("asc");
    let page = scope.page(oldest_first, 0, limit, input.source_fields).await?;
    if page.total > page.hits.len() as u64 {
        let (shown, total) = (page.hits.len(), page.total);
        scope.note(format!("These are the first {shown} of {total} events. Move from_ts on for the rest."));
    }
    let services = if context.logs.is_profile || page.total == 0 { Vec::new() } else { chain(&mut scope).await? };
    Ok(scope.conclude(Timeline { entity: input.entity, fields, services, page }))
}

/// The services in the order of their first event. It covers the events beyond the limit too.
async fn chain(scope: &mut Scope<'_>) -> Result<Vec<(String, Visit)>, Failure> {
    let (Some(service), Some(time)) = (roles::find(&scope.fields, roles::SERVICE), &scope.time_field) else {
        return Ok(Vec::new());
    };
    let column = Column::of(&scope.fields, service);
    let times = json!({"first": {"min": {"field": time}}, "last": {"max": {"field": time}}});
    let aggs = |_, field: &str| json!({"top": {"terms": {"field": field, "size": MOST_SERVICES}, "aggs": times}});
    let parts = scope.aggregate(&scope.query(), &[column], aggs).await?.columns.remove(0);
    if parts.iter().any(|part| part.at("top.sum_other_doc_count").count() > Some(0)) {
        scope.note(format!("Only the {MOST_SERVICES} busiest services are listed."));
    }
    let mut visits: BTreeMap<String, Visit> = BTreeMap::new();
    for bucket in parts.iter().flat_map(|part| part.at("top.buckets").items()) {
        let time = |path| bucket.at(path).number().map(super::time::of_number);
        let Some((first, last)) = time("first.value").zip(time("last.value")) else { continue };
        let visit = visits.entry(key(bucket).to_owned()).or_insert(Visit { first, last, events: 0 });
        *visit = Visit {
            first: first.min(visit.first),
            last: last.max(visit.last),
            events: visit.events + doc_count(bucket),
        };
    }
    let mut visits = Vec::from_iter(visits);
    visits.sort_by_key(|(_, visit)| visit.first);
    Ok(visits)
}

impl Findings for Timeline {
    fn lean(self) -> Answer {
        let visits = self.services.iter().map(|(service, visit)| {
            record! {"service" => service, "first" => iso(visit.first), "last" => iso(visit.last), "events" => visit.events}
        });
        Answer::new()
            .fact("total", self.page.total)
            .fact("fields", Datum::from_iter(&self.fields))
            .table("services", visits)
            .part(Part::table("events", self.page.rows()))
            .after_cut(ASK_FOR_LESS)
    }

    fn keyed(self) -> Answer {
        Answer::new()
            .fact("total", self.page.total)
            .fact("entity", self.entity)
            .fact("fields", Datum::from_iter(self.fields))
            .part(Part::table("events", self.page.sources()))
            .after_cut(ASK_FOR_LESS)
    }
}
