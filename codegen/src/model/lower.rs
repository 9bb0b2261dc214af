//! From the spec's format to the model, evening out what differs between minors.

use anyhow::{Context, Result, ensure};
use heck::ToUpperCamelCase;
use indexmap::IndexMap;

use super::{BodyFormat, Endpoint, Kind, Param, Place, Route};
use crate::effect;
use crate::spec::{self, Method};

impl Endpoint {
    pub(super) fn lower(name: &str, spec: &spec::Endpoint) -> Result<Self> {
        check_name(name)?;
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
            gloss: None,
            documentation: spec.documentation.url.clone(),
            stability: spec.stability.clone().filter(|stability| stability != "stable"),
            classified: effect::by_rule(name, spec),
            moves_cursor: false,
            secrets: super::Secrets::None,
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
}

impl Param {
    fn lower(name: &str, spec: &spec::Param, place: Place) -> Result<Self> {
        check_name(name)?;
        let kind = Kind::parse(&spec.kind).with_context(|| format!("`{name}` has the unknown type `{}`", spec.kind))?;
        // Early minors gloss an option as "d (Days)", and one option is empty.
        let options: Vec<_> =
            spec.options.iter().filter_map(|option| option.split_whitespace().next()).map(str::to_owned).collect();
        ensure!(kind != Kind::Choice || !options.is_empty(), "the enum `{name}` has no options");
        Ok(Self {
            name: name.to_owned(),
            gloss: None,
            place,
            kind,
            options,
            enum_name: name.to_upper_camel_case(),
            required: spec.required,
            deprecated: spec::is_deprecated(spec.deprecated.as_ref()),
            since: None,
        })
    }
}

/// Names become file names and Rust identifiers.
fn check_name(name: &str) -> Result<()> {
    let is_word = |word: &str| {
        word.trim_start_matches('_').starts_with(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    ensure!(name.split('.').all(is_word), "the name {name:?} is not made of letters, digits, `_` and `.`");
    Ok(())
}
