//! `list_indices`: every name that can be queried.

use std::collections::BTreeMap;

use compact_str::CompactString;
use futures_util::future::join3;
use serde::Deserialize;

use super::Outcome;
use super::listing::{Paging, sum};
use crate::api;
use crate::mcp::answer::{Answer, Datum, Part, byte_size, counted, fold, record};
use crate::mcp::context::Context;
use crate::mcp::failure::Failure;
use crate::mcp::{names, query};
use crate::tools::ListIndicesInput;

#[derive(Deserialize)]
struct Index {
    index: CompactString,
    health: Option<CompactString>,
    status: Option<CompactString>,
    #[serde(rename = "docs.count")]
    docs: Option<CompactString>,
    #[serde(rename = "store.size")]
    bytes: Option<CompactString>,
}

#[derive(Deserialize)]
struct Alias {
    alias: String,
    index: String,
}

#[derive(Default, Deserialize)]
struct DataStreams {
    data_streams: Vec<DataStream>,
}

#[derive(Deserialize)]
struct DataStream {
    name: String,
    indices: Vec<Backing>,
}

#[derive(Deserialize)]
struct Backing {
    index_name: String,
}

pub async fn list(context: &Context<'_>, input: ListIndicesInput) -> Outcome {
    let pattern = input.pattern.as_str();
    let (indices, aliases, streams) = join3(
        context.json::<Vec<Index>>(
            api::cat::indices()
                .index(pattern)
                .format("json")
                .h("index,health,status,docs.count,store.size")
                .bytes(api::options::ByteUnit::B),
        ),
        context.json::<Vec<Alias>>(api::cat::aliases().format("json").h("alias,index")),
        context.json::<DataStreams>(api::indices::get_data_stream()),
    )
    .await;
    let mut indices = match indices {
        Err(failure) if failure.finds_nothing_in(pattern) => Vec::new(),
        Err(failure) if failure.status() == Some(403) => return searchable_names(context, &input, failure).await,
        indices => indices?,
    };
    indices.sort_unstable_by(|a, b| a.index.cmp(&b.index));

    let mut answer = Answer::new()
        .part(Part::value("pattern", pattern.into()).json_only())
        .after_cut("Narrow it with pattern, or page with verbose=true.");
    if indices.is_empty() {
        answer = answer.notice(query::no_index(context, pattern).await);
    }
    let red: Vec<_> = indices
        .iter()
        .filter(|index| index.health.as_deref() == Some("red"))
        .map(|index| index.index.as_str())
        .collect();
    if !red.is_empty() {
        answer = answer.notice(format!("Red, so some documents can't be read or counted: {}.", fold::names(red)));
    }
    let mut answer = answer.and(Paging::new(input.verbose, input.offset).list("indices", &indices, row, folded));
    if input.offset == 0 {
        let is_listed = |name: &str| indices.binary_search_by(|index| index.index.as_str().cmp(name)).is_ok();
        answer = answer.notices(aliases.as_ref().err().map(|_| "The aliases could not be read."));
        answer = answer.table("aliases", alias_rows(&aliases.unwrap_or_default(), is_listed));
        answer = answer.table("dataStreams", stream_rows(&streams.unwrap_or_default(), is_listed, pattern));
    }
    Ok(answer)
}

/// Credentials that may only search can still learn the names, from field capabilities.
async fn searchable_names(context: &Context<'_>, input: &ListIndicesInput, refusal: Failure) -> Outcome {
    let pattern = input.pattern.as_str();
    let Ok(fields) = context.fields_now(pattern, "_id").await else { return Err(refusal) };
    let folded = |names: &[String]| {
        Part::lines("folded", fold::series(names, |name| name).iter().map(|series| record! {"index" => &series.name}))
    };
    Ok(Answer::new()
        .notice(format!(
            "These credentials may search {}, but not see health or size.",
            counted(fields.indices.len(), "index")
        ))
        .part(Part::value("pattern", pattern.into()).json_only())
        .and(Paging::new(input.verbose, input.offset).list(
            "indices",
            &fields.indices,
            |name| record! {"index" => name},
            folded,
        )))
}

fn row(index: &Index) -> Datum {
    record! {
        "index" => &index.index,
        "health" => index.health.as_ref(),
        "status" => index.status.as_ref(),
        "docsCount" => index.docs.as_deref().map(Datum::numeral),
        "storeSizeBytes" => index.bytes.as_deref().map(Datum::numeral),
    }
}

/// A row for each series of indices in the same state, the worst state first.
fn folded(indices: &[Index]) -> Part {
    let mut by_state: BTreeMap<_, Vec<&Index>> = BTreeMap::new();
    for index in indices {
        let health = index.health.as_deref();
        by_state
            .entry((health != Some("red"), health == Some("green"), health, index.status.as_deref()))
            .or_default()
            .push(index);
    }
    let rows = by_state.into_iter().flat_map(|((.., health, status), indices)| {
        fold::series(indices, |index| &index.index).into_iter().map(move |series| {
            record! {
                "index" => &series.name,
                "indices" => series.members.len(),
                "health" => health,
                "status" => status,
                "docs" => sum(series.members.iter().map(|index| &index.docs)),
                "size" => sum(series.members.iter().map(|index| &index.bytes)).map(byte_size),
            }
        })
    });
    Part::lines("folded", rows)
}

fn alias_rows(aliases: &[Alias], is_listed: impl Fn(&str) -> bool) -> Vec<Datum> {
    let mut indices_by_alias: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    aliases.iter().for_each(|alias| indices_by_alias.entry(&alias.alias).or_default().push(&alias.index));
    indices_by_alias.retain(|_, indices| indices.iter().any(|index| is_listed(index)));
    indices_by_alias
        .into_iter()
        .map(|(alias, indices)| record! {"alias" => alias, "indices" => fold::names(indices)})
        .collect()
}

fn stream_rows(streams: &DataStreams, is_listed: impl Fn(&str) -> bool, pattern: &str) -> Vec<Datum> {
    let is_asked_for = |stream: &&DataStream| {
        pattern.split(',').any(|pattern| names::matches(pattern, &stream.name))
            || stream.indices.iter().any(|index| is_listed(&index.index_name))
    };
    let row = |stream: &DataStream| record! {"name" => &stream.name, "backingIndices" => stream.indices.len()};
    streams.data_streams.iter().filter(is_asked_for).map(row).collect()
}
