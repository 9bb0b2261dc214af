//! Lucene that the cluster accepts, and reads otherwise than it was likely meant.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::lucene::{Token, tokens, unescape};
use super::{Inspection, zero};
use crate::mcp::fields::Fields;
use crate::mcp::names::short;

const MOST_PROBED_WORDS: usize = 4;
const COMPARING: [char; 4] = ['<', '>', '=', '!'];

/// The options of each `query_string` in a query. Those in a nested query can't be probed alone.
pub fn query_strings(query: &Value) -> Vec<Value> {
    match query {
        Value::Array(items) => items.iter().flat_map(query_strings).collect(),
        Value::Object(members) => (members.iter())
            .flat_map(|(name, inner)| match name.as_str() {
                "query_string" if inner["query"].is_string() => vec![inner.clone()],
                "nested" => Vec::new(),
                _ => query_strings(inner),
            })
            .collect(),
        _ => Vec::new(),
    }
}

impl Inspection<'_> {
    pub async fn slips(&self) -> Vec<String> {
        if self.query_strings.is_empty() {
            return Vec::new();
        }
        let fields = self.fields().await.unwrap_or_default();
        let (mut notices, mut probes) = (Vec::new(), Vec::new());
        for options in &self.query_strings {
            let query = options["query"].as_str().unwrap_or_default();
            let joins_by_and = options["default_operator"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("and"));
            notices.extend(of_syntax(query, joins_by_and));
            let room = MOST_PROBED_WORDS - probes.len();
            let words = compound_words(query, &fields).take(room);
            probes.extend(words.map(|(name, word)| self.split_word(options, &fields, name, word)));
        }
        notices.extend(join_all(probes).await.into_iter().flatten());
        notices
    }

    /// Only the analyser knows where a word splits, so this asks whether quoting it would match less.
    async fn split_word(&self, options: &Value, fields: &Fields, name: Option<&str>, word: &str) -> Option<String> {
        let prefix = name.map(|name| format!("{name}:")).unwrap_or_default();
        let (written, quoted) = (format!("{prefix}{word}"), format!("{prefix}\"{word}\""));
        let [loose, strict] = [&written, &quoted].map(|text| {
            let mut options = options.clone();
            options["query"] = text.as_str().into();
            json!({"query_string": options})
        });
        zero::matches(self, &json!({"bool": {"filter": loose, "must_not": strict}})).await.filter(|more| *more)?;
        let exact = name.and_then(|name| fields.keyword_of(name));
        let exact = exact.map(|keyword| format!(", or `{keyword}:\"{}\"` for the exact value", short(word)));
        Some(format!(
            "`{}` also matches other values: in text it splits into words that match separately. Write `{}`{}.",
            short(&written),
            short(&quoted),
            exact.unwrap_or_default()
        ))
    }
}

/// The unquoted words that an analyser may split, each with its field.
fn compound_words<'a>(query: &'a str, fields: &Fields) -> impl Iterator<Item = (Option<&'a str>, &'a str)> {
    let words = tokens(query).flat_map(|token| match token {
        Token::Word(word) => vec![(None, word)],
        Token::Term { name, value, .. } if fields.get(&unescape(name)).is_some_and(|field| field.is_text()) => {
            let inside = if value.starts_with('(') { tokens(value).collect() } else { vec![Token::Word(value)] };
            inside.into_iter().filter(|it| matches!(it, Token::Word(_))).map(|it| (Some(name), it.source())).collect()
        }
        _ => Vec::new(),
    });
    words.filter(|(_, word)| {
        let is_plain = !word.starts_with(['/', '[', '{']) && !word.contains(['"', '*', '?', '~', '^', '<', '>', '=']);
        is_plain && word.split(|c: char| !c.is_ascii_alphanumeric()).ne([*word])
    })
}

/// The first slip that shows in the text alone. The later ones often follow from it.
fn of_syntax(query: &str, joins_by_and: bool) -> Option<String> {
    let tokens: Vec<_> = tokens(query).collect();
    let in_group = |token: &Token<'_>| match token {
        Token::Term { value, .. } if value.starts_with('(') => small_operator(&Vec::from_iter(self::tokens(value))),
        _ => None,
    };
    (0..tokens.len())
        .find_map(|at| comparison(&tokens[at..]))
        .or_else(|| tokens.iter().find_map(|token| path(*token)))
        .or_else(|| small_operator(&tokens))
        .or_else(|| tokens.iter().find_map(in_group))
        .or_else(|| missing_operator(&tokens).filter(|_| !joins_by_and))
}

/// Such as `code >= 500` or `code:> 5` at the start.
fn comparison(tokens: &[Token<'_>]) -> Option<String> {
    let (name, first) = match *tokens.first()? {
        Token::Word(word) => word.split_at(word.find(COMPARING).unwrap_or(word.len())),
        Token::Term { name, value, .. } if value.chars().all(|c| COMPARING.contains(&c)) => (name, value),
        _ => return None,
    };
    // The sign may be spread over three tokens, as in `!`, `=` and `500`.
    let (mut rest, mut following) = (first.to_owned(), tokens[1..].iter().take(3));
    while rest.chars().all(|c| COMPARING.contains(&c)) {
        rest += following.next()?.source();
    }
    let value = rest.trim_start_matches(COMPARING);
    let meant = match &rest[..rest.len() - value.len()] {
        "=" | "==" => format!("{name}:{value}"),
        "!=" | "<>" => format!("NOT {name}:{value}"),
        sign @ ("<" | "<=" | ">" | ">=") => format!("{name}:{sign}{value}"),
        _ => return None,
    };
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._-@".contains(c));
    is_name.then(|| {
        let (name, meant) = (short(name), short(&meant));
        format!("Lucene reads the comparison of `{name}` as words to search for. Write `{meant}`, or quote a phrase.")
    })
}

/// Such as `url:/api/orders`, which is the regular expression `api` or the word `orders` in any field.
fn path(token: Token<'_>) -> Option<String> {
    let (Token::Word(value) | Token::Term { value, .. }) = token else { return None };
    let rest = value.strip_prefix('/').filter(|rest| !rest.contains('\\'))?.split_once('/')?.1;
    (!rest.is_empty() && !rest.starts_with(['^', '~'])).then(|| {
        let source = token.source();
        let prefix = &source[..source.len() - value.len()];
        // Inside quotes a wildcard is a plain character.
        let meant = if value.contains('*') { value.replace('/', "\\/") } else { format!("\"{value}\"") };
        let (source, meant) = (short(source), short(&format!("{prefix}{meant}")));
        format!("Lucene reads `{source}` as a regular expression between the slashes, and a word. Write `{meant}`.")
    })
}

fn small_operator(tokens: &[Token<'_>]) -> Option<String> {
    let is = |word: &str, operator| word.eq_ignore_ascii_case(operator);
    let word = tokens.windows(2).enumerate().find_map(|(at, pair)| match *pair {
        [Token::Word(word), _] if at > 0 && (is(word, "and") || is(word, "or")) => Some(word),
        // Before a plain word it is more likely prose, as in `not found`.
        [Token::Word(word), Token::Term { .. } | Token::Sign("(")] if is(word, "not") => Some(word),
        _ => None,
    })?;
    let operator = word.to_uppercase();
    Some(format!("`{word}` is searched for as a word, and is no operator. Write {operator}, or quote a phrase."))
}

fn missing_operator(tokens: &[Token<'_>]) -> Option<String> {
    let is_marked = |at: usize| at > 0 && (tokens[at - 1].negates() || tokens[at - 1] == Token::Sign("+"));
    let (_, pair) = tokens.windows(2).enumerate().filter(|(at, _)| !is_marked(*at)).find(|(_, pair)| match **pair {
        [Token::Term { name: left, .. }, Token::Term { name: right, .. }] => left != right,
        [Token::Term { .. }, Token::Word(word)] => !word.starts_with(['^', '~']),
        [Token::Word(_), Token::Term { .. }] => true,
        _ => false,
    })?;
    let [left, right] = [pair[0], pair[1]].map(|token| short(token.source()));
    Some(format!("`{left}` and `{right}` need not both match. Write AND or OR between them, or quote a phrase."))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::of_syntax;

    #[test]
    fn says_what_was_likely_meant() {
        for (query, advice) in [
            ("level:error and depot:Bergen", "Write AND,"),
            ("not level:error", "Write NOT,"),
            ("level:(warn or error)", "Write OR,"),
            ("a:b AND code >= 500", "`code:>=500`"),
            ("code>5", "`code:>5`"),
            ("code:< 5", "`code:<5`"),
            ("code != 5", "`NOT code:5`"),
            (r#"depot = "Mo i Rana""#, r#"`depot:"Mo i Rana"`"#),
            ("level:error depot:Bergen", "need not both"),
            ("a:b AND url:/api/orders", r#"`url:"/api/orders"`"#),
            ("/api/ord*", r"`\/api\/ord*`"),
            ("message:disk full", "`message:disk` and `full`"),
        ] {
            let notice = of_syntax(query, false).unwrap_or_default();
            assert!(notice.contains(advice), "{query}: {notice}");
        }
    }

    #[test]
    fn sound_queries_pass() {
        let sound = ["a:>=5 AND NOT b:c", "not found", r#""a and b = c""#, "a:1 a:2", "+a:1 b:2", "a:1 -b:2", "a !b"];
        for query in sound.into_iter().chain(["url:a=b", "a:[1 TO 5] OR (b:c)^2", "a:(b c)"]) {
            assert_eq!(of_syntax(query, false), None, "{query}");
        }
        for query in ["a:/b.*/", "a:/b/^2", r"a:/b\/c/", r"a:\/b\/c", r#"a:"/b/c""#] {
            assert_eq!(of_syntax(query, false), None, "{query}");
        }
        assert_eq!(of_syntax("a:1 b:2", true), None);
    }

    proptest! {
        #![proptest_config(crate::mcp::seeded())]

        #[test]
        fn a_phrase_has_no_slip(text in r"([aé :()<>=!+-]|and |not ){0,30}") {
            of_syntax(&text, false);
            let phrase = format!("a:\"{text}\"");
            prop_assert_eq!(of_syntax(&phrase, false), None);
        }
    }
}
