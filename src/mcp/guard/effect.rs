//! The arguments that make a request worse than its endpoint, or a mere read.

use super::{body, sql};
use crate::Request;
use crate::client::Effect;
use crate::tools::Guard;

pub fn effect(request: &Request) -> Effect {
    let endpoint = request.endpoint();
    let by_arguments = match endpoint.name {
        "clear_scroll" if ends_every_scroll(request) => Effect::Destructive,
        "indices.disk_usage" if request.argument("flush") != Some("false") => Effect::Write,
        _ if request.argument("refresh").is_some_and(|refresh| refresh != "false") => Effect::Write,
        _ => Effect::Read,
    };
    if matches!(Guard::of(endpoint), Some(Guard::OnlySelects)) && only_selects(request).is_ok() {
        return by_arguments;
    }
    endpoint.effect.max(by_arguments)
}

/// The statement must be the only one: the plugin also reads one from the query string.
pub(super) fn only_selects(request: &Request) -> Result<(), String> {
    let body = body::json(request).map_err(|failure| failure.to_string())?;
    match body["query"].as_str() {
        Some(statement) if request.arguments().all(|(name, _)| name == "format") => sql::only_reads(statement),
        _ => Err("this is no plain SQL statement".to_owned()),
    }
}

fn ends_every_scroll(request: &Request) -> bool {
    let Ok(body) = body::json(request) else { return true };
    let mut ids = body::strings(&body["scroll_id"]);
    ids.extend(request.argument("scroll_id").map(str::to_owned));
    ids.is_empty() || ids.iter().flat_map(|ids| ids.split(',')).any(|id| id.trim() == "_all")
}
