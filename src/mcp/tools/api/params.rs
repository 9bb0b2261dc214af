//! Checking a call's parameters against the catalog.

use std::collections::HashSet;

use serde_json::Value;

use super::path::Given;
use crate::Request;
use crate::client::{Endpoint, Kind};
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names::{self, short};

/// Every endpoint takes these.
const COMMON: [(&str, Kind); 2] = [("filter_path", Kind::List), ("human", Kind::Flag)];
/// They lay out a reply, which is this server's job.
const LAYOUT: [&str; 3] = ["pretty", "error_trace", "v"];

pub fn apply(mut request: Request, given: Given) -> Result<Request, Failure> {
    let endpoint = request.endpoint();
    let mut seen = HashSet::new();
    for (name, value) in given.into_iter().filter(|(name, value)| !value.is_null() && !LAYOUT.contains(&name.as_str()))
    {
        let (name, kind) = find(endpoint, &name)?;
        if !seen.insert(name) {
            refuse!("the parameter `{name}` is given twice.");
        }
        let value = match value {
            Value::String(text) if text.is_empty() && kind.accepts("true") && !kind.accepts("") => true.into(),
            Value::Number(number) if kind != Kind::Text && number.is_f64() => {
                number.as_f64().map(|float| float.to_string()).into()
            }
            value => value,
        };
        request = request.with_value(name, &value);
        if let Some(text) = request.argument(name).filter(|text| !kind.accepts(text)) {
            refuse!("the parameter `{name}` takes {kind}, not `{}`.", short(text));
        }
    }
    if let Some(param) = endpoint.params.iter().find(|param| param.required && !seen.contains(param.name)) {
        refuse!("`{}` needs `{}` in params.", endpoint.name, param.name);
    }
    // Where `format` has options, it describes the body that is sent.
    if endpoint.param("format").is_some_and(|param| param.kind == Kind::Text) {
        request = request.with("format", "json");
    }
    if endpoint.param("flush").is_some() && !seen.contains("flush") {
        request = request.with("flush", "false");
    }
    Ok(request)
}

fn find(endpoint: &Endpoint, given: &str) -> Result<(&'static str, Kind), Failure> {
    let known = || endpoint.params.iter().map(|param| (param.name, param.kind)).chain(COMMON);
    // `source` is a body in the URL, and no spelling of `_source`.
    let is_spelling = |name: &str| names::same_but_for_case(name, given) && given != "source";
    let found = known().find(|(name, _)| *name == given).or_else(|| known().find(|(name, _)| is_spelling(name)));
    found.ok_or_else(|| {
        let names: Vec<_> = known().map(|(name, _)| name).collect();
        let hint = names::did_you_mean(given, names.iter().copied());
        Failure::new(format!(
            "`{}` has no parameter `{}`.{hint} It takes: {}.",
            endpoint.name,
            short(given),
            names.join(", ")
        ))
    })
}
