//! `cargo codegen check-minors`: whether the client compiles from other minors, tried in a scratch copy.

use std::path::{self, Path};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::{Import, pins, report};
use crate::model::Api;
use crate::{cargo, curation, generate, output, problems, tree};

pub fn run(root: &Path, sources: &[String]) -> Result<()> {
    problems::gather(sources.iter().map(|source| check(root, source).with_context(|| source.clone()))).map(drop)
}

fn check(root: &Path, source: &str) -> Result<()> {
    let import = Import::read(root, source, None)?;
    let minor = import.new.minors.imported;
    println!("== {minor}: {} endpoints in {source}\n", import.spec.len());
    print!("{}", report::section("Tools", &report::absent_tools(&import.new, &curation::needs(root)?)));

    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    tree::copy(root, scratch, &tree::is_not_source)?;
    let pins = pins::load(root, &import.old)?;
    print!("{}", report::section("Kept for the pins", &import.write(scratch, &pins)?));

    let mut api = Api::load(scratch)?;
    problems::refuse(std::mem::take(&mut api.mistakes))?;
    let idle: Vec<_> = api.idle.iter().map(ToString::to_string).collect();
    // An older minor leaves about a hundred idle, and none of them needs an edit.
    if !api.minors.is_older() {
        print!("{}", report::section("Idle", &idle));
    }
    let files = generate::client_files(scratch, &api)?;
    output::write(scratch, &files)?;
    compile(root, scratch)?;
    println!("The client compiles from {minor}. Idle names in fixups.toml and replies.toml: {}.\n", idle.len());
    Ok(())
}

fn compile(root: &Path, scratch: &Path) -> Result<()> {
    // The copy shares the checkout's compiled dependencies. Under the same version it would also
    // overwrite the checkout's own artifacts, which Cargo would then take for fresh.
    let manifest = scratch.join("Cargo.toml");
    let mut settings: toml::Table = fs::read_to_string(&manifest)?.parse()?;
    let package = settings.get_mut("package").and_then(toml::Value::as_table_mut).context("no [package]")?;
    package.insert("version".into(), "0.0.0-scratch".into());
    fs::write(manifest, settings.to_string())?;

    let target = env::var_os("CARGO_TARGET_DIR").map_or_else(|| root.join("target"), Into::into);
    let status = cargo::command()
        .args(["check", "--quiet", "--lib", "--no-default-features", "--target-dir"])
        .arg(path::absolute(target)?)
        .current_dir(scratch)
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), "the client does not compile; add what it calls to codegen/pins.toml");
    Ok(())
}
