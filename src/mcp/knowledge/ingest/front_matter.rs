//! The YAML between two `---` lines at the top of a file.
//!
//! It is read from the parser's events, which keep `11.10` and `007` as written and expand no aliases.

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{ScanError, TScalarStyle};

use super::record::Problem;
use crate::mcp::answer::Datum;

pub struct Field {
    pub key: String,
    pub value: Datum,
    pub lines_down: usize,
}

/// The fields, and the text after them.
pub fn split(text: &str) -> Result<(Vec<Field>, &str), Problem> {
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((line.trim_end(), *end - line.len(), *end))
    });
    let Some(("---", _, start)) = lines.find(|(line, ..)| !line.is_empty()) else { return Ok((Vec::new(), text)) };
    let Some((_, end, body)) = lines.find(|(line, ..)| matches!(*line, "---" | "...")) else {
        return Ok((Vec::new(), text));
    };
    let above = text[..start].lines().count() - 1;
    match fields(&text[start..end], above) {
        Ok(Some(fields)) => Ok((fields, &text[body..])),
        // Prose between two rules is part of the text.
        Ok(None) => Ok((Vec::new(), text)),
        Err(error) => Err(Problem {
            lines_down: above + error.marker().line(),
            ..Problem::new(format!("the front matter is not valid YAML: {}", error.info()))
        }),
    }
}

fn fields(yaml: &str, above: usize) -> Result<Option<Vec<Field>>, ScanError> {
    let (mut parser, mut fields) = (Parser::new_from_str(yaml), Vec::new());
    loop {
        match parser.next_token()?.0 {
            Event::StreamStart | Event::DocumentStart => {}
            Event::MappingStart(..) => break,
            _ => return Ok(yaml.trim().is_empty().then_some(fields)),
        }
    }
    loop {
        let lines_down = above + parser.peek()?.1.line();
        let Some(key) = value(&mut parser, 0)? else { return Ok(Some(fields)) };
        let value = value(&mut parser, 1)?.unwrap_or_default();
        fields.push(Field { key: key.text().to_owned(), value, lines_down });
    }
}

/// The next value, or None at the end of its parent. What lies deeper than `levels`, or behind an alias,
/// becomes an empty list in a list, which no field accepts.
fn value(parser: &mut Parser<std::str::Chars<'_>>, levels: usize) -> Result<Option<Datum>, ScanError> {
    let unreadable = Datum::List(vec![Datum::List(Vec::new())]);
    let event = parser.next_token()?.0;
    Ok(Some(match event {
        Event::Scalar(text, TScalarStyle::Plain, ..) if matches!(text.as_str(), "~" | "null") => Datum::Null,
        Event::Scalar(text, ..) => text.into(),
        Event::Alias(_) => unreadable,
        Event::SequenceStart(..) | Event::MappingStart(..) if levels == 0 => {
            let mut open = 1;
            while open > 0 {
                open += match parser.next_token()?.0 {
                    Event::SequenceStart(..) | Event::MappingStart(..) => 1,
                    Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd => -1,
                    _ => 0,
                };
            }
            unreadable
        }
        Event::SequenceStart(..) | Event::MappingStart(..) => {
            let items: Vec<_> =
                std::iter::from_fn(|| value(parser, levels - 1).transpose()).collect::<Result<_, _>>()?;
            if matches!(event, Event::SequenceStart(..)) { Datum::List(items) } else { switches(&items) }
        }
        _ => return Ok(None),
    }))
}

/// The one mapping that a field takes is `name: true`.
fn switches(keys_and_values: &[Datum]) -> Datum {
    let switch = |value: &Datum| value.text().to_lowercase().parse().map_or_else(|_| value.clone(), Datum::Bool);
    Datum::Object(keys_and_values.as_chunks().0.iter().map(|[key, value]| (key.text().into(), switch(value))).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::mcp::seeded())]

        #[test]
        fn any_front_matter_is_read_or_refused(yaml in "(a: |- |\n|  |\\[|\\]|\\{|\\}|, |&x |\\*x|\"|é|\\? |#){0,20}") {
            let text = format!("---\n{yaml}\n---\nbody");
            match split(&text) {
                Ok((_, body)) => prop_assert!(body == "body" || body == text),
                Err(problem) => prop_assert!(problem.lines_down <= text.lines().count()),
            }
        }

        #[test]
        fn a_number_keeps_its_digits(number in "[0-9]{1,3}(\\.[0-9]{1,3})?") {
            let text = format!("---\nother: {{a: [1]}}\nversions: [{number}]\n---\n");
            let fields = split(&text).ok().unwrap().0;
            prop_assert_eq!((fields[1].value.at("0").text(), fields[1].lines_down), (number.as_str(), 2));
        }
    }
}
