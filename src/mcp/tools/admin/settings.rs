//! `get_index_settings`: what the indices share, then what differs.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::mcp::answer::{Answer, Datum, Members, Part, fold, record};
use crate::mcp::context::Context;
use crate::mcp::tools::Outcome;
use crate::mcp::{query, secrets};
use crate::tools::GetIndexSettingsInput;

/// Every index has its own, so comparing them says nothing.
const IDENTITY: [&str; 3] = ["index.uuid", "index.creation_date", "index.provided_name"];

#[derive(Deserialize)]
pub struct OfIndex {
    /// Flat: each key is a whole name.
    pub settings: Datum,
}

pub async fn of_indices(context: &Context<'_>, input: GetIndexSettingsInput) -> Outcome {
    let mut indices: BTreeMap<String, OfIndex> = match context.json(input.request()).await {
        Err(failure) if failure.finds_nothing_in(&input.index) => BTreeMap::new(),
        reply => reply?,
    };
    let answer =
        Answer::new().part(Part::value("index", input.index.as_str().into()).json_only()).after_cut("Name one index.");
    if indices.is_empty() {
        return Ok(answer.notice(query::no_index(context, &input.index).await).fact("found", false));
    }
    indices.values_mut().for_each(|index| secrets::mask(&mut index.settings));

    let mut values: BTreeMap<&str, BTreeMap<String, (&Datum, Vec<&str>)>> = BTreeMap::new();
    for (index, of_index) in &indices {
        for (name, value) in of_index
            .settings
            .members()
            .iter()
            .filter(|(name, _)| indices.len() == 1 || !IDENTITY.contains(&name.as_str()))
        {
            values.entry(name).or_default().entry(format!("{value:?}")).or_insert((value, Vec::new())).1.push(index);
        }
    }
    let (mut shared, mut differing) = (Members::new(), Vec::new());
    for (name, (value, holders)) in
        values.into_iter().flat_map(|(name, values)| values.into_values().map(move |value| (name, value)))
    {
        if holders.len() == indices.len() {
            shared.push((name.into(), value.clone()));
        } else {
            differing.push(record! {"setting" => name, "value" => value, "indices" => fold::names(holders)});
        }
    }
    let several = (indices.len() > 1).then(|| {
        format!("`settings` holds what {} indices share. For a uuid or creation date name one.", indices.len())
    });
    Ok(answer
        .notices(several)
        .part(Part::value("found", true.into()).json_only())
        .fact("settings", Datum::Object(shared))
        .table("differing", differing))
}
