//! `get_document`, which is also the way to the rest of a clipped value.

use super::Outcome;
use crate::mcp::answer::{Answer, Datum, Part, record};
use crate::mcp::context::Context;
use crate::mcp::failure::refuse;
use crate::mcp::names;
use crate::tools::GetDocumentInput;

pub async fn get(context: &Context<'_>, input: GetDocumentInput) -> Outcome {
    let mut reply = match context.datum(input.request()).await {
        Err(failure) if failure.api().is_some_and(|error| error.is_missing_document()) => {
            let notice = format!("`{}` has no document with the id {:?}.", input.index, names::short(&input.id));
            return Ok(Answer::new().notice(notice).fact("found", false));
        }
        reply => reply?,
    };
    let source = reply.remove("_source");
    let answer = Answer::new().after_cut("To read a value whole, call again with its path as field.").facts(record! {
        "_index" => reply.at("_index"),
        "_id" => reply.at("_id"),
        "_version" => reply.at("_version"),
        "_routing" => reply.at("_routing"),
    });
    if source.is_null() {
        return Ok(answer.notice("This index does not keep its documents' source."));
    }
    let offset = usize::try_from(input.offset).unwrap_or(usize::MAX);
    let Some(path) = &input.field else { return Ok(answer.and(excerpt("_source", source, offset))) };
    match source.find(path) {
        Some(value) => Ok(answer.and(excerpt("value", value.clone(), offset))),
        None => {
            let mut paths = Vec::new();
            collect_paths(&source, "", &mut paths);
            refuse!(
                "the document has no `{}`.{}",
                names::short(path),
                names::did_you_mean(path, paths.iter().map(String::as_str))
            )
        }
    }
}

/// The value from `offset` on, and where to go on if it does not fit.
fn excerpt(name: &str, value: Datum, offset: usize) -> Answer {
    let (length, unit, rest) = match value {
        Datum::Text(text) => {
            let start = text.char_indices().nth(offset).map_or(text.len(), |(start, _)| start);
            (text.chars().count(), "characters", text[start..].into())
        }
        Datum::List(items) => (items.len(), "items", items.into_iter().skip(offset).collect()),
        Datum::Object(members) => (members.len(), "fields", Datum::Object(members.into_iter().skip(offset).collect())),
        scalar => (0, "items", scalar),
    };
    Answer::new().part(Part::value(name, rest).sequel(move |shown| {
        let next = offset.saturating_add(shown);
        Answer::new().notices(match length {
            _ if next < length => {
                Some(format!("This shows {unit} {offset} to {next} of {length}: call again with offset={next}."))
            }
            _ if offset >= length && offset > 0 => {
                Some(format!("`offset` is past the end: there are {length} {unit}."))
            }
            _ => None,
        })
    }))
}

/// Of a list only the first item's paths, which show how to name the others.
fn collect_paths(datum: &Datum, prefix: &str, paths: &mut Vec<String>) {
    let members = datum.members().iter().map(|(key, value)| (key.as_str(), value));
    for (key, value) in members.chain(datum.items().first().map(|item| ("0", item))) {
        collect_paths(value, &format!("{prefix}{key}."), paths);
        paths.push(format!("{prefix}{key}"));
    }
}
