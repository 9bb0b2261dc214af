//! Whether an SQL statement only reads. OpenSearch can be set to run a `DELETE`.

use crate::mcp::names;

const READING: [&str; 5] = ["select", "show", "describe", "desc", "explain"];

/// With no parser for either dialect, it admits only what plainly is one reading statement.
pub fn only_reads(statement: &str) -> Result<(), String> {
    let words =
        words(statement).ok_or("the statement has a `;`, a backslash, or a quote or comment that is unclear")?;
    let is = |word: &str, keyword: &str| word.eq_ignore_ascii_case(keyword);
    match words.first() {
        Some(first) if !READING.iter().any(|keyword| is(first, keyword)) => {
            Err(format!("a `{}` statement may change data", names::short(first)))
        }
        Some(_) if words.windows(2).any(|pair| is(pair[0], "delete") && is(pair[1], "from")) => {
            Err("the statement holds a DELETE".to_owned())
        }
        Some(_) => Ok(()),
        None => Err("the statement is empty".to_owned()),
    }
}

/// The words outside quotes and comments. Nothing where the dialects could disagree on what those are.
fn words(statement: &str) -> Option<Vec<&str>> {
    let (mut words, mut rest) = (Vec::new(), statement.trim_end().trim_end_matches(';'));
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        rest = match first {
            ';' | '\\' => return None,
            '\'' | '"' | '`' => after.split_once(first).filter(|(text, _)| !text.ends_with('\\'))?.1,
            '/' if after.starts_with("*!") => return None,
            '/' if after.starts_with('*') => after[1..].split_once("*/").filter(|(text, _)| !text.contains("/*"))?.1,
            '-' if after.starts_with("- ") => after.split_once(['\n', '\r']).map_or("", |(_, rest)| rest),
            _ if first.is_alphanumeric() => {
                let (word, rest) =
                    rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()));
                words.push(word);
                rest
            }
            // Some dialects take what follows for a comment, and would then run the next line.
            _ if words.is_empty() && !first.is_whitespace() && first != '(' => return None,
            _ => after,
        };
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::only_reads;

    #[test]
    fn admits_one_reading_statement() {
        for statement in ["select 1;", "/* a */ (SELECT 'it''s; DELETE FROM a' FROM \"b\")", "-- a\nSHOW TABLES"] {
            assert_eq!(only_reads(statement), Ok(()), "{statement}");
        }
        for statement in
            ["delete from a", "/* select */ DELETE FROM a", "select 1; drop a", "#select\ndelete a", "select 'a", ""]
        {
            assert!(only_reads(statement).is_err(), "{statement}");
        }
    }

    proptest! {
        #![proptest_config(crate::mcp::seeded())]

        #[test]
        fn no_comment_hides_a_delete(lead in r"(/\*[a-z é]{0,8}\*/|-- select\n|--select\n|#select\n|[ (\n]){0,5}") {
            let statement = format!("{lead}DELETE logs");
            prop_assert!(only_reads(&statement).is_err());
        }
    }
}
