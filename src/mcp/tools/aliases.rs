//! `get_aliases`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Outcome;
use crate::mcp::answer::{Answer, Datum, fold};
use crate::mcp::context::Context;
use crate::mcp::query;
use crate::tools::GetAliasesInput;

#[derive(Deserialize)]
struct OfIndex {
    #[serde(default)]
    aliases: BTreeMap<String, Box<RawValue>>,
}

pub async fn get(context: &Context<'_>, input: GetAliasesInput) -> Outcome {
    let by_index: BTreeMap<String, OfIndex> = match context.json(input.request()).await {
        Err(failure) if failure.status() == Some(404) => BTreeMap::new(),
        reply => reply?,
    };
    // One alias can filter or route differently on each of its indices.
    let mut groups: BTreeMap<(&str, &str), Vec<&str>> = BTreeMap::new();
    for (index, of_index) in &by_index {
        of_index
            .aliases
            .iter()
            .for_each(|(alias, options)| groups.entry((alias, options.get())).or_default().push(index));
    }
    let notice = match &input.index {
        _ if !groups.is_empty() => None,
        Some(index) if by_index.is_empty() => Some(query::no_index(context, index).await),
        Some(index) => Some(format!("`{index}` has no alias.")),
        None => Some("No index has an alias.".to_owned()),
    };
    let rows = groups.into_iter().map(|((alias, options), indices)| {
        let series = fold::series(indices, |index| index).into_iter().map(|series| series.name).collect::<Vec<_>>();
        let mut options = Datum::parse(options.as_bytes()).unwrap_or_default();
        let filter = options.remove("filter");
        // In a list the filter stays one cell, where an object would become columns.
        let filter = (!filter.is_null()).then(|| ("filter".into(), Datum::List(vec![filter])));
        let names = [("alias".into(), alias.into()), ("indices".into(), series.join(",").into())];
        Datum::Object(names.into_iter().chain(options.into_members()).chain(filter).collect())
    });
    Ok(Answer::new().notices(notice).table("aliases", rows).after_cut("Narrow it with index."))
}
