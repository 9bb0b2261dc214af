//! `top_values`: the commonest values of one field or several.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::column::{Column, key};
use super::scope::{Scope, open, total};
use super::{Findings, doc_count, percent};
use crate::mcp::answer::{Answer, Datum, object, record};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names;
use crate::mcp::tools::Outcome;
use crate::tools::TopValuesInput;

/// Each shard reports at least this many values, so that counts are exact for all but the most varied fields.
const LEAST_SHARD_SIZE: usize = 1000;

#[derive(Default)]
pub struct Ranking {
    /// The commonest first.
    pub values: Vec<(String, u64)>,
    /// The occurrences of all other values.
    pub remainder: u64,
    /// The events without a value.
    pub missing: u64,
    /// By how much a count may be too low.
    pub error: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wanted {
    id: String,
    field: String,
    size: Option<Value>,
}

struct TopValues {
    total: u64,
    rankings: Vec<(String, Ranking)>,
    /// The caller gave each ranking an id.
    has_ids: bool,
}

pub async fn top(context: &Context<'_>, input: TopValuesInput) -> Outcome {
    let mut scope = open!(context, input, shows_times: false);
    let mut wanted = wanted(&scope, &input)?;
    if wanted.len() > context.logs.most_fields {
        let dropped: Vec<_> = wanted.drain(context.logs.most_fields..).map(|wanted| wanted.id).collect();
        let (most, dropped) = (wanted.len(), names::short(&dropped.join(", ")));
        scope.note(format!("A call counts at most {most} fields. These were dropped: {dropped}."));
    }
    let (mut columns, mut sizes) = (Vec::new(), Vec::new());
    for Wanted { id, field, size } in &wanted {
        let size = size.as_ref().map_or(Some(input.size), |size| Datum::from(size).text().parse().ok());
        let Some(size @ 1..) = size else { refuse!("the `size` of `{}` takes 1 or more.", names::short(id)) };
        sizes.push(scope.capped("size", size, context.logs.most_values));
        columns.push(scope.column(field).await?);
    }
    let query = scope.query();
    let (reply, rankings) = scope.rank(&query, &columns, &sizes).await?;
    scope.explain(query, &reply).await;
    for (column, ranking) in columns.iter().zip(&rankings) {
        if ranking.error > 0 {
            scope.note(format!("Counts of `{}` may be too low by up to {}.", column.name, ranking.error));
        }
        if ranking.values.is_empty() && total(&reply) > 0 {
            scope.note(format!("None of these events has a value in `{}`.", column.name));
        }
    }
    let rankings = wanted.into_iter().map(|wanted| wanted.id).zip(rankings).collect();
    Ok(scope.conclude(TopValues { total: total(&reply), rankings, has_ids: input.aggregations.is_some() }))
}

fn wanted(scope: &Scope<'_>, input: &TopValuesInput) -> Result<Vec<Wanted>, Failure> {
    let several = scope.field_names(input.fields.as_deref().unwrap_or_default());
    let named = input.field.iter().chain(&several);
    let mut wanted: Vec<_> =
        named.map(|field| Wanted { id: field.clone(), field: field.clone(), size: None }).collect();
    for (position, entry) in input.aggregations.iter().flatten().enumerate() {
        match serde_json::from_value(entry.clone().into()) {
            Ok(entry) => wanted.push(entry),
            Err(error) => refuse!("`aggregations` item {}: {}.", position + 1, names::short(&error.to_string())),
        }
    }
    let mut ids = std::collections::HashSet::new();
    if let Some(twice) = wanted.iter().find(|wanted| !ids.insert(&wanted.id)) {
        refuse!("`{}` is asked for twice. Each field or id must be unique.", names::short(&twice.id));
    }
    if wanted.is_empty() {
        refuse!("give `field`, or `fields` for several.");
    }
    Ok(wanted)
}

impl Scope<'_> {
    /// The commonest values of each column, with the reply that holds the total.
    pub async fn rank(
        &mut self,
        query: &Value,
        columns: &[Column],
        sizes: &[usize],
    ) -> Result<(Datum, Vec<Ranking>), Failure> {
        // A value may lead overall without leading in any one group of indices.
        let asked = |at: usize| if columns[at].sources.len() > 1 { sizes[at].max(LEAST_SHARD_SIZE) } else { sizes[at] };
        let aggs = |at: usize, field: &str| {
            let shard_size = (sizes[at] * 2).max(LEAST_SHARD_SIZE);
            json!({
                "top": {"terms": {"field": field, "size": asked(at), "shard_size": shard_size}},
                "present": {"filter": {"exists": {"field": field}}},
            })
        };
        let found = self.aggregate(query, columns, aggs).await?;
        let rankings = found.columns.iter().zip(sizes).map(|(parts, size)| merge(parts, *size, total(&found.reply)));
        let rankings = rankings.collect();
        Ok((found.reply, rankings))
    }
}

fn merge(parts: &[Datum], size: usize, total: u64) -> Ranking {
    let mut ranking = Ranking { missing: total, ..Ranking::default() };
    let mut positions = HashMap::new();
    for part in parts {
        let (buckets, others) = (part.at("top.buckets").items(), part.at("top.sum_other_doc_count").count());
        for bucket in buckets {
            let position = *positions.entry(key(bucket)).or_insert(ranking.values.len());
            match ranking.values.get_mut(position) {
                Some((_, count)) => *count += doc_count(bucket),
                None => ranking.values.push((key(bucket).to_owned(), doc_count(bucket))),
            }
        }
        ranking.remainder += others.unwrap_or(0);
        ranking.missing = ranking.missing.saturating_sub(doc_count(part.at("present")));
        ranking.error += part.at("top.doc_count_error_upper_bound").count().unwrap_or(0);
        if parts.len() > 1 && others > Some(0) {
            ranking.error += buckets.last().map_or(0, doc_count);
        }
    }
    ranking.values.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    ranking.remainder += ranking.values.drain(size.min(ranking.values.len())..).map(|(_, count)| count).sum::<u64>();
    ranking
}

impl Findings for TopValues {
    fn lean(self) -> Answer {
        let incomplete = self.rankings.iter().filter(|(_, ranking)| ranking.remainder + ranking.missing > 0);
        let coverage = incomplete.map(|(id, ranking)| {
            record! {"field" => id, "remainder" => ranking.remainder, "missing" => ranking.missing}
        });
        let mut answer = Answer::new().fact("total", self.total).table("fields", coverage);
        for (id, ranking) in &self.rankings {
            let row = |(value, count): &(String, u64)| {
                record! {"value" => Datum::numeral(value), "count" => *count, "percent" => percent(*count, self.total)}
            };
            // The prefix keeps a field from passing for `total` or `notices`.
            answer = answer.table(&format!("top.{id}"), ranking.values.iter().map(row));
        }
        answer.after_cut("Lower size, or ask for fewer fields.")
    }

    fn keyed(self) -> Answer {
        let mut answer = Answer::new();
        for (id, Ranking { values, remainder, missing, .. }) in self.rankings {
            answer = answer
                .notices((remainder > 0).then(|| format!("Other values of `{id}` occur {remainder} times.")))
                .notices((missing > 0).then(|| format!("Events without a value in `{id}`: {missing}.")))
                .facts(if self.has_ids { object([(id, object(values))]) } else { object(values) });
        }
        answer
    }
}
