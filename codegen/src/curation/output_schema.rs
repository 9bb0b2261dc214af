//! Expands a tool's `output` table into a JSON Schema.
//!
//! A type's name stands for that type, `[x]` for an array, and a table for an object whose keys are
//! required unless they end in `?`.

use serde_json::{Map, Value, json};

const TYPES: [&str; 5] = ["string", "integer", "number", "boolean", "object"];

pub fn expand(sketch: &toml::Value) -> Result<Value, String> {
    match sketch {
        toml::Value::String(name) if TYPES.contains(&name.as_str()) => Ok(json!({"type": name})),
        toml::Value::Array(items) if items.len() == 1 => Ok(json!({"type": "array", "items": expand(&items[0])?})),
        toml::Value::Table(table) => {
            let properties =
                table.iter().map(|(key, sketch)| Ok((key.trim_end_matches('?').to_owned(), expand(sketch)?)));
            let mut schema =
                json!({"type": "object", "properties": properties.collect::<Result<Map<_, _>, String>>()?});
            let required: Vec<_> = table.keys().filter(|key| !key.ends_with('?')).collect();
            if !required.is_empty() {
                schema["required"] = json!(required);
            }
            Ok(schema)
        }
        other => Err(format!("{other} is no table, array of one item, or one of {}", TYPES.join(", "))),
    }
}
