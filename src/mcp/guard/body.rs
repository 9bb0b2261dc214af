//! Reading a finished request's body as the cluster will. What can't be read can't be judged, and is refused.

use serde_json::Value;

use crate::Request;
use crate::curated::Object;
use crate::mcp::failure::Failure;
use crate::mcp::query::one_or_many;

pub fn json(request: &Request) -> Result<Value, Failure> {
    parse(request.body().filter(|body| !body.is_empty()).unwrap_or(b"{}"))
}

pub fn lines(request: &Request) -> Result<Vec<Value>, Failure> {
    let lines = request.body().unwrap_or_default().split(|byte| *byte == b'\n');
    lines.filter(|line| !line.trim_ascii().is_empty()).map(parse).collect()
}

pub fn parse(json: &[u8]) -> Result<Value, Failure> {
    serde_json::from_slice(json).map_err(|error| Failure::new(format!("the body is no valid JSON: {error}.")))
}

/// The action lines of a bulk body, split as the cluster splits them: each verb with its metadata.
pub fn bulk_actions(request: &Request) -> Result<Vec<(String, Value)>, String> {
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

pub struct AliasAction {
    pub verb: String,
    pub indices: Vec<String>,
    pub aliases: Vec<String>,
}

pub fn alias_actions(body: &Value) -> impl Iterator<Item = AliasAction> {
    one_or_many(&body["actions"]).iter().filter_map(Value::as_object).flatten().map(|(verb, action)| {
        let named = |keys: [&str; 2]| keys.iter().flat_map(|key| strings(&action[key])).collect();
        AliasAction { verb: verb.clone(), indices: named(["index", "indices"]), aliases: named(["alias", "aliases"]) }
    })
}

/// The names in a value as the cluster reads them: one scalar or an array of them.
pub fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        other => vec![other.to_string()],
    }
}
