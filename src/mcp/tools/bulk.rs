//! `bulk`, and the words for documents that were not stored.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Outcome;
use crate::api;
use crate::client::Cause;
use crate::curated::Object;
use crate::mcp::answer::{Answer, Datum, counted, record};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, explain, refuse};
use crate::mcp::guard::{self, DESTRUCTIVE_SWITCH};
use crate::mcp::names;
use crate::response::{Bulk, BulkItem};
use crate::tools::BulkInput;

/// The generated ids of a few documents are worth their tokens.
const MOST_IDS_SHOWN: usize = 10;

pub async fn run(context: &Context<'_>, input: BulkInput) -> Outcome {
    let (mut lines, mut generated) = (Vec::new(), Vec::new());
    let total = input.documents.len();
    for (position, mut document) in input.documents.into_iter().enumerate() {
        if is_action_line(&document) {
            refuse!(
                "document {} is a bulk action line. Send the documents alone, and name their ids with `idField`.",
                position + 1
            );
        }
        if document.contains_key("_id") && input.id_field.as_deref() != Some("_id") {
            refuse!(
                "document {} holds `_id`, which can't be stored. To use it as the id set `idField` to `_id`.",
                position + 1
            );
        }
        if let Some(number) = document.values().find_map(rounded_number) {
            refuse!(
                "document {} holds a whole number beyond 64 bits (about {number:e}), whose digits did not survive. Send it as a string. Nothing was changed.",
                position + 1
            );
        }
        let given =
            input.id_field.as_deref().map(|field| take_id(&mut document, field, position)).transpose()?.flatten();
        let verb = if given.is_some() && context.may_overwrite() { "index" } else { "create" };
        // Clusters before 7.5 create only with an id, so every document gets one here.
        let id = given.unwrap_or_else(|| {
            let id: String = std::iter::repeat_with(fastrand::alphanumeric).take(22).collect();
            generated.push((position, id.clone()));
            id
        });
        lines.extend([json!({verb: {"_id": id}}), document.into()]);
    }
    let is_new = is_absent(context, &input.index).await;
    let items = context.json::<Bulk>(api::bulk().index(&input.index).refresh(input.refresh).body(&lines)).await?.items;
    if items.len() != total {
        refuse!(
            "outcome unknown: the reply tells of {} of the {total} documents. Look at the index before sending them again.",
            items.len()
        );
    }

    let was_created = is_new && items.iter().any(|item| item.error.is_none());
    let mut answer =
        report(&items).notices(was_created.then(|| format!("`{}` did not exist, and was created.", input.index)));
    if let Some(field) = input.id_field.filter(|_| !generated.is_empty()) {
        answer = answer
            .notice(format!("{} had no `{field}`, and got a generated id.", counted(generated.len(), "document")));
    }
    generated.retain(|(position, _)| items[*position].error.is_none());
    let ids = (1..=MOST_IDS_SHOWN)
        .contains(&generated.len())
        .then(|| generated.into_iter().map(|(_, id)| id).collect::<Datum>());
    Ok(answer.fact("generated_ids", ids))
}

/// Whether a write is about to create the index. Credentials that may not look get no answer.
pub async fn is_absent(context: &Context<'_>, index: &str) -> bool {
    guard::check_name(index).is_ok()
        && context.send(api::indices::exists(index)).await.is_err_and(|failure| failure.status() == Some(404))
}

fn is_action_line(document: &Object) -> bool {
    let metadata = ["index", "create", "update", "delete"].iter().find_map(|verb| document.get(*verb)?.as_object());
    document.len() == 1 && metadata.is_some_and(|metadata| metadata.keys().all(|key| key.starts_with('_')))
}

/// A whole number that was too long for 64 bits arrives as a double that uses all its digits.
fn rounded_number(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) if number.is_f64() => {
            let has_all_digits =
                |number: &f64| format!("{:e}", number.abs()).find('e') > Some(f64::DIGITS as usize + 1);
            number.as_f64().filter(|number| number.abs() >= i64::MAX as f64 && has_all_digits(number))
        }
        Value::Array(items) => items.iter().find_map(rounded_number),
        Value::Object(members) => members.values().find_map(rounded_number),
        _ => None,
    }
}

/// The document's id. The cluster refuses `_id` inside a document, so that one is moved out.
fn take_id(document: &mut Object, field: &str, position: usize) -> Result<Option<String>, Failure> {
    let nested = || {
        field
            .split_once('.')
            .and_then(|(head, rest)| rest.split('.').try_fold(document.get(head)?, |value, key| value.get(key)))
    };
    let id = match document.get(field).or_else(nested) {
        None | Some(Value::Null) => None,
        Some(Value::String(id)) => Some(id.clone()).filter(|id| !id.is_empty()),
        Some(Value::Number(id)) if !id.is_f64() => Some(id.to_string()),
        Some(other) => {
            let value = names::short(&other.to_string());
            refuse!(
                "`{field}` of document {} is {value}, and an id is a string or a 64-bit whole number. Nothing was changed.",
                position + 1
            )
        }
    };
    if field == "_id" {
        document.shift_remove(field);
    }
    Ok(id)
}

fn report(items: &[BulkItem]) -> Answer {
    let with_status = |status| items.iter().filter(|item| item.status == status).count();
    let (mut existing, mut failures) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for (position, item) in items.iter().enumerate() {
        match &item.error {
            Some(_) if item.status == 409 => existing.push(item.id.as_ref()),
            Some(error) => failures.entry(rejection(error)).or_default().push((position + 1, item.id.as_ref())),
            None => {}
        }
    }
    let failed: usize = failures.values().map(Vec::len).sum();
    let rows = failures.into_iter().map(|(reason, documents)| {
        let (positions, ids): (Vec<_>, Vec<_>) = documents.into_iter().unzip();
        record! {"documents" => Datum::from_iter(positions), "ids" => Datum::from_iter(ids), "reason" => reason}
    });
    Answer::new()
        .notices((failed > 0).then(|| {
            format!(
                "{failed} of {} failed and were not stored; `documents` counts from 1.",
                counted(items.len(), "document")
            )
        }))
        .notices((!existing.is_empty()).then(|| already_there(existing.len() as u64)))
        .facts(record! {
            "total" => items.len(),
            "created" => with_status(201),
            "overwritten" => Some(with_status(200)).filter(|count| *count > 0),
            "already_existed" => (!existing.is_empty()).then(|| Datum::from_iter(existing)),
            "failed" => failed,
        })
        .table("failures", rows)
        .after_cut("Send fewer documents at a time to see every failure.")
}

pub fn already_there(count: u64) -> String {
    format!(
        "{} already existed, and stayed unchanged. Overwriting needs {DESTRUCTIVE_SWITCH}.",
        counted(count, "document")
    )
}

/// Why a document was refused, without its id, so that like failures can be told as one.
pub fn rejection(cause: &Cause) -> String {
    let reason = explain(cause);
    let Some((field, _)) = reason.split_once(" in document with id") else { return reason };
    let inner = cause.caused_by.as_ref().and_then(|inner| inner.reason.as_deref());
    inner.map_or(field.to_owned(), |inner| format!("{field}: {}", names::short(inner)))
}
