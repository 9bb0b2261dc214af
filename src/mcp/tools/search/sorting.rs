//! Turning the caller's sort into one that pages can follow.

use serde_json::{Value, json};

use crate::curated::Object;
use crate::mcp::fields::Fields;
use crate::mcp::query::one_or_many;

pub const TIEBREAKERS: [&str; 2] = ["_index", "_seq_no"];

/// Whether the values that hits are sorted by can't be seen in their source.
pub fn has_hidden_keys(body: &Object) -> bool {
    let keys = body.get("sort").map_or(&[][..], one_or_many);
    let is_computed = keys.iter().any(|key| key.get("_script").or(key.get("_geo_distance")).is_some());
    is_computed || (!keys.is_empty() && body.get("_source") == Some(&false.into()))
}

pub fn make_unique(body: &mut Object, fields: &Fields) {
    let mut sort: Vec<_> = body.get("sort").map_or(&[][..], one_or_many).iter().map(|key| exact(key, fields)).collect();
    if sort.is_empty() {
        sort.push("_score".into());
    }
    sort.extend(TIEBREAKERS.map(Value::from));
    body.insert("sort".to_owned(), sort.into());
}

fn exact(key: &Value, fields: &Fields) -> Value {
    match key {
        Value::String(name) if fields.get(name).is_some() => json!({name: options(name, &json!({}), fields)}),
        Value::Object(keys) => keys.iter().map(|(name, given)| (name, options(name, given, fields))).collect(),
        other => other.clone(),
    }
}

fn options(name: &str, given: &Value, fields: &Fields) -> Value {
    let mut options = match given {
        Value::Object(options) => options.clone(),
        order => Object::from_iter([("order".to_owned(), order.clone())]),
    };
    // A formatted key is rounded, and the next page would start at the wrong hit.
    options.shift_remove("format");
    // From 7.7 the cluster can pass over a whole shard when the hits so far end in a missing date.
    // Giving the value that it uses for "last" keeps the order, and turns that shortcut off.
    let is_descending =
        options.get("order").and_then(Value::as_str).is_some_and(|order| order.eq_ignore_ascii_case("desc"));
    let last = match fields.get(name) {
        Some(field) if field.is("date_nanos") => Some(if is_descending { 0 } else { i64::MAX }),
        Some(field) if field.is("date") => Some(if is_descending { i64::MIN } else { i64::MAX }),
        _ => None,
    };
    if let Some(last) = last.filter(|_| options.get("missing").is_none_or(|missing| missing == "_last")) {
        options.insert("missing".to_owned(), last.into());
    }
    options.into()
}
