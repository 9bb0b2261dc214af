//! What an import must not take away, because hand-written code calls it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;
use toml::Spanned;

use super::changes::Change;
use crate::model::{Api, Endpoint};
use crate::problems;
use crate::spec::Spec;
use crate::toml_file::TomlFile;

pub struct Pin {
    endpoint: String,
    params: Vec<String>,
}

impl Pin {
    pub fn whole(endpoint: &Endpoint) -> Self {
        Self {
            endpoint: endpoint.name.clone(),
            params: endpoint.params.iter().map(|param| param.name.clone()).collect(),
        }
    }

    /// A lost option counts even while its enum keeps the variant, because the catalog would refuse it.
    fn is_hurt_by(&self, change: &Change) -> bool {
        change.endpoint == self.endpoint
            && change.param.as_ref().map_or(change.breaks, |param| {
                self.params.contains(param) && (change.breaks || change.what.loses_options())
            })
    }
}

pub fn load(root: &Path, api: &Api) -> Result<Vec<Pin>> {
    let file = TomlFile::read(root, "codegen/pins.toml")?;
    let entries: IndexMap<Spanned<String>, Vec<Spanned<String>>> = file.parse()?;
    problems::gather(entries.iter().map(|(name, params)| {
        let endpoint = api.endpoint(name.get_ref()).ok_or_else(|| file.unknown("endpoint", name, api.names()))?;
        let params = params.iter().map(|param| match endpoint.param(param.get_ref()) {
            Some(param) => Ok(param.name.clone()),
            None => Err(file.unknown("parameter", param, endpoint.params.iter().map(|param| param.name.as_str()))),
        });
        Ok(Pin { endpoint: endpoint.name.clone(), params: problems::gather(params)? })
    }))
}

/// Undoes, in `new`, the changes that hurt a pin. Returns what was kept.
pub fn keep(pins: &[Pin], changes: &[Change], old: &Spec, new: &mut Spec) -> Vec<String> {
    let mut kept = BTreeSet::new();
    for change in changes.iter().filter(|change| pins.iter().any(|pin| pin.is_hurt_by(change))) {
        let Some(before) = old.get(&change.endpoint).filter(|_| !kept.contains(&change.endpoint)) else { continue };
        let is_part = |name: &String| before.url.paths.iter().any(|route| route.parts.contains_key(name));
        match (&change.param, new.get_mut(&change.endpoint)) {
            (Some(name), Some(after)) if !is_part(name) => {
                after.params.extend(before.params.get(name).map(|param| (name.clone(), param.clone())));
                kept.insert(change.subject());
            }
            _ => {
                new.insert(change.endpoint.clone(), before.clone());
                kept.insert(change.endpoint.clone());
            }
        }
    }
    kept.into_iter().collect()
}
