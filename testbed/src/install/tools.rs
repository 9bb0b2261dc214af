//! Finds Java, Maven and micromamba, and gets the first two through the third.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::cache::{self, Entry};

fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

/// A command that runs as the servers' user.
pub fn unprivileged(program: &Path) -> Command {
    let mut command = Command::new(program);
    if let Some(id) = cache::server_user() {
        command.uid(id).gid(id);
    }
    command
}

/// The `java` program of a Java 17 that the servers' user can run.
pub fn java() -> Result<PathBuf> {
    let installed = fs::read_dir("/usr/lib/jvm").into_iter().flatten().flatten();
    let homes = cache::env_path("JAVA_HOME").into_iter().chain(installed.map(|home| home.path()));
    let found = homes.map(|home| home.join("bin/java")).chain(on_path("java")).find(|java| is_java_17(java));
    match found {
        Some(java) => Ok(java.canonicalize()?),
        None => Ok(conda_tool("openjdk=17", "Java 17")?.join("lib/jvm/bin/java")),
    }
}

fn is_java_17(java: &Path) -> bool {
    // Unlike `-version`, this starts no JVM.
    let output = unprivileged(java).arg("-fullversion").output();
    output.is_ok_and(|output| String::from_utf8_lossy(&output.stderr).contains("version \"17"))
}

pub fn mvn() -> Result<Command> {
    if let Some(mvn) = on_path("mvn") {
        return Ok(Command::new(mvn));
    }
    let prefix = conda_tool("maven", "Maven")?;
    let mut command = Command::new(prefix.join("bin/mvn"));
    command.env("JAVA_HOME", prefix.join("lib/jvm"));
    Ok(command)
}

fn conda_tool(package: &str, title: &str) -> Result<PathBuf> {
    let name = package.replace('=', "-");
    let entry = cache::entry(&name, |entry| conda_install(entry, package, &format!("install {title} or micromamba")))?;
    Ok(entry.join(CONDA_PREFIX))
}

/// The folder of an entry that [`conda_install`] fills.
pub const CONDA_PREFIX: &str = "conda";

pub fn conda_install(entry: &Entry, package: &str, advice: &str) -> Result<()> {
    let micromamba = on_path("micromamba").with_context(|| advice.to_owned())?;
    entry.run(
        Command::new(micromamba)
            .args(["create", "--yes", "--quiet", "--always-copy"])
            .args(["--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(entry.path.join(CONDA_PREFIX))
            .arg(package),
    )
}
