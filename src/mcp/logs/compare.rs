//! `compare_windows`: how a field's values differ between two stretches of time.

use std::collections::{HashMap, HashSet};

use super::Findings;
use super::column::Column;
use super::scope::{Scope, Selection, all_of, total};
use super::time::{self, HOUR, Millis, SECOND, Window, iso};
use crate::mcp::answer::{Answer, Datum, object, record, rounded, time_span};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::tools::Outcome;
use crate::tools::CompareWindowsInput;

/// A new value is seldom among the commonest, so this many of each window are looked at.
const LEAST_EXAMINED: usize = 200;
/// A stretch without data is no chance gap if this many events were due in it.
const DUE_IN_A_GAP: f64 = 10.0;

struct Comparison {
    baseline: Side,
    selection: Side,
    /// The largest change first.
    changes: Vec<Change>,
}

struct Side {
    start: Millis,
    length: Millis,
    total: u64,
    /// The commonest values.
    top: Vec<(String, u64)>,
    is_complete: bool,
    is_exact: bool,
}

struct Change {
    value: String,
    baseline: u64,
    selection: u64,
    /// What the selection would hold at the baseline's rate.
    expected: f64,
}

pub async fn run(context: &Context<'_>, input: CompareWindowsInput) -> Outcome {
    let mut before =
        Window::read(("baseline_from", Some(&input.baseline_from)), ("baseline_to", Some(&input.baseline_to)))?;
    let mut after =
        Window::read(("selection_from", Some(&input.selection_from)), ("selection_to", Some(&input.selection_to)))?;
    // Where one window ends as the other starts, that moment belongs to the later one.
    if before.to == after.from {
        before.to = before.to.map(|to| to - 1);
    } else if after.to == before.from {
        after.to = after.to.map(|to| to - 1);
    }
    let (index, query_string, ts_field) = (&input.index, &input.query_string, &input.ts_field);
    let mut scope =
        Scope::open(context, Selection { index, query_string, ts_field, window: after, shows_times: true }).await?;
    let size = scope.capped("size", input.size, context.logs.most_values);
    let column = [scope.column(&input.field).await?];
    let examined = size.max(LEAST_EXAMINED);
    let mut baseline = side(&mut scope, "baseline", before, &column, examined).await?;
    let mut selection = side(&mut scope, "selection", after, &column, examined).await?;
    if baseline.total + selection.total > 0
        && let Some(data) = scope.extent(all_of([])).await?
    {
        let notices = [baseline.keep_to(data, "baseline"), selection.keep_to(data, "selection")];
        notices.into_iter().flatten().for_each(|notice| scope.note(notice));
    }

    let mut seen = HashSet::new();
    let values: Vec<_> =
        selection.top.iter().chain(&baseline.top).map(|(value, _)| value).filter(|value| seen.insert(*value)).collect();
    let counts_before = counts(&mut scope, before, &baseline, &column[0], &values).await?;
    let counts_after = counts(&mut scope, after, &selection, &column[0], &values).await?;
    let scale = if differ(&baseline, &selection) { selection.length as f64 / baseline.length as f64 } else { 1.0 };
    let mut changes: Vec<_> = (values.into_iter().zip(counts_before).zip(counts_after))
        .map(|((value, baseline), selection)| Change {
            value: value.clone(),
            baseline,
            selection,
            expected: baseline as f64 * scale,
        })
        .collect();
    changes.sort_by(|a, b| b.delta().abs().total_cmp(&a.delta().abs()));

    if differ(&baseline, &selection) {
        let [before, after] = [&baseline, &selection].map(|side| time_span(side.length as u64));
        scope.note(format!("The baseline lasts {before} and the selection {after}, so changes compare rates."));
    }
    if !baseline.is_complete || !selection.is_complete {
        scope.note(format!("Only the {examined} commonest values of each window were compared, each counted in both."));
    }
    let mut kept: HashMap<&str, usize> = HashMap::new();
    changes.retain(|change| *kept.entry(change.kind()).and_modify(|count| *count += 1).or_insert(1) <= size);
    for kind in KINDS.into_iter().filter(|kind| kept.get(kind) > Some(&size)) {
        scope.note(format!("Of {} {kind} values the top {size} are shown. Raise size for more.", kept[kind]));
    }
    Ok(scope.conclude(Comparison { baseline, selection, changes }))
}

async fn side(
    scope: &mut Scope<'_>,
    name: &str,
    window: Window,
    column: &[Column],
    size: usize,
) -> Result<Side, Failure> {
    let (from, to, now) = (window.from.unwrap_or_default(), window.to.unwrap_or_default(), time::now());
    if to <= from {
        refuse!("the {name} has no length: `{name}_to` must be after `{name}_from`.");
    }
    if from < now && to > now + SECOND {
        scope.note(format!("The {name} ends in the future, so its rate counts only the time until now."));
    }
    let length = if from < now { to.min(now) } else { to } - from;
    let query = scope.query_in(window);
    let (reply, mut rankings) = scope.rank(&query, column, &[size]).await?;
    if total(&reply) == 0 {
        scope.note(format!("The {name} holds no events."));
    }
    scope.explain(query, &reply).await;
    let ranking = rankings.remove(0);
    if ranking.values.is_empty() && total(&reply) > 0 {
        scope.note(format!(
            "No event of the {name} has a value in `{}`. It may have another name there.",
            column[0].name
        ));
    }
    let (is_complete, is_exact) = (ranking.remainder == 0, ranking.error == 0);
    Ok(Side { start: from, length, total: total(&reply), top: ranking.values, is_complete, is_exact })
}

impl Side {
    /// Leaves out the time before the indices' first event and after their last, which would thin out the rate.
    fn keep_to(&mut self, (first, last): (Millis, Millis), name: &str) -> Option<String> {
        let covered = last.min(self.start + self.length) - first.max(self.start);
        let (gap, events) = (self.length - covered, self.total as f64);
        let due = events.min(events * gap as f64 / covered as f64);
        if covered <= 0 || gap < self.length / 100 || due < DUE_IN_A_GAP {
            return None;
        }
        let [part, whole] = [covered, self.length].map(|length| time_span(length as u64));
        self.length = covered;
        Some(format!(
            "The indices hold events only from {} to {}, so the {name}'s rate counts {part} of its {whole}.",
            iso(first),
            iso(last)
        ))
    }
}

/// The true count of each value. One that is not among a window's commonest may still be there.
async fn counts(
    scope: &mut Scope<'_>,
    window: Window,
    side: &Side,
    column: &Column,
    values: &[&String],
) -> Result<Vec<u64>, Failure> {
    let mut known: HashMap<_, _> =
        side.top.iter().filter(|_| side.is_exact).map(|(value, count)| (value, *count)).collect();
    if !side.is_complete || !side.is_exact {
        let unknown: Vec<_> = values.iter().copied().filter(|value| !known.contains_key(value)).collect();
        let filters = unknown.iter().map(|value| column.equals(value)).collect();
        known.extend(unknown.into_iter().zip(scope.count_each(scope.query_in(window), filters).await?));
    }
    Ok(values.iter().map(|value| known.get(value).copied().unwrap_or(0)).collect())
}

/// An end written as 23:59:59 makes no difference.
fn differ(a: &Side, b: &Side) -> bool {
    (a.length - b.length).abs() > SECOND.min(a.length / 100)
}

const KINDS: [&str; 4] = ["new", "gone", "changed", "unchanged"];

impl Change {
    fn delta(&self) -> f64 {
        rounded(self.selection as f64 - self.expected, 1)
    }

    fn percent(&self) -> f64 {
        rounded(100.0 * (self.selection as f64 / self.expected - 1.0), 1)
    }

    fn kind(&self) -> &'static str {
        match (self.baseline, self.selection) {
            (0, _) => "new",
            (_, 0) => "gone",
            _ if self.delta() == 0.0 => "unchanged",
            _ => "changed",
        }
    }
}

impl Comparison {
    fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |change| change.kind() == kind)
    }
}

impl Findings for Comparison {
    fn lean(self) -> Answer {
        let has_rates = differ(&self.baseline, &self.selection);
        let rate = |count: u64, side: &Side| {
            (has_rates && count > 0).then(|| rounded(count as f64 * HOUR as f64 / side.length as f64, 2))
        };
        let row = |change: &Change| {
            record! {
                "value" => Datum::numeral(&change.value),
                "baseline" => (change.baseline > 0).then_some(change.baseline),
                "selection" => (change.selection > 0).then_some(change.selection),
                "baseline_per_hour" => rate(change.baseline, &self.baseline),
                "selection_per_hour" => rate(change.selection, &self.selection),
                "pct_change" => (change.kind() == "changed").then(|| change.percent()),
            }
        };
        let totals =
            Answer::new().fact("baseline_total", self.baseline.total).fact("selection_total", self.selection.total);
        KINDS
            .into_iter()
            .fold(totals, |answer, kind| answer.table(kind, self.of_kind(kind).map(row)))
            .after_cut("Lower size.")
    }

    fn keyed(self) -> Answer {
        let group =
            |kind, entry: fn(&Change) -> Datum| object(self.of_kind(kind).map(|change| (&change.value, entry(change))));
        let changed = |change: &Change| {
            record! {
                "baseline" => change.baseline,
                "selection" => change.selection,
                "delta" => Datum::from_cell(&change.delta().to_string()),
                "pct_change" => change.percent(),
            }
        };
        let warning = |side: &Side| Datum::from((side.total == 0).then_some("This window holds no events."));
        Answer::new().facts(object([
            ("added", group("new", |change| change.selection.into())),
            ("removed", group("gone", |change| change.baseline.into())),
            ("changed", group("changed", changed)),
            (
                "unchanged",
                group("unchanged", |change| record! {"baseline" => change.baseline, "selection" => change.selection}),
            ),
            ("baseline_warning", warning(&self.baseline)),
            ("selection_warning", warning(&self.selection)),
        ]))
    }
}
