//! `log_histogram`: counts over time.

use serde_json::json;

use super::column::key;
use super::interval::Interval;
use super::scope::{Scope, open, total};
use super::time::{self, Millis, Window, iso};
use super::{Findings, doc_count};
use crate::mcp::answer::{Answer, Datum, Part, object, record};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names;
use crate::mcp::tools::Outcome;
use crate::tools::LogHistogramInput;

const AUTO_BUCKETS: usize = 50;
const MOST_SERIES: usize = 5;
const SPARKLINE_WIDTH: usize = 60;

struct Histogram {
    interval: Interval,
    total: u64,
    /// The values that it is split by.
    series: Vec<String>,
    buckets: Vec<Bucket>,
}

struct Bucket {
    time: Millis,
    /// The time in the field's own format.
    label: String,
    count: u64,
    by_series: Vec<u64>,
}

pub async fn run(context: &Context<'_>, input: LogHistogramInput) -> Outcome {
    let asked = Interval::read(&input.interval);
    if asked.is_none() && !input.interval.eq_ignore_ascii_case("auto") {
        refuse!("`interval` takes auto, a length such as 30s, 5m, 1h or 7d, or 1w, 1M or 1y; not `{}`.", {
            names::short(&input.interval)
        });
    }
    let mut scope = open!(context, input);
    let (field, most) = (scope.time_field()?, context.logs.most_buckets);
    let (from, to) = bounds(&mut scope).await?;
    let interval = asked.unwrap_or_else(|| Interval::fitting(to - from, AUTO_BUCKETS.min(most)));
    let needed = interval.buckets_in(to - from);
    if needed > most as i64 {
        refuse!(
            "that makes {needed} buckets of {}, and the limit is {most}. Use interval={} or a shorter range.",
            interval.name,
            Interval::fitting(to - from, most).name
        );
    }

    let query = scope.query_in(Window::between(from, to));
    let mut aggregation = interval.histogram(&field, from, to);
    let mut series = Vec::new();
    if let Some(by) = &input.by {
        let columns = [scope.column(by).await?];
        let (_, rankings) = scope.rank(&query, &columns, &[MOST_SERIES]).await?;
        series.extend(rankings.into_iter().flat_map(|ranking| ranking.values).map(|(value, _)| value));
        let filters: Vec<_> = series.iter().map(|value| columns[0].equals(value)).collect();
        if !filters.is_empty() {
            aggregation["aggs"] = json!({"by": {"filters": {"filters": filters, "other_bucket": true}}});
        }
    }
    let reply = scope.search(json!({"size": 0, "query": query, "aggs": {"times": aggregation}})).await?;
    scope.explain(scope.query(), &reply).await;
    let bucket = |bucket: &Datum| Bucket {
        time: bucket.at("key").number().unwrap_or_default() as Millis,
        label: key(bucket).to_owned(),
        count: doc_count(bucket),
        by_series: bucket.at("by.buckets").items().iter().map(doc_count).collect(),
    };
    let buckets = reply.at("aggregations.times.buckets").items().iter().map(bucket).collect();
    Ok(scope.conclude(Histogram { interval, total: total(&reply), series, buckets }))
}

/// An open start is the first match. An open end is now, or the last match if both are open.
async fn bounds(scope: &mut Scope<'_>) -> Result<(Millis, Millis), Failure> {
    let Window { from, to } = scope.window;
    if let Some(both) = from.zip(to) {
        return Ok(both);
    }
    let anchor = from.or(to).unwrap_or_else(time::now);
    let (first, last) = scope.extent(scope.query()).await?.unwrap_or((anchor, anchor));
    let open_end = if from.is_some() { last.max(time::now()) } else { last };
    Ok((from.unwrap_or(first), to.unwrap_or(open_end)))
}

/// One mark for each count, or for the highest of several. Only zero is a dot.
fn sparkline(counts: &[u64]) -> String {
    const MARKS: [char; 9] = ['.', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let highest = |counts: &[u64]| counts.iter().copied().max().unwrap_or(0);
    let peak = highest(counts).max(1);
    let mark = |counts: &[u64]| MARKS[(u128::from(highest(counts)) * 8).div_ceil(peak.into()) as usize];
    counts.chunks(counts.len().div_ceil(SPARKLINE_WIDTH).max(1)).map(mark).collect()
}

impl Findings for Histogram {
    fn lean(self) -> Answer {
        let counts: Vec<_> = self.buckets.iter().map(|bucket| bucket.count).collect();
        let peak = self.buckets.iter().rev().max_by_key(|bucket| bucket.count).filter(|peak| peak.count > 0);
        let others = |bucket: &Bucket| bucket.by_series.get(self.series.len()).copied().unwrap_or(0);
        let has_others = self.buckets.iter().any(|bucket| others(bucket) > 0);
        let row = |bucket: &Bucket| {
            let by = self.series.iter().enumerate().map(|(at, value)| (value, *bucket.by_series.get(at).unwrap_or(&0)));
            record! {
                "time" => iso(bucket.time),
                "count" => bucket.count,
                "by" => (!self.series.is_empty()).then(|| object(by)),
                "other" => has_others.then(|| others(bucket)),
            }
        };
        Answer::new()
            .fact("total", self.total)
            .fact("interval", &self.interval.name)
            .fact("peak", peak.map(|peak| record! {"time" => iso(peak.time), "count" => peak.count}))
            .fact("sparkline", sparkline(&counts))
            .part(Part::table("buckets", self.buckets.iter().map(row)))
            .after_cut("Use a wider interval or a shorter range.")
    }

    fn keyed(self) -> Answer {
        let results = object(self.buckets.into_iter().map(|bucket| (bucket.label, bucket.count)));
        Answer::new().fact("interval_used", self.interval.name).fact("results", results)
    }
}
