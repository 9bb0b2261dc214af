//! Corrections to the spec, and the effects that no rule gives. Each must still change something.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use toml::Spanned;

use crate::effect::Effect;
use crate::model::{Endpoint, Kind, Place};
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

pub fn apply(root: &Path, endpoints: &mut Vec<Endpoint>) -> Result<()> {
    let file = TomlFile::read(root, "codegen/fixups.toml")?;
    let fixups: Fixups = file.parse()?;
    endpoints.retain(|endpoint| !fixups.unreleased.covers(&endpoint.name));
    for fix in &fixups.endpoint {
        for name in &fix.endpoints {
            expect_change(&file, name, fix.apply(find(&file, endpoints, name)?))?;
        }
    }
    for fix in &fixups.parameter {
        let kind = fix
            .kind
            .as_ref()
            .map(|word| Kind::parse(word.get_ref()).ok_or_else(|| file.unknown("type", word, Kind::words())));
        let kind = kind.transpose()?;
        match &fix.endpoints {
            Some(names) => names
                .iter()
                .try_for_each(|name| expect_change(&file, name, fix.apply(kind, find(&file, endpoints, name)?)))?,
            None => {
                let changed =
                    endpoints.iter_mut().map(|endpoint| fix.apply(kind, endpoint)).filter(|changed| *changed).count();
                expect_change(&file, &fix.name, changed > 0)?;
            }
        }
    }
    Ok(())
}

pub fn find<'a>(file: &TomlFile, endpoints: &'a mut [Endpoint], name: &Spanned<String>) -> Result<&'a mut Endpoint> {
    match endpoints.iter().position(|endpoint| endpoint.name == *name.get_ref()) {
        Some(index) => Ok(&mut endpoints[index]),
        None => Err(file.unknown("endpoint", name, endpoints.iter().map(|endpoint| endpoint.name.as_str()))),
    }
}

fn expect_change(file: &TomlFile, name: &Spanned<String>, changed: bool) -> Result<()> {
    if changed {
        Ok(())
    } else {
        Err(file.error(name.span(), format!("this fix-up no longer changes `{name}`; remove it")))
    }
}

impl Unreleased {
    fn covers(&self, name: &str) -> bool {
        self.endpoints
            .iter()
            .any(|pattern| pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix)))
    }
}

impl EndpointFix {
    fn apply(&self, endpoint: &mut Endpoint) -> bool {
        let before = endpoint.clone();
        endpoint.classified = self.effect.or(endpoint.classified);
        endpoint.moves_cursor = self.moves_cursor.unwrap_or(endpoint.moves_cursor);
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
