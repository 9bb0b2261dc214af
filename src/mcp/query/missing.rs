//! Fields that are named and do not exist.

use std::collections::BTreeSet;

use super::MOST_FIELD_NOTICES;
use crate::mcp::answer::Datum;
use crate::mcp::context::Context;
use crate::mcp::fields::Fields;
use crate::mcp::names;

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
    missing.into_iter().take(MOST_FIELD_NOTICES).map(|name| notice(name, &all)).collect()
}

pub fn notice(name: &str, all: &Fields) -> String {
    // Models add `.keyword` to fields that are keywords already.
    let exact = all.owner_of(name).map(|owner| all.keyword_of(owner).unwrap_or(owner));
    match exact.or_else(|| names::nearest(name, all.names())) {
        Some(nearest) => format!("The field `{}` does not exist. Did you mean `{nearest}`?", names::short(name)),
        None => format!("The field `{}` does not exist; field_caps lists those that do.", names::short(name)),
    }
}
