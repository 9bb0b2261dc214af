//! The one argument reader: kind to how hosts and models spell things, and never guessing.

use std::fmt;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::failure::{Failure, refuse};
use super::names;
use crate::curated::Object;

/// A tool's arguments, read off its JSON Schema.
pub struct Signature {
    arguments: Vec<Argument>,
    schema: Arc<Object>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Argument {
    #[serde(skip)]
    name: String,
    #[serde(skip)]
    required: bool,
    #[serde(rename = "type")]
    kind: Type,
    items: Option<Box<Argument>>,
    default: Option<Value>,
    #[serde(rename = "enum")]
    options: Vec<String>,
    #[serde(alias = "minItems")]
    minimum: Option<i64>,
    #[serde(alias = "maxItems")]
    maximum: Option<i64>,
    #[serde(rename = "x-aliases")]
    aliases: Vec<String>,
    #[serde(rename = "x-verbatim")]
    verbatim: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Type {
    #[default]
    String,
    Integer,
    Number,
    Boolean,
    Object,
    Array,
}

impl Signature {
    pub fn new(mut schema: Value) -> Self {
        let Value::Object(mut properties) = schema["properties"].take() else {
            return Self::new(json!({"properties": {}}));
        };
        let mut arguments = Vec::new();
        for (name, property) in &mut properties {
            flatten(property);
            let mut argument = Argument::deserialize(&*property).unwrap_or_default();
            argument.name.clone_from(name);
            argument.required = argument.default.is_none()
                && schema["required"].as_array().is_some_and(|names| names.iter().any(|listed| listed == name));
            arguments.push(argument);
            if let Value::Object(keywords) = property {
                keywords.retain(|keyword, _| !keyword.starts_with("x-"));
            }
        }
        let mut schema =
            Object::from_iter([("type".to_owned(), "object".into()), ("properties".to_owned(), properties.into())]);
        let required: Vec<_> =
            arguments.iter().filter(|argument| argument.required).map(|argument| argument.name.as_str()).collect();
        if !required.is_empty() {
            schema.insert("required".to_owned(), required.into());
        }
        Self { arguments, schema: schema.into() }
    }

    /// The schema in the flat form that every host accepts.
    pub fn schema(&self) -> Arc<Object> {
        self.schema.clone()
    }

    /// Returns the arguments under their declared names and types, with defaults filled in.
    pub fn read(&self, given: Object) -> Result<Object, Failure> {
        let mut read = Object::new();
        for (name, value) in given {
            let argument = self.find_for_list(&name, &value).map_or_else(|| self.find(&name), Ok)?;
            let is_blank = value
                .as_str()
                .is_some_and(|text| if argument.verbatim { text.is_empty() } else { text.trim().is_empty() });
            if is_blank && argument.required {
                refuse!("`{}` is empty.", argument.name);
            }
            if !value.is_null() && !is_blank {
                let value = argument
                    .convert(value)
                    .map_err(|problem| Failure::new(format!("`{}` {problem}.", argument.name)))?;
                if read.insert(argument.name.clone(), value).is_some() {
                    refuse!("`{}` is given twice, once as `{name}`.", argument.name);
                }
            }
        }
        for argument in &self.arguments {
            match &argument.default {
                _ if read.contains_key(&argument.name) => {}
                Some(default) => drop(read.insert(argument.name.clone(), default.clone())),
                None if argument.required => refuse!("`{}` is required. The arguments are: {self}.", argument.name),
                None => {}
            }
        }
        Ok(read)
    }

    /// A schema gives each argument one type, so a list goes to the array argument that has the name as an alias.
    fn find_for_list(&self, given: &str, value: &Value) -> Option<&Argument> {
        let is_list = value.is_array() || value.as_str().is_some_and(|text| text.trim_start().starts_with('['));
        let mut arrays = self.arguments.iter().filter(|argument| is_list && argument.kind == Type::Array);
        arrays.find(|argument| argument.aliases.iter().any(|alias| alias == given))
    }

    fn find(&self, given: &str) -> Result<&Argument, Failure> {
        let exact = self.arguments.iter().find(|argument| argument.name == given);
        let is_spelling_of = |argument: &&Argument| {
            argument.aliases.iter().chain([&argument.name]).any(|name| names::same_but_for_case(name, given))
        };
        match exact.or_else(|| self.arguments.iter().find(is_spelling_of)) {
            Some(argument) => Ok(argument),
            None if self.arguments.is_empty() => {
                refuse!("unknown argument `{}`. This tool takes none.", names::short(given))
            }
            None => {
                let hint = names::did_you_mean(given, self.arguments.iter().map(|argument| argument.name.as_str()));
                let holder =
                    self.arguments.iter().find(|argument| argument.kind == Type::Object).filter(|_| hint.is_empty());
                let hint = holder.map_or(hint, |holder| format!(" Does it belong inside `{}`?", holder.name));
                refuse!("unknown argument `{}`.{hint} The arguments are: {self}.", names::short(given))
            }
        }
    }
}

/// Lists the names, with `?` after the optional ones.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self
            .arguments
            .iter()
            .map(|argument| format!("{}{}", argument.name, if argument.required { "" } else { "?" }));
        f.write_str(&names.collect::<Vec<_>>().join(", "))
    }
}

/// Removes what schemars writes and some hosts refuse: type lists, formats and boolean schemas.
fn flatten(property: &mut Value) {
    let Value::Object(keywords) = property else { return };
    keywords.retain(|keyword, _| !matches!(keyword.as_str(), "format" | "additionalProperties"));
    if let Some(kind) = keywords.get_mut("type").filter(|kind| kind.is_array()) {
        *kind = kind[0].take();
    }
    keywords.get_mut("items").into_iter().for_each(flatten);
}

impl Argument {
    /// Converts only where nothing is lost.
    fn convert(&self, value: Value) -> Result<Value, String> {
        let converted = match (self.kind, value) {
            (Type::String, Value::String(text)) => {
                self.choose(if self.verbatim { text } else { text.trim().to_owned() })?.into()
            }
            (Type::String, Value::Number(number)) if !number.is_f64() => self.choose(number.to_string())?.into(),
            (Type::String, Value::Bool(flag)) => self.choose(flag.to_string())?.into(),
            (Type::Array, Value::Array(items)) => {
                let Some(item) = &self.items else { return Ok(items.into()) };
                let convert = |(position, value)| {
                    item.convert(value).map_err(|problem| format!("item {} {problem}", position + 1))
                };
                items.into_iter().enumerate().map(convert).collect::<Result<_, _>>()?
            }
            (Type::Array, Value::String(text)) if !text.trim_start().starts_with('[') => self.convert(json!([text]))?,
            (Type::Array, item @ Value::Object(_)) => self.convert(json!([item]))?,
            (Type::Boolean, Value::String(text)) if let Ok(flag) = text.trim().to_ascii_lowercase().parse::<bool>() => {
                flag.into()
            }
            (_, Value::String(text)) => match serde_json::from_str(&text) {
                Ok(Value::String(_)) => return Err(self.mismatch(&text.into())),
                Ok(parsed) => self.convert(parsed)?,
                Err(error) if matches!(self.kind, Type::Object | Type::Array) => {
                    return Err(format!("is text that is no valid JSON: {error}"));
                }
                Err(_) => return Err(self.mismatch(&text.into())),
            },
            (Type::Integer, Value::Number(number)) if let Some(whole) = whole_number(&number) => whole.into(),
            (Type::Number, value @ Value::Number(_))
            | (Type::Boolean, value @ Value::Bool(_))
            | (Type::Object, value @ Value::Object(_)) => value,
            (_, value) => return Err(self.mismatch(&value)),
        };
        self.check_bounds(converted)
    }

    fn choose(&self, text: String) -> Result<String, String> {
        if self.options.is_empty() {
            return Ok(text);
        }
        let option = self.options.iter().find(|option| option.eq_ignore_ascii_case(&text));
        option
            .cloned()
            .ok_or_else(|| format!("takes one of {}, not `{}`", self.options.join(", "), names::short(&text)))
    }

    fn check_bounds(&self, value: Value) -> Result<Value, String> {
        let (size, unit) = match &value {
            Value::Array(items) => (Some(items.len() as f64), " items"),
            value => (value.as_f64(), ""),
        };
        match (size, self.minimum, self.maximum) {
            (Some(size), Some(minimum), _) if size < minimum as f64 => {
                Err(format!("takes {minimum} or more{unit}, not {size}"))
            }
            (Some(size), _, Some(maximum)) if size > maximum as f64 => {
                Err(format!("takes at most {maximum}{unit}, not {size}"))
            }
            _ => Ok(value),
        }
    }

    fn mismatch(&self, value: &Value) -> String {
        let wanted = match self.kind {
            Type::String => "a string",
            Type::Integer => "a whole number",
            Type::Number => "a number",
            Type::Boolean => "true or false",
            Type::Object => "an object",
            Type::Array => "an array",
        };
        format!("takes {wanted}, not {}", names::short(&value.to_string()))
    }
}

fn whole_number(number: &serde_json::Number) -> Option<i64> {
    const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let exact = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < LARGEST_EXACT);
    number.as_i64().or(exact.map(|float| float as i64))
}
