//! Writing values as compact JSON under limits. Both forms of an answer are built on this.

use std::fmt::Write;

use super::{Answer, Datum, Layout, MARKS, Part, counted};

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub rows: usize,
    /// Of a table whose sequel gets the rest.
    pub paged_rows: usize,
    pub chars: usize,
    pub items: usize,
    /// Of an object, of a table's row, and of the answer itself.
    pub members: usize,
    pub keeps_expendable: bool,
}

pub(super) struct Writer {
    pub out: String,
    pub limits: Limits,
    budget: usize,
    /// What had to be said about cuts.
    pub notices: Vec<String>,
    clipped: bool,
    cut: bool,
}

/// How one form writes a part.
pub(super) type WritePart = fn(&mut Writer, &Part, usize);

impl Writer {
    pub fn new(limits: Limits, budget: usize) -> Self {
        Self { out: String::new(), limits, budget, notices: Vec::new(), clipped: false, cut: false }
    }

    /// Past the budget the attempt has failed, and loops stop so that a huge reply costs little.
    pub fn is_full(&self) -> bool {
        self.out.len() > self.budget
    }

    pub fn room(&self) -> usize {
        self.budget.saturating_sub(self.out.len())
    }

    /// Fails the attempt, for something that is known not to fit.
    pub fn give_up(&mut self) {
        self.out.push_str(&"\n".repeat(self.room() + 8));
    }

    pub fn note_clipped(&mut self) {
        self.clipped = true;
    }

    /// Writes the parts, and collects the notices: the answer's own, then those about cuts.
    pub fn answer(&mut self, answer: &Answer, is_json: bool, write: WritePart) {
        self.notices.clone_from(&answer.notices);
        // The few parts that an output schema requires always stay.
        let kept = self.limits.members.max(12);
        let mut left_out = Vec::new();
        for (position, part) in answer.parts.iter().filter(|part| is_json || !part.json_only).enumerate() {
            if position >= kept || (part.expendable && !self.limits.keeps_expendable) {
                left_out.push(part.name.as_str());
            } else if !self.is_full() {
                self.part(part, is_json, write);
            }
        }
        match left_out.as_slice() {
            [] => {}
            [name] => self.notices.push(format!("`{name}` did not fit.")),
            [name, others @ ..] => {
                self.notices.push(format!("`{name}` and {} did not fit.", counted(others.len(), "other part")))
            }
        }
        if self.clipped {
            self.notices.push("Values are clipped where … stands.".to_owned());
        }
        if self.clipped || self.cut || !left_out.is_empty() {
            self.notices.push(answer.advice.as_deref().unwrap_or("Ask for less to see the rest.").to_owned());
        }
    }

    fn part(&mut self, part: &Part, is_json: bool, write: WritePart) {
        let rows = part.datum.items().len();
        let shown = match &part.datum {
            _ if part.layout != Layout::Value && part.sequel.is_some() => {
                rows.min(self.limits.rows).min(self.limits.paged_rows)
            }
            _ if part.layout != Layout::Value => rows.min(self.limits.rows),
            Datum::Text(text) => text.chars().take(self.limits.chars).count(),
            Datum::Object(members) => members.len().min(self.limits.members),
            _ => rows.min(self.limits.items),
        };
        write(self, part, shown);
        if let Some(sequel) = &part.sequel {
            let sequel = sequel(shown);
            self.notices.extend(sequel.notices);
            // A cursor that was clipped would be worse than none.
            let limits = self.limits;
            self.limits.chars = self.budget;
            sequel.parts.iter().filter(|part| is_json || !part.json_only).for_each(|part| write(self, part, 0));
            self.limits = limits;
        } else if part.layout != Layout::Value && shown < rows {
            self.notices.push(format!("Only {shown} of the {rows} rows of `{}` fit.", part.name));
            self.cut = true;
        }
    }

    pub fn json(&mut self, datum: &Datum) {
        match datum {
            Datum::Null => self.out.push_str("null"),
            Datum::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            Datum::Number(digits) => self.out.push_str(digits),
            Datum::Text(text) | Datum::Numeral(text) => self.string(text),
            Datum::List(items) => {
                self.out.push('[');
                let rest = self.separated(items, self.limits.items, Self::json);
                if rest > 0 {
                    let _ = write!(self.out, ",\"…{rest} more items\"");
                }
                self.out.push(']');
            }
            Datum::Object(members) => {
                self.out.push('{');
                let rest = self.separated(members, self.limits.members, |writer, (key, value)| {
                    writer.string(key);
                    writer.out.push(':');
                    writer.json(value);
                });
                if rest > 0 {
                    let _ = write!(self.out, ",\"…\":\"{rest} more fields\"");
                }
                self.out.push('}');
            }
        }
    }

    /// Writes up to `limit` entries with commas between them, and returns how many are left.
    pub fn separated<T>(&mut self, entries: &[T], limit: usize, write: impl Fn(&mut Self, &T)) -> usize {
        for (position, entry) in entries.iter().take(limit).enumerate() {
            if self.is_full() {
                break;
            }
            if position > 0 {
                self.out.push(',');
            }
            write(self, entry);
        }
        self.clipped |= entries.len() > limit;
        entries.len().saturating_sub(limit)
    }

    pub fn string(&mut self, text: &str) {
        self.out.push('"');
        let limit = self.limits.chars;
        match (text.len() > limit).then(|| text.char_indices().nth(limit)).flatten() {
            None => push_escaped(&mut self.out, text),
            Some((end, _)) => {
                push_escaped(&mut self.out, &text[..end]);
                let _ = write!(self.out, "…[{limit} of {} characters]", text.chars().count());
                // The match is why the value was asked for.
                if let Some(mark) = text.find(MARKS.0).filter(|mark| *mark >= end) {
                    let start = text.floor_char_boundary(mark.saturating_sub(limit / 8)).max(end);
                    push_escaped(&mut self.out, &text[start..text.floor_char_boundary(mark + limit / 4 + 32)]);
                    self.out.push('…');
                }
                self.clipped = true;
            }
        }
        self.out.push('"');
    }
}

/// Whether a character could start a new line or hide in one.
pub(super) fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

pub(super) fn push_escaped(out: &mut String, text: &str) {
    // Without early exit this scan is vectorised, and most text passes it.
    if text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' ' | b'!' | b'#'..=b'[' | b']'..=b'~')) {
        return out.push_str(text);
    }
    for c in text.chars() {
        match c {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if is_unprintable(c) => drop(write!(out, "\\u{:04x}", u32::from(c))),
            _ => out.push(c),
        }
    }
}
