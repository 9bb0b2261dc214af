//! Marking matches inside the values themselves, so that no text is shown twice.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::curated::Object;
use crate::mcp::answer::{Datum, MARKS};
use crate::mcp::context::Context;
use crate::mcp::query::{Inspection, Kind};

/// Private-use characters, which can be told from a document's own `<em>`.
const OPEN: char = '\u{e000}';
const CLOSE: char = '\u{e001}';

/// The highlighting that covers the text fields in which the query looks, if there are any.
pub async fn request(inspection: &Inspection<'_>) -> Option<Value> {
    let sought: Vec<_> = inspection
        .clauses
        .iter()
        .filter(|clause| matches!(clause.kind, Kind::Exact | Kind::FullText) && !clause.negated)
        .collect();
    sought.first()?;
    let known = inspection.fields().await?;
    let mut fields = Object::new();
    for clause in sought {
        let names = known.matching(&clause.field).filter(|(_, field)| field.is_text()).map(|(name, _)| name);
        fields
            .extend(names.chain((clause.field == "*").then_some(&clause.field)).map(|name| (name.clone(), json!({}))));
    }
    (!fields.is_empty())
        .then(|| json!({"pre_tags": [OPEN], "post_tags": [CLOSE], "number_of_fragments": 0, "fields": fields}))
}

/// Moves each hit's highlights into its source. A value only ever gains marks.
pub async fn apply(context: &Context<'_>, index: &str, hits: &mut [Datum]) {
    let highlights: Vec<_> = hits.iter_mut().map(|hit| hit.remove("highlight")).collect();
    let names: BTreeSet<_> = highlights.iter().flat_map(Datum::members).map(|(name, _)| name.as_str()).collect();
    // A search of all fields highlights keywords too.
    let Ok(fields) = context.fields(index, names).await else { return };
    for (hit, highlight) in hits.iter_mut().zip(&highlights) {
        for (name, fragments) in
            highlight.members().iter().filter(|(name, _)| fields.get(name).is_some_and(|field| field.is_text()))
        {
            let mut fragments =
                fragments.items().iter().map(|marked| (with_marks(marked.text(), ("", "")), marked.text())).peekable();
            each_text(hit, &format!("_source.{}", fields.owner_of(name).unwrap_or(name)), &mut |value| {
                if let Some((_, marked)) = fragments.next_if(|(plain, _)| value.trim() == plain.trim()) {
                    let (before, after) =
                        (&value[..value.len() - value.trim_start().len()], &value.trim_start()[value.trim().len()..]);
                    *value = [before, &with_marks(marked.trim(), MARKS), after].concat().into();
                }
            });
        }
    }
}

/// Puts `marks` in place of the cluster's. Matches with only a space between them become one.
fn with_marks(fragment: &str, (open, close): (&str, &str)) -> String {
    let mut text = String::with_capacity(fragment.len() + 64);
    let mut pieces = fragment.split(CLOSE).peekable();
    let mut is_open = false;
    while let Some(piece) = pieces.next() {
        for (position, part) in piece.split(OPEN).enumerate() {
            text.extend([if position > 0 && !is_open { open } else { "" }, part]);
        }
        let next = pieces.peek();
        is_open = next.is_some_and(|next| next.strip_prefix(' ').is_some_and(|next| next.starts_with(OPEN)));
        text.push_str(if next.is_some() && !is_open { close } else { "" });
    }
    text
}

/// Visits the strings at a dotted path in document order, through lists and keys that hold dots.
fn each_text(datum: &mut Datum, path: &str, visit: &mut impl FnMut(&mut compact_str::CompactString)) {
    match datum {
        Datum::Text(text) if path.is_empty() => visit(text),
        Datum::List(items) => items.iter_mut().for_each(|item| each_text(item, path, visit)),
        Datum::Object(members) => {
            for (key, value) in members {
                if let Some(rest) = path
                    .strip_prefix(key.as_str())
                    .and_then(|rest| rest.strip_prefix('.').or(rest.is_empty().then_some("")))
                {
                    each_text(value, rest, visit);
                }
            }
        }
        _ => {}
    }
}
