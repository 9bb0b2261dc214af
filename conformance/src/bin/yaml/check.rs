//! The steps that look at the last reply.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

#[derive(Default)]
pub struct State {
    pub reply: Value,
    stash: HashMap<String, Value>,
}

pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn as_list(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

/// The pattern inside `/…/`.
pub fn as_pattern(text: &str) -> Option<&str> {
    text.trim().strip_prefix('/')?.strip_suffix('/')
}

impl State {
    /// Puts stashed values in the place of `$name`.
    pub fn resolve(&self, value: &Value) -> Value {
        let stashed = |text: &str| self.stash.get(text.strip_prefix('$')?);
        let key = |key: &String| stashed(key).map_or_else(|| key.clone(), as_text);
        match value {
            Value::String(text) => stashed(text).unwrap_or(value).clone(),
            Value::Array(items) => items.iter().map(|item| self.resolve(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(name, field)| (key(name), self.resolve(field))).collect(),
            _ => value.clone(),
        }
    }

    fn at(&self, path: &str) -> Value {
        let path = path.replace("\\.", "\0");
        let mut here = &self.reply;
        for (position, key) in path.split('.').filter(|key| !key.is_empty()).enumerate() {
            let key = self.resolve(&key.replace('\0', ".").into());
            if position == 0 && path.starts_with('$') && key != "$body" && !path.contains('.') {
                return key;
            }
            here = match (here, as_text(&key).as_str()) {
                (_, "$body") => here,
                (Value::Object(fields), "_arbitrary_key_") => return fields.keys().next().cloned().into(),
                (Value::Array(_), key) => key.parse::<usize>().map_or(&Value::Null, |index| &here[index]),
                (_, key) => &here[key],
            };
        }
        here.clone()
    }

    pub fn check(&mut self, kind: &str, step: &Value) -> Result<()> {
        if let "is_true" | "is_false" = kind {
            let found = self.at(&as_text(step));
            let is_true = !["null", "", "false", "0"].contains(&as_text(&found).to_lowercase().as_str());
            ensure!(is_true == (kind == "is_true"), "found {found}");
            return Ok(());
        }
        for (path, expected) in step.as_object().context("the step is no object")? {
            let (found, expected) = (self.at(path), self.resolve(expected));
            let order = found.as_f64().zip(expected.as_f64()).map(|(found, expected)| found.total_cmp(&expected));
            let holds = match kind {
                "set" => {
                    self.stash.insert(as_text(&expected), found.clone());
                    !found.is_null()
                }
                "match" => match expected.as_str().and_then(as_pattern) {
                    Some(pattern) => {
                        // Java's `$` also matches before a final line break.
                        let (pattern, text) = (regex::Regex::new(&format!("(?x){pattern}"))?, as_text(&found));
                        pattern.is_match(&text) || text.strip_suffix('\n').is_some_and(|text| pattern.is_match(text))
                    }
                    None => is_same(&found, &expected),
                },
                "contains" => as_list(&found).iter().any(|item| match expected.as_object() {
                    Some(fields) => fields.iter().all(|(name, field)| is_same(&item[name], field)),
                    None => is_same(item, &expected),
                }),
                "length" => length(&found).is_some_and(|length| expected == length),
                "gt" => order.is_some_and(|order| order.is_gt()),
                "gte" => order.is_some_and(|order| order.is_ge()),
                "lt" => order.is_some_and(|order| order.is_lt()),
                "lte" => order.is_some_and(|order| order.is_le()),
                _ => bail!("the runner lacks this kind of step"),
            };
            ensure!(holds, "found {found}");
        }
        Ok(())
    }
}

fn length(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.chars().count()),
        Value::Array(items) => Some(items.len()),
        _ => value.as_object().map(|fields| fields.len()),
    }
}

/// Equality under which 1 is 1.0.
fn is_same(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(name, a)| b.get(name).is_some_and(|b| is_same(a, b)))
        }
        _ => found == expected,
    }
}
