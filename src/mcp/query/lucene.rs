//! Finding the `field:value` terms of a Lucene query string. The cluster, not this, judges its syntax.

use super::Kind;

#[derive(Default)]
pub struct Parsed<'a> {
    pub terms: Vec<Term<'a>>,
    /// Whether some words name no field.
    pub has_bare_terms: bool,
}

pub struct Term<'a> {
    pub field: String,
    pub kind: Kind,
    /// The word or phrase, unless it is a group, range or pattern.
    pub value: Option<String>,
    /// The term as it was written.
    pub source: &'a str,
    pub negated: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    /// An operator or a parenthesis.
    Sign(&'a str),
    /// A word, phrase or pattern that names no field.
    Word(&'a str),
    Term {
        name: &'a str,
        value: &'a str,
        source: &'a str,
    },
}

impl<'a> Token<'a> {
    pub fn source(self) -> &'a str {
        let (Self::Sign(source) | Self::Word(source) | Self::Term { source, .. }) = self;
        source
    }

    pub fn negates(self) -> bool {
        matches!(self, Self::Sign("NOT" | "-" | "!"))
    }
}

pub fn tokens(query: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = query.trim_start();
    std::iter::from_fn(move || {
        let length = if "()+-!".contains(rest.chars().next()?) { 1 } else { token_length(rest, true) };
        let token = match &rest[..length] {
            sign @ ("NOT" | "-" | "!" | "AND" | "OR" | "&&" | "||" | "+" | "(" | ")") => Token::Sign(sign),
            name if let Some(after) = rest[length..].trim_start().strip_prefix(':') => {
                let after = after.trim_start();
                let value = &after[..token_length(after, false)];
                Token::Term { name, value, source: &rest[..rest.len() - after.len() + value.len()] }
            }
            word => Token::Word(word),
        };
        rest = rest[token.source().len()..].trim_start();
        Some(token)
    })
}

pub fn parse(query: &str) -> Parsed<'_> {
    let mut parsed = Parsed::default();
    let (mut negates_next, mut groups) = (false, vec![false]);
    for token in tokens(query) {
        let negated = negates_next ^ groups.last().is_some_and(|negated| *negated);
        match token {
            Token::Sign("(") => groups.push(negated),
            Token::Sign(")") => drop(groups.pop()),
            Token::Sign(_) | Token::Term { source: "*:*", .. } => {}
            Token::Term { name, value, source } => parsed.terms.push(term(name, value, source, negated)),
            Token::Word(word) => parsed.has_bare_terms |= word != "*" && !word.starts_with(['^', '~']),
        }
        negates_next = token.negates();
    }
    parsed
}

fn term<'a>(name: &str, value: &str, source: &'a str, negated: bool) -> Term<'a> {
    let (field, kind, value) = match value.chars().next() {
        _ if name == "_exists_" && !value.starts_with('(') => (value, Kind::Other, None),
        _ if value == "*" => (name, Kind::Other, None),
        Some('[' | '{' | '<' | '>') => (name, Kind::Range, None),
        Some('"') => (name, Kind::FullText, value[1..].strip_suffix('"')),
        Some('(' | '/') | None => (name, Kind::FullText, None),
        Some(_) => (name, Kind::FullText, Some(value).filter(|word| !word.contains(['*', '?', '~', '^']))),
    };
    Term { field: unescape(field), kind, value: value.map(unescape), source, negated }
}

/// The length of the word, phrase, pattern, range or group at the start. It is at least one character.
fn token_length(text: &str, ends_at_colon: bool) -> usize {
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            _ if quote.is_some() => quote = quote.filter(|quote| *quote != c),
            '"' => quote = Some(c),
            '/' if at == 0 => quote = Some(c),
            '(' | '[' | '{' if at == 0 || depth > 0 => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            _ if at > 0 && depth == 0 && (c.is_whitespace() || c == '(' || c == ')' || (c == ':' && ends_at_colon)) => {
                return at;
            }
            _ => {}
        }
    }
    text.len()
}

pub fn unescape(text: &str) -> String {
    let mut chars = text.chars();
    std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) })).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Kind, parse};

    #[test]
    fn finds_each_field_with_its_value_and_sense() {
        let parsed = parse(
            r#"level:error AND NOT (host.name : "web 1" OR -a\ b:x\:y) took:[1 TO 5} _exists_:user url:/a:b/ tag:(x OR y)"#,
        );
        let found: Vec<_> = parsed
            .terms
            .iter()
            .map(|term| (term.field.as_str(), term.kind, term.value.as_deref(), term.negated))
            .collect();
        let expected = [
            ("level", Kind::FullText, Some("error"), false),
            ("host.name", Kind::FullText, Some("web 1"), true),
            ("a b", Kind::FullText, Some("x:y"), false),
            ("took", Kind::Range, None, false),
            ("user", Kind::Other, None, false),
            ("url", Kind::FullText, None, false),
            ("tag", Kind::FullText, None, false),
        ];
        assert_eq!(found, expected);
        assert!(!parsed.has_bare_terms);
    }

    #[test]
    fn a_colon_in_a_phrase_names_no_field() {
        let parsed = parse(r#""error: disk full" *:*"#);
        assert!(parsed.terms.is_empty() && parsed.has_bare_terms);
    }

    proptest! {
        #![proptest_config(crate::mcp::seeded())]

        #[test]
        fn any_text_yields_only_its_own_pieces(query in r#"([a-cé :()\[\]{}"\\/*+!-]|NOT |AND ){0,40}"#) {
            prop_assert!(parse(&query).terms.iter().all(|term| query.contains(term.source) && term.source.contains(':')));
        }
    }
}
