//! A change stays within the call's ceiling, or within the guard that lowers its effect.

use serde_json::Value;

use super::body::{self, bulk_actions};
use super::{effect, script, targets};
use crate::Request;
use crate::client::Effect;
use crate::curated::Pending;
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names;
use crate::tools::Guard;

pub const DESTRUCTIVE_SWITCH: &str = "ES_ALLOW_DESTRUCTIVE=true";

/// Admits a request that changes something. Boxed, since it reads from the cluster through its caller.
pub fn admit_change<'a>(context: &'a Context<'a>, request: &'a Request) -> Pending<'a, Result<(), Failure>> {
    Box::pin(async move {
        let endpoint = request.endpoint();
        if context.ceiling == Effect::Read {
            refuse!("`{}` changes the cluster, and this call may only read.", endpoint.name);
        }
        if !context.may_overwrite()
            && let Err(problem) = loses_nothing(request)?
        {
            refuse!("{problem}, so it needs {DESTRUCTIVE_SWITCH}. Nothing was changed.");
        }
        targets::check(context, request).await
    })
}

/// The lowest ceiling under which a request is admitted.
pub fn needed_ceiling(request: &Request) -> Effect {
    match loses_nothing(request) {
        Ok(Ok(())) => effect(request).min(Effect::Write),
        _ => Effect::Destructive,
    }
}

/// The verdict on a request that can be read.
fn loses_nothing(request: &Request) -> Result<Result<(), String>, Failure> {
    let endpoint = request.endpoint();
    Ok(match Guard::of(endpoint) {
        Some(Guard::OnlyCreates) => only_creates(request),
        Some(Guard::OnlyCopies) => only_copies(&body::json(request)?),
        Some(Guard::KeepsDocuments) => keeps_documents(&body::json(request)?),
        Some(Guard::OnlySelects) => effect::only_selects(request),
        None if effect(request) == Effect::Destructive => Err(format!("`{}` can overwrite or delete", endpoint.name)),
        None => Ok(()),
    })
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
        return Err("a lifecycle policy can delete the indices that these settings are for".to_owned());
    }
    Ok(())
}
