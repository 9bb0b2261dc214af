//! Telling a message's wording from its values, by their look alone.

use std::ops::Range;

use super::Outline;

/// A message's kind shows long before this.
const LONGEST_LINE: usize = 2000;
/// They belong to the number before them, since a program picks the unit by the number's size.
const UNITS: [&str; 26] = [
    "b", "kb", "mb", "gb", "tb", "kib", "mib", "gib", "tib", "byte", "bytes", "ns", "us", "µs", "ms", "s", "sec",
    "secs", "second", "seconds", "min", "minute", "minutes", "h", "hour", "hours",
];
const CALENDAR_WORDS: [&str; 21] = [
    "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep",
    "Oct", "Nov", "Dec", "UTC", "GMT",
];

/// A message's first line. The rest is mostly a stack trace.
pub struct Line<'a> {
    text: &'a str,
    /// Where each word is. One `None` stands for a run of values.
    places: Vec<Option<Range<usize>>>,
}

impl<'a> Line<'a> {
    pub fn new(message: &'a str) -> Self {
        let text = message.trim_start().lines().next().unwrap_or_default();
        let text = text[..text.floor_char_boundary(LONGEST_LINE)].trim_end();
        let mut places: Vec<Option<Range<usize>>> = Vec::new();
        for span in spans(text) {
            let (word, follows_value) = (&text[span.clone()], places.last() == Some(&None));
            let is_unit = follows_value && UNITS.iter().any(|unit| unit.eq_ignore_ascii_case(word));
            if !is_unit && !is_value(word) && !is_part_of_address(text, &span) {
                places.push(Some(span));
            } else if !follows_value {
                places.push(None);
            }
        }
        Self { text, places }
    }

    pub fn outline(&self) -> Outline<'a> {
        self.places.iter().map(|place| place.clone().map(|span| &self.text[span])).collect()
    }

    /// The line in pieces: the words that the outline keeps, and what lies around them.
    pub fn cut_at(&self, outline: &Outline<'_>) -> Vec<&'a str> {
        let mut words = self.places.iter().flatten();
        let kept = outline.iter().flatten().filter_map(|word| words.find(|span| self.text[(*span).clone()] == **word));
        let (mut pieces, mut end) = (Vec::new(), 0);
        for span in kept {
            pieces.extend([&self.text[end..span.start], &self.text[span.clone()]]);
            end = span.end;
        }
        pieces.push(&self.text[end..]);
        pieces
    }
}

/// The stretches between blanks, brackets and other separators, less the punctuation at their end.
fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut start = 0;
    while let Some(skipped) = text[start..].find(|c: char| c.is_alphanumeric() || matches!(c, '/' | '\\')) {
        start += skipped;
        let rest = &text[start..];
        let mut length = rest.find(|c| ends_address(c) || matches!(c, '=' | ':')).unwrap_or(rest.len());
        if rest[..length].contains('/') || rest[length..].starts_with("://") || rest[length..].starts_with(":\\") {
            length = rest.find(ends_address).unwrap_or(rest.len());
        } else if let Some(dots) = rest[..length].find("..") {
            length = dots;
        }
        spans.push(start..start + rest[..length].trim_end_matches(['.', '!', '?', ':']).len());
        start += length;
    }
    spans
}

fn ends_address(c: char) -> bool {
    c.is_whitespace() || "\"'`,;|()[]{}<>，：；（）。".contains(c)
}

fn is_value(word: &str) -> bool {
    let is_path = word.starts_with('/') || word.contains('\\') || word.matches('/').count() > 1;
    let is_hex = word.len() >= 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    // A class or a constant ends in a part with capitals, and is wording. A host or a file does not.
    let is_dotted_name = word.rsplit_once('.').is_some_and(|(rest, last)| {
        let is_long_enough = rest.contains('.') || (rest.len() > 1 && (2..=3).contains(&last.len()));
        is_long_enough && last.bytes().all(|byte| byte.is_ascii_lowercase())
    });
    word.contains(|c: char| c.is_ascii_digit() || c == '@')
        || is_path
        || is_hex
        || is_dotted_name
        || CALENDAR_WORDS.contains(&word)
}

/// A group of a MAC or IPv6 address may happen to have no digit.
fn is_part_of_address(text: &str, span: &Range<usize>) -> bool {
    let is_hex = |c: char| c.is_ascii_hexdigit();
    let follows = text[..span.start].strip_suffix(':').is_some_and(|before| before.ends_with(is_hex));
    let leads = text[span.end..].strip_prefix(':').is_some_and(|after| after.starts_with(is_hex));
    matches!(span.len(), 2 | 4) && text[span.clone()].chars().all(is_hex) && (follows || leads)
}

/// A participle or an exception says what happened, so a few others in its place make it no name.
pub fn may_be_name(word: &str) -> bool {
    let ends_with = |ending: &&str| {
        let tail = word.len().checked_sub(ending.len()).and_then(|at| word.get(at..));
        word.len() > 5 && tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending))
    };
    !["ed", "ing", "exception", "error"].iter().any(ends_with)
}
