//! Cutting a document into passages: at its headings, then at paragraphs and sentences.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};
use text_splitter::{MarkdownSplitter, TextSplitter};

use crate::mcp::answer::clip_to_bytes;

/// About 350 tokens, which small embedding models read whole.
const MOST_CHARS: usize = 1500;
/// A shorter piece, such as a heading before a long paragraph, joins its neighbour.
const LEAST_BYTES: usize = 100;
const MOST_HEADING_BYTES: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Markdown,
    Plain,
}

pub struct Piece<'a> {
    /// The headings above it, outermost first.
    pub heading: Option<String>,
    pub text: &'a str,
}

struct Heading {
    level: HeadingLevel,
    span: Range<usize>,
    words: String,
}

/// The `title` is left out of the headings, since every passage has it anyway.
pub fn pieces<'a>(text: &'a str, syntax: Syntax, title: Option<&str>) -> Vec<Piece<'a>> {
    let (mut pieces, mut above, mut start, mut body) = (Vec::new(), Vec::<Heading>::new(), 0, 0);
    let mut close = |section: &'a str, above: &[Heading]| {
        let names = above.iter().map(|heading| heading.words.as_str()).filter(|words| Some(*words) != title);
        let heading = Some(names.collect::<Vec<_>>().join(" > ")).filter(|path| !path.is_empty());
        pieces.extend(cut(section, syntax).map(|text| Piece { heading: heading.clone(), text }));
    };
    for heading in headings(text, syntax) {
        // A heading with nothing under it stays with the next one.
        if !text[body..heading.span.start].trim().is_empty() {
            close(&text[start..heading.span.start], &above);
            start = heading.span.start;
        }
        body = heading.span.end;
        above.retain(|outer| outer.level < heading.level);
        above.push(heading);
    }
    close(&text[start..], &above);
    pieces
}

pub fn first_title(text: &str, syntax: Syntax) -> Option<String> {
    headings(text, syntax).into_iter().find(|heading| heading.level == HeadingLevel::H1).map(|heading| heading.words)
}

pub fn one_line(text: &str) -> Option<String> {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    (!line.is_empty()).then(|| clip_to_bytes(line, MOST_HEADING_BYTES))
}

fn headings(text: &str, syntax: Syntax) -> Vec<Heading> {
    let (mut headings, mut words) = (Vec::new(), None::<String>);
    for (event, span) in Parser::new(if syntax == Syntax::Markdown { text } else { "" }).into_offset_iter() {
        match (event, &mut words) {
            (Event::Start(Tag::Heading { .. }), _) => words = Some(String::new()),
            (Event::Text(more) | Event::Code(more), Some(words)) => words.push_str(&more),
            (Event::SoftBreak, Some(words)) => words.push(' '),
            (Event::End(TagEnd::Heading(level)), _) => {
                let words = words.take().as_deref().and_then(one_line);
                headings.extend(words.map(|words| Heading { level, span, words }));
            }
            _ => {}
        }
    }
    headings
}

fn cut(section: &str, syntax: Syntax) -> impl Iterator<Item = &str> {
    let span = |(start, piece): (usize, &str)| start..start + piece.len();
    let spans: Vec<_> = match syntax {
        Syntax::Markdown => MarkdownSplitter::new(MOST_CHARS).chunk_indices(section).map(span).collect(),
        Syntax::Plain => TextSplitter::new(MOST_CHARS).chunk_indices(section).map(span).collect(),
    };
    let mut joined: Vec<Range<usize>> = Vec::new();
    for span in spans {
        match joined.last_mut() {
            Some(last) if last.len() < LEAST_BYTES && span.start - last.end < LEAST_BYTES => last.end = span.end,
            _ => joined.push(span),
        }
    }
    joined.into_iter().map(|span| &section[span])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 64, ..crate::mcp::seeded() })]

        #[test]
        fn pieces_are_bounded_and_lose_nothing(text in "(\n|\n\n|\n# |\n### |\n```\n|\n> |\n- |\n===\n|\\. |[a-zé日 ]{1,90}){0,150}") {
            for syntax in [Syntax::Markdown, Syntax::Plain] {
                let pieces = pieces(&text, syntax, None);
                let kept: String = pieces.iter().flat_map(|piece| piece.text.split_whitespace()).collect();
                prop_assert_eq!(kept, text.split_whitespace().collect::<String>());
                prop_assert!(pieces.iter().all(|piece| piece.text.chars().count() <= MOST_CHARS + 2 * LEAST_BYTES));
            }
        }
    }
}
