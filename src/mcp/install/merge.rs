//! Putting one entry into a file's text, with its comments, order and layout left as they are.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::Host;

pub fn entry_into(host: Host, text: &str, name: &str, entry: &Value) -> Result<String, String> {
    let body = text.trim_start_matches('\u{feff}');
    let merge = if host == Host::Codex { into_toml } else { into_json };
    Ok(text[..text.len() - body.len()].to_owned() + &merge(body, host.servers_key(), name, entry)?)
}

fn into_json(text: &str, key: &str, name: &str, entry: &Value) -> Result<String, String> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| error.to_string())?;
    let settings = root.object_value_or_create().ok_or("it is no JSON object")?;
    let servers = settings.object_value_or_create(key).ok_or_else(|| format!("its `{key}` is no object"))?;
    match servers.get(name) {
        Some(present) => present.set_value(json_input(entry)),
        None => drop(servers.append(name, json_input(entry))),
    }
    Ok(root.to_string())
}

/// An entry holds only strings, and arrays and objects of them.
fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), json_input(value))).collect())
        }
        text => text.as_str().unwrap_or_default().into(),
    }
}

fn into_toml(text: &str, key: &str, name: &str, entry: &Value) -> Result<String, String> {
    // The parser's own message would quote the line, which may hold a secret.
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        format!("line {line}: {}", error.message())
    })?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry(key).or_insert(headless.into());
    let mut item = toml_item(entry);
    if servers.is_inline_table() {
        item.make_value();
    }
    servers.as_table_like_mut().ok_or_else(|| format!("its `{key}` is no table"))?.insert(name, item);
    Ok(document.to_string())
}

fn toml_item(value: &Value) -> Item {
    match value {
        Value::Array(items) => toml_edit::value(toml_edit::Array::from_iter(items.iter().filter_map(Value::as_str))),
        Value::Object(members) => Table::from_iter(members.iter().map(|(key, value)| (key, toml_item(value)))).into(),
        text => toml_edit::value(text.as_str().unwrap_or_default()),
    }
}
