//! Corrections to the spec, the effects that no rule gives, and the types of replies.
//! Each must still change something.

use std::path::Path;

use anyhow::{Error, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

use crate::effect::Effect;
use crate::model::{Api, Endpoint, Kind, Place, Secrets, covers};
use crate::toml_file::TomlFile;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fixups {
    unreleased: Unreleased,
    endpoint: Vec<EndpointFix>,
    parameter: Vec<ParamFix>,
}

/// These names are in some published specs only, so they need not match.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unreleased {
    #[serde(rename = "reason")]
    _reason: String,
    /// Names, or prefixes that end in `*`.
    endpoints: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EndpointFix {
    #[serde(rename = "reason")]
    _reason: String,
    endpoints: Vec<Spanned<String>>,
    effect: Option<Effect>,
    moves_cursor: Option<bool>,
    secrets: Option<Secrets>,
    body_required: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ParamFix {
    #[serde(rename = "reason")]
    _reason: String,
    name: Spanned<String>,
    /// Every endpoint that has the parameter, if left out.
    endpoints: Option<Vec<Spanned<String>>>,
    #[serde(rename = "type")]
    kind: Option<Spanned<String>>,
    #[serde(default)]
    add_options: Vec<String>,
    enum_name: Option<String>,
    place: Option<Place>,
    #[serde(default)]
    remove: bool,
}

pub fn apply(root: &Path, api: &mut Api) -> Result<()> {
    let file = TomlFile::read(root, "codegen/fixups.toml")?;
    let fixups: Fixups = file.parse()?;
    api.endpoints.retain(|endpoint| !fixups.unreleased.endpoints.iter().any(|pattern| covers(pattern, &endpoint.name)));
    for fix in &fixups.endpoint {
        change_each(&file, api, &fix.endpoints, |endpoint| fix.apply(endpoint));
    }
    for fix in &fixups.parameter {
        let parse = |word: &Spanned<String>| {
            Kind::parse(word.get_ref()).ok_or_else(|| file.unknown("type", word, Kind::words()))
        };
        let kind = fix.kind.as_ref().map(parse).transpose()?;
        if let Some(names) = &fix.endpoints {
            change_each(&file, api, names, |endpoint| fix.apply(kind, endpoint));
        } else if !api.endpoints.iter_mut().fold(false, |changed, endpoint| fix.apply(kind, endpoint) | changed) {
            api.idle.push(idle(&file, &fix.name));
        }
    }

    let file = TomlFile::read(root, "codegen/replies.toml")?;
    for (reply, names) in file.parse::<IndexMap<String, Vec<Spanned<String>>>>()? {
        change_each(&file, api, &names, |endpoint| std::mem::replace(&mut endpoint.reply, reply.clone()) != reply);
    }
    Ok(())
}

/// `change` says whether it changed the endpoint.
fn change_each(file: &TomlFile, api: &mut Api, names: &[Spanned<String>], change: impl Fn(&mut Endpoint) -> bool) {
    for name in names {
        match api.endpoints.iter_mut().find(|endpoint| endpoint.name == *name.get_ref()).map(&change) {
            Some(true) => {}
            None if api.minors.of_endpoint(name.get_ref()).is_none() => {
                api.mistakes.push(file.unknown("endpoint", name, api.names()));
            }
            Some(false) | None => api.idle.push(idle(file, name)),
        }
    }
}

fn idle(file: &TomlFile, name: &Spanned<String>) -> Error {
    file.error(name.span(), format!("this entry no longer changes `{name}`; remove it"))
}

impl EndpointFix {
    fn apply(&self, endpoint: &mut Endpoint) -> bool {
        let before = endpoint.clone();
        endpoint.classified = self.effect.or(endpoint.classified);
        endpoint.moves_cursor = self.moves_cursor.unwrap_or(endpoint.moves_cursor);
        endpoint.secrets = self.secrets.unwrap_or(endpoint.secrets);
        endpoint.body_required = self.body_required.unwrap_or(endpoint.body_required);
        *endpoint != before
    }
}

impl ParamFix {
    fn apply(&self, kind: Option<Kind>, endpoint: &mut Endpoint) -> bool {
        let Some(index) = endpoint.params.iter().position(|param| param.name == *self.name.get_ref()) else {
            return false;
        };
        if self.remove {
            endpoint.params.remove(index);
            return true;
        }
        let param = &mut endpoint.params[index];
        let before = param.clone();
        param.kind = kind.unwrap_or(param.kind);
        param.place = self.place.unwrap_or(param.place);
        param.enum_name = self.enum_name.clone().unwrap_or_else(|| before.enum_name.clone());
        param.options.extend(self.add_options.iter().filter(|option| !before.options.contains(option)).cloned());
        *param != before
    }
}
