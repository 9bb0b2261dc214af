//! A change names exactly one thing, and never a system index.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::body::{self, AliasAction, alias_actions, bulk_actions, strings};
use super::credential_indices;
use crate::client::{Endpoint, Place};
use crate::curated::Pending;
use crate::mcp::answer::fold;
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names::short;
use crate::tools::groups;
use crate::{Request, api, catalog};

pub async fn check(context: &Context<'_>, request: &Request) -> Result<(), Failure> {
    let endpoint = request.endpoint();
    // A document's id may hold any character, and a typed path's type is no target.
    let parts =
        endpoint.params.iter().filter(|param| param.place == Place::Path && !matches!(param.name, "type" | "index"));
    for param in parts.filter(|param| param.name != "id" || endpoint.param("index").is_none()) {
        match request.argument(param.name) {
            Some(name) if matches!(param.name, "alias" | "new_index" | "target") => check_index_name(name)?,
            Some(name) if endpoint.name.ends_with("_alias") || endpoint.name.ends_with("_data_stream") => {
                check_index_name(name)?
            }
            Some(name) => check_name(name)?,
            None if matches!(param.name, "task_id" | "job_id" | "forecast_id") => {
                refuse!("without `{}` this would reach them all.", param.name)
            }
            None => {}
        }
    }
    for index in changed_indices(request)? {
        check_index_name(&index)?;
        check_resolved(context, &index, endpoint).await?;
    }
    if endpoint.name == "reindex" {
        for source in strings(&body::json(request)?["source"]["index"]) {
            credential_indices::avoid(&source)?;
            check_behind_aliases(context, &source).await?;
        }
    }
    Ok(())
}

/// Refuses an alias of a credential index. Boxed, since the guards call it and it passes the guards.
pub fn check_behind_aliases<'a>(context: &'a Context<'a>, indices: &'a str) -> Pending<'a, Result<(), Failure>> {
    Box::pin(async move {
        match resolve(context, indices).await {
            // They are on another cluster, or the request will fail for the same reason.
            Err(failure) if matches!(failure.status(), Some(400 | 403 | 404)) => Ok(()),
            reached => reached?.iter().try_for_each(|index| credential_indices::check_reached(index)),
        }
    })
}

/// Checks an index before a tool reads from it in order to change it.
pub async fn check_index(context: &Context<'_>, index: &str) -> Result<(), Failure> {
    check_index_name(index)?;
    check_resolved(context, index, &catalog::DELETE_BY_QUERY).await
}

fn changed_indices(request: &Request) -> Result<BTreeSet<String>, Failure> {
    let endpoint = request.endpoint();
    let mut indices = BTreeSet::from_iter(request.argument("index").map(str::to_owned));
    match endpoint.name {
        "bulk" => indices.extend(
            bulk_actions(request).map_err(Failure::new)?.iter().flat_map(|(_, metadata)| strings(&metadata["_index"])),
        ),
        "reindex" => indices.extend(strings(&body::json(request)?["dest"]["index"])),
        "indices.update_aliases" => {
            let body = body::json(request)?;
            for AliasAction { verb, indices: named, aliases } in alias_actions(&body) {
                if verb == "remove_index" && named.len() != 1 {
                    refuse!("a `remove_index` action takes exactly one index. Nothing was changed.");
                }
                aliases.iter().try_for_each(|name| check_alias(name))?;
                for name in named {
                    if verb == "remove_index" {
                        indices.insert(name);
                    } else if is_system(&name) || credential_indices::avoid(&name).is_err() {
                        refuse!("`{}` reaches system indices, whose aliases are never changed.", short(&name));
                    }
                }
            }
        }
        "indices.put_index_template" | "indices.put_template" => {
            let body = body::json(request)?;
            let aliases = [&body["aliases"], &body["template"]["aliases"]].into_iter().filter_map(Value::as_object);
            aliases.flatten().try_for_each(|(name, _)| check_alias(name))?;
            // A legacy template may give its one pattern as `template`.
            let mut patterns =
                strings(&body["index_patterns"]).into_iter().chain(body["template"].as_str().map(str::to_owned));
            if let Some(pattern) = patterns.find(|pattern| is_system(pattern)) {
                refuse!("`{}` matches system indices, which are never changed.", short(&pattern));
            }
        }
        "indices.create" => {
            let body = body::json(request)?;
            body["aliases"].as_object().into_iter().flatten().try_for_each(|(name, _)| check_alias(name))?;
        }
        _ if indices.is_empty() && endpoint.param("index").is_some() => {
            refuse!("without `index` this would change every index.")
        }
        _ => {}
    }
    Ok(indices)
}

pub fn check_name(name: &str) -> Result<(), Failure> {
    let problem = match name {
        "_all" => "stands for everything",
        _ if name.contains(['*', '?']) => "has a wildcard",
        _ if name.contains(',') => "is a list",
        _ if name.starts_with('<') => "is date math",
        _ => return Ok(()),
    };
    refuse!("`{}` {problem}, and a change takes one exact name. Nothing was changed.", short(name))
}

fn check_index_name(name: &str) -> Result<(), Failure> {
    check_name(name)?;
    if name.contains(':') || name.starts_with(['-', '+']) {
        refuse!("`{}` is not the name of a local index. Nothing was changed.", short(name));
    }
    if is_system(name) {
        refuse!("`{}` is a system index, and those are never changed.", short(name));
    }
    Ok(())
}

/// An alias with a system index's name would take that index's traffic.
fn check_alias(name: &str) -> Result<(), Failure> {
    if is_system(name) {
        refuse!("`{}` is a name for system indices, whose aliases are never changed.", short(name));
    }
    Ok(())
}

/// A data stream's backing indices start with a dot too, and hold the user's own data.
fn is_system(index: &str) -> bool {
    let index = index.trim_start_matches(['<', '\\']);
    index.strip_prefix(".ds-").unwrap_or(index).starts_with('.')
}

/// Looks behind an alias or data stream.
async fn check_resolved(context: &Context<'_>, name: &str, endpoint: &Endpoint) -> Result<(), Failure> {
    let uses_write_index = groups::USE_WRITE_INDEX.has(endpoint);
    let indices = match resolve(context, name).await {
        // An update creates its index before it finds that there is no document.
        Err(failure) if failure.status() == Some(404) && endpoint.name != "update" => return Ok(()),
        // Credentials that may only add documents can't look, and adding loses nothing.
        Err(failure) if failure.status() == Some(403) && uses_write_index => return Ok(()),
        indices => indices?,
    };
    if let Some(system) = indices.iter().find(|index| is_system(index)) {
        refuse!("`{name}` stands for the system index `{system}`, and those are never changed.");
    }
    if indices.len() > 1 && !uses_write_index {
        let listed = fold::names(indices.iter().map(String::as_str));
        refuse!("`{name}` spans {} indices ({listed}). Name one of them. Nothing was changed.", indices.len());
    }
    Ok(())
}

async fn resolve(context: &Context<'_>, name: &str) -> Result<Vec<String>, Failure> {
    /// Unlike `Fields`, it fails on a reply that names no indices.
    #[derive(Deserialize)]
    struct Capabilities {
        indices: Vec<String>,
    }
    // Settings cover closed indices too; field capabilities need only the right to search.
    let settings = api::indices::get_settings().index(name).name("index.uuid");
    match context.json::<BTreeMap<String, IgnoredAny>>(settings).await {
        Err(failure) if failure.status() == Some(403) => {
            Ok(context.json::<Capabilities>(api::field_caps().index(name).fields("_id")).await?.indices)
        }
        settings => Ok(settings?.into_keys().collect()),
    }
}
