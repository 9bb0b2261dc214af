//! The API as the emitters see it: regular, corrected, classified and described.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use heck::ToUpperCamelCase;
use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

use crate::effect::{self, Effect};
use crate::first_minor::FirstMinors;
use crate::fixups;
use crate::glossary::Glossary;
use crate::spec::{self, Method};
use crate::toml_file::TomlFile;

pub struct Api {
    /// Sorted by name.
    pub endpoints: Vec<Endpoint>,
    /// The endpoints and parameters that the glossary lacks.
    pub unglossed: BTreeSet<String>,
}

#[derive(Clone, PartialEq)]
pub struct Endpoint {
    pub name: String,
    pub summary: String,
    pub documentation: Option<String>,
    pub stability: Option<String>,
    pub classified: Option<Effect>,
    pub moves_cursor: bool,
    /// The first 7.x minor that lists it. OpenSearch's own endpoints have none.
    pub since: Option<u8>,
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
    pub summary: String,
    pub place: Place,
    pub kind: Kind,
    pub options: Vec<String>,
    pub enum_name: String,
    pub required: bool,
    pub deprecated: bool,
    pub since: Option<u8>,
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

    pub fn words<'a>() -> impl Iterator<Item = &'a str> {
        Self::WORDS.iter().map(|(word, _)| *word)
    }
}

impl Api {
    pub fn load(root: &Path) -> Result<Self> {
        let mut spec = spec::read_folder(&root.join("rest-api-spec/api"))?;
        spec.extend(spec::read_folder(&root.join("rest-api-spec/opensearch"))?);
        let lowered = spec
            .iter()
            .map(|(name, endpoint)| Endpoint::lower(name, endpoint).with_context(|| format!("endpoint {name}")));
        let mut api = Self { endpoints: lowered.collect::<Result<_>>()?, unglossed: BTreeSet::new() };
        fixups::apply(root, &mut api.endpoints)?;
        api.type_replies(&TomlFile::read(root, "codegen/replies.toml")?)?;
        api.describe(&TomlFile::read(root, "codegen/glossary.toml")?.parse()?, &FirstMinors::load(root)?);
        Ok(api)
    }

    pub fn endpoint(&self, name: &str) -> Option<&Endpoint> {
        self.endpoints.iter().find(|endpoint| endpoint.name == name)
    }

    fn type_replies(&mut self, file: &TomlFile) -> Result<()> {
        for (reply, names) in file.parse::<IndexMap<String, Vec<Spanned<String>>>>()? {
            for name in &names {
                fixups::find(file, &mut self.endpoints, name)?.reply.clone_from(&reply);
            }
        }
        Ok(())
    }

    fn describe(&mut self, glossary: &Glossary, first_minors: &FirstMinors) {
        let mut line = |found: Option<&String>, what: &str, name: &str| {
            found.cloned().unwrap_or_else(|| {
                self.unglossed.insert(format!("the {what} `{name}`"));
                format!("The `{name}` {what}.")
            })
        };
        for endpoint in &mut self.endpoints {
            endpoint.summary = line(glossary.endpoint(&endpoint.name), "endpoint", &endpoint.name);
            endpoint.since = first_minors.of_endpoint(&endpoint.name);
            for param in &mut endpoint.params {
                param.summary = line(glossary.param(&endpoint.name, &param.name), "parameter", &param.name);
                param.since = first_minors.of_param(&endpoint.name, &param.name);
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

    fn lower(name: &str, spec: &spec::Endpoint) -> Result<Self> {
        let mut paths: Vec<_> = spec.url.paths.iter().map(|path| (Route::lower(path), path)).collect();
        paths.sort_by_key(|(route, _)| route.deprecated);
        ensure!(!paths.is_empty(), "it has no path");
        let preferred: Vec<_> =
            paths.iter().map(|(route, _)| route).filter(|route| route.deprecated == paths[0].0.deprecated).collect();

        let mut params = IndexMap::new();
        for (route, path) in &paths {
            for name in route.parts() {
                let part = path
                    .parts
                    .get(name)
                    .with_context(|| format!("{} does not declare its part `{name}`", path.path))?;
                let required = preferred.iter().all(|route| route.parts().any(|part| part == name));
                let deprecated = !preferred.iter().any(|route| route.parts().any(|part| part == name));
                params.entry(name).or_insert(Param { required, deprecated, ..Param::lower(name, part, Place::Path)? });
            }
        }
        // Where a part and a parameter share a name they mean the same, and the part stays.
        for (name, param) in &spec.params {
            params.entry(name).or_insert(Param::lower(name, param, Place::Query)?);
        }

        let is_head = paths.iter().all(|(route, _)| route.methods == [Method::Head]);
        Ok(Self {
            name: name.to_owned(),
            summary: String::new(),
            documentation: spec.documentation.url.clone(),
            stability: spec.stability.clone().filter(|stability| stability != "stable"),
            classified: effect::by_rule(name, spec),
            moves_cursor: false,
            since: None,
            params: params.into_values().collect(),
            routes: paths.iter().map(|(route, _)| route.clone()).collect(),
            body: spec
                .body
                .as_ref()
                .map(|body| if body.serialize.is_some() { BodyFormat::Lines } else { BodyFormat::Json }),
            body_required: spec.body.as_ref().is_some_and(|body| body.required),
            reply: if is_head { "bool" } else { "serde_json::Value" }.to_owned(),
        })
    }
}

impl Route {
    fn lower(spec: &spec::Route) -> Self {
        Self {
            template: format!("/{}", spec.path.trim_matches('/')),
            methods: spec.methods.clone(),
            deprecated: spec::is_deprecated(spec.deprecated.as_ref()),
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.template.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'))
    }
}

impl Param {
    fn lower(name: &str, spec: &spec::Param, place: Place) -> Result<Self> {
        Ok(Self {
            name: name.to_owned(),
            summary: String::new(),
            place,
            kind: Kind::parse(&spec.kind).with_context(|| format!("`{name}` has the unknown type `{}`", spec.kind))?,
            // Early minors gloss an option as "d (Days)", and one option is empty.
            options: spec
                .options
                .iter()
                .filter_map(|option| option.split_whitespace().next())
                .map(str::to_owned)
                .collect(),
            enum_name: name.to_upper_camel_case(),
            required: spec.required,
            deprecated: spec::is_deprecated(spec.deprecated.as_ref()),
            since: None,
        })
    }
}
