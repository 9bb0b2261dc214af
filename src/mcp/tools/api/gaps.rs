//! What any endpoint's reply lacks of what was asked for, though it came as a success.

use super::searches;
use crate::Request;
use crate::mcp::answer::{Datum, counted};
use crate::mcp::context::Context;
use crate::mcp::{names, partial};

/// Notices about more columns than this would bury the answer.
const MOST_COLUMN_NOTICES: usize = 5;

pub async fn notices(context: &Context<'_>, request: &Request, reply: &Datum) -> Vec<String> {
    let of_searches = searches::of_several(context, request, reply).await;
    [unfinished(reply), of_searches, unknown_columns(context, request, reply).await].concat()
}

pub fn is_partial(reply: &Datum) -> bool {
    let has_failed = |search: &Datum| search.find("error").is_some() || !partial::notices(search).is_empty();
    !unfinished(reply).is_empty() || reply.at("responses").items().iter().any(has_failed)
}

fn unfinished(reply: &Datum) -> Vec<String> {
    let mut notices = [partial::notices(reply), partial::notices(reply.at("response"))].concat();
    if reply.at("is_partial").is_true() {
        notices.push("Partial: the search is still running, or some of it failed.".to_owned());
    }
    let failed = reply.at("docs").items().iter().filter(|document| !document.at("error").is_null()).count();
    notices
        .extend((failed > 0).then(|| format!("Partial: {} failed; see `error` in docs.", counted(failed, "document"))));
    notices
}

/// The `cat` endpoints drop a column that they don't know, and give every other the name that was asked for.
async fn unknown_columns(context: &Context<'_>, request: &Request, reply: &Datum) -> Vec<String> {
    let asked = request.argument("h").filter(|_| request.argument("filter_path").is_none());
    let (Some(asked), Some(row)) = (asked, reply.items().first()) else { return Vec::new() };
    let is_shown = |name: &str| name.contains('*') || row.members().iter().any(|(key, _)| key == name);
    let absent: Vec<_> = asked.split(',').filter(|name| !name.is_empty() && !is_shown(name)).collect();
    if absent.is_empty() {
        return Vec::new();
    }
    let help = context.send(Request::new(request.endpoint()).with("help", "true")).await;
    let help = help.map(|help| help.text().into_owned()).unwrap_or_default();
    let notice = |name| {
        let known = help.lines().filter_map(|line| line.split_whitespace().next()).filter(|known| *known != name);
        format!("The reply has no column `{}`.{}", names::short(name), names::did_you_mean(name, known))
    };
    absent.into_iter().take(MOST_COLUMN_NOTICES).map(notice).collect()
}
