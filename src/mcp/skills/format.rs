//! A skill file as it is written: format 1. Every later release must read what this reads.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use toml::Spanned;

use crate::mcp::names;

const FORMAT: i64 = 1;

pub type Text = Spanned<String>;

/// What is wrong with a file, and at which byte.
#[derive(Debug)]
pub struct Mistake {
    pub at: usize,
    pub message: String,
}

/// A table in the order in which it was written.
pub struct Table<T>(pub Vec<(Text, T)>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    #[serde(rename = "format")]
    _format: Option<i64>,
    pub name: Text,
    pub version: Text,
    pub title: Option<String>,
    pub description: Text,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub params: Table<Param>,
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Param {
    #[serde(rename = "type")]
    pub kind: Type,
    pub items: Option<Type>,
    pub description: Option<String>,
    pub default: Option<Spanned<toml::Value>>,
    #[serde(default)]
    pub optional: bool,
    #[serde(default)]
    pub options: Vec<String>,
    pub minimum: Option<i64>,
    pub maximum: Option<i64>,
    #[serde(default)]
    pub verbatim: bool,
}

/// There is no object type: an object could bring clauses of its own.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Duration,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub id: Option<Text>,
    pub endpoint: Text,
    #[serde(default)]
    pub args: Table<toml::Value>,
    pub body: Option<Text>,
    pub shape: Option<Spanned<Shape>>,
    pub show: Option<bool>,
}

/// The `shape` of the curation file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    pub kind: ShapeKind,
    #[serde(default)]
    pub fields: Table<String>,
    pub rows: Option<String>,
    pub key: Option<String>,
    #[serde(default)]
    pub columns: Table<String>,
    pub sort: Option<String>,
    pub empty: Option<String>,
    pub narrow: Option<String>,
    pub not_found: Option<String>,
    pub note: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShapeKind {
    Record,
    Table,
}

impl File {
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        // The number comes first: a later format's keys are no spelling mistakes.
        #[derive(Deserialize)]
        struct Head {
            format: Option<Spanned<i64>>,
        }
        match toml::from_str::<Head>(text)?.format {
            Some(format) if *format.get_ref() != FORMAT => Err(Mistake::at(
                &format,
                format!("this release reads format {FORMAT}, not {}: upgrade es7-mcp", format.get_ref()),
            )),
            _ => Ok(toml::from_str(text)?),
        }
    }
}

/// A TOML value as JSON. Dates become their text.
pub fn json(value: &toml::Value) -> Value {
    match value {
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.iter().map(json).collect(),
        other => serde_json::to_value(other).unwrap_or_default(),
    }
}

/// Whether a name can stand in a placeholder, and be an argument's name for every model.
pub fn check_identifier(name: &Text) -> Result<(), Mistake> {
    let text = name.get_ref();
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_plain && text.len() <= 64 && text.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Ok(());
    }
    Err(Mistake::at(name, format!("`{}` is not a letter and up to 63 letters, digits or _", names::short(text))))
}

impl Mistake {
    pub fn at<T>(place: &Spanned<T>, message: impl Display) -> Self {
        Self { at: place.span().start, message: message.to_string() }
    }
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        let message = error.message().trim().replace('\n', ": ");
        // serde words these as: unknown field `a`, expected one of `b`, `c`
        let mut quoted = message.split('`').skip(1).step_by(2);
        let given = quoted.next().filter(|_| message.starts_with("unknown "));
        let hint = given.map(|given| names::did_you_mean(given, quoted)).unwrap_or_default();
        Self { at: error.span().unwrap_or_default().start, message: format!("{message}.{hint}") }
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut members = Vec::from_iter(BTreeMap::<Text, T>::deserialize(deserializer)?);
        members.sort_by_key(|(key, _)| key.span().start);
        Ok(Self(members))
    }
}

impl Table<String> {
    pub fn picks(&self) -> Vec<(&str, &str)> {
        self.0.iter().map(|(name, path)| (name.get_ref().as_str(), path.as_str())).collect()
    }
}
