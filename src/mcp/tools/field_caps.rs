//! `field_caps`.

use super::Outcome;
use super::field_list::{by_type, conflict_table, no_field};
use crate::mcp::answer::{Answer, counted};
use crate::mcp::context::Context;
use crate::mcp::fields::Fields;
use crate::mcp::query;
use crate::tools::FieldCapsInput;

pub async fn run(context: &Context<'_>, input: FieldCapsInput) -> Outcome {
    let patterns: Vec<_> = input.fields.split(',').map(str::trim).filter(|pattern| !pattern.is_empty()).collect();
    let fields: Fields = context.json(input.request().with("fields", patterns.join(","))).await?;
    let mut answer = Answer::new();
    if !fields.failures.is_empty() {
        answer =
            answer.notice(format!("Partial: {} could not be read.", counted(fields.failures.len(), "index group")));
    }
    let is_unmatched = |pattern: &&&str| {
        fields.get(pattern).is_none() && fields.matching(pattern).all(|(name, _)| name.starts_with('_'))
    };
    if let Some(unmatched) = patterns.iter().find(is_unmatched) {
        let all = context.fields_now(&input.index, "*").await?;
        answer = answer.notice(match all.indices.as_slice() {
            [] => query::no_index(context, &input.index).await,
            _ => no_field(unmatched, all.names()),
        });
    }

    let listed: Vec<_> = fields
        .leaves()
        .chain(fields.fields.iter().filter(|(name, field)| {
            (field.is_parent() && field.is("nested"))
                || (name.starts_with('_')
                    && patterns.contains(&name.as_str())
                    && field.0.keys().any(|kind| kind.starts_with('_')))
        }))
        .collect();
    let labelled = listed.iter().flat_map(|(name, field)| {
        field.0.iter().map(|(kind, can)| {
            let limits = match (can.searchable, can.aggregatable) {
                _ if kind == "nested" || kind == "object" => "",
                (true, true) => "",
                (true, false) => ", not aggregatable",
                (false, true) => ", not searchable",
                (false, false) => ", neither searchable nor aggregatable",
            };
            (name.as_str(), format!("{kind}{limits}"))
        })
    });
    let conflicts = listed
        .iter()
        .filter(|(_, field)| field.has_conflict())
        .map(|(name, field)| (name.as_str(), field.types_by_index()));
    Ok(conflict_table(conflicts).and(answer).fact("total", listed.len()).part(by_type("fields", labelled)))
}
