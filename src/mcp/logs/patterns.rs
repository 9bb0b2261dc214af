//! `log_patterns`: the kinds of message.

use serde_json::json;

use super::miner::{self, Group};
use super::scope::open;
use super::time::iso;
use crate::mcp::answer::{Datum, Part, clip_to_bytes, counted, record};
use crate::mcp::context::Context;
use crate::mcp::failure::refuse;
use crate::mcp::names;
use crate::mcp::tools::Outcome;
use crate::tools::LogPatternsInput;

/// The most hits that a cluster gives by default.
const SAMPLE: usize = 10_000;
const MOST_VARIABLES: usize = 6;
const TOP_VALUES: usize = 3;
const VALUE_BYTES: usize = 48;

pub async fn run(context: &Context<'_>, input: LogPatternsInput) -> Outcome {
    let mut scope = open!(context, input);
    let size = scope.capped("size", input.size, context.logs.most_values);
    let Some(field) = scope.message_field(input.field.as_deref()).await? else {
        if scope.has_no_fields() {
            return Err(scope.nothing_there());
        }
        let strings = scope.fields.leaves().filter(|(_, field)| field.is_text() || field.is("keyword"));
        let strings: Vec<_> =
            strings.map(|(name, _)| name.as_str()).filter(|name| !name.ends_with(".keyword")).collect();
        if strings.is_empty() {
            refuse!("no field of `{}` holds text.", names::short(scope.index));
        }
        refuse!("no field looks like a message. Give `field`, such as one of: {}.", names::short(&strings.join(", ")));
    };
    let query = scope.query();
    let sample = scope.sample(&query, SAMPLE, json!([field])).await?;
    scope.explain(query, &sample.reply).await;
    let (events, messages): (Vec<_>, Vec<_>) =
        sample.events.iter().filter_map(|event| Some((event, event.text(&field)?))).unzip();
    let mined = miner::mine(messages);

    let (total, read) = (sample.total(), sample.events.len());
    let scaled = |count: usize| (count as f64 * total as f64 / read.max(1) as f64).round() as u64;
    if sample.is_partial() {
        scope.note(format!(
            "Sampled {read} of {total} events at random: counts are estimates, times and values are the sample's, \
             and rare patterns may be absent. Narrow the query for exact ones."
        ));
    }
    if events.len() < read {
        scope.note(format!(
            "No text in `{}`: {}.",
            names::short(&field),
            counted(scaled(read - events.len()), "event")
        ));
    }
    let (shown, others) = mined.groups.split_at(size.min(mined.groups.len()));
    if !others.is_empty() {
        let events = counted(scaled(others.iter().map(|group| group.members.len()).sum()), "event");
        scope.note(format!("Beyond these: {} with {events}. Raise size for them.", counted(others.len(), "pattern")));
    }
    let row = |group: &Group<'_>| {
        let template = mined.template(group, &group.members);
        let times = || group.members.iter().filter_map(|at| events[*at].time);
        let example = events[group.members[0]];
        let values = template.variables.iter().take(MOST_VARIABLES).map(|values| summary(values));
        record! {
            "pattern" => &template.text,
            "count" => scaled(group.members.len()),
            "first" => times().min().map(iso),
            "last" => times().max().map(iso),
            "example_id" => &example.id,
            "example_index" => &example.index,
            "values" => (!template.variables.is_empty()).then(|| Datum::from_iter(values)),
        }
    };
    Ok(scope
        .answer()
        .fact("total", total)
        .fact("sampled", sample.is_partial().then_some(read))
        .fact("field", &field)
        .part(Part::table("patterns", shown.iter().map(row)))
        .after_cut("Exclude the commonest patterns in query_string to see the others."))
}

/// Such as "a ×9, b ×2, 14 more".
fn summary(values: &[(&str, usize)]) -> String {
    let repeated = values.iter().take(TOP_VALUES).filter(|(_, count)| *count > 1).count();
    let shown = if values.len() <= TOP_VALUES { values.len() } else { repeated.max(1) };
    let top = values[..shown]
        .iter()
        .map(|(value, count)| format!("{} ×{count}", clip_to_bytes((*value).to_owned(), VALUE_BYTES)));
    let rest = (values.len() > shown).then(|| format!("{} more", values.len() - shown));
    top.chain(rest).collect::<Vec<_>>().join(", ")
}
