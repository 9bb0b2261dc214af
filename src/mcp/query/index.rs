//! What to say of an index name or pattern that reaches nothing.

use futures_util::future::join_all;
use serde::Deserialize;

use crate::mcp::answer::{Datum, fold};
use crate::mcp::context::Context;
use crate::mcp::names;
use crate::{Request, api};

const MOST_PROBED_PATTERNS: usize = 8;

/// Hidden and forbidden indices look like absent ones, so this never says that none exists.
pub async fn no_index(context: &Context<'_>, index: &str) -> String {
    #[derive(Deserialize)]
    struct Row {
        index: String,
    }
    if index.starts_with('-') {
        return format!("`{}` excludes nothing: an exclusion must follow a pattern with `*`.", names::short(index));
    }
    if let Some(notice) = closed_in(context, index).await {
        return notice;
    }
    let rows: Vec<Row> = context.json(api::cat::indices().format("json").h("index")).await.unwrap_or_default();
    let visible = || rows.iter().map(|row| row.index.as_str()).filter(|name| !name.starts_with('.'));
    let series = fold::series(visible(), |name| name);
    let patterns: Vec<_> = series
        .iter()
        .map(|series| series.name.split_once('{').map_or(series.name.clone(), |(prefix, _)| format!("{prefix}*")))
        .collect();
    let matching: Vec<_> = visible().filter(|name| names::matches(index, name)).collect();
    if !matching.is_empty() {
        let (index, matching) = (names::short(index), fold::names(matching));
        return format!(
            "`{index}` stands for {matching}. Either this call takes one exact name, or you may not read them."
        );
    }
    // No index has a blank or a capital in its name.
    let tidied = index.trim().to_lowercase();
    let tidied = visible().any(|name| names::matches(&tidied, name)).then_some(tidied.as_str());
    let hint = match tidied.or_else(|| names::nearest(index, patterns.iter().map(String::as_str).chain(visible()))) {
        Some(nearest) => format!(" Did you mean `{nearest}`?"),
        None if rows.is_empty() => String::new(),
        None => " list_indices shows the names.".to_owned(),
    };
    format!("No index that you may read matches `{}`.{hint}", names::short(index))
}

/// Names the closed indices that the patterns in a list match, which the cluster leaves out in silence.
pub async fn closed_in(context: &Context<'_>, list: &str) -> Option<String> {
    // With security on, the cluster lists open indices too.
    const MARK: &str = "index.verified_before_close";
    let request = api::indices::get_settings().index(list.contains('*').then_some(list)?).name(MARK);
    let reply = context.datum(Request::from(request).with("expand_wildcards", "closed")).await.ok()?;
    let closed = reply.members().iter().filter(|(_, index)| index.at("settings").at(MARK).text() == "true");
    let closed = Some(fold::names(closed.map(|(name, _)| name.as_str()))).filter(|names| !names.is_empty())?;
    Some(format!("`{}` leaves out the closed {closed}. An administrator can open an index.", names::short(list)))
}

/// A pattern that matches no index is answered with a success from no shard. So is an update that changes nothing.
pub async fn no_index_reached(context: &Context<'_>, index: Option<&str>, reply: &Datum) -> Option<String> {
    let index = index.filter(|_| reply.at("_shards.total").count() == Some(0) && reply.find("_id").is_none())?;
    Some(no_index(context, index).await)
}

/// Notices for the patterns in a comma list that reach nothing, which the cluster passes over in silence.
pub async fn idle_patterns(context: &Context<'_>, list: &str) -> Vec<String> {
    let included: Vec<_> = list.split(',').filter(|part| !part.starts_with('-')).collect();
    if included.len() < 2 {
        return Vec::new();
    }
    // A remote cluster that was skipped would look empty.
    let patterns = included.iter().filter(|part| part.contains('*') && !part.contains(':')).take(MOST_PROBED_PATTERNS);
    let notice = async |pattern: &&str| {
        let reached = context.fields(pattern, ["_id"]).await.ok()?;
        let is_idle = reached.indices.is_empty() && reached.failures.is_empty();
        is_idle.then(|| format!("`{}` matches no open index that you can search.", names::short(pattern)))
    };
    let notices: Vec<_> = join_all(patterns.map(notice)).await.into_iter().flatten().collect();
    // The tool itself explains a list that reaches nothing at all.
    if notices.len() == included.len() { Vec::new() } else { notices }
}
