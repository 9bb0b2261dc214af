//! Which minor is imported, and the first minor that lists each endpoint and parameter.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;
use std::{fmt, fs};

use anyhow::{Context, Error, Result};
use serde::Deserialize;

use crate::spec::Spec;
use crate::toml_file::TomlFile;

const IMPORTED: &str = "rest-api-spec/imported.toml";
const RECORD: &str = "rest-api-spec/first-minor.tsv";

/// The 10 of 7.10.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Minor(pub u8);

impl FromStr for Minor {
    type Err = Error;

    fn from_str(version: &str) -> Result<Self> {
        let number = version.strip_prefix("7.").and_then(|rest| rest.split('.').next()?.parse().ok());
        number.map(Self).with_context(|| format!("`{version}` is no 7.x version, such as 7.10 or 7.10.2"))
    }
}

impl TryFrom<String> for Minor {
    type Error = Error;

    fn try_from(version: String) -> Result<Self> {
        version.parse()
    }
}

impl fmt::Display for Minor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "7.{}", self.0)
    }
}

#[derive(Clone)]
pub struct Minors {
    pub imported: Minor,
    /// By endpoint and parameter. An endpoint's own row has an empty parameter.
    first: BTreeMap<(String, String), Minor>,
}

impl Minors {
    pub fn load(root: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Imported {
            minor: Minor,
        }
        let Imported { minor } = TomlFile::read(root, IMPORTED)?.parse()?;
        let text = fs::read_to_string(root.join(RECORD)).context(RECORD)?;
        let rows = text.lines().enumerate().skip(1).filter(|(_, line)| !line.trim().is_empty());
        let rows = rows.map(|(index, line)| {
            parse_row(line).with_context(|| format!("{RECORD}:{}: expected endpoint, parameter and minor", index + 1))
        });
        Ok(Self { imported: minor, first: rows.collect::<Result<_>>()? })
    }

    pub fn save(&self, root: &Path) -> Result<()> {
        let rows = self.first.iter().map(|((endpoint, param), minor)| format!("{endpoint}\t{param}\t{minor}\n"));
        fs::write(root.join(RECORD), "endpoint\tparameter\tminor\n".to_owned() + &rows.collect::<String>())?;
        let imported = format!("# Written by `cargo codegen import`.\nminor = \"{}\"\n", self.imported);
        Ok(fs::write(root.join(IMPORTED), imported)?)
    }

    /// Rows are only added or moved earlier, so the order of imports does not matter.
    pub fn record_import(&mut self, minor: Minor, spec: &Spec) {
        self.imported = minor;
        for (name, endpoint) in spec {
            let parts = endpoint.url.paths.iter().flat_map(|route| route.parts.keys());
            for param in parts.chain(endpoint.params.keys()).map(String::as_str).chain([""]) {
                let first = self.first.entry((name.clone(), param.to_owned())).or_insert(minor);
                *first = minor.min(*first);
            }
        }
    }

    /// Whether a later minor than the imported one is known.
    pub fn is_older(&self) -> bool {
        self.first.values().any(|minor| *minor > self.imported)
    }

    /// Those of every minor.
    pub fn endpoints(&self) -> impl Iterator<Item = &str> {
        self.first.keys().filter(|(_, param)| param.is_empty()).map(|(endpoint, _)| endpoint.as_str())
    }

    pub fn of_endpoint(&self, endpoint: &str) -> Option<Minor> {
        self.of_param(endpoint, "")
    }

    pub fn of_param(&self, endpoint: &str, param: &str) -> Option<Minor> {
        self.first.get(&(endpoint.to_owned(), param.to_owned())).copied()
    }
}

fn parse_row(line: &str) -> Option<((String, String), Minor)> {
    let mut cells = line.split('\t');
    let key = (cells.next()?.to_owned(), cells.next()?.to_owned());
    Some((key, cells.next()?.trim().parse().ok()?))
}
