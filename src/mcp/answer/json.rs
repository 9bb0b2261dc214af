//! The JSON form: one object, with `notices` first.

use super::writer::{Limits, Writer, push_escaped};
use super::{Answer, Layout, Part, RESULT, table};

pub(super) fn render(answer: &Answer, limits: Limits, budget: usize) -> String {
    object(answer, limits, budget, |json, notices| {
        json.push_str("\"notices\":");
        push_strings(json, notices.iter().map(String::as_str));
    })
}

pub(super) fn render_keyed(answer: &Answer, key: &str, limits: Limits, budget: usize) -> String {
    object(answer, limits, budget, |json, notices| {
        json.extend(["\"", key, "\":\""]);
        push_escaped(json, &notices.join(" | "));
        json.push('"');
    })
}

/// The bare array of an answer that is one. With a warning it stays an object, so that nothing goes unsaid.
pub(super) fn without_wrapping(json: String, answer: &Answer) -> String {
    let is_array = matches!(&answer.parts[..], [only] if only.name == RESULT && only.layout == Layout::Table);
    let array = json.strip_prefix(&format!("{{\"{RESULT}\":")).and_then(|rest| rest.strip_suffix('}'));
    array.filter(|_| is_array).map(str::to_owned).unwrap_or(json)
}

fn object(answer: &Answer, limits: Limits, budget: usize, push_notices: impl Fn(&mut String, &[String])) -> String {
    let mut writer = Writer::new(limits, budget);
    writer.answer(answer, true, part);
    let mut json = String::from("{");
    if !writer.notices.is_empty() {
        push_notices(&mut json, &writer.notices);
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
