//! What must hold for any input. The targets in `fuzz/` search for an input for which it does not.
//!
//! Each check says whether the input was accepted, and so reached its assertions.

use std::sync::LazyLock;

use serde_json::Value;

use super::arguments::Signature;
use super::guard::routes;
use super::tools::api::read_by_path;
use crate::client::Effect;
use crate::tools::TOOLS;

pub use super::skills::fuzz::skill;

/// Takes a tool's name, a line break and JSON. What the reader gives fits the schema, and reads as itself.
pub fn arguments(text: &str) -> bool {
    static SIGNATURES: LazyLock<Vec<Signature>> =
        LazyLock::new(|| TOOLS.iter().map(|tool| Signature::new((tool.input_schema)())).collect());
    let Some((name, Ok(given))) = text.split_once('\n').map(|(name, json)| (name, serde_json::from_str(json))) else {
        return false;
    };
    let signature = &SIGNATURES[TOOLS.iter().position(|tool| tool.name == name).unwrap_or(name.len() % TOOLS.len())];
    let Ok(read) = signature.read(given) else { return false };
    let schema = signature.schema();
    for (name, value) in &read {
        assert!(fits(&schema["properties"][name], value), "`{name}` is {value}");
    }
    assert_eq!(signature.read(read.clone()).ok(), Some(read));
    true
}

fn fits(schema: &Value, value: &Value) -> bool {
    match (schema["type"].as_str(), value) {
        (Some("array"), Value::Array(items)) => {
            schema.get("items").is_none_or(|kind| items.iter().all(|item| fits(kind, item)))
        }
        (Some("string"), Value::String(_)) => schema["enum"].as_array().is_none_or(|options| options.contains(value)),
        (Some("integer"), _) => value.is_i64(),
        (Some("number"), Value::Number(_)) | (Some("boolean"), Value::Bool(_)) | (Some("object"), Value::Object(_)) => {
            true
        }
        _ => false,
    }
}

/// What is sent for a path is a read, and names the route that was resolved.
pub fn path(text: &str) -> bool {
    let Ok(request) = read_by_path(text) else { return false };
    assert_eq!(request.endpoint().effect, Effect::Read);
    let (Ok(sent), Ok(())) = (request.prepare(), routes::check(&request)) else { return false };
    assert!(sent.target.bytes().all(|byte| byte.is_ascii_graphic() && !b"#\\".contains(&byte)), "{sent:?}");
    let path = sent.target.split('?').next().unwrap_or_default();
    let whole = format!("http://node{}", sent.target);
    assert_eq!(reqwest::Url::parse(&whole).map(String::from), Ok(whole));
    assert_eq!(path.split('/').count(), sent.route.template.split('/').count(), "{sent:?}");
    true
}

#[test]
fn every_seed_is_accepted_and_passes() {
    let targets = [
        ("fuzz/seeds/arguments", arguments as fn(&str) -> bool),
        ("fuzz/seeds/path", path),
        ("src/mcp/skills/builtin", skill),
    ];
    for (folder, check) in targets {
        for file in std::fs::read_dir(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap() {
            let file = file.unwrap().path();
            assert!(check(&std::fs::read_to_string(&file).unwrap()), "{}", file.display());
        }
    }
}
