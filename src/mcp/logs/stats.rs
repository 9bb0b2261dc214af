//! `field_stats`: the range and spread of a number.

use serde_json::json;

use super::scope::{open, total};
use super::time::{iso, of_number};
use super::{Findings, column, doc_count};
use crate::mcp::answer::{Answer, Datum, fold, object, record, rounded};
use crate::mcp::context::Context;
use crate::mcp::failure::refuse;
use crate::mcp::tools::Outcome;
use crate::tools::FieldStatsInput;

const NUMBERS: [&str; 11] = [
    "long",
    "integer",
    "short",
    "byte",
    "unsigned_long",
    "double",
    "float",
    "half_float",
    "scaled_float",
    "date",
    "date_nanos",
];

#[derive(Default)]
struct Stats {
    count: u64,
    missing: u64,
    sum: f64,
    min: Option<f64>,
    max: Option<f64>,
    std_deviation: Option<f64>,
    /// Estimates, which can't be merged across types.
    percentiles: Vec<(String, f64)>,
    is_time: bool,
}

pub async fn run(context: &Context<'_>, input: FieldStatsInput) -> Outcome {
    let mut scope = open!(context, input, shows_times: false);
    let name = &input.field;
    let field = scope.field(name).await?;
    if !NUMBERS.iter().any(|kind| field.is(kind)) {
        refuse!("`{name}` is {}, not a number. top_values counts its values.", column::types(field));
    }
    let mut column = scope.column(name).await?;
    for source in column.sources.extract_if(.., |source| !NUMBERS.contains(&source.kind.as_str())) {
        let indices = fold::names(source.indices.iter().map(String::as_str));
        scope.note(format!("Partial: `{name}` is no number in {indices}, so those events count as missing."));
    }
    let is_time = column.sources.iter().all(|source| source.kind.starts_with("date"));
    let wants_percentiles = !context.logs.is_profile && column.sources.len() == 1;
    let aggs = |_, field: &str| {
        let field = json!({"field": field});
        let mut aggs = json!({"stats": {"extended_stats": field}, "present": {"filter": {"exists": field}}});
        if wants_percentiles {
            aggs["ranks"] = json!({"percentiles": {"field": field["field"], "percents": [50, 95, 99], "keyed": false}});
        }
        aggs
    };
    let query = scope.query();
    let found = scope.aggregate(&query, &[column], aggs).await?;
    scope.explain(query, &found.reply).await;
    let stats = Stats { is_time, ..merge(&found.columns[0], total(&found.reply)) };
    if stats.count == 0 && stats.missing > 0 {
        scope.note(format!("None of these events has a value in `{name}`."));
    }
    Ok(scope.conclude(stats))
}

fn merge(parts: &[Datum], total: u64) -> Stats {
    let each = |path: &'static str| parts.iter().filter_map(move |part| part.at(path).number());
    let (count, sum) = (each("stats.count").sum::<f64>(), each("stats.sum").sum::<f64>() + 0.0);
    let squares = parts.iter().filter_map(|part| {
        let [own, mean, variance] = ["stats.count", "stats.avg", "stats.variance"].map(|path| part.at(path).number());
        Some(own? * (variance? + (mean? - sum / count).powi(2)))
    });
    let ranks = parts.iter().filter(|_| parts.len() == 1).flat_map(|part| part.at("ranks.values").items());
    Stats {
        count: count as u64,
        missing: total.saturating_sub(parts.iter().map(|part| doc_count(part.at("present"))).sum()),
        sum,
        min: each("stats.min").reduce(f64::min),
        max: each("stats.max").reduce(f64::max),
        std_deviation: (count > 0.0).then(|| (squares.sum::<f64>() / count).sqrt()),
        percentiles: ranks
            .filter_map(|rank| Some((format!("p{}", rank.at("key").number()?), rank.at("value").number()?)))
            .collect(),
        is_time: false,
    }
}

impl Stats {
    fn avg(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

impl Findings for Stats {
    fn lean(self) -> Answer {
        let shown = |value: f64| if self.is_time { iso(of_number(value)).into() } else { Datum::from(value) };
        let estimate = |value: f64| shown(if value.abs() < 1.0 { value } else { rounded(value, 3) });
        let percentiles = object(self.percentiles.iter().map(|(name, value)| (name, estimate(*value))));
        Answer::new()
            .facts(record! {
                "count" => self.count,
                "missing" => self.missing,
                "min" => self.min.map(shown),
                "max" => self.max.map(shown),
                "avg" => self.avg().map(shown),
                "sum" => (!self.is_time).then_some(self.sum),
                "std_deviation" => self.std_deviation.filter(|_| !self.is_time),
            })
            .fact("estimated_percentiles", (!self.percentiles.is_empty()).then_some(percentiles))
    }

    fn keyed(self) -> Answer {
        Answer::new().fact("count", self.count).facts(object([
            ("min", self.min),
            ("max", self.max),
            ("avg", self.avg()),
            ("sum", Some(self.sum)),
            ("std_deviation", self.std_deviation),
        ]))
    }
}
