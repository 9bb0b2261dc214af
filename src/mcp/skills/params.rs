//! A skill's parameters, as a schema for the one argument reader.

use serde_json::{Value, json};

use super::duration;
use super::format::{self, Mistake, Text, Type};
use crate::curated::Object;
use crate::mcp::arguments::Signature;
use crate::mcp::failure::Failure;

pub struct Param {
    pub name: String,
    pub kind: Type,
    pub optional: bool,
    pub default: Option<Value>,
    pub options: Vec<String>,
    /// A caller chooses its text freely.
    pub is_free_text: bool,
    schema: Value,
}

impl Param {
    pub fn new(name: &Text, written: format::Param) -> Result<Self, Mistake> {
        format::check_identifier(name)?;
        if let Some(problem) = contradiction(name.get_ref(), &written) {
            return Err(Mistake::at(name, format!("parameter `{}`: {problem}", name.get_ref())));
        }
        let mut param = Self {
            name: name.get_ref().clone(),
            kind: written.kind,
            optional: written.optional,
            default: None,
            is_free_text: scalar_type(&written) == Type::String && written.options.is_empty(),
            schema: property(&written),
            options: written.options,
        };
        if let Some(default) = &written.default {
            let value = param.read_alone(format::json(default.get_ref()));
            let value = value.map_err(|failure| Mistake::at(default, format!("the default is refused: {failure}")))?;
            param.schema["default"] = value.clone();
            param.default = Some(value);
        }
        Ok(param)
    }

    /// Finishes what the argument reader has read. An empty list is an argument that was not given.
    pub fn finish(&self, value: Value) -> Result<Option<Value>, Failure> {
        match value {
            Value::String(span) if self.kind == Type::Duration => match duration::read(&span) {
                Ok(span) => Ok(Some(span.into())),
                Err(problem) => Err(Failure::new(format!("`{}` {problem}.", self.name))),
            },
            Value::Array(items) if items.is_empty() => Ok(self.default.clone()),
            value => Ok(Some(value)),
        }
    }

    fn read_alone(&self, value: Value) -> Result<Value, Failure> {
        let signature = Signature::new(json!({"properties": {&self.name: self.schema}}));
        let read = signature.read(Object::from_iter([(self.name.clone(), value)]))?.into_values().next();
        let finished = read.map(|value| self.finish(value)).transpose()?.flatten();
        finished.ok_or_else(|| Failure::new("it is empty. Write optional = true instead."))
    }
}

pub fn schema(params: &[Param]) -> Value {
    let properties: Object = params.iter().map(|param| (param.name.clone(), param.schema.clone())).collect();
    let required: Vec<_> = params.iter().filter(|param| !param.optional).map(|param| &param.name).collect();
    json!({"properties": properties, "required": required})
}

/// The type of the parameter, or of its items.
fn scalar_type(param: &format::Param) -> Type {
    if param.kind == Type::Array { param.items.unwrap_or(Type::String) } else { param.kind }
}

fn contradiction(name: &str, param: &format::Param) -> Option<&'static str> {
    let has_bounds = param.minimum.or(param.maximum).is_some();
    Some(match (param.kind, param.items) {
        _ if name == "steps" => "that name stands for the earlier steps",
        _ if param.optional && param.default.is_some() => "with a default it is never absent, so drop `optional`",
        (_, Some(Type::Array | Type::Duration)) => "`items` is string, integer, number or boolean",
        (kind, Some(_)) if kind != Type::Array => "only an array has `items`",
        (Type::String | Type::Boolean | Type::Duration, _) if has_bounds => {
            "only numbers and arrays have `minimum` and `maximum`"
        }
        _ if param.minimum.zip(param.maximum).is_some_and(|(least, most)| least > most) => {
            "`minimum` is above `maximum`"
        }
        _ if scalar_type(param) != Type::String && (param.verbatim || !param.options.is_empty()) => {
            "only strings have `options` and `verbatim`"
        }
        _ => return None,
    })
}

fn property(param: &format::Param) -> Value {
    let word = match scalar_type(param) {
        Type::Integer => "integer",
        Type::Number => "number",
        Type::Boolean => "boolean",
        Type::String | Type::Duration | Type::Array => "string",
    };
    let mut property = json!({"type": word});
    if !param.options.is_empty() {
        property["enum"] = param.options.clone().into();
    }
    if param.verbatim {
        property["x-verbatim"] = true.into();
    }
    let mut bounds = [("minimum", param.minimum), ("maximum", param.maximum)];
    if param.kind == Type::Array {
        property = json!({"type": "array", "items": property});
        let is_required = !param.optional && param.default.is_none();
        bounds = [("minItems", param.minimum.max(is_required.then_some(1))), ("maxItems", param.maximum)];
    }
    for (keyword, bound) in bounds {
        bound.into_iter().for_each(|bound| property[keyword] = bound.into());
    }
    let hint = (param.kind == Type::Duration).then_some("(a span such as 15m, 24h or 7d)");
    let words: Vec<_> = param.description.as_deref().into_iter().chain(hint).collect();
    if !words.is_empty() {
        property["description"] = words.join(" ").into();
    }
    property
}
