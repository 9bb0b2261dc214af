//! Judging each finished request, so that nothing that builds one can go around the gates.

mod script;
mod targets;

use serde_json::Value;

pub use targets::{check_index, check_name};

use super::context::Context;
use super::failure::{Failure, refuse};
use super::names;
use crate::Request;
use crate::client::Effect;
use crate::curated::{Object, Pending};
use crate::tools::Guard;

pub const DESTRUCTIVE_SWITCH: &str = "ES_ALLOW_DESTRUCTIVE=true";

/// The indices that hold password hashes and keys, under each name that they have had.
const CREDENTIAL_INDICES: [&str; 6] =
    [".security", ".security-6", ".security-7", ".security-tokens", ".security-tokens-7", ".opendistro_security"];

/// The request's effect, where its arguments make it worse than its endpoint's.
pub fn effect(request: &Request) -> Effect {
    let endpoint = request.endpoint();
    if endpoint.name == "clear_scroll" {
        let names_all = request.body().is_some_and(ends_every_scroll);
        let is_unnamed = request.body().is_none() && request.argument("scroll_id").is_none();
        if names_all
            || is_unnamed
            || request.argument("scroll_id").is_some_and(|ids| ids.split(',').any(|id| id == "_all"))
        {
            return Effect::Destructive;
        }
    }
    endpoint.effect
}

fn ends_every_scroll(body: &[u8]) -> bool {
    let Ok(body) = serde_json::from_slice::<Value>(body) else { return true };
    body["scroll_id"] == "_all" || body["scroll_id"].as_array().is_some_and(|ids| ids.iter().any(|id| id == "_all"))
}

/// Keeps the indices that hold credentials out of every request that can return documents.
pub fn hide_credential_indices(request: Request) -> Result<Request, Failure> {
    let endpoint = request.endpoint();
    let returns_documents =
        endpoint.effect == Effect::Read && !endpoint.name.starts_with("cat.") && !endpoint.name.starts_with("indices.");
    match request.argument("index").filter(|_| returns_documents).map(without_credential_indices).transpose()?.flatten()
    {
        Some(index) => Ok(request.with("index", index)),
        None => Ok(request),
    }
}

/// The index expression with the credential indices excluded, if it could reach one.
fn without_credential_indices(expression: &str) -> Result<Option<String>, Failure> {
    let mut is_reached = false;
    for pattern in expression.split(',').filter(|pattern| !pattern.starts_with('-')) {
        // Date math can spell any name, and a remote cluster has the same indices.
        let spelt = pattern.replace(['<', '\\'], "");
        let local = spelt.rsplit(':').next().unwrap_or_default();
        if [&spelt, local].iter().any(|name| name.starts_with(".security") || name.starts_with(".opendistro_security"))
        {
            refuse!("`{}` holds credentials, and is never read.", names::short(pattern));
        }
        is_reached |= pattern == "_all" || CREDENTIAL_INDICES.iter().any(|index| names::matches(pattern, index));
    }
    let expression = if expression == "_all" { "*" } else { expression };
    Ok(is_reached.then(|| format!("{expression},-.security*,-.opendistro_security*")))
}

/// Admits a request that changes something. Boxed, since it reads from the cluster through its caller.
pub fn admit_change<'a>(context: &'a Context<'a>, request: &'a Request) -> Pending<'a, Result<(), Failure>> {
    Box::pin(async move {
        let endpoint = request.endpoint();
        if context.ceiling == Effect::Read {
            refuse!("`{}` changes the cluster, and this call may only read.", endpoint.name);
        }
        if !context.may_overwrite() {
            let verdict = match Guard::of(endpoint) {
                Some(Guard::OnlyCreates) => only_creates(request),
                Some(Guard::OnlyCopies) => only_copies(&body(request)?),
                Some(Guard::KeepsDocuments) => keeps_documents(&body(request)?),
                None if effect(request) == Effect::Destructive => {
                    Err(format!("`{}` can overwrite or delete", endpoint.name))
                }
                None => Ok(()),
            };
            if let Err(problem) = verdict {
                refuse!("{problem}, so it needs {DESTRUCTIVE_SWITCH}. Nothing was changed.");
            }
        }
        targets::check(context, request).await
    })
}

fn body(request: &Request) -> Result<Value, Failure> {
    serde_json::from_slice(request.body().unwrap_or(b"{}"))
        .map_err(|error| Failure::new(format!("the body is no valid JSON: {error}.")))
}

/// The action lines of a bulk body, split as the cluster splits them: each verb with its metadata.
fn bulk_actions(request: &Request) -> Result<Vec<(String, Value)>, String> {
    let mut lines = request.body().unwrap_or_default().split(|byte| *byte == b'\n');
    let mut actions = Vec::new();
    while let Some(line) = lines.find(|line| !line.trim_ascii().is_empty()) {
        let action = serde_json::from_slice::<Object>(line).ok().filter(|action| action.len() == 1);
        let (verb, metadata) =
            action.and_then(|action| action.into_iter().next()).ok_or("a bulk action line can't be read")?;
        if verb != "delete" {
            lines.next();
        }
        actions.push((verb, metadata));
    }
    Ok(actions)
}

/// Even an `index` action without an id can overwrite, since an ingest pipeline may give it one.
fn only_creates(request: &Request) -> Result<(), String> {
    match bulk_actions(request)?.into_iter().find(|(verb, _)| verb != "create") {
        Some((verb, _)) => Err(format!("a bulk `{}` action can overwrite or delete", names::short(&verb))),
        None => Ok(()),
    }
}

fn only_copies(body: &Value) -> Result<(), String> {
    if body["dest"]["op_type"] != "create" {
        return Err("a reindex whose `op_type` is not `create` can overwrite".to_owned());
    }
    if !body["source"]["remote"].is_null() || !body["dest"]["pipeline"].is_null() {
        return Err("a reindex with a remote source or a pipeline reaches beyond its two indices".to_owned());
    }
    if body["script"].is_null() { Ok(()) } else { script::touches_only_source(&body["script"]) }
}

fn keeps_documents(body: &Value) -> Result<(), String> {
    fn sets_policy(path: &str, value: &Value) -> bool {
        match value {
            Value::Object(members) => members.iter().any(|(key, value)| sets_policy(&format!("{path}.{key}"), value)),
            _ => path.ends_with(".lifecycle.name") || path.ends_with(".policy_id"),
        }
    }
    if sets_policy("", &body["settings"]) || sets_policy("", &body["template"]["settings"]) {
        return Err("a lifecycle policy can delete the indices made from this template".to_owned());
    }
    Ok(())
}
