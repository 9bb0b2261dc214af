//! The record of the first minor that lists each endpoint, and each parameter that came later.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

const FILE: &str = "rest-api-spec/first-minor.tsv";

pub struct FirstMinors(BTreeMap<(String, String), u8>);

impl FirstMinors {
    pub fn load(root: &Path) -> Result<Self> {
        let text = fs::read_to_string(root.join(FILE)).context(FILE)?;
        let rows = text.lines().enumerate().skip(1).filter(|(_, line)| !line.trim().is_empty());
        let entries = rows.map(|(index, line)| {
            parse_row(line).with_context(|| format!("{FILE}:{}: expected endpoint, parameter and minor", index + 1))
        });
        entries.collect::<Result<_>>().map(Self)
    }

    pub fn of_endpoint(&self, endpoint: &str) -> Option<u8> {
        self.of_param(endpoint, "")
    }

    pub fn of_param(&self, endpoint: &str, param: &str) -> Option<u8> {
        self.0.get(&(endpoint.to_owned(), param.to_owned())).copied()
    }
}

fn parse_row(line: &str) -> Option<((String, String), u8)> {
    let mut cells = line.split('\t');
    let key = (cells.next()?.to_owned(), cells.next()?.to_owned());
    Some((key, cells.next()?.trim().strip_prefix("7.")?.parse().ok()?))
}
