//! Whether an answer says what the node said.

mod read;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::host::Answer;
use crate::peers::cases::{Question, SOUGHT};
use read::Row;

/// Ours must read back to exactly the node's values, in each form.
pub fn ours(question: Question, truth: &Value, answer: &Answer) -> Result<()> {
    let text = unmarked(&answer.text);
    match question {
        Question::Newest { .. } | Question::FullText => {
            let (mut rows, hits) = (read::table(&text, "hits")?, items(&truth["hits"]["hits"]));
            rows.iter_mut().for_each(|row| drop(row.remove("_score")));
            let hit = |hit: &Value| {
                leaves(&json!({"_index": hit["_index"], "_id": hit["_id"]}))
                    .into_iter()
                    .chain(leaves(&hit["_source"]))
                    .collect()
            };
            same(rows, hits.iter().map(hit).collect())?;
            let marks = answer.text.matches(&format!("<em>{SOUGHT}</em>")).count();
            let matches =
                hits.iter().filter_map(|hit| hit["_source"]["body"].as_str()).map(|body| body.matches(SOUGHT).count());
            ensure!(marks == matches.sum::<usize>(), "not every match is marked");
            Ok(())
        }
        Question::Buckets => {
            let row = |hour: &Value| {
                let count = |bucket: &Value| (word(&bucket["key"]), bucket["doc_count"].clone());
                let services = Value::from_iter(items(&hour["services"]["buckets"]).iter().map(count));
                leaves(&json!({"hours": hour["key_as_string"], "doc_count": hour["doc_count"], "services": services}))
            };
            same(
                read::table(&text, "hours")?,
                items(&truth["aggregations"]["hours"]["buckets"]).iter().map(row).collect(),
            )
        }
        Question::Fields(index) => same_folded(answer, fields(&truth[index]["mappings"], ""), |row| {
            let named = |path: &String| match word(&row["type"]).split_once("; each also has NAME.keyword") {
                Some((kind, _)) => vec![format!("{path} {kind}"), format!("{path}.keyword keyword")],
                None => vec![format!("{path} {}", word(&row["type"]))],
            };
            Ok(read::paths(&word(&row["paths"])).iter().flat_map(named).collect())
        }),
        Question::Indices => {
            same_folded(answer, cat(truth, &["health", "status"]), |row| unfold(row, &["health", "status"]))
        }
        Question::Shards => {
            same_folded(answer, cat(truth, &["prirep", "state"]), |row| unfold(row, &["prirep", "state"]))
        }
    }
}

/// A peer is held to less, in whatever layout: the node's keys, names or words appear somewhere.
pub fn is_complete(question: Question, truth: &Value, answer: &Answer) -> bool {
    let expected: Vec<String> = match question {
        Question::Newest { .. } | Question::FullText => {
            let values = items(&truth["hits"]["hits"]).iter().flat_map(|hit| leaves(&hit["_source"]).into_values());
            values.filter_map(|value| value.as_str().filter(|text| !text.contains('"')).map(str::to_owned)).collect()
        }
        Question::Buckets => {
            items(&truth["aggregations"]["hours"]["buckets"]).iter().map(|hour| word(&hour["key_as_string"])).collect()
        }
        Question::Fields(index) => {
            let fields = fields(&truth[index]["mappings"], "");
            fields.iter().filter_map(|field| field.split([' ', '.']).nth_back(1).map(str::to_owned)).collect()
        }
        Question::Indices | Question::Shards => items(truth).iter().map(|row| word(&row["index"])).collect(),
    };
    answer.forms().map(|form| unmarked(&form)).any(|form| expected.iter().all(|text| form.contains(text)))
}

/// The hits' ids and values with nothing but a space between them, each distinct value of a field once.
/// This is about the least that a layout with literal values could take.
pub fn bare_values(truth: &Value) -> String {
    let mut seen = BTreeSet::new();
    let values = items(&truth["hits"]["hits"])
        .iter()
        .flat_map(|hit| leaves(&hit["_source"]).into_iter().chain([("_id".to_owned(), hit["_id"].clone())]));
    let fresh = values.map(|(name, value)| (name, word(&value))).filter(|pair| seen.insert(pair.clone()));
    fresh.map(|(_, value)| value).collect::<Vec<_>>().join(" ")
}

fn same(found: Vec<Row>, expected: Vec<Row>) -> Result<()> {
    ensure!(found.len() == expected.len() && !found.is_empty(), "{} rows of {}", found.len(), expected.len());
    for (found, expected) in found.into_iter().zip(expected) {
        ensure!(found == expected, "{} should be {}", Value::from(found), Value::from(expected));
    }
    Ok(())
}

fn same_folded(
    answer: &Answer,
    expected: BTreeSet<String>,
    unfold: impl Fn(&Row) -> Result<Vec<String>>,
) -> Result<()> {
    let lines = items(&answer.structured.as_ref().context("no structured form")?["folded"]);
    for rows in [read::table(&answer.text, "folded")?, read::rows(lines.iter().filter_map(Value::as_str), usize::MAX)?]
    {
        let found: BTreeSet<_> = rows.iter().map(&unfold).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let difference = found.symmetric_difference(&expected).next();
        ensure!(difference.is_none() && !found.is_empty(), "the answer and the node differ in {difference:?}");
    }
    Ok(())
}

/// Each index of a folded row, with these cells.
fn unfold(row: &Row, columns: &[&str]) -> Result<Vec<String>> {
    let cells: Vec<_> = columns.iter().map(|column| row.get(*column).map(word).unwrap_or_default()).collect();
    Ok(read::names(&word(&row["index"]))?.iter().map(|name| format!("{name} {}", cells.join(" "))).collect())
}

fn cat(truth: &Value, columns: &[&str]) -> BTreeSet<String> {
    let line =
        |row: &Value| ["index"].iter().chain(columns).map(|column| word(&row[column])).collect::<Vec<_>>().join(" ");
    items(truth).iter().map(line).collect()
}

/// Each field of a mapping as `path type`.
fn fields(node: &Value, prefix: &str) -> BTreeSet<String> {
    let children = ["properties", "fields"].into_iter().filter_map(|key| node[key].as_object()).flatten();
    let below = |(name, field): (&String, &Value)| {
        let own = field["type"].as_str().map(|kind| format!("{prefix}{name} {kind}"));
        fields(field, &format!("{prefix}{name}.")).into_iter().chain(own)
    };
    children.flat_map(below).collect()
}

fn leaves(object: &Value) -> Row {
    let mut row = Row::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        match value {
            Value::Object(_) => {
                row.extend(leaves(value).into_iter().map(|(path, leaf)| (format!("{key}.{path}"), leaf)))
            }
            _ => drop(row.insert(key.clone(), value.clone())),
        }
    }
    row
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn word(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn unmarked(text: &str) -> String {
    text.replace("<em>", "").replace("</em>", "")
}
