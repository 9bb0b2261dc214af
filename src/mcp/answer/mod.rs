//! What a tool has to say, and the one renderer that says it within the budget.
//!
//! A handler builds an [`Answer`]. `fit` looks for the loosest limits under which `text` and `json`
//! write it small enough.

mod amounts;
mod datum;
mod fit;
pub mod fold;
mod json;
mod legend;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod writer;

use compact_str::CompactString;

pub use amounts::{byte_size, counted, rounded, time_span};
pub(crate) use datum::record;
pub use datum::{Datum, Members, object};
pub use fit::{Format, clip_to_bytes};

/// What a match is wrapped in.
pub const MARKS: (&str, &str) = ("<em>", "</em>");

/// The name of a table that is the whole answer, which the keyed form gives as a bare array.
pub const RESULT: &str = "result";

/// Notices, which always come first, and then named parts.
#[derive(Default)]
pub struct Answer {
    notices: Vec<String>,
    parts: Vec<Part>,
    /// How to ask for less, or for the rest, said after a cut.
    advice: Option<String>,
}

/// A named value or table.
pub struct Part {
    name: CompactString,
    datum: Datum,
    layout: Layout,
    json_only: bool,
    expendable: bool,
    sequel: Option<Sequel>,
}

/// Says what follows from how many rows, items or characters of a part were shown.
type Sequel = Box<dyn Fn(usize) -> Answer + Send>;

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Value,
    Table,
    /// A table that JSON holds as the lines of its text, which spares a key for every cell.
    Lines,
}

impl Answer {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds something that the reader must know before trusting the rest.
    pub fn notice(mut self, notice: impl Into<String>) -> Self {
        let notice = notice.into();
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
        self
    }

    pub fn notices(self, notices: impl IntoIterator<Item = impl Into<String>>) -> Self {
        notices.into_iter().fold(self, Self::notice)
    }

    /// Adds a named value, unless it is null.
    pub fn fact(self, name: &str, value: impl Into<Datum>) -> Self {
        match value.into() {
            Datum::Null => self,
            value => self.part(Part::value(name, value)),
        }
    }

    /// Adds each member of an object as a fact, nulls too.
    pub fn facts(self, object: Datum) -> Self {
        object.into_members().into_iter().fold(self, |answer, (name, value)| answer.part(Part::value(&name, value)))
    }

    /// Adds a table, unless it has no rows.
    pub fn table(self, name: &str, rows: impl IntoIterator<Item = Datum>) -> Self {
        let table = Part::table(name, rows);
        if table.datum.items().is_empty() { self } else { self.part(table) }
    }

    pub fn part(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    /// Sets what is said after a cut: the call that gets less, or the rest.
    pub fn after_cut(mut self, advice: impl Into<String>) -> Self {
        self.advice = Some(advice.into());
        self
    }

    /// Marks every notice and part as belonging to one section of a larger answer.
    pub fn under(mut self, section: &str) -> Self {
        self.notices.iter_mut().for_each(|notice| *notice = format!("{section}: {notice}"));
        self.parts.iter_mut().for_each(|part| part.name = format!("{section}.{}", part.name).into());
        self
    }

    pub fn only_notices(self) -> Self {
        Self::new().notices(self.notices)
    }

    pub fn reworded(mut self, reword: fn(&str) -> String) -> Self {
        self.notices.iter_mut().chain(&mut self.advice).for_each(|notice| *notice = reword(notice));
        self
    }

    /// Keeps a part whose name is data from passing for the notices, which JSON holds under this key.
    pub fn apart_from(mut self, key: &str) -> Self {
        self.parts.iter_mut().filter(|part| part.name == key).for_each(|part| part.name.push_str(" (data)"));
        self
    }

    /// Appends another answer's notices and parts.
    pub fn and(mut self, other: Self) -> Self {
        self.parts.extend(other.parts);
        self.advice = self.advice.or(other.advice);
        self.notices(other.notices)
    }
}

impl Part {
    pub fn value(name: &str, datum: Datum) -> Self {
        Self { name: name.into(), datum, layout: Layout::Value, json_only: false, expendable: false, sequel: None }
    }

    /// Rows are objects. In text their nested members become dotted columns.
    pub fn table(name: &str, rows: impl IntoIterator<Item = Datum>) -> Self {
        Self { layout: Layout::Table, ..Self::value(name, rows.into_iter().collect()) }
    }

    /// A table that stays as lean in JSON as it is in text.
    pub fn lines(name: &str, rows: impl IntoIterator<Item = Datum>) -> Self {
        Self { layout: Layout::Lines, ..Self::table(name, rows) }
    }

    /// For what an output schema requires and the text already says.
    pub fn json_only(self) -> Self {
        Self { json_only: true, ..self }
    }

    /// Left out whole before anything else is cut.
    pub fn expendable(self) -> Self {
        Self { expendable: true, ..self }
    }

    /// Supplies the notices and facts that depend on how much was shown, in place of the usual notice of a cut.
    pub fn sequel(self, sequel: impl Fn(usize) -> Answer + Send + 'static) -> Self {
        Self { sequel: Some(Box::new(sequel)), ..self }
    }
}
