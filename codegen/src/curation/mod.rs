//! Checks `curation.toml` against the API, and resolves it into tools.

mod arguments;
mod format;
mod inherit;
mod needs;
mod output_schema;

use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;

pub use arguments::{Argument, Target};
pub use format::{Group, Guard, Set, Shape, ShapeKind, Type};
pub use inherit::Original;
pub use needs::{Need, needs};

use crate::effect::Effect;
use crate::model::{Api, Endpoint, covers};
use crate::problems;
use crate::toml_file::TomlFile;
use format::Name;

const FILE: &str = "codegen/curation.toml";

pub struct Curation {
    pub sets: IndexMap<String, Set>,
    pub guards: IndexMap<String, Guard>,
    pub groups: IndexMap<String, Group>,
    pub tools: Vec<Tool>,
}

pub struct Tool {
    pub name: String,
    pub title: String,
    pub description: String,
    pub set: String,
    /// The endpoint that its arguments are bound to.
    pub endpoint: Option<String>,
    /// Every endpoint that it may call.
    pub uses: Vec<String>,
    /// The worst that it does while its guard holds.
    pub effect: Effect,
    /// The worst that it does once the destructive set is on.
    pub unguarded_effect: Effect,
    pub idempotent: bool,
    pub replaces: bool,
    pub arguments: Vec<Argument>,
    pub fixed: Vec<(Target, toml::Value)>,
    pub answer: Answer,
    /// A shape that its handler applies.
    pub handler_shape: Option<Shape>,
    pub original: Option<Original>,
    pub warning_key: Option<String>,
    pub output_schema: Option<serde_json::Value>,
}

pub enum Answer {
    Shape(Box<Shape>),
    Handler(String),
}

pub fn load(root: &Path, api: &Api) -> Result<Curation> {
    let (file, format::File { sets, guards, groups, tools, .. }) = read(root)?;
    let resolver = Resolver { file: &file, api, sets: &sets, guards: &guards };
    problems::gather(sets.values().flat_map(|set| &set.replaces).map(|name| resolver.named("set", name, &sets)))?;
    problems::gather(groups.values().flat_map(|group| &group.endpoints).map(|pattern| resolver.member(pattern)))?;
    let guarded = guards.iter().flat_map(|(name, guard)| guard.endpoints.iter().map(move |endpoint| (name, endpoint)));
    let (_, tools) = problems::both(
        problems::gather(guarded.map(|(name, endpoint)| resolver.endpoint(&format!("the guard `{name}`"), endpoint))),
        problems::gather(tools.into_iter().map(|(name, tool)| resolver.tool(&name, tool))),
    )?;
    Ok(Curation { sets, guards, groups, tools })
}

/// The file, with what each tool inherits filled in.
fn read(root: &Path) -> Result<(TomlFile, format::File)> {
    let file = TomlFile::read(root, FILE)?;
    let mut written: format::File = file.parse()?;
    inherit::expand(&file, &written.arguments, &mut written.tools)?;
    Ok((file, written))
}

/// Model APIs refuse other characters, and hosts add a prefix.
fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_plain) && name.len() <= 40
}

struct Resolver<'a> {
    file: &'a TomlFile,
    api: &'a Api,
    sets: &'a IndexMap<String, Set>,
    guards: &'a IndexMap<String, Guard>,
}

impl Resolver<'_> {
    fn tool(&self, name: &Name, mut tool: format::Tool) -> Result<Tool> {
        let refuse = |problem: &str| self.file.error(name.span(), format!("the tool `{name}` {problem}"));
        if !is_plain_name(name.get_ref()) {
            return Err(refuse("needs a name of at most 40 lower-case letters, digits and underscores"));
        }
        if let Some(handler) = tool.handler.as_ref().filter(|handler| !is_plain_name(handler.get_ref())) {
            return Err(self.file.error(handler.span(), "a `handler` is a method's name, in snake_case"));
        }
        let user = format!("the tool `{name}`");
        let used = tool.endpoint.iter().chain(&tool.uses).map(|name| Ok((name, self.endpoint(&user, name)?)));
        let used = problems::gather(used)?;
        let endpoint = used.first().filter(|_| tool.endpoint.is_some()).map(|(_, endpoint)| *endpoint);
        let effects = self.effects(&tool, &used);
        let handler_shape = tool.shape.take_if(|_| tool.handler.is_some());
        let answer = match (&tool.handler, tool.shape.take(), endpoint) {
            (Some(handler), None, _) => Answer::Handler(handler.to_string()),
            (None, Some(shape), Some(_)) if shape.kind == ShapeKind::Record && shape.describes_rows() => {
                return Err(refuse("is a record, and only a table has `rows`, `key`, `columns`, `sort` or `empty`"));
            }
            (None, Some(shape), Some(_)) => Answer::Shape(shape.into()),
            _ => return Err(refuse("needs either a `handler`, or an `endpoint` and a `shape`")),
        };
        let (effects, (arguments, fixed)) =
            problems::both(effects, arguments::resolve(self.file, name, &tool, endpoint))?;
        let (effect, unguarded_effect) = effects.ok_or_else(|| refuse("must list the endpoints that it `uses`"))?;
        let expand = |sketch: &toml::Spanned<_>| {
            output_schema::expand(sketch.get_ref()).map_err(|problem| self.file.error(sketch.span(), problem))
        };
        Ok(Tool {
            name: name.to_string(),
            set: tool.set.to_string(),
            endpoint: endpoint.map(|endpoint| endpoint.name.clone()),
            uses: tool.endpoint.iter().chain(&tool.uses).map(Name::to_string).collect(),
            effect,
            unguarded_effect,
            idempotent: tool.idempotent.unwrap_or(effect == Effect::Read),
            replaces: tool.replaces,
            arguments,
            fixed,
            answer,
            handler_shape,
            original: tool.original,
            warning_key: tool.warning_key,
            output_schema: tool.output.as_ref().map(expand).transpose()?,
            title: tool.title,
            description: tool.description,
        })
    }

    /// The tool's worst effect with and without its guard. It must fit the tool's set.
    fn effects(&self, tool: &format::Tool, used: &[(&Name, &Endpoint)]) -> Result<Option<(Effect, Effect)>> {
        let set = self.named("set", &tool.set, self.sets)?;
        let guard = tool.guard.as_ref().map(|name| self.named("guard", name, self.guards)).transpose()?;
        let mut worst = None;
        for (name, endpoint) in used {
            let unguarded = endpoint.effect();
            let guard = guard.filter(|guard| guard.endpoints.contains(name));
            let effect = guard.map_or(unguarded, |guard| unguarded.min(guard.lowers_to.unwrap_or(Effect::Write)));
            if effect > set.effect {
                let problem =
                    format!("the effect of `{name}` is {}, which the set `{}` does not allow", effect.word(), tool.set);
                return Err(self
                    .file
                    .error(name.span(), problem + "; move the tool, or name a `guard` that lowers it"));
            }
            let unguarded = if tool.always_guarded { effect } else { unguarded };
            let (guarded_so_far, unguarded_so_far) = worst.unwrap_or((effect, unguarded));
            worst = Some((effect.max(guarded_so_far), unguarded.max(unguarded_so_far)));
        }
        Ok(worst)
    }

    fn endpoint(&self, user: &str, name: &Name) -> Result<&Endpoint> {
        self.api.endpoint(name.get_ref()).ok_or_else(|| {
            if self.api.minors.of_endpoint(name.get_ref()).is_none() {
                return self.file.unknown("endpoint", name, self.api.names());
            }
            let minor = self.api.minors.imported;
            self.file.error(name.span(), format!("{user} needs `{name}`, which the imported {minor} spec lacks"))
        })
    }

    /// A group may name what only another minor has, so that it outlasts the import of an older one.
    fn member(&self, pattern: &Name) -> Result<()> {
        let mut known = self.api.names().chain(self.api.minors.endpoints());
        match known.any(|name| covers(pattern.get_ref(), name)) {
            true => Ok(()),
            false => Err(self.file.unknown("endpoint", pattern, self.api.names())),
        }
    }

    fn named<'t, T>(&self, what: &str, name: &Name, table: &'t IndexMap<String, T>) -> Result<&'t T> {
        table.get(name.get_ref()).ok_or_else(|| self.file.unknown(what, name, table.keys().map(String::as_str)))
    }
}
