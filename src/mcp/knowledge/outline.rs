//! `outline`: what the collection holds, as the values that `search_knowledge` filters by.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde_json::{Value, json};

use super::collection::Collection;
use super::fields::Role;
use crate::mcp::answer::{Answer, Datum, record};
use crate::mcp::context::Context;
use crate::mcp::failure::Failure;
use crate::mcp::tools::Outcome;
use crate::tools::OutlineInput;

/// Each table with its role and its first column.
const LISTS: [(&str, Role, &str); 4] = [
    ("sources", Role::Source, "source"),
    ("source_types", Role::SourceType, "source_type"),
    ("versions", Role::Versions, "version"),
    ("flags", Role::Flags, "flag"),
];
const MOST_YEARS: i16 = 30;

pub async fn run(context: &Context<'_>, input: OutlineInput) -> Outcome {
    let collection = Collection::open(context).await?;
    // An ingested document is counted by its first passage. Elsewhere only passages can be counted exactly.
    let (unit, scope) = match collection.is_ingested {
        true => ("documents", json!({"term": {"position": 0}})),
        false => ("passages", json!({"match_all": {}})),
    };
    let mut aggregations = json!({"all": {"global": {}}, "counted": {"filter": scope}});
    for (name, role, _) in LISTS {
        if let Some(field) = collection.exact(role) {
            aggregations[name] = json!({"terms": {"field": field, "size": input.limit}});
        }
    }
    if let Some(field) = collection.exact(Role::Date) {
        aggregations["dates"] = json!({"stats": {"field": field}});
    }
    let found = collection.search(json!({"size": 0, "query": scope, "aggs": aggregations}), &[]).await?;
    let reply = found.reply.at("aggregations");

    let passages = reply.at("all.doc_count").count();
    let mut answer = Answer::new()
        .notices(found.notices.iter().cloned())
        .notices((passages == Some(0)).then_some("The collection is empty."))
        .fact("documents", reply.at("counted.doc_count").count().filter(|_| collection.is_ingested))
        .fact("passages", passages);
    for (name, _, column) in LISTS {
        if reply.at(name).at("sum_other_doc_count").count() > Some(0) {
            answer =
                answer.notice(format!("Only the {} commonest {name} are listed; `limit` raises that.", input.limit));
        }
        let row = |bucket: &Datum| record! { column => bucket.at("key"), unit => bucket.at("doc_count") };
        answer = answer.table(name, reply.at(name).at("buckets").items().iter().map(row));
    }
    if let (Some(first), Some(last)) = (day(reply.at("dates.min")), day(reply.at("dates.max"))) {
        let years = years(&collection, &scope, first.year(), last.year()).await?;
        let rows = years.into_iter().map(|(year, count)| record! { "year" => Datum::numeral(&year), unit => count });
        answer = answer.fact("first_date", first.to_string()).fact("last_date", last.to_string()).table("years", rows);
    }
    Ok(answer.after_cut("Lower `limit`."))
}

fn day(millis: &Datum) -> Option<Date> {
    let instant = Timestamp::from_millisecond(millis.number()? as i64).ok()?;
    Some(Offset::UTC.to_datetime(instant).date())
}

/// By ranges, since no interval of a date histogram is spelt alike in all versions.
async fn years(
    collection: &Collection<'_>,
    scope: &Value,
    first: i16,
    last: i16,
) -> Result<Vec<(String, u64)>, Failure> {
    let field = collection.required(Role::Date)?;
    let start = |year: i16| format!("{year:04}-01-01");
    let range = |from: Option<i16>, to: Option<i16>| json!({"range": {field: {"gte": from.map(start), "lt": to.map(start), "format": "yyyy-MM-dd"}}});
    let oldest = first.max(last - MOST_YEARS);
    let mut ranges = vec![("none".to_owned(), json!({"bool": {"must_not": {"exists": {"field": field}}}}))];
    ranges.push((format!("before {oldest}"), range(None, Some(oldest))));
    ranges.extend((oldest..=last).map(|year| (year.to_string(), range(Some(year), (year < last).then_some(year + 1)))));
    let (labels, queries): (Vec<_>, Vec<_>) = ranges.into_iter().rev().unzip();
    let counts = collection.count(scope, &queries).await?;
    Ok(labels.into_iter().zip(counts).filter(|(_, count)| *count > 0).collect())
}
