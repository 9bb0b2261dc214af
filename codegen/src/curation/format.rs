//! `curation.toml` as it is written.

use indexmap::IndexMap;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::inherit::Original;
use crate::effect::Effect;

pub type Name = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub sets: IndexMap<String, Set>,
    pub guards: IndexMap<String, Guard>,
    #[serde(default)]
    pub groups: IndexMap<String, Group>,
    /// Groups of arguments that several tools share.
    #[serde(default)]
    pub arguments: IndexMap<String, IndexMap<Name, Argument>>,
    pub tools: IndexMap<Name, Tool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Set {
    /// The worst that its tools may do.
    pub effect: Effect,
    /// The variable that turns it on. Without one it is on by default.
    pub switch: Option<String>,
    /// A second variable that does the same.
    pub other_switch: Option<String>,
    /// The sets that are off while it is on.
    #[serde(default)]
    pub replaces: Vec<Name>,
    /// Its switch names something, so any value turns it on.
    #[serde(default)]
    pub takes_value: bool,
    /// The variable whose text ends its first tool's description.
    pub subject: Option<String>,
    pub description: String,
}

/// A check of the finished request that lowers an endpoint's effect.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    pub endpoints: Vec<Name>,
    /// The effect of a request that passes, if it is not a write.
    pub lowers_to: Option<Effect>,
    pub description: String,
}

/// Endpoints that the server treats alike.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    /// Names, or prefixes that end in `*`.
    pub endpoints: Vec<Name>,
    pub description: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub set: Name,
    pub title: String,
    pub description: String,
    pub endpoint: Option<Name>,
    pub handler: Option<Name>,
    #[serde(default)]
    pub uses: Vec<Name>,
    pub guard: Option<Name>,
    /// Its guard holds with the destructive set on too.
    #[serde(default)]
    pub always_guarded: bool,
    /// The group of arguments that it starts from.
    pub shares: Option<Name>,
    /// The tool whose handler and arguments it starts from.
    pub like: Option<Name>,
    /// The inherited arguments that it lacks.
    #[serde(default)]
    pub without: Vec<Name>,
    #[serde(skip)]
    pub original: Option<Original>,
    /// Its answers are always JSON, with their notices joined under this key.
    pub warning_key: Option<String>,
    pub idempotent: Option<bool>,
    /// It replaces something even under its guard, so hosts should ask first.
    #[serde(default)]
    pub replaces: bool,
    #[serde(default)]
    pub args: IndexMap<Name, Argument>,
    #[serde(default)]
    pub fixed: IndexMap<Name, Value>,
    pub shape: Option<Shape>,
    pub output: Option<Spanned<Value>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Argument {
    pub description: Option<String>,
    pub from: Option<Name>,
    #[serde(rename = "type")]
    pub kind: Option<Type>,
    pub items: Option<Type>,
    #[serde(default)]
    pub required: bool,
    pub default: Option<Value>,
    #[serde(default)]
    pub options: Vec<String>,
    pub minimum: Option<i64>,
    pub maximum: Option<i64>,
    /// Other names that models try.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// Blanks at either end belong to the value.
    #[serde(default)]
    pub verbatim: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    String,
    Integer,
    Number,
    Boolean,
    Object,
    Array,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    pub kind: ShapeKind,
    /// Names for paths in the reply. A record without them shows the whole reply.
    #[serde(default)]
    pub fields: IndexMap<String, String>,
    /// The path of a table's rows, if the reply is not the rows itself.
    pub rows: Option<String>,
    /// The column for the keys, where the rows are an object.
    pub key: Option<String>,
    /// Names for paths in a row. Without them a table shows whole rows.
    #[serde(default)]
    pub columns: IndexMap<String, String>,
    pub sort: Option<String>,
    /// What to say when there are no rows.
    pub empty: Option<String>,
    /// How to ask for less, said after a cut.
    pub narrow: Option<String>,
    /// What to say, in place of an error, when the thing asked for does not exist.
    pub not_found: Option<String>,
    /// What to say after every success.
    pub note: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShapeKind {
    Record,
    Table,
}

impl Shape {
    pub fn describes_rows(&self) -> bool {
        !self.columns.is_empty() || [&self.rows, &self.key, &self.sort, &self.empty].iter().any(|key| key.is_some())
    }
}

impl Type {
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn holds(self, value: &Value) -> bool {
        matches!(
            (self, value),
            (Self::String, Value::String(_))
                | (Self::Integer | Self::Number, Value::Integer(_))
                | (Self::Number, Value::Float(_))
                | (Self::Boolean, Value::Boolean(_))
        )
    }
}
