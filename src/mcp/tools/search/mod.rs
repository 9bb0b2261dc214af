//! `search`.

pub mod aggregations;
mod marks;
mod paging;
mod sorting;

use serde_json::Value;

use super::Outcome;
use crate::curated::Object;
use crate::mcp::answer::{Answer, Datum, Part};
use crate::mcp::context::Context;
use crate::mcp::failure::Failure;
use crate::mcp::hits;
use crate::mcp::query::{self, Inspection};
use crate::tools::SearchInput;
use crate::{Request, api};
use paging::Pager;

pub async fn run(context: &Context<'_>, input: SearchInput) -> Outcome {
    let index = input.index.as_str();
    let mut body = query::as_body(input.query_body.unwrap_or_default());
    body.retain(|key, value| !value.is_null() && (key != "query" || *value != Value::Object(Object::new())));
    body.entry("track_total_hits").or_insert(true.into());
    let pager = Pager::new(index, &body, input.cursor.as_deref())?;
    if input.cursor.is_some() {
        // They were in the first answer, and are the same on every page.
        body.retain(|key, _| !matches!(key.as_str(), "aggs" | "aggregations" | "suggest"));
    }
    let mut inspection = Inspection::new(context, index, &body);
    inspection.asks_for_first_hits &= input.cursor.is_none();
    pager.apply(&mut body, &inspection.fields().await.unwrap_or_default());

    let highlight =
        if pager.size == 0 || body.contains_key("highlight") { None } else { marks::request(&inspection).await };
    let (reply, is_marked) = match send(context, index, body, highlight).await {
        Err(failure) => return Err(inspection.explain(failure).await),
        Ok(sent) => sent,
    };
    let mut found = Found::read(&inspection, reply).await?;
    let pages = pager.read(&mut found.hits, found.total.filter(|_| !hits::is_lower_bound(&found.rest)));
    if is_marked {
        marks::apply(context, index, &mut found.hits).await;
    }
    found.notices.extend(pages.notices());
    let answer = found.answer(|hits| hits.sequel(move |shown| pages.after(shown)));
    Ok(answer.after_cut("Ask for fewer fields (_source) or buckets. get_document with field reads a value whole."))
}

/// Shows the reply to a search that was written elsewhere, and has no further pages.
pub async fn show(inspection: &Inspection<'_>, reply: Datum) -> Outcome {
    let mut found = Found::read(inspection, reply).await?;
    // Sort values repeat the source, where there is one.
    found.hits.iter_mut().filter(|hit| hit.find("_source").is_some()).for_each(|hit| drop(hit.remove("sort")));
    Ok(found.answer(|hits| hits))
}

/// A reply, taken apart.
struct Found {
    notices: Vec<String>,
    hits: Vec<Datum>,
    total: Option<u64>,
    rest: Datum,
}

impl Found {
    async fn read(inspection: &Inspection<'_>, mut reply: Datum) -> Result<Self, Failure> {
        reply.find("hits").ok_or_else(|| Failure::lacking("hits"))?;
        let hits = hits::take(&mut reply);
        // Even uncounted, a first page with no hits has a total.
        let total = hits::total(&reply).or((hits.is_empty() && inspection.asks_for_first_hits).then_some(0));
        let mut notices = inspection.notices(&reply, total.unwrap_or(1)).await;
        notices.extend(inspection.absent_from(&hits).await);
        if hits::is_lower_bound(&reply) {
            notices.push("The total is a lower bound. Leave out track_total_hits for the exact one.".to_owned());
        }
        Ok(Self { notices, hits, total, rest: reply })
    }

    fn answer(self, paged: impl FnOnce(Part) -> Part) -> Answer {
        let Self { notices, mut hits, total, mut rest } = self;
        hits.iter_mut().for_each(tidy_hit);
        let mut answer = Answer::new().notices(notices).fact(hits::total_name(&rest), total);
        answer = answer.and(aggregations::tables(rest.at("aggregations"), total != Some(0)));
        if !hits.is_empty() {
            answer = answer.part(paged(Part::table("hits", hits)));
        }
        ["suggest", "profile", "pit_id"].into_iter().fold(answer, |answer, name| answer.fact(name, rest.remove(name)))
    }
}

/// Marking must never fail a search, so one that fails with it is sent again without.
async fn send(
    context: &Context<'_>,
    index: &str,
    mut body: Object,
    highlight: Option<Value>,
) -> Result<(Datum, bool), Failure> {
    let request = |body: &Object| -> Request {
        let search = api::search().body(body);
        // A point in time has its own indices and copies.
        if body.contains_key("pit") { search.into() } else { search.index(index).preference(hits::PREFERENCE).into() }
    };
    if let Some(highlight) = highlight {
        body.insert("highlight".to_owned(), highlight);
        match context.datum(request(&body)).await {
            Ok(reply) if reply.at("_shards.failures").items().is_empty() => return Ok((reply, true)),
            Err(failure) if !matches!(failure.status(), Some(400 | 500)) && !failure.is_reply_too_large() => {
                return Err(failure);
            }
            _ => drop(body.shift_remove("highlight")),
        }
    }
    Ok((context.datum(request(&body)).await?, false))
}

/// Drops what says nothing.
pub fn tidy_hit(hit: &mut Datum) {
    let Datum::Object(members) = hit else { return };
    members.retain(|(key, value)| !(value.is_null() || (key == "_type" && value.text() == "_doc")));
    for (_, groups) in members.iter_mut().filter(|(key, _)| key == "inner_hits") {
        if let Datum::Object(groups) = groups {
            groups.iter_mut().for_each(|(_, group)| *group = hit_list(group.remove("hits")));
        }
    }
}

/// The `hits` of inner hits or top hits as their total and a list.
fn hit_list(mut hits: Datum) -> Datum {
    let mut rows = hits.remove("hits").into_items();
    rows.iter_mut().for_each(tidy_hit);
    Datum::record([("total", hits.at("total.value").clone()), ("hits", Datum::List(rows))])
}
