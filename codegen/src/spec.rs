//! The REST spec in Elastic's JSON format. Only facts have a field, so writing it back drops the prose.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::minors::Minor;

/// Elasticsearch's endpoints, in a checkout and in Elastic's jars.
pub const IMPORTED: &str = "rest-api-spec/api";
/// The endpoints that only OpenSearch has.
pub const OPENSEARCH: &str = "rest-api-spec/opensearch";

/// Endpoints by name.
pub type Spec = BTreeMap<String, Endpoint>;

#[derive(Clone, Deserialize, Serialize)]
pub struct Endpoint {
    #[serde(default, deserialize_with = "documentation")]
    pub documentation: Documentation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stability: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visibility: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<IndexMap<String, Vec<String>>>,
    pub url: Url,
    #[serde(default)]
    pub params: IndexMap<String, Param>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Documentation {
    pub url: Option<String>,
}

impl Documentation {
    /// Published specs link to the latest manual, which no longer describes 7.x. Some hold no link at all.
    pub fn point_at(&mut self, minor: Minor) {
        let is_moving = |segment: &str| ["master", "current", "7.x"].contains(&segment);
        let minor = minor.to_string();
        self.url = self.url.take().filter(|url| url.starts_with("http")).map(|url| {
            url.split('/')
                .map(|segment| if is_moving(segment) { &minor } else { segment })
                .collect::<Vec<_>>()
                .join("/")
        });
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Url {
    pub paths: Vec<Route>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Route {
    pub path: String,
    pub methods: Vec<Method>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub parts: IndexMap<String, Param>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<Deprecation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    Head,
    Post,
    Put,
    Delete,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Param {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<Deprecation>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Deprecation {
    Flag(bool),
    Since { version: String },
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Body {
    #[serde(default)]
    pub required: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serialize: Option<String>,
}

pub fn is_deprecated(mark: Option<&Deprecation>) -> bool {
    !matches!(mark, None | Some(Deprecation::Flag(false)))
}

/// Early minors give the link as a plain string.
fn documentation<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Documentation, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Form {
        Link(Option<String>),
        Object(Documentation),
    }
    Ok(match Form::deserialize(deserializer)? {
        Form::Link(url) => Documentation { url },
        Form::Object(documentation) => documentation,
    })
}

/// `_common.json` lists the parameters of every endpoint, which the client has by hand.
pub fn is_endpoint_file(name: &str) -> bool {
    name.ends_with(".json") && !name.starts_with(['_', '.'])
}

pub fn parse(text: &str) -> Result<Spec> {
    Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
}

pub fn read_folder(folder: &Path) -> Result<Spec> {
    let mut spec = Spec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        if is_endpoint_file(&entry.file_name().to_string_lossy()) {
            let read = || parse(&fs::read_to_string(entry.path())?);
            spec.extend(read().with_context(|| entry.path().display().to_string())?);
        }
    }
    Ok(spec)
}
