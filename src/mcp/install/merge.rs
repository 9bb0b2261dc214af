//! Putting one entry into a file's text, with its comments, order and layout left as they are.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::{Host, variables};

/// The keys of an entry that say how its server is started or reached.
const LAUNCH_KEYS: &[&str] =
    &["type", "command", "args", "url", "headers", "http_headers", "env_http_headers", "bearer_token_env_var"];

/// The assistants read at most comments and trailing commas beyond JSON.
const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn entry_into(host: Host, text: &str, name: &str, entry: &Value) -> Result<String, String> {
    let body = text.trim_start_matches('\u{feff}');
    let merge = if host == Host::Codex { into_toml } else { into_json };
    Ok(text[..text.len() - body.len()].to_owned() + &merge(body, host.servers_key(), name, entry)?)
}

/// Whether a key of an earlier entry goes, unless it is set anew. The rest, such as disabled tools, is the user's.
fn is_replaced(key: &str) -> bool {
    LAUNCH_KEYS.contains(&key) || variables::is_read(key)
}

fn into_json(text: &str, key: &str, name: &str, entry: &Value) -> Result<String, String> {
    let root = CstRootNode::parse(text, &JSON_WITH_COMMENTS).map_err(|error| error.to_string())?;
    let settings = root.object_value_or_create().ok_or("it is no JSON object")?;
    let servers = settings.object_value_or_create(key).ok_or_else(|| format!("its `{key}` is no object"))?;
    set_json(&servers, name, entry);
    Ok(root.to_string())
}

fn set_json(parent: &CstObject, key: &str, value: &Value) {
    match (parent.get(key), parent.object_value(key), value) {
        (_, Some(present), Value::Object(members)) => {
            members.iter().for_each(|(key, value)| set_json(&present, key, value));
            for property in present.properties() {
                let key = property.name().and_then(|name| name.decoded_value().ok()).unwrap_or_default();
                if is_replaced(&key) && !members.contains_key(&key) {
                    property.remove();
                }
            }
        }
        (Some(present), ..) => present.set_value(json_input(value)),
        (None, ..) => drop(parent.append(key, json_input(value))),
    }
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
    let mut entry = entry.clone();
    let forwarded = servers.get(name).and_then(|present| present.get("env_vars")?.as_array());
    if let Some(forwarded) = forwarded {
        let of_user = forwarded.iter().filter_map(|name| name.as_str()).filter(|name| !variables::is_read(name));
        let own = entry["env_vars"].as_array().into_iter().flatten().cloned();
        entry["env_vars"] = of_user.map(Value::from).chain(own).collect();
    }
    let is_inline = servers.is_inline_table();
    let servers = servers.as_table_like_mut().ok_or_else(|| format!("its `{key}` is no table"))?;
    set_toml(servers, is_inline, name, &entry);
    // The writer ends each line with a bare line feed.
    let new = document.to_string();
    Ok(if text.contains("\r\n") { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new })
}

fn set_toml(parent: &mut dyn TableLike, is_inline: bool, key: &str, value: &Value) {
    let mut item = toml_item(value);
    if is_inline {
        item.make_value();
    }
    let Some(present) = parent.get_mut(key) else { return drop(parent.insert(key, item)) };
    let is_inline = present.is_inline_table();
    if let (Some(table), Value::Object(members)) = (present.as_table_like_mut(), value) {
        members.iter().for_each(|(key, value)| set_toml(table, is_inline, key, value));
        let keys: Vec<_> = table.iter().map(|(key, _)| key.to_owned()).collect();
        for key in keys.iter().filter(|key| is_replaced(key) && !members.contains_key(*key)) {
            table.remove(key);
        }
    } else {
        // A comment at the end of a line belongs to its value.
        if let (Some(old), Some(new)) = (present.as_value(), item.as_value_mut()) {
            *new.decor_mut() = old.decor().clone();
        }
        *present = item;
    }
}

fn toml_item(value: &Value) -> Item {
    match value {
        Value::Array(items) => toml_edit::value(toml_edit::Array::from_iter(items.iter().filter_map(Value::as_str))),
        Value::Object(members) => Table::from_iter(members.iter().map(|(key, value)| (key, toml_item(value)))).into(),
        text => toml_edit::value(text.as_str().unwrap_or_default()),
    }
}
