//! `cargo codegen`: from the inputs to every generated file.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::model::{Api, Endpoint};
use crate::output::Files;
use crate::upgrade::pins;
use crate::{curation, emit, fingerprint, problems};

pub fn files(root: &Path) -> Result<Files> {
    let mut api = Api::load(root)?;
    let mut mistakes = std::mem::take(&mut api.mistakes);
    if !api.minors.is_older() {
        mistakes.append(&mut api.idle);
    } else if !api.idle.is_empty() {
        let (count, minor) = (api.idle.len(), api.minors.imported);
        eprintln!(
            "note: {count} names in fixups.toml and replies.toml do nothing in {minor}, and wait for a later minor"
        );
    }
    for gap in api.endpoints.iter().flat_map(Endpoint::gaps).collect::<BTreeSet<_>>() {
        eprintln!("note: {gap}");
    }
    mistakes.extend(pins::load(root, &api).err());
    let ((), curation) = problems::both(problems::refuse(mistakes), curation::load(root, &api))?;
    let mut files = client_files(root, &api)?;
    files.extend(emit::tools(&curation)?);
    Ok(files)
}

/// All that a build without the `mcp` feature reads.
pub fn client_files(root: &Path, api: &Api) -> Result<Files> {
    let mut files = emit::client(api)?;
    let lines: Result<Vec<_>, _> = fingerprint::INPUTS.iter().map(|input| fingerprint::line(root, input)).collect();
    // The blank lines let changes to different inputs merge without a conflict.
    files.insert(fingerprint::RECORD.into(), lines?.join("\n\n") + "\n");
    Ok(files)
}
