//! `JsonSchema` and `Deserialize` for every input type, read off the catalog.
//!
//! An input is one flat object: its parts and parameters by their names in the spec, and `body`.

use schemars::{Schema, json_schema};
use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value, json};

use super::{BodyFormat, Endpoint, Kind, Request};

pub(crate) fn of(endpoint: &Endpoint) -> Schema {
    let mut properties: Map<_, _> =
        endpoint.params.iter().map(|param| (param.name.to_owned(), of_kind(param.kind))).collect();
    let mut required: Vec<_> = endpoint.params.iter().filter(|param| param.required).map(|param| param.name).collect();
    if let Some(format) = endpoint.body {
        let body = match format {
            BodyFormat::Json => json!({"type": "object"}),
            BodyFormat::Lines => json!({"type": "array", "items": {"type": "object"}}),
        };
        properties.insert("body".to_owned(), body);
        required.extend(endpoint.body_required.then_some("body"));
    }
    json_schema!({
        "type": "object",
        "description": endpoint.summary,
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

fn of_kind(kind: Kind) -> Value {
    match kind {
        Kind::Flag => json!({"type": "boolean"}),
        Kind::Integer => json!({"type": "integer"}),
        Kind::Number => json!({"type": "number"}),
        Kind::Text | Kind::Time | Kind::FlagOrNumber | Kind::NumberOrText => json!({"type": "string"}),
        Kind::List => json!({"type": "array", "items": {"type": "string"}}),
        Kind::Choice(words) => json!({"type": "string", "enum": words}),
        Kind::Choices(words) => json!({"type": "array", "items": {"type": "string", "enum": words}}),
    }
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
    endpoint: &'static Endpoint,
    deserializer: D,
) -> Result<Request, D::Error> {
    read(endpoint, &Map::deserialize(deserializer)?).map_err(de::Error::custom)
}

fn read(endpoint: &'static Endpoint, input: &Map<String, Value>) -> Result<Request, String> {
    let mut request = Request::new(endpoint);
    for (name, value) in input.iter().filter(|(_, value)| !value.is_null()) {
        if name == "body" && endpoint.body.is_some() {
            request = request.with_body_value(value);
            continue;
        }
        let param = endpoint.param(name).ok_or_else(|| format!("{} has no parameter `{name}`", endpoint.name))?;
        request = request.with_value(param.name, value);
        if !request.argument(name).is_some_and(|text| param.kind.accepts(text)) {
            return Err(format!("`{name}` takes {}, not {value}", param.kind));
        }
    }
    if let Some(param) = endpoint.params.iter().find(|param| param.required && request.argument(param.name).is_none()) {
        return Err(format!("{} needs `{}`", endpoint.name, param.name));
    }
    if endpoint.body_required && request.body().is_none() {
        return Err(format!("{} needs `body`", endpoint.name));
    }
    Ok(request)
}
