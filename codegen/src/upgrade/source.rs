//! Reading a spec from a Maven version, an archive or a folder.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};

use crate::minors::Minor;
use crate::spec::{self, Spec};

pub fn read(source: &str) -> Result<Spec> {
    let path = Path::new(source);
    let spec = if path.is_dir() {
        let nested = [spec::IMPORTED, "api"].iter().map(|inner| path.join(inner)).find(|folder| folder.is_dir());
        spec::read_folder(nested.as_deref().unwrap_or(path))?
    } else if path.is_file() {
        read_archive(path).with_context(|| format!("cannot read {source}"))?
    } else if source.split('.').all(|number| number.parse::<u16>().is_ok()) {
        read_version(source)?
    } else {
        bail!("{source} is no folder, archive or version")
    };
    ensure!(!spec.is_empty(), "{source} holds no endpoint files");
    Ok(spec)
}

/// The minor in a name such as `7.10.2`, `rest-api-spec-7.10.2.jar` or `spec-7.10/api`.
pub fn minor(source: &str) -> Option<Minor> {
    let mut names = Path::new(source).iter().rev().filter_map(|name| name.to_str());
    let name = names.find(|name| !["api", "rest-api-spec"].contains(name))?;
    name.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|version| version.parse().ok())
}

fn read_archive(path: &Path) -> Result<Spec> {
    let mut archive = zip::ZipArchive::new(fs::File::open(path)?)?;
    let mut spec = Spec::new();
    for index in 0..archive.len() {
        let file = archive.by_index(index)?;
        let Some(entry) = file.enclosed_name() else { continue };
        let is_in_api = entry.parent().is_some_and(|folder| folder.ends_with(spec::IMPORTED));
        if is_in_api && entry.file_name().is_some_and(|name| spec::is_endpoint_file(&name.to_string_lossy())) {
            let read = || spec::parse(&io::read_to_string(file)?);
            spec.extend(read().with_context(|| entry.display().to_string())?);
        }
    }
    Ok(spec)
}

fn read_version(version: &str) -> Result<Spec> {
    version.parse::<Minor>()?;
    ensure!(version.split('.').count() == 3, "Maven needs a whole version, such as {version}.0");
    let folder = tempfile::tempdir()?;
    let artifact = format!("org.elasticsearch:rest-api-spec:{version}");
    let output = Command::new(if cfg!(windows) { "mvn.cmd" } else { "mvn" })
        .args(["--batch-mode", "--quiet", "dependency:copy", "-DoutputDirectory=."])
        .arg(format!("-Dartifact={artifact}"))
        .current_dir(folder.path())
        .output()
        .context("cannot run mvn; install Maven, or import a jar or folder")?;
    let report = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "mvn could not get {artifact}: {}", report.lines().next().unwrap_or_default());
    read_archive(&folder.path().join(format!("rest-api-spec-{version}.jar")))
}
