//! Fields that are named and not mapped.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use serde_json::json;

use super::MOST_FIELD_NOTICES;
use crate::api;
use crate::mcp::answer::Datum;
use crate::mcp::context::Context;
use crate::mcp::fields::Fields;
use crate::mcp::names;

/// How many documents are looked at for a field that is stored and not mapped.
const SAMPLE: usize = 50;

/// Notices for the fields that the hits were to show, and that neither they nor the mapping have.
pub async fn absent_from<'n>(
    context: &Context<'_>,
    index: &str,
    wanted: impl IntoIterator<Item = &'n str>,
    hits: &[Datum],
) -> Vec<String> {
    let is_in = |hit: &Datum, name: &str| {
        let lies_in_list =
            name.match_indices('.').any(|(end, _)| !hit.at("_source").at(&name[..end]).items().is_empty());
        lies_in_list || ["_source", "fields"].iter().any(|part| hit.at(part).find(name).is_some())
    };
    let absent: Vec<_> =
        wanted.into_iter().filter(|name| !hits.is_empty() && !hits.iter().any(|hit| is_in(hit, name))).collect();
    match context.fields(index, absent.clone()).await {
        Ok(known) => among(context, index, absent, &known).await,
        Err(_) => Vec::new(),
    }
}

/// A field counts as missing only once a fresh list of all fields lacks it too.
pub async fn among(context: &Context<'_>, index: &str, names: Vec<&str>, known: &Fields) -> Vec<String> {
    if !names.iter().any(|name| known.lacks(name)) {
        return Vec::new();
    }
    let Some(all) = context.fields_now(index, "*").await.ok().filter(|all| all.failures.is_empty()) else {
        return Vec::new();
    };
    let missing: BTreeSet<_> = names.into_iter().filter(|name| all.lacks(name)).collect();
    join_all(missing.into_iter().take(MOST_FIELD_NOTICES).map(|name| notice(context, index, name, &all))).await
}

/// Under `enabled: false` or `dynamic: false` documents hold fields that the mapping lacks.
pub async fn only_stored(context: &Context<'_>, index: &str, name: &str) -> Option<String> {
    let body = json!({"size": SAMPLE, "terminate_after": SAMPLE, "_source": [name]});
    let reply = context.datum(api::search().index(index).timeout("2s").body(&body)).await.ok()?;
    let is_stored = reply.at("hits.hits").items().iter().any(|hit| !hit.at("_source").members().is_empty());
    let name = names::short(name);
    is_stored.then(|| format!("`{name}` is stored but not indexed: hits show it, and no query or aggregation sees it."))
}

pub async fn notice(context: &Context<'_>, index: &str, name: &str, all: &Fields) -> String {
    if let Some(notice) = only_stored(context, index, name).await {
        return notice;
    }
    // Models add `.keyword` to fields that are keywords already.
    let exact = all.owner_of(name).map(|owner| all.keyword_of(owner).unwrap_or(owner));
    match exact.or_else(|| names::nearest(name, all.names())) {
        Some(nearest) => format!("The field `{}` does not exist. Did you mean `{nearest}`?", names::short(name)),
        None => format!("The field `{}` does not exist; field_caps lists those that do.", names::short(name)),
    }
}
