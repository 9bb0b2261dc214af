//! The JSON form: one object, with `notices` first.

use super::writer::{Limits, Writer, push_escaped};
use super::{Answer, Layout, Part, table};

pub(super) fn render(answer: &Answer, limits: Limits, budget: usize) -> String {
    let mut writer = Writer::new(limits, budget);
    writer.answer(answer, true, part);
    let mut json = String::from("{");
    if !writer.notices.is_empty() {
        json.push_str("\"notices\":");
        push_strings(&mut json, writer.notices.iter().map(String::as_str));
        json.push(',');
    }
    json.push_str(&writer.out);
    if json.ends_with(',') {
        json.pop();
    }
    json + "}"
}

fn part(writer: &mut Writer, part: &Part, shown: usize) {
    writer.string(&part.name);
    writer.out.push(':');
    match part.layout {
        Layout::Value => writer.json(&part.datum),
        Layout::Table => {
            writer.out.push('[');
            writer.separated(&part.datum.items()[..shown], shown, Writer::json);
            writer.out.push(']');
        }
        Layout::Lines => {
            let start = writer.out.len();
            table::write(writer, &part.datum.items()[..shown]);
            let lines = writer.out.split_off(start);
            push_strings(&mut writer.out, lines.lines());
        }
    }
    writer.out.push(',');
}

fn push_strings<'a>(out: &mut String, strings: impl Iterator<Item = &'a str>) {
    out.push('[');
    for (position, text) in strings.enumerate() {
        out.push_str(if position == 0 { "\"" } else { ",\"" });
        push_escaped(out, text);
        out.push('"');
    }
    out.push(']');
}
