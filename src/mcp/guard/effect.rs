//! The arguments that make a request worse than its endpoint.

use super::body;
use crate::Request;
use crate::client::Effect;

pub fn effect(request: &Request) -> Effect {
    let endpoint = request.endpoint();
    let by_arguments = match endpoint.name {
        "clear_scroll" if ends_every_scroll(request) => Effect::Destructive,
        "indices.disk_usage" if request.argument("flush") != Some("false") => Effect::Write,
        _ if request.argument("refresh").is_some_and(|refresh| refresh != "false") => Effect::Write,
        _ => Effect::Read,
    };
    endpoint.effect.max(by_arguments)
}

fn ends_every_scroll(request: &Request) -> bool {
    let Ok(body) = body::json(request) else { return true };
    let mut ids = body::strings(&body["scroll_id"]);
    ids.extend(request.argument("scroll_id").map(str::to_owned));
    ids.is_empty() || ids.iter().flat_map(|ids| ids.split(',')).any(|id| id.trim() == "_all")
}
