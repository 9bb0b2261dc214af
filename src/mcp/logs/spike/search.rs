//! Finding the unusual windows: those that stand out, and that the rhythm of the days does not explain.

use std::ops::Range;

use serde_json::{Value, json};

use super::scan::{self, Candidate, LEAST_EVIDENCE, LEAST_RISE, Series};
use crate::mcp::failure::Failure;
use crate::mcp::logs::doc_count;
use crate::mcp::logs::interval::Interval;
use crate::mcp::logs::scope::{Scope, all_of};
use crate::mcp::logs::time::{DAY, HOUR, Millis, Window};

/// Two days by the minute.
const MOST_BUCKETS: usize = 2900;
/// How much is read before the range, at least, to know what came before it.
const LEAST_LEAD: Millis = 6 * HOUR;
/// A rise that lasts this long may be just the busy part of a day.
const PART_OF_A_DAY: Millis = 2 * HOUR;
/// Within this time the rhythm of a day changes little.
const EDGE: Millis = HOUR / 2;
/// A rise that ends after this long looks like working hours, however sharp its edges.
const WORKING_HOURS: Millis = 7 * HOUR;
/// Fewer other events than this say nothing of how busy the system was.
const LEAST_TRAFFIC: u64 = 100;
const MOST_OTHER_DAYS: usize = 7;
const MOST_SPIKES: usize = 4;

/// The matching events over time: in the range that was asked for, and before it.
pub struct Course {
    pub series: Series,
    pub asked: Range<usize>,
    pub interval: Interval,
    start: Millis,
    /// The first and the last time of any event in the indices.
    data: (Millis, Millis),
}

#[derive(Default)]
pub struct Spikes {
    /// The clearest first.
    pub unusual: Vec<Candidate>,
    /// The clearest rise that other days have too.
    pub daily: Option<Candidate>,
    /// The clearest rise that looks like the busy part of a day, where no other day can confirm that.
    pub busy: Option<Candidate>,
    /// There was no other day to compare the clearest spike with.
    pub lacks_history: bool,
}

impl Course {
    /// Nothing where the range lies outside the data. Time without any data would pass for quiet time.
    pub async fn read(scope: &mut Scope<'_>) -> Result<Option<Self>, Failure> {
        let Some(data) = scope.extent(all_of([])).await? else { return Ok(None) };
        let from = scope.window.from.map_or(data.0, |from| from.max(data.0));
        let to = scope.window.to.map_or(data.1, |to| to.min(data.1));
        if from > to {
            return Ok(None);
        }
        let lead = (from - (to - from).max(LEAST_LEAD)).max(data.0);
        let interval = Interval::fitting(to - lead, MOST_BUCKETS);
        let start = lead - lead.rem_euclid(interval.length);
        let series = series(scope, scope.query_in(Window::between(start, to)), &interval, start, to).await?;
        let asked = ((from - start) / interval.length) as usize..series.len();
        Ok(Some(Self { series, asked, interval, start, data }))
    }

    /// When a bucket starts.
    pub fn time(&self, bucket: usize) -> Millis {
        self.start + bucket as Millis * self.interval.length
    }

    pub fn window(&self, buckets: &Range<usize>) -> Window {
        Window::between(self.time(buckets.start), self.time(buckets.end) - 1)
    }

    pub async fn spikes(&self, scope: &mut Scope<'_>) -> Result<Spikes, Failure> {
        let candidates = self.series.candidates(&self.asked);
        let usual = self.on_other_days(scope, &candidates).await?;
        let length = |own: &Candidate| own.buckets.len() as Millis * self.interval.length;
        let is_long = |own: &Candidate| length(own) >= PART_OF_A_DAY;
        let needs_traffic = candidates.iter().zip(&usual).any(|(own, usual)| usual.is_none() && is_long(own));
        let traffic = if needs_traffic { self.other_events(scope).await? } else { None };

        let mut spikes = Spikes::default();
        let mut without_history = Vec::new();
        for (mut own, usual) in candidates.into_iter().zip(usual) {
            let count = self.series.count(&own.buckets) as f64;
            let is_unusual = match usual {
                Some(usual) => {
                    own.evidence = own.evidence.min(scan::evidence((count, 1.0), (usual as f64, 1.0)));
                    count >= LEAST_RISE * usual as f64 && own.evidence >= LEAST_EVIDENCE / 2.0
                }
                None if is_long(&own) => {
                    let rise = |series: &Series| series.rate(&own.buckets) / series.rate(&own.flank).max(0.01);
                    let follows_traffic =
                        traffic.as_ref().is_some_and(|all| rise(&self.series) < LEAST_RISE * rise(all));
                    let is_like_a_day =
                        traffic.is_none() && length(&own) >= WORKING_HOURS && own.buckets.end < self.series.len();
                    let step = (EDGE / self.interval.length) as usize;
                    self.series.has_sharp_edge(&own.buckets, step) && !follows_traffic && !is_like_a_day
                }
                None => true,
            };
            if is_unusual {
                without_history.extend(usual.is_none().then(|| own.buckets.clone()));
                spikes.unusual.push(own);
            } else if usual.is_some() {
                spikes.daily.get_or_insert(own);
            } else {
                spikes.busy.get_or_insert(own);
            }
        }
        spikes.unusual = self.series.distinct(spikes.unusual, MOST_SPIKES);
        spikes.lacks_history = spikes.unusual.first().is_some_and(|first| without_history.contains(&first.buckets));
        Ok(spikes)
    }

    /// For each candidate, the median count at the same time on the nearest days that have data.
    async fn on_other_days(
        &self,
        scope: &mut Scope<'_>,
        candidates: &[Candidate],
    ) -> Result<Vec<Option<u64>>, Failure> {
        let mut ranges = Vec::new();
        for (position, own) in candidates.iter().enumerate() {
            let (start, end) = (self.time(own.buckets.start), self.time(own.buckets.end));
            // The data's own first and last events lie a little inside the time that it covers.
            let slack = (end - start) / 10;
            let shifts = (1..=MOST_OTHER_DAYS as Millis).flat_map(|days| [-days * DAY, days * DAY]);
            let covered = shifts.filter(|shift| {
                shift.abs() >= end - start && start + shift + slack >= self.data.0 && end + shift - slack <= self.data.1
            });
            ranges.extend(covered.take(MOST_OTHER_DAYS).map(|shift| (position, start + shift, end + shift)));
        }
        let mut counts = vec![Vec::new(); candidates.len()];
        if let Some((from, to)) = ranges.iter().map(|range| range.1).min().zip(ranges.iter().map(|range| range.2).max())
        {
            let listed = ranges.iter().map(|(position, from, to)| {
                json!({"key": position.to_string(), "from": from.to_string(), "to": to.to_string()})
            });
            let days =
                json!({"field": scope.time_field()?, "format": "epoch_millis", "ranges": Vec::from_iter(listed)});
            let query = scope.query_in(Window::between(from, to));
            let reply =
                scope.search(json!({"size": 0, "query": query, "aggs": {"days": {"date_range": days}}})).await?;
            for bucket in reply.at("aggregations.days.buckets").items() {
                if let Some(own) = bucket.at("key").count().and_then(|position| counts.get_mut(position as usize)) {
                    own.push(doc_count(bucket));
                }
            }
        }
        let median = |mut own: Vec<u64>| {
            own.sort_unstable();
            own.get(own.len() / 2).copied()
        };
        Ok(counts.into_iter().map(median).collect())
    }

    /// The events that the filter leaves out, which show how busy the system was.
    async fn other_events(&self, scope: &mut Scope<'_>) -> Result<Option<Series>, Failure> {
        if scope.conditions.is_empty() {
            return Ok(None);
        }
        let to = self.time(self.series.len()) - 1;
        let during = scope.during(Window::between(self.start, to));
        let query = json!({"bool": {"filter": during, "must_not": scope.conditions}});
        let others = series(scope, query, &self.interval, self.start, to).await?;
        Ok((others.count(&(0..others.len())) >= LEAST_TRAFFIC).then_some(others))
    }
}

async fn series(
    scope: &mut Scope<'_>,
    query: Value,
    interval: &Interval,
    from: Millis,
    to: Millis,
) -> Result<Series, Failure> {
    let aggs = json!({"times": interval.histogram(&scope.time_field()?, from, to)});
    let reply = scope.search(json!({"size": 0, "query": query, "aggs": aggs})).await?;
    // An event with several times adds buckets outside the range.
    let is_inside = |time: f64| (from..=to).contains(&(time as Millis));
    let buckets = reply.at("aggregations.times.buckets").items().iter();
    Ok(Series::new(buckets.filter(|bucket| bucket.at("key").number().is_some_and(is_inside)).map(doc_count)))
}
