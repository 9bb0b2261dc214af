//! Long values that recur in a table, such as user agents: said once, and `$1` in the rows.
//!
//! A reference costs the reader a look-up, so it is used only where it saves much.

use std::collections::HashMap;

use super::Datum;

/// A shorter table is read whole at a glance.
const LEAST_ROWS: usize = 10;
const LEAST_TOKENS: usize = 8;
/// What a value's references must save together, in tokens.
const LEAST_SAVING: usize = 16;
const REFERENCE_TOKENS: usize = 2;
const MOST_VALUES: usize = 99;

#[derive(Default)]
pub(super) struct Legend<'a> {
    /// In order of first appearance. The first is `$1`.
    pub values: Vec<&'a Datum>,
    /// By the position of a cell.
    numbers: Vec<Option<usize>>,
}

impl<'a> Legend<'a> {
    /// `cells` has `None` for those that the rows don't show. A text that would be clipped stays in its row.
    pub fn new(rows: usize, cells: impl ExactSizeIterator<Item = Option<&'a Datum>>, longest: usize) -> Self {
        if rows < LEAST_ROWS {
            return Self::default();
        }
        let mut positions = HashMap::with_capacity(cells.len() / 2);
        let mut counts: Vec<(&Datum, usize)> = Vec::new();
        let mut count = |value: &'a Datum| {
            let Datum::Text(text) = value else { return None };
            ((LEAST_TOKENS..=longest).contains(&text.len()) && !is_date(text)).then(|| {
                let position = *positions.entry(text.as_str()).or_insert(counts.len());
                match counts.get_mut(position) {
                    Some((_, count)) => *count += 1,
                    None => counts.push((value, 1)),
                }
                position
            })
        };
        let mut numbers: Vec<_> = cells.map(|cell| count(cell?)).collect();

        let mut values = Vec::new();
        let number = |(value, count): (&'a Datum, usize)| {
            (values.len() < MOST_VALUES && count > 1 && pays(value.text(), count)).then(|| {
                values.push(value);
                values.len()
            })
        };
        let chosen: Vec<_> = counts.into_iter().map(number).collect();
        numbers.iter_mut().for_each(|number| *number = number.and_then(|position| chosen[position]));
        Self { values, numbers }
    }

    pub fn number_of(&self, cell: usize) -> Option<usize> {
        *self.numbers.get(cell)?
    }
}

pub(super) fn looks_like_reference(text: &str) -> bool {
    matches!(text.as_bytes(), [b'$', b'0'..=b'9', ..])
}

/// Times stay in their rows, where their order shows.
fn is_date(text: &str) -> bool {
    matches!(text.as_bytes(), [b'1' | b'2', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-', _, _, b'-', ..])
}

fn pays(text: &str, count: usize) -> bool {
    let tokens = estimated_tokens(text);
    tokens >= LEAST_TOKENS && (count - 1) * tokens >= LEAST_SAVING + (count + 1) * REFERENCE_TOKENS
}

/// Tokenizers take up to three digits at a time, and a word together with the sign before it.
fn estimated_tokens(text: &str) -> usize {
    let runs = text.as_bytes().chunk_by(|a, b| if a.is_ascii_digit() { b.is_ascii_digit() } else { is_letter(*b) });
    runs.map(|run| run.len().div_ceil(if run[0].is_ascii_digit() { 3 } else { 10 })).sum()
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || !byte.is_ascii()
}
