//! `explain_spike`: when the count was unusual (`search`, `scan`), and what set those events apart (`causes`).

mod causes;
mod scan;
mod search;

use std::ops::Range;

use serde_json::json;

use super::percent;
use super::scope::{Scope, all_of, any_of, open, total};
use super::time::{MINUTE, iso};
use crate::mcp::answer::{Answer, Datum, clip_to_bytes, object, record, rounded};
use crate::mcp::context::Context;
use crate::mcp::tools::Outcome;
use crate::tools::ExplainSpikeInput;
use causes::{Causes, Finding, Pattern};
use scan::Candidate;
use search::{Course, Spikes};

/// The baseline grows until it holds this many events, so that its shares are steady.
const AMPLE_BASELINE: u64 = 1000;
/// With fewer events than this there is nothing to compare with.
const LEAST_BASELINE: u64 = 30;
const VALUE_BYTES: usize = 60;
const PATTERN_BYTES: usize = 160;

pub async fn run(context: &Context<'_>, input: ExplainSpikeInput) -> Outcome {
    let mut scope = open!(context, input);
    scope.time_field()?;
    let message = scope.message_field(input.field.as_deref()).await?;
    let query = scope.query();
    let reply = scope.search(json!({"size": 0, "query": query})).await?;
    scope.explain(query, &reply).await;
    let course = if total(&reply) > 0 { Course::read(&mut scope).await? } else { None };
    let Some(course) = course else {
        let verdict = "Nothing to judge: no event with a time matches. Check the filter and the range.";
        return Ok(scope.answer().fact("verdict", verdict).fact("events", total(&reply)));
    };
    let Spikes { unusual, daily, busy, lacks_history } = course.spikes(&mut scope).await?;
    let Some((spike, others)) = unusual.split_first() else {
        return Ok(no_spike(scope, total(&reply))
            .fact("counted_by", &course.interval.name)
            .fact("per_minute", per_minute(&course, &course.asked))
            .fact("daily_rise", daily.map(|daily| stretch(&course, &daily)))
            .fact("busy_hours", busy.map(|busy| stretch(&course, &busy))));
    };
    if lacks_history {
        scope.note("No other day has data for these hours, so a daily rise can't be ruled out.");
    }
    if spike.buckets.start < spike.buckets.len() / 4 {
        scope.note("Little is known of the time before it, so this may be the usual rate, and its end a drop.");
    }

    let flanks = baseline(&course, &spike.buckets);
    let around = any_of(flanks.iter().filter_map(|flank| scope.during(course.window(flank))));
    let is_thin = flanks.iter().map(|flank| course.series.count(flank)).sum::<u64>() < LEAST_BASELINE;
    if is_thin && !scope.conditions.is_empty() {
        scope.note("Hardly any event matches outside the spike, so the baseline is all events around it.");
    }
    let baseline = all_of(scope.conditions.iter().filter(|_| !is_thin).cloned().chain([around]));
    let inside = scope.query_in(course.window(&spike.buckets));
    let causes = causes::find(&mut scope, inside, baseline, message.as_deref()).await?;
    if message.is_none() {
        scope.note("No field looks like a message. Give `field` for patterns.");
    }
    let is_unfinished = spike.buckets.end + 1 >= course.series.len();
    Ok(scope
        .answer()
        .fact("spike", true)
        .facts(stretch(&course, spike))
        .fact("lasts_to_end_of_range", is_unfinished.then_some(true))
        .fact("per_minute", per_minute(&course, &spike.buckets))
        .fact("baseline_per_minute", per_minute(&course, &spike.flank))
        .and(describe(causes))
        .table("other_spikes", others.iter().map(|other| stretch(&course, other))))
}

fn no_spike(scope: Scope<'_>, events: u64) -> Answer {
    let verdict = "No spike: no stretch stands out from the time around it and from other days.";
    scope.answer().fact("spike", false).fact("verdict", verdict).fact("events", events)
}

/// The stretches before and after a spike that it is compared with.
fn baseline(course: &Course, spike: &Range<usize>) -> Vec<Range<usize>> {
    let series = &course.series;
    let mut margins = std::iter::successors(Some(2 * spike.len()), |margin| Some(margin * 2));
    let is_ample = |margin: &usize| {
        *margin >= series.len() || series.count(&series.widened(spike, *margin)) - series.count(spike) >= AMPLE_BASELINE
    };
    let outer = series.widened(spike, margins.find(is_ample).unwrap_or_default());
    // The bucket next to each edge may hold the spike's first or last events.
    let inner = series.widened(spike, 1);
    [outer.start..inner.start, inner.end..outer.end].into_iter().filter(|flank| !flank.is_empty()).collect()
}

fn stretch(course: &Course, own: &Candidate) -> Datum {
    let [start, end] = [own.buckets.start, own.buckets.end].map(|bucket| iso(course.time(bucket)));
    record! {"start" => start, "end" => end, "events" => course.series.count(&own.buckets)}
}

fn per_minute(course: &Course, buckets: &Range<usize>) -> f64 {
    let rate = course.series.rate(buckets) * MINUTE as f64 / course.interval.length as f64;
    rounded(rate, if rate < 1.0 { 3 } else { 1 })
}

fn describe(Causes { values, constants, patterns, sampled }: Causes) -> Answer {
    let value = |own: &Finding| Datum::numeral(&clip_to_bytes(own.value.clone(), VALUE_BYTES));
    let share = |(part, whole)| percent(part, whole);
    let finding = |own: &Finding| {
        record! {
            "field" => &own.field,
            "value" => value(own),
            "spike_pct" => share(own.shares.spike),
            "baseline_pct" => share(own.shares.baseline),
        }
    };
    let pattern = |own: &Pattern| {
        record! {
            "pattern" => clip_to_bytes(own.text.clone(), PATTERN_BYTES),
            "spike_pct" => share(own.shares.spike),
            "baseline_pct" => share(own.shares.baseline),
            "example_id" => &own.example_id,
            "example_index" => &own.example_index,
        }
    };
    Answer::new()
        .fact("verdict", values.is_empty().then_some("No value stands out: there is more of the same."))
        .table("over_represented", values.iter().map(finding))
        .fact(
            "as_always",
            (!constants.is_empty()).then(|| object(constants.iter().map(|own| (&own.field, value(own))))),
        )
        .table("patterns", patterns.iter().map(pattern))
        .fact("patterns_sampled", sampled.filter(|_| !patterns.is_empty()))
}
