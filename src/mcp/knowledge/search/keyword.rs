//! Scoring by the question's words.

use serde_json::{Value, json};

use crate::mcp::knowledge::collection::Collection;
use crate::mcp::knowledge::fields::Role;
use crate::mcp::knowledge::format::{ALL_WORDS, name_parts};

/// Each word is up to six clauses, and a cluster allows 1,024.
const MOST_WORDS: usize = 150;
/// What questions are built with. Many are rare in documents, so BM25 would take them for telling words.
const FILLER: &str = "a about am an and any anyone are as at be been being but by can could did do does for from had \
    has have how i if in into is it me my of on or our should so that the there these this to was we were what when \
    where which who whom whose why will with would you";
const TITLE_WEIGHT: f64 = 0.3;
/// For two words that stand together as they do in the question.
const PAIR_WEIGHT: f64 = 0.1;

pub struct Question<'a> {
    pub text: &'a str,
    is_cut: bool,
    words: Vec<&'a str>,
}

/// In Chinese, Japanese and Korean each character counts as a word.
pub fn is_unspaced(c: char) -> bool {
    c >= '\u{2e80}'
}

impl<'a> Question<'a> {
    pub fn new(whole: &'a str) -> Self {
        let mut is_inside = false;
        let mut starts = whole.char_indices().filter(|(_, c)| {
            let was_inside = std::mem::replace(&mut is_inside, c.is_alphanumeric() && !is_unspaced(*c));
            !was_inside && (c.is_alphanumeric() || !c.is_ascii())
        });
        let text = &whole[..starts.nth(MOST_WORDS).map_or(whole.len(), |(at, _)| at)];
        let is_telling = |word: &&str| {
            let word = word.trim_matches(|c: char| !c.is_alphanumeric());
            !word.is_empty() && !FILLER.split(' ').any(|filler| filler.eq_ignore_ascii_case(word))
        };
        let words: Vec<_> = text.split_whitespace().filter(is_telling).collect();
        Self { text, is_cut: text.len() < whole.len(), words: if words.is_empty() { vec![text] } else { words } }
    }

    pub fn words(&self) -> &[&str] {
        &self.words
    }

    pub fn notice(&self) -> Option<String> {
        self.is_cut.then(|| format!("Only the question's first {MOST_WORDS} words were used."))
    }

    pub fn query(&self, collection: &Collection<'_>) -> Value {
        let words = self.words.iter().copied().chain(name_parts(self.text)).collect::<Vec<_>>().join(" ");
        let field = |role| collection.fields.get(role);
        let main = field(Role::Text).filter(|_| !collection.is_ingested).unwrap_or(ALL_WORDS);
        let mut clauses = vec![json!({"match": {main: words}})];
        for field in [Role::Title, Role::Heading].into_iter().filter_map(field) {
            clauses.push(json!({"match": {field: {"query": words, "boost": TITLE_WEIGHT}}}));
        }
        for pair in self.words.windows(2) {
            clauses.push(json!({"match_phrase": {main: {"query": pair.join(" "), "slop": 1, "boost": PAIR_WEIGHT}}}));
        }
        // A pasted error message should find the passage that quotes it.
        clauses.push(json!({"match_phrase": {main: self.text}}));
        json!({"bool": {"should": clauses}})
    }
}
