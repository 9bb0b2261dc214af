//! The text form: `! notice` lines, `name: value` lines and tables.

use std::fmt::Write;

use super::writer::{Limits, Writer, is_unprintable};
use super::{Answer, Datum, Layout, Part, table};

pub(super) fn render(answer: &Answer, limits: Limits, budget: usize) -> String {
    let mut writer = Writer::new(limits, budget);
    writer.answer(answer, false, part);
    let mut notices = String::new();
    for notice in &writer.notices {
        notices.push_str("! ");
        notices.extend(notice.chars().map(|c| if is_unprintable(c) { ' ' } else { c }));
        notices.push('\n');
    }
    writer.out.insert_str(0, &notices);
    writer.out.pop();
    writer.out
}

fn part(writer: &mut Writer, part: &Part, shown: usize) {
    table::name(writer, &part.name);
    match &part.datum {
        _ if part.layout != Layout::Value => {
            let _ = writeln!(writer.out, " ({shown}):");
            return table::write(writer, &part.datum.items()[..shown]);
        }
        // Alone on its line, a sentence needs no quotes.
        Datum::Text(text)
            if text.len() <= writer.limits.chars
                && text.split(' ').all(table::is_word)
                && table::starts_plainly(text) =>
        {
            writer.out.push_str(": ");
            writer.out.push_str(text);
        }
        datum => {
            writer.out.push_str(": ");
            writer.json(datum);
        }
    }
    writer.out.push('\n');
}
