//! JSON with placeholders. A placeholder is a whole value, so no argument is ever spliced into text.

use serde_json::Value;

use crate::mcp::answer::Datum;
use crate::mcp::names;

/// Written for a `{{` that opens no placeholder.
const ESCAPED_BRACES: &str = "{{{{";
/// Below these keys a list of lists has a meaning of its own.
const NESTING_KEYS: [&str; 3] = ["coordinates", "geo_polygon", "params"];

pub enum Template {
    Literal(Value),
    Slot(Slot),
    List(Vec<Template>),
    Object(Vec<(String, Template)>),
}

pub struct Slot {
    /// As it was written, with its braces.
    pub text: String,
    pub source: Source,
    /// In a list, an array stands for its items.
    pub spreads: bool,
}

pub enum Source {
    Param(String),
    /// The time that lies a duration before now.
    Ago(String),
    Step {
        id: String,
        path: String,
    },
}

/// What is wrong, and the text in which it is.
pub struct Flaw {
    pub near: String,
    pub message: String,
}

impl Template {
    pub fn parse(json: &Datum, spreads: bool) -> Result<Self, Flaw> {
        Ok(match json {
            Datum::Text(text) => match placeholder(text) {
                Some(inner) => {
                    Self::Slot(Slot { text: text.to_string(), source: Source::parse(text, inner)?, spreads })
                }
                None => Self::Literal(literal(text, "a placeholder is a whole value, never part of a text")?.into()),
            },
            Datum::List(items) => {
                Self::List(items.iter().map(|item| Self::parse(item, spreads)).collect::<Result<_, _>>()?)
            }
            Datum::Object(members) => {
                let mut seen = std::collections::HashSet::new();
                let member = |(key, value): &(compact_str::CompactString, Datum)| {
                    if !seen.insert(key.clone()) {
                        return Err(Flaw::new(key, "this key is there twice, and one would be lost"));
                    }
                    let spreads = spreads && !NESTING_KEYS.contains(&key.as_str());
                    Ok((literal(key, "a placeholder is a value, never a key")?, Self::parse(value, spreads)?))
                };
                Self::Object(members.iter().map(member).collect::<Result<_, _>>()?)
            }
            scalar => Self::Literal(scalar.scalar().unwrap_or_default()),
        })
    }

    /// Every placeholder, with the keys that lead to it.
    pub fn slots(&self) -> Vec<(Vec<&str>, &Slot)> {
        fn collect<'a>(template: &'a Template, keys: &mut Vec<&'a str>, found: &mut Vec<(Vec<&'a str>, &'a Slot)>) {
            match template {
                Template::Literal(_) => {}
                Template::Slot(slot) => found.push((keys.clone(), slot)),
                Template::List(items) => items.iter().for_each(|item| collect(item, keys, found)),
                Template::Object(members) => {
                    for (key, member) in members {
                        keys.push(key);
                        collect(member, keys, found);
                        keys.pop();
                    }
                }
            }
        }
        let mut found = Vec::new();
        collect(self, &mut Vec::new(), &mut found);
        found
    }
}

impl Source {
    fn parse(text: &str, inner: &str) -> Result<Self, Flaw> {
        match inner.split_once('.') {
            None => Ok(Self::Param(inner.to_owned())),
            Some(("steps", rest)) if let Some((id, path)) = rest.split_once('.') => {
                Ok(Self::Step { id: id.to_owned(), path: path.to_owned() })
            }
            Some((name, "ago")) => Ok(Self::Ago(name.to_owned())),
            Some(_) => Err(Flaw::new(text, "a placeholder is {{name}}, {{name.ago}} or {{steps.id.path}}")),
        }
    }

    pub fn param(&self) -> Option<&str> {
        match self {
            Self::Param(name) | Self::Ago(name) => Some(name),
            Self::Step { .. } => None,
        }
    }
}

impl Flaw {
    pub fn new(near: &str, problem: impl std::fmt::Display) -> Self {
        Self { near: near.to_owned(), message: format!("`{}`: {problem}", names::short(near)) }
    }
}

fn placeholder(text: &str) -> Option<&str> {
    Some(text.strip_prefix("{{")?.strip_suffix("}}")?.trim()).filter(|inner| !inner.contains(['{', '}']))
}

fn literal(text: &str, rule: &str) -> Result<String, Flaw> {
    if text.split(ESCAPED_BRACES).any(|piece| piece.contains("{{")) {
        let instead =
            if text.starts_with("now-") { "{{name.ago}} is a duration before now" } else { "{{{{ is a literal {{" };
        return Err(Flaw::new(text, format!("{rule} ({instead})")));
    }
    Ok(text.replace(ESCAPED_BRACES, "{{"))
}
