//! The types in which the generated tools are declared.

use std::pin::Pin;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use crate::Request;
use crate::client::{Effect, Endpoint};

pub type Object = Map<String, Value>;
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Tools that are turned on together.
pub struct Set {
    pub name: &'static str,
    pub description: &'static str,
    /// The worst that its tools may do.
    pub effect: Effect,
    /// The variable that turns it on. Without one it is on by default.
    pub switch: Option<&'static str>,
    /// A second variable that does the same.
    pub other_switch: Option<&'static str>,
    /// The sets that are off while it is on.
    pub replaces: &'static [&'static str],
    /// Its switch names something, so any value turns it on.
    pub takes_value: bool,
    /// The variable whose text ends its first tool's description.
    pub subject: Option<&'static str>,
}

/// Endpoints, by their names or by prefixes that end in `*`.
pub struct Group(pub &'static [&'static str]);

impl Group {
    pub fn has(&self, Endpoint { name, .. }: &Endpoint) -> bool {
        self.0
            .iter()
            .any(|pattern| pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix)))
    }
}

pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub set: &'static Set,
    /// The first endpoint that it lists, without which it can't work.
    pub main_endpoint: Option<&'static Endpoint>,
    /// The worst that it does while its guard holds.
    pub effect: Effect,
    /// The worst that it does once the destructive set is on.
    pub unguarded_effect: Effect,
    pub idempotent: bool,
    /// It replaces something even under its guard.
    pub replaces: bool,
    pub input_schema: fn() -> Value,
    pub output_schema: Option<&'static str>,
    /// Its answers are always JSON, with their notices joined under this key.
    pub warning_key: Option<&'static str>,
}

/// Names for dotted paths in a reply.
pub type Picks<'a> = &'a [(&'a str, &'a str)];

/// How a plain tool's reply becomes its answer.
#[derive(Default)]
pub struct Shape<'a> {
    /// With neither these nor `rows`, the whole reply is shown.
    pub fields: Picks<'a>,
    pub rows: Option<Rows<'a>>,
    /// How to ask for less, said after a cut.
    pub narrow: Option<&'a str>,
    /// Said in place of an error when the thing asked for does not exist.
    pub not_found: Option<&'a str>,
    /// Said after every success.
    pub note: Option<&'a str>,
}

/// The table in a reply.
#[derive(Default)]
pub struct Rows<'a> {
    /// Where the rows are, if the reply is not the rows itself.
    pub path: Option<&'a str>,
    /// The column for the keys, where the rows are an object.
    pub key: Option<&'a str>,
    /// Without these, whole rows are shown.
    pub columns: Picks<'a>,
    pub sort: Option<&'a str>,
    /// Said when there are no rows.
    pub empty: Option<&'a str>,
}

pub fn input_schema<T: schemars::JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// Adds the arguments that a handler takes and this tool does not offer.
pub fn with_defaults(mut arguments: Value, defaults: Value) -> Value {
    if let (Value::Object(arguments), Value::Object(defaults)) = (&mut arguments, defaults) {
        arguments.extend(defaults);
    }
    arguments
}

/// Puts a tool's arguments in their places in a request. A null is an argument that was not given.
pub struct Binding {
    request: Request,
    body: Value,
}

impl Binding {
    pub fn new(endpoint: &'static Endpoint) -> Self {
        Self { request: Request::new(endpoint), body: Value::Null }
    }

    pub fn param(mut self, name: &'static str, value: Value) -> Self {
        self.request = self.request.with_value(name, &value);
        self
    }

    pub fn body(mut self, keys: &[&str], value: Value) -> Self {
        if !value.is_null() {
            *keys.iter().fold(&mut self.body, |place, key| {
                if !place.is_object() {
                    *place = Object::new().into();
                }
                &mut place[key]
            }) = value;
        }
        self
    }

    pub fn finish(self) -> Request {
        if self.body.is_null() { self.request } else { self.request.with_body_value(&self.body) }
    }
}
