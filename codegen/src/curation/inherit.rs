//! Fills in what a tool takes from a group of arguments (`shares`) or from another tool (`like`).

use anyhow::Result;
use indexmap::IndexMap;
use toml::Value;

use super::format::{Argument, Name, Tool};
use crate::problems;
use crate::toml_file::TomlFile;

type Arguments = IndexMap<Name, Argument>;

/// The tool whose handler and input type another one uses.
#[derive(Clone)]
pub struct Original {
    pub name: String,
    /// The defaults of the arguments that the other tool goes without.
    pub defaults: toml::Table,
}

pub fn expand(file: &TomlFile, groups: &IndexMap<String, Arguments>, tools: &mut IndexMap<Name, Tool>) -> Result<()> {
    problems::gather(tools.values_mut().map(|tool| share(file, groups, tool)))?;
    let originals: IndexMap<_, _> = tools
        .iter()
        .filter(|(_, tool)| tool.like.is_none() && tool.handler.is_some())
        .map(|(name, tool)| (name.to_string(), tool.clone()))
        .collect();
    problems::gather(tools.values_mut().map(|tool| imitate(file, &originals, tool))).map(drop)
}

fn share(file: &TomlFile, groups: &IndexMap<String, Arguments>, tool: &mut Tool) -> Result<()> {
    let Some(name) = &tool.shares else { return Ok(()) };
    let unknown = || file.unknown("group of arguments", name, groups.keys().map(String::as_str));
    let shared = groups.get(name.get_ref()).ok_or_else(unknown)?;
    take_over(file, shared.clone(), tool).map(drop)
}

fn imitate(file: &TomlFile, originals: &IndexMap<String, Tool>, tool: &mut Tool) -> Result<()> {
    let Some(name) = tool.like.clone() else {
        let stray = tool.without.first().filter(|_| tool.shares.is_none());
        return stray.map_or(Ok(()), |name| Err(file.error(name.span(), "`without` needs `shares` or `like`")));
    };
    let unknown = || file.unknown("tool with a handler", &name, originals.keys().map(String::as_str));
    let original = originals.get(name.get_ref()).ok_or_else(unknown)?;
    if tool.handler.is_some() || tool.endpoint.is_some() || tool.shares.is_some() || !tool.uses.is_empty() {
        return Err(file.error(name.span(), "`like` gives the `handler`, `endpoint`, `uses` and shared arguments"));
    }
    if let Some((own, _)) = tool.args.iter().find(|(own, it)| it.kind.is_some() || !original.args.contains_key(*own)) {
        return Err(file.error(own.span(), format!("the handler of `{name}` takes only its own arguments and types")));
    }
    let mut defaults = toml::Table::new();
    for (dropped, argument) in take_over(file, original.args.clone(), tool)? {
        if argument.required {
            return Err(file.error(dropped.span(), format!("the handler of `{name}` needs `{dropped}`")));
        }
        defaults.extend(argument.default.map(|default: Value| (dropped.to_string(), default)));
    }
    let Tool { handler, endpoint, uses, guard, always_guarded, .. } = original.clone();
    (tool.handler, tool.endpoint, tool.uses, tool.guard) = (handler, endpoint, uses, guard);
    tool.always_guarded = always_guarded;
    tool.original = Some(Original { name: name.to_string(), defaults });
    Ok(())
}

/// Puts the tool's own arguments over the inherited ones, and returns those that it goes without.
fn take_over(file: &TomlFile, mut inherited: Arguments, tool: &mut Tool) -> Result<Vec<(Name, Argument)>> {
    let mut dropped = Vec::new();
    for name in &tool.without {
        let Some(argument) = inherited.shift_remove(name) else {
            return Err(file.unknown("argument", name, inherited.keys().map(|name| name.get_ref().as_str())));
        };
        dropped.push((name.clone(), argument));
    }
    for (name, own) in std::mem::take(&mut tool.args) {
        let merged = match inherited.get(&name) {
            Some(base) => own.over(base.clone()),
            None => own,
        };
        inherited.insert(name, merged);
    }
    tool.args = inherited;
    Ok(dropped)
}

impl Argument {
    fn over(self, base: Self) -> Self {
        let either = |own: Vec<String>, base| if own.is_empty() { base } else { own };
        Self {
            description: self.description.or(base.description),
            from: self.from.or(base.from),
            kind: self.kind.or(base.kind),
            items: self.items.or(base.items),
            required: self.required || (base.required && self.default.is_none()),
            default: self.default.or(base.default.filter(|_| !self.required)),
            options: either(self.options, base.options),
            minimum: self.minimum.or(base.minimum),
            maximum: self.maximum.or(base.maximum),
            aliases: either(self.aliases, base.aliases),
            verbatim: self.verbatim || base.verbatim,
        }
    }
}
