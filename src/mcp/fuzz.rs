//! What must hold for any input. The targets in `fuzz/` search for an input for which it does not.

use std::sync::LazyLock;

use serde_json::Value;

use super::arguments::Signature;
use super::guard::routes;
use super::tools::api::read_by_path;
use crate::client::Effect;
use crate::tools::TOOLS;

pub use super::skills::fuzz::skill;

/// Takes a tool's name, a line break and JSON. What the reader gives fits the schema, and reads as itself.
pub fn arguments(text: &str) {
    static SIGNATURES: LazyLock<Vec<Signature>> =
        LazyLock::new(|| TOOLS.iter().map(|tool| Signature::new((tool.input_schema)())).collect());
    let Some((name, Ok(given))) = text.split_once('\n').map(|(name, json)| (name, serde_json::from_str(json))) else {
        return;
    };
    let signature = &SIGNATURES[TOOLS.iter().position(|tool| tool.name == name).unwrap_or(name.len() % TOOLS.len())];
    let Ok(read) = signature.read(given) else { return };
    let schema = signature.schema();
    for (name, value) in &read {
        assert!(fits(&schema["properties"][name], value), "`{name}` is {value}");
    }
    assert_eq!(signature.read(read.clone()).ok(), Some(read));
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
pub fn path(text: &str) {
    let Ok(request) = read_by_path(text) else { return };
    assert_eq!(request.endpoint().effect, Effect::Read);
    let (Ok(sent), Ok(())) = (request.prepare(), routes::check(&request)) else { return };
    assert!(sent.target.bytes().all(|byte| byte.is_ascii_graphic() && !b"#\\".contains(&byte)), "{sent:?}");
    let path = sent.target.split('?').next().unwrap_or_default();
    let url = reqwest::Url::parse("http://node").and_then(|node| node.join(&sent.target));
    assert_eq!(url.as_ref().map(reqwest::Url::path), Ok(path));
    assert_eq!(path.split('/').count(), sent.route.template.split('/').count(), "{sent:?}");
}

/// The seeds include each input that has once failed.
#[test]
fn it_holds_for_the_seeds() {
    let targets: [(_, fn(&str)); 3] =
        [("fuzz/seeds/arguments", arguments), ("fuzz/seeds/path", path), ("tests/mcp/skills/format_1", skill)];
    for (folder, check) in targets {
        let files = std::fs::read_dir(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let checked = files.map(|file| check(&std::fs::read_to_string(file.unwrap().path()).unwrap())).count();
        assert!(checked > 0, "{folder} is empty");
    }
}
