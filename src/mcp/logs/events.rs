//! Pages of events: `search_logs`, and the plain count.

use serde_json::{Value, json};

use super::Findings;
use super::scope::{Scope, open, total};
use crate::mcp::answer::{Answer, Datum, Part};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::tools::Outcome;
use crate::mcp::{hits, query};
use crate::tools::{OpensearchCountInput, SearchLogsInput};

/// How deep the cluster pages by default.
const RESULT_WINDOW: i64 = 10_000;

pub struct Page {
    pub total: u64,
    pub hits: Vec<Datum>,
    offset: u64,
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

impl Scope<'_> {
    pub fn by_time(&mut self, order: &str) -> Option<Value> {
        if self.time_field.is_none() && !self.has_no_fields() {
            self.note("No field is mapped as a date, so the events are in no order of time.");
        }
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
        let source = source.map(|list| self.field_names(&list)).filter(|fields| !fields.is_empty());
        let mut body = json!({"query": query, "from": offset, "size": size, "sort": Vec::from_iter(sort)});
        body["_source"] = source.clone().map_or(true.into(), Value::from);
        let mut reply = self.search(body).await?;
        self.explain(query, &reply).await;
        let page = Page { total: total(&reply), hits: hits::take(&mut reply), offset };
        if offset > 0 && offset >= page.total {
            self.note(format!("`offset` is past the end: the total is {}.", page.total));
        }
        let unmapped: Vec<_> =
            source.iter().flatten().map(String::as_str).filter(|name| self.fields.lacks(name)).collect();
        let notices = query::absent_from(self.context, self.index, unmapped, &page.hits).await;
        notices.into_iter().for_each(|notice| self.note(notice));
        Ok(page)
    }
}

impl Page {
    pub fn rows(self) -> impl Iterator<Item = Datum> {
        let row = |mut hit: Datum| Datum::record(["_index", "_id", "_source"].map(|key| (key, hit.remove(key))));
        self.hits.into_iter().map(row)
    }

    pub fn sources(self) -> impl Iterator<Item = Datum> {
        self.hits.into_iter().map(|mut hit| Datum::Object(hit.remove("_source").into_members()))
    }
}

pub const ASK_FOR_LESS: &str = "Name fewer source_fields, or lower limit.";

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

/// The count that only the profile has a tool for.
pub async fn count(context: &Context<'_>, input: OpensearchCountInput) -> Outcome {
    let mut scope = open!(context, input, shows_times: false);
    let page = scope.page(None, 0, 0, None).await?;
    Ok(scope.answer().fact("count", page.total))
}
