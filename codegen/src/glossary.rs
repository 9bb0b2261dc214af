//! Our own words for each endpoint and parameter.

use std::collections::BTreeMap;

use serde::Deserialize;

type Lines = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Glossary {
    endpoints: Lines,
    parameters: Lines,
    parameters_of: BTreeMap<String, Lines>,
}

impl Glossary {
    pub fn endpoint(&self, name: &str) -> Option<&String> {
        self.endpoints.get(name)
    }

    pub fn param(&self, endpoint: &str, name: &str) -> Option<&String> {
        self.parameters_of.get(endpoint).and_then(|lines| lines.get(name)).or_else(|| self.parameters.get(name))
    }
}
