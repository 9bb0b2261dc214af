//! `search_logs`, `timeline` and the plain count.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::column::{Column, key};
use super::scope::{Scope, lucene, open, total};
use super::time::{Millis, iso};
use super::{Findings, doc_count, number, roles};
use crate::mcp::answer::{Answer, Datum, Part, record};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names;
use crate::mcp::tools::Outcome;
use crate::tools::{OpensearchCountInput, SearchLogsInput, TimelineInput};

/// How deep the cluster pages by default.
const RESULT_WINDOW: i64 = 10_000;
const MOST_SERVICES: usize = 100;

pub struct Page {
    pub total: u64,
    pub hits: Vec<Datum>,
    offset: u64,
}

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

pub async fn search(context: &Context<'_>, input: SearchLogsInput) -> Outcome {
    let mut scope = open!(context, input);
    let limit = scope.capped("limit", input.limit, context.logs.most_hits);
    if input.offset.saturating_add(limit as i64) > RESULT_WINDOW {
        refuse!(
            "`offset` and `limit` reach past {RESULT_WINDOW}. Move to_ts or from_ts to the last time seen instead."
        );
    }
    let sort = match input.sort_field.as_deref().filter(|field| *field != input.ts_field) {
        Some(field @ ("_score" | "_doc")) => Some(json!({field: input.sort_dir})),
        Some(field) => match &scope.column(field).await?.sources[..] {
            [source] if source.indices.is_empty() => {
                let kind = if source.field == field { source.kind.as_str() } else { "keyword" };
                Some(json!({&source.field: {"order": input.sort_dir, "unmapped_type": kind}}))
            }
            _ => refuse!("`{field}` has different types in these indices, so they can't be sorted by it together."),
        },
        None => scope.by_time(&input.sort_dir),
    };
    let page = scope.page(sort, input.offset as u64, limit, input.source_fields).await?;
    Ok(scope.conclude(page))
}

pub async fn timeline(context: &Context<'_>, input: TimelineInput) -> Outcome {
    let mut scope = open!(context, input);
    scope.conditions.extend(input.extra_query.as_deref().and_then(lucene));
    let limit = scope.capped("limit", input.limit, context.logs.most_hits);
    let mut fields = input.fields.unwrap_or_else(|| roles::request_ids(&scope.fields));
    if fields.is_empty() {
        scope.note("No field is named like a trace or request id, so all fields were searched.");
        fields.push("*".to_owned());
    }
    let phrase = json!({"query": input.entity, "type": "phrase", "fields": fields, "lenient": true});
    scope.conditions.push(json!({"multi_match": phrase}));
    let page = scope.page(scope.by_time("asc"), 0, limit, input.source_fields).await?;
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
        let time = |path| number(bucket.at(path)).map(|time| time as Millis);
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

impl Scope<'_> {
    pub fn by_time(&self, order: &str) -> Option<Value> {
        let name = self.time_field.as_ref()?;
        let mut sort = json!({"order": order, "unmapped_type": "date"});
        if self.fields.get(name).is_some_and(|field| field.is("date_nanos")) {
            // Otherwise milliseconds would be compared with nanoseconds.
            sort["numeric_type"] = "date_nanos".into();
        }
        Some(json!({name: sort}))
    }

    pub async fn page(
        &mut self,
        sort: Option<Value>,
        offset: u64,
        size: usize,
        source: Option<Vec<String>>,
    ) -> Result<Page, Failure> {
        let query = self.query();
        let source = source.filter(|fields| !fields.is_empty());
        let mut body = json!({"query": query, "from": offset, "size": size, "sort": Vec::from_iter(sort)});
        body["_source"] = source.clone().map_or(true.into(), Value::from);
        let mut reply = self.search(body).await?;
        self.explain(query, &reply).await;
        let page = Page { total: total(&reply), hits: reply.remove("hits").remove("hits").into_items(), offset };
        if offset > 0 && offset >= page.total {
            self.note(format!("`offset` is past the end: the total is {}.", page.total));
        }
        let fields = self.fields.clone();
        for name in source.iter().flatten().filter(|name| fields.matching(name).next().is_none()) {
            if !page.hits.is_empty() && page.hits.iter().all(|hit| hit.at("_source").find(name).is_none()) {
                let hint = names::did_you_mean(name, fields.leaves().map(|(name, _)| name.as_str()));
                self.note(format!("The field `{}` does not exist.{hint}", names::short(name)));
            }
        }
        Ok(page)
    }
}

impl Page {
    fn rows(self) -> impl Iterator<Item = Datum> {
        let row = |mut hit: Datum| Datum::record(["_index", "_id", "_source"].map(|key| (key, hit.remove(key))));
        self.hits.into_iter().map(row)
    }

    fn sources(self) -> impl Iterator<Item = Datum> {
        self.hits.into_iter().map(|mut hit| Datum::Object(hit.remove("_source").into_members()))
    }
}

const ASK_FOR_LESS: &str = "Name fewer source_fields, or lower limit.";

impl Findings for Page {
    fn lean(self) -> Answer {
        let (total, offset, fetched) = (self.total, self.offset, self.hits.len());
        let rest = move |shown: usize| {
            let next = offset + shown as u64;
            Answer::new()
                .notices((shown < fetched).then(|| format!("Only {shown} hits fit. {ASK_FOR_LESS}")))
                .fact("next_offset", (next < total && shown > 0).then_some(next))
        };
        Answer::new().fact("total", total).part(Part::table("hits", self.rows()).sequel(rest)).after_cut(ASK_FOR_LESS)
    }

    fn keyed(self) -> Answer {
        // Tables are cut to the same number of rows, so the ids stay parallel to the hits.
        let ids = Part::table("ids", self.hits.iter().map(|hit| hit.at("_id").clone()));
        Answer::new()
            .fact("total", self.total)
            .part(ids)
            .part(Part::table("hits", self.sources()))
            .after_cut(ASK_FOR_LESS)
    }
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

/// The count that only the profile has a tool for.
pub async fn count(context: &Context<'_>, input: OpensearchCountInput) -> Outcome {
    let mut scope = open!(context, input);
    let page = scope.page(None, 0, 0, None).await?;
    Ok(scope.answer().fact("count", page.total))
}
