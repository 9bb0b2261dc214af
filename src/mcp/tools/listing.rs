//! The array that an output schema promises, beside the folded form that spares tokens.

use compact_str::CompactString;

use crate::mcp::answer::{Answer, Datum, Part, counted};

/// Up to this many rows are shown one by one.
const FEW: usize = 20;
/// How many rows the array holds when the folded form names them all.
const SAMPLE: usize = 3;

/// Which rows the caller asked for.
#[derive(Clone, Copy)]
pub struct Paging {
    verbose: bool,
    offset: usize,
}

impl Paging {
    pub fn new(verbose: bool, offset: i64) -> Self {
        Self { verbose: verbose || offset > 0, offset: usize::try_from(offset).unwrap_or(usize::MAX) }
    }

    /// Lists `items` under `name`: each as a row, or folded when they are many and nobody asked for rows.
    pub fn list<T>(
        self,
        name: &'static str,
        items: &[T],
        row: impl Fn(&T) -> Datum,
        fold: impl FnOnce(&[T]) -> Part,
    ) -> Answer {
        let (total, offset) = (items.len(), self.offset);
        let counts = move |shown: usize| {
            let count = |name, count: usize| Part::value(name, count.into()).json_only();
            Answer::new().part(count("returned", shown)).part(count("omitted", total - shown))
        };
        let answer = Answer::new().fact("total", total);
        if !self.verbose && total > FEW {
            let sample = Part::table(name, items[..SAMPLE].iter().map(row)).json_only().sequel(counts);
            return answer.part(sample).part(fold(items));
        }
        let page = Part::table(name, items.iter().skip(offset).map(row)).sequel(move |shown| {
            let next = offset.saturating_add(shown);
            counts(shown).notices(match total.checked_sub(next) {
                _ if offset >= total && offset > 0 => {
                    Some(format!("`offset` is past the end: there are {}.", counted(total, "row")))
                }
                Some(rest @ 1..) => Some(format!(
                    "{} did not fit: call again with verbose=true and offset={next}.",
                    counted(rest, "more row")
                )),
                _ => None,
            })
        });
        answer.part(page)
    }
}

/// Adds up cells of a `cat` endpoint. Nothing if none has a number, as with closed indices.
pub fn sum<'a>(cells: impl Iterator<Item = &'a Option<CompactString>>) -> Option<u64> {
    cells.flatten().filter_map(|digits| digits.parse().ok()).reduce(u64::saturating_add)
}
