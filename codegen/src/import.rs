//! `cargo codegen import`: brings a spec's facts into `rest-api-spec/api`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};

use crate::spec::{self, Spec};

pub fn run(root: &Path, source: &str) -> Result<()> {
    let spec = read(source)?;
    ensure!(!spec.is_empty(), "{source} holds no endpoint files");
    if let Some(name) = spec.keys().find(|name| name.contains(['/', '\\'])) {
        bail!("{source} has an endpoint named {name:?}, which is no file name");
    }
    let folder = root.join("rest-api-spec/api");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    for (name, endpoint) in &spec {
        let text = serde_json::to_string_pretty(&BTreeMap::from([(name, endpoint)]))?;
        fs::write(folder.join(format!("{name}.json")), text + "\n")?;
    }
    println!("Imported {} endpoints. Now run `cargo codegen`.", spec.len());
    Ok(())
}

fn read(source: &str) -> Result<Spec> {
    let path = Path::new(source);
    if path.is_dir() {
        let nested = path.join("api");
        spec::read_folder(if nested.is_dir() { &nested } else { path })
    } else if path.is_file() {
        read_archive(path)
    } else if source.split('.').all(|number| number.parse::<u16>().is_ok()) {
        read_version(source)
    } else {
        bail!("{source} is no folder, archive or version")
    }
}

fn read_archive(path: &Path) -> Result<Spec> {
    let mut archive = zip::ZipArchive::new(fs::File::open(path)?).with_context(|| path.display().to_string())?;
    let mut spec = Spec::new();
    for index in 0..archive.len() {
        let file = archive.by_index(index)?;
        let Some(entry) = file.enclosed_name() else { continue };
        let is_in_api = entry.parent().is_some_and(|folder| folder.ends_with("rest-api-spec/api"));
        if is_in_api && entry.file_name().is_some_and(|name| spec::is_endpoint_file(&name.to_string_lossy())) {
            spec.extend(spec::parse(&io::read_to_string(file)?).with_context(|| entry.display().to_string())?);
        }
    }
    Ok(spec)
}

fn read_version(version: &str) -> Result<Spec> {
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
