//! The API as the emitters see it: regular, corrected, classified and described.

mod lower;

use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use serde::Deserialize;

use crate::effect::Effect;
use crate::glossary::Glossary;
use crate::minors::{Minor, Minors};
use crate::spec::{self, Method, Spec};
use crate::toml_file::TomlFile;
use crate::{fixups, problems};

pub struct Api {
    /// Sorted by name.
    pub endpoints: Vec<Endpoint>,
    pub minors: Minors,
    /// The names in `fixups.toml` and `replies.toml` that change nothing in this spec.
    pub idle: Vec<Error>,
    /// The names there that no minor knows.
    pub mistakes: Vec<Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Secrets {
    None,
    InSettings,
    Returned,
}

#[derive(Clone, PartialEq)]
pub struct Endpoint {
    pub name: String,
    /// The glossary's line.
    pub gloss: Option<String>,
    pub documentation: Option<String>,
    pub stability: Option<String>,
    pub classified: Option<Effect>,
    pub moves_cursor: bool,
    pub secrets: Secrets,
    /// The first 7.x minor that lists it. OpenSearch's own endpoints have none.
    pub since: Option<Minor>,
    /// Undeprecated ones first.
    pub routes: Vec<Route>,
    /// Path parts first.
    pub params: Vec<Param>,
    pub body: Option<BodyFormat>,
    pub body_required: bool,
    /// The Rust type that `send` returns.
    pub reply: String,
}

#[derive(Clone, PartialEq)]
pub struct Route {
    pub template: String,
    pub methods: Vec<Method>,
    pub deprecated: bool,
}

#[derive(Clone, PartialEq)]
pub struct Param {
    pub name: String,
    /// The glossary's line.
    pub gloss: Option<String>,
    pub place: Place,
    pub kind: Kind,
    pub options: Vec<String>,
    pub enum_name: String,
    pub required: bool,
    pub deprecated: bool,
    /// The first minor that lists it, where that is later than its endpoint's.
    pub since: Option<Minor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Path,
    Query,
    Body,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BodyFormat {
    Json,
    Lines,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReplyFormat {
    Json,
    Text,
    Binary,
    Empty,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Flag,
    Integer,
    Number,
    Text,
    Time,
    List,
    Choice,
    Choices,
    FlagOrNumber,
    NumberOrText,
}

impl Kind {
    /// The spec says `number` for whole numbers; fix-ups retype the few that take a fraction.
    const WORDS: [(&str, Self); 16] = [
        ("boolean", Self::Flag),
        ("number", Self::Integer),
        ("int", Self::Integer),
        ("integer", Self::Integer),
        ("long", Self::Integer),
        ("double", Self::Number),
        ("string", Self::Text),
        ("date", Self::Text),
        ("time", Self::Time),
        ("list", Self::List),
        ("enum", Self::Choice),
        ("enum list", Self::Choices),
        ("boolean|number", Self::FlagOrNumber),
        ("boolean|long", Self::FlagOrNumber),
        ("number|string", Self::NumberOrText),
        ("float", Self::Number),
    ];

    pub fn parse(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|(known, _)| *known == word).map(|(_, kind)| *kind)
    }

    pub fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, kind)| *kind == self).map_or("", |(word, _)| word)
    }

    /// Whether a setter of this kind takes every argument that one of the `other` kind did.
    pub fn takes(self, other: Self) -> bool {
        matches!((other, self), (Self::Flag | Self::Integer, Self::FlagOrNumber) | (Self::Integer, Self::NumberOrText))
    }

    pub fn words<'a>() -> impl Iterator<Item = &'a str> {
        Self::WORDS.iter().map(|(word, _)| *word)
    }
}

/// A pattern is an endpoint's name, or a prefix that ends in `*`.
pub fn covers(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}

impl Api {
    pub fn load(root: &Path) -> Result<Self> {
        Self::build(root, &spec::read_folder(&root.join(spec::IMPORTED))?, Minors::load(root)?)
    }

    /// The API that this checkout would have with the `imported` spec.
    pub fn build(root: &Path, imported: &Spec, minors: Minors) -> Result<Self> {
        let opensearch = spec::read_folder(&root.join(spec::OPENSEARCH))?;
        let lower = |(name, endpoint): (&String, _)| {
            let mut endpoint = Endpoint::lower(name, endpoint).with_context(|| format!("endpoint {name}"))?;
            if imported.contains_key(name) {
                ensure!(!opensearch.contains_key(name), "{} has `{name}` too", spec::OPENSEARCH);
                endpoint.date(&minors);
            }
            Ok(endpoint)
        };
        let mut endpoints = problems::gather(imported.iter().chain(&opensearch).map(lower))?;
        endpoints.sort_by(|a, b| a.name.cmp(&b.name));
        let mut api = Self { endpoints, minors, idle: Vec::new(), mistakes: Vec::new() };
        fixups::apply(root, &mut api)?;
        api.describe(&TomlFile::read(root, "codegen/glossary.toml")?.parse()?);
        Ok(api)
    }

    pub fn endpoint(&self, name: &str) -> Option<&Endpoint> {
        self.endpoints.iter().find(|endpoint| endpoint.name == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.endpoints.iter().map(|endpoint| endpoint.name.as_str())
    }

    pub fn params(&self) -> impl Iterator<Item = &Param> {
        self.endpoints.iter().flat_map(|endpoint| &endpoint.params)
    }

    fn describe(&mut self, glossary: &Glossary) {
        for endpoint in &mut self.endpoints {
            endpoint.gloss = glossary.endpoint(&endpoint.name).cloned();
            for param in &mut endpoint.params {
                param.gloss = glossary.param(&endpoint.name, &param.name).cloned();
            }
        }
    }
}

impl Endpoint {
    /// An endpoint that nothing classifies counts as the worst.
    pub fn effect(&self) -> Effect {
        self.classified.unwrap_or(Effect::Destructive)
    }

    pub fn param(&self, name: &str) -> Option<&Param> {
        self.params.iter().find(|param| param.name == name)
    }

    pub fn summary(&self) -> String {
        self.gloss.clone().unwrap_or_else(|| format!("The `{}` endpoint.", self.name))
    }

    pub fn reply_format(&self) -> ReplyFormat {
        match self.reply.as_str() {
            "bool" => ReplyFormat::Empty,
            "String" => ReplyFormat::Text,
            "bytes::Bytes" => ReplyFormat::Binary,
            _ => ReplyFormat::Json,
        }
    }

    pub fn is_deprecated(&self) -> bool {
        self.routes.iter().all(|route| route.deprecated)
    }

    /// What a maintainer has yet to write for it.
    pub fn gaps(&self) -> impl Iterator<Item = String> {
        let effect = |name| format!("codegen/fixups.toml gives no effect for `{name}`, so it counts as destructive");
        let line = |what: &str, name: &str| format!("codegen/glossary.toml has no line for the {what} `{name}`");
        let own = [
            self.classified.is_none().then(|| effect(&self.name)),
            self.gloss.is_none().then(|| line("endpoint", &self.name)),
        ];
        let params = self.params.iter().filter(|param| param.gloss.is_none());
        own.into_iter().flatten().chain(params.map(move |param| line("parameter", &param.name)))
    }

    fn date(&mut self, minors: &Minors) {
        let since = minors.of_endpoint(&self.name).unwrap_or(minors.imported);
        self.since = Some(since);
        for param in &mut self.params {
            param.since = minors.of_param(&self.name, &param.name).filter(|minor| *minor > since);
        }
    }
}

impl Route {
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.template.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'))
    }
}

impl Param {
    pub fn summary(&self) -> String {
        self.gloss.clone().unwrap_or_else(|| format!("The `{}` parameter.", self.name))
    }
}
