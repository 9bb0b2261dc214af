//! Gives each of a tool's arguments its type and its place in the request.

use anyhow::Result;
use toml::Value;

use super::format::{self, Name, Type};
use crate::model::{Endpoint, Kind, Param};
use crate::problems;
use crate::toml_file::TomlFile;

/// The parameters that every endpoint takes.
const COMMON: [&str; 2] = ["filter_path", "human"];

pub struct Argument {
    pub name: String,
    pub description: Option<String>,
    pub kind: Type,
    pub items: Option<Type>,
    pub required: bool,
    pub default: Option<Value>,
    pub options: Vec<String>,
    pub minimum: Option<i64>,
    pub maximum: Option<i64>,
    pub aliases: Vec<String>,
    pub verbatim: bool,
    /// `None` where the handler alone reads it.
    pub target: Option<Target>,
}

#[derive(PartialEq)]
pub enum Target {
    Param(String),
    /// Keys from the body's root. None means the whole body.
    Body(Vec<String>),
}

type Fixed = Vec<(Target, Value)>;

pub fn resolve(
    file: &TomlFile,
    name: &Name,
    tool: &format::Tool,
    endpoint: Option<&Endpoint>,
) -> Result<(Vec<Argument>, Fixed)> {
    let arguments =
        tool.args.iter().map(|(name, written)| argument(file, name, written, endpoint, tool.handler.is_some()));
    let fixed = tool.fixed.iter().map(|(name, value)| {
        let (target, param) = target(file, name, endpoint)?;
        if let (Some(param @ Param { kind: Kind::Choice, .. }), Value::String(word)) = (param, value)
            && !param.options.contains(word)
        {
            return Err(file.unknown(
                "option",
                &Name::new(name.span(), word.clone()),
                param.options.iter().map(String::as_str),
            ));
        }
        Ok((target, value.clone()))
    });
    let (arguments, fixed) = problems::both(problems::gather(arguments), problems::gather(fixed))?;

    let is_fixed = |argument: &&Argument| fixed.iter().any(|(target, _)| argument.target.as_ref() == Some(target));
    if let Some(argument) = arguments.iter().find(is_fixed) {
        return Err(file.error(name.span(), format!("`fixed` would override the argument `{}`", argument.name)));
    }
    if let Some(endpoint) = endpoint {
        let always_given = arguments.iter().filter(|argument| argument.required || argument.default.is_some());
        let bound: Vec<_> = always_given
            .filter_map(|argument| argument.target.as_ref())
            .chain(fixed.iter().map(|(target, _)| target))
            .collect();
        let is_unbound = |param: &&Param| param.required && !bound.contains(&&Target::Param(param.name.clone()));
        let lacks_body = endpoint.body_required && !bound.iter().any(|target| matches!(target, Target::Body(_)));
        let unbound = endpoint.params.iter().find(is_unbound).map(|param| param.name.as_str());
        if let Some(input) = unbound.or(lacks_body.then_some("body")) {
            let problem =
                format!("`{}` needs `{input}`: bind a required argument to it, or put it in `fixed`", endpoint.name);
            return Err(file.error(name.span(), problem));
        }
    }
    Ok((arguments, fixed))
}

fn argument(
    file: &TomlFile,
    name: &Name,
    written: &format::Argument,
    endpoint: Option<&Endpoint>,
    has_handler: bool,
) -> Result<Argument> {
    let refuse = |problem: &str| file.error(name.span(), format!("the argument `{name}` {problem}"));
    if !name.get_ref().trim_start_matches('_').starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Err(refuse("needs a name that starts with a letter"));
    }
    let is_for_handler = has_handler && written.from.is_none() && (written.kind.is_some() || endpoint.is_none());
    let (target, param) = if is_for_handler {
        (None, None)
    } else {
        let (target, param) = target(file, written.from.as_ref().unwrap_or(name), endpoint)?;
        (Some(target), param)
    };
    let kind = written.kind.or(param.map(type_of)).ok_or_else(|| refuse("needs a `type`"))?;
    if (kind == Type::Array) != written.items.is_some() {
        return Err(refuse("needs `items` if it is an array, and only then"));
    }
    if written.default.as_ref().is_some_and(|default| written.required || !kind.holds(default)) {
        return Err(refuse(&format!(
            "can only have a default of the type {}, and only if it is not required",
            kind.word()
        )));
    }
    let spec_options =
        param.filter(|param| param.kind == Kind::Choice && kind == Type::String && written.options.is_empty());
    Ok(Argument {
        name: name.to_string(),
        description: written.description.clone(),
        kind,
        items: written.items,
        required: written.required,
        default: written.default.clone(),
        options: spec_options.map_or(&written.options, |param| &param.options).clone(),
        minimum: written.minimum,
        maximum: written.maximum,
        aliases: written.aliases.clone(),
        verbatim: written.verbatim,
        target,
    })
}

fn target<'a>(file: &TomlFile, name: &Name, endpoint: Option<&'a Endpoint>) -> Result<(Target, Option<&'a Param>)> {
    let endpoint =
        endpoint.ok_or_else(|| file.error(name.span(), format!("`{name}` has no `endpoint` to be bound to")))?;
    let mut keys = name.get_ref().split('.');
    if keys.next() == Some("body") && endpoint.body.is_some() {
        return Ok((Target::Body(keys.map(str::to_owned).collect()), None));
    }
    let param = endpoint.param(name.get_ref());
    if param.is_none() && !COMMON.contains(&name.get_ref().as_str()) {
        let known =
            endpoint.params.iter().map(|param| param.name.as_str()).chain(COMMON).chain(endpoint.body.map(|_| "body"));
        return Err(file.unknown(&format!("`{}` parameter", endpoint.name), name, known));
    }
    Ok((Target::Param(name.to_string()), param))
}

fn type_of(param: &Param) -> Type {
    match param.kind {
        Kind::Flag => Type::Boolean,
        Kind::Integer => Type::Integer,
        Kind::Number => Type::Number,
        _ => Type::String,
    }
}
