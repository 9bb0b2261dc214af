//! Finding the loosest limits under which an answer fits its budget.

use std::ops::RangeInclusive;

use super::writer::Limits;
use super::{Answer, json, text};

/// The shortest that a value is clipped to. Names and ids survive it.
const LEAST_CHARS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Json,
    /// JSON with the notices joined under this key, as mcp-opensearch's clients expect.
    Keyed(&'static str),
}

pub struct Rendered {
    pub text: String,
    /// The JSON form, for a tool that has an output schema.
    pub structured: Option<String>,
}

impl Answer {
    /// Renders the answer so that both forms together take at most `budget` bytes, if any cut allows that.
    pub fn render(&self, format: Format, with_structured: bool, budget: usize) -> Option<Rendered> {
        let attempt = |limits: Limits| {
            let text = match format {
                Format::Text => text::render(self, limits, budget),
                Format::Json => json::render(self, limits, budget),
                Format::Keyed(key) => json::without_wrapping(json::render_keyed(self, key, limits, budget), self),
            };
            let room = budget.checked_sub(text.len())?;
            let structured = with_structured.then(|| match format {
                Format::Keyed(key) => json::render_keyed(self, key, limits, room),
                _ => json::render(self, limits, room),
            });
            (structured.as_ref().map_or(0, String::len) <= room).then_some(Rendered { text, structured })
        };
        // Nothing takes less than a byte, so these limits cut only what could never fit.
        let whole = Limits {
            rows: budget,
            paged_rows: budget,
            chars: budget.max(LEAST_CHARS),
            items: budget,
            members: budget.max(1),
            keeps_expendable: true,
        };
        let lean = Limits { keeps_expendable: false, ..whole };
        let clipped = |chars: usize| Limits { chars, items: chars / 8, ..lean };
        // Up to this length a value is ordinary, and rows go before it is clipped: the next page gets those.
        let ordinary = (budget / 16).max(LEAST_CHARS);
        let most_rows = self.parts.iter().map(|part| part.datum.items().len()).max().unwrap_or(0).min(budget);

        attempt(whole)
            .or_else(|| attempt(lean))
            .or_else(|| loosest(ordinary..=budget, |chars| attempt(clipped(chars))))
            .or_else(|| loosest(1..=most_rows, |paged_rows| attempt(Limits { paged_rows, ..clipped(ordinary) })))
            .or_else(|| loosest(1..=most_rows, |rows| attempt(Limits { rows, ..clipped(ordinary) })))
            .or_else(|| loosest(LEAST_CHARS..=ordinary, |chars| attempt(Limits { rows: 1, ..clipped(chars) })))
            .or_else(|| loosest(1..=budget, |members| attempt(Limits { rows: 1, members, ..clipped(LEAST_CHARS) })))
    }
}

/// The result for the largest limit that has one, by bisection.
fn loosest<T>(limits: RangeInclusive<usize>, attempt: impl Fn(usize) -> Option<T>) -> Option<T> {
    let (mut low, mut high) = limits.into_inner();
    let mut best = (low <= high).then(|| attempt(low))??;
    while low < high {
        let middle = low + (high - low).div_ceil(2);
        match attempt(middle) {
            Some(found) => (best, low) = (found, middle),
            None => high = middle - 1,
        }
    }
    Some(best)
}

/// Shortens a text to at most `limit` bytes, ending it with an ellipsis.
pub fn clip_to_bytes(mut text: String, limit: usize) -> String {
    if text.len() > limit {
        let ellipsis = if limit >= '…'.len_utf8() { "…" } else { "" };
        text.truncate(text.floor_char_boundary(limit - ellipsis.len()));
        text.push_str(ellipsis);
    }
    text
}
