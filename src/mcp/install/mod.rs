//! `es7-mcp install`: the entry that makes an assistant start this server with the present settings.

mod hosts;
mod merge;
mod variables;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::cli::Fallible;
use crate::client::Variables;
use crate::curated::Object;
use hosts::Host;
use variables::Setting;

#[derive(clap::Args)]
pub struct Options {
    /// The assistant
    host: Host,
    /// Merge the entry into the assistant's file, keeping a backup; without this it is only printed
    #[arg(long)]
    write: bool,
    /// Use the file of the project in this folder, which gets no secrets
    #[arg(long)]
    project: bool,
}

pub fn run(options: &Options, variables: &Variables, env_file: Option<&Path>) -> Fallible {
    let Options { host, write, project } = *options;
    let path = if project { host.project_file()? } else { host.user_file()? };
    let name = entry_name(variables.get("ES_INSTANCE_LABEL")?.map(|label| label.value).as_deref());
    // What the env file holds stays there, and the entry names the file.
    let settings = variables::present(&Variables::from_env())?;
    let secrets: Vec<_> = settings.iter().filter(|setting| setting.is_secret).map(|setting| setting.name).collect();
    let entry = entry(options, &settings, env_file)?;

    if write {
        let (mut dropped, mut shared) = (Vec::new(), secrets.clone());
        let merge = |old: &str| {
            let new = merge::entry_into(host, old, &name, &entry)?;
            dropped = variables::dropped(old, &new);
            let reference = |secret: &str| host.reference(secret).unwrap_or_else(|| format!("{secret:?}"));
            shared.retain(|secret| project && new.matches(&reference(secret)).count() > 1);
            Ok(new)
        };
        let backup = replace(&path, merge, !project)?;
        if !dropped.is_empty() {
            eprintln!(
                "The entry that this replaces also had {}. Set them and run this again to keep them.",
                dropped.join(", ")
            );
        }
        if !shared.is_empty() {
            eprintln!(
                "Another entry reads {} too, and gets the same value. Give each cluster an --env-file of its own.",
                shared.join(", ")
            );
        }
        eprintln!("Wrote `{name}` to {}. Restart the assistant to use it.", path.display());
        if let Some(backup) = backup {
            let care =
                if project { " Keep it out of version control: it has any secret that the file had." } else { "" };
            eprintln!("The earlier file is {}.{care}", backup.display());
        }
    } else {
        writeln!(io::stdout(), "{}", merge::entry_into(host, "", &name, &entry)?.trim_end())?;
        eprintln!("Add this to {}, or repeat the command with --write.", path.display());
    }
    match (secrets.join(", ").as_str(), project, write) {
        ("", ..) | (_, false, true) => {}
        (names, true, _) => {
            eprintln!("No secret goes into a project's file: start the assistant with {names} in its environment.")
        }
        (names, false, false) => eprintln!("Secrets are not printed: fill in {names}."),
    }
    Ok(())
}

/// Each label gets an entry of its own, so that clusters stand side by side.
fn entry_name(label: Option<&str>) -> String {
    let words = label.unwrap_or_default().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    ["elasticsearch"].into_iter().chain(words).collect::<Vec<_>>().join("-").to_lowercase()
}

fn entry(options: &Options, settings: &[Setting], env_file: Option<&Path>) -> Fallible<Value> {
    // A project's file is shared with people whose copy lies elsewhere.
    let command = if options.project { PathBuf::from("es7-mcp") } else { std::env::current_exe()? };
    let (mut env, mut forwarded) = (Object::new(), Vec::new());
    for Setting { name, value, is_secret } in settings {
        let value = match (is_secret, options.project, options.write) {
            (false, ..) | (_, false, true) => Some(value.clone()),
            (true, true, _) => options.host.reference(name),
            (true, false, false) => Some(format!("<{name}>")),
        };
        match value {
            Some(value) => drop(env.insert((*name).to_owned(), value.into())),
            None => forwarded.push(name),
        }
    }
    let mut entry = if options.host == Host::Vscode { json!({"type": "stdio"}) } else { json!({}) };
    entry["command"] = serde_json::to_value(command)?;
    if let Some(file) = env_file {
        entry["args"] = json!(["--env-file", serde_json::to_value(std::path::absolute(file)?)?]);
    }
    if !forwarded.is_empty() {
        entry["env_vars"] = json!(forwarded);
    }
    entry["env"] = env.into();
    Ok(entry)
}

/// Swaps in the file's new text in one step, and returns where the old text is kept.
fn replace(
    path: &Path,
    change: impl FnOnce(&str) -> Result<String, String>,
    is_private: bool,
) -> Fallible<Option<PathBuf>> {
    let named = |problem: String| format!("{}: {problem}; it was left as it is", path.display());
    // A link, as dotfile managers make them, stays a link.
    let path = &match fs::canonicalize(path) {
        Err(_) if path.is_symlink() => return Err(named("it is a link to a file that is not there".into()).into()),
        real => real.unwrap_or_else(|_| path.to_owned()),
    };
    let old = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        read => Some(read.map_err(|error| named(error.to_string()))?),
    };
    let new = change(old.as_deref().unwrap_or_default()).map_err(named)?;
    if old.as_ref() == Some(&new) {
        return Ok(None);
    }
    // A swap would succeed whatever the file's own mode says.
    if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        return Err(named("it is read-only".into()).into());
    }
    Ok(swap(path, old.as_deref(), &new, is_private).map_err(|error| named(error.to_string()))?)
}

fn swap(path: &Path, old: Option<&str>, new: &str, is_private: bool) -> io::Result<Option<PathBuf>> {
    let folder = path.parent().ok_or_else(|| io::Error::other("it has no folder"))?;
    fs::create_dir_all(folder)?;
    // These files are created readable by their owner alone.
    let staged = |text: &str| -> io::Result<_> {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all().map(|()| file)
    };
    let backup = (1..)
        .map(|number| path.with_added_extension(format!("{number}.bak")))
        .find(|backup| !backup.exists())
        .filter(|_| old.is_some());
    if let (Some(old), Some(backup)) = (old, &backup) {
        staged(old)?.persist_noclobber(backup)?;
    }
    let file = staged(new)?;
    if let (false, Ok(before)) = (is_private, fs::metadata(path)) {
        file.as_file().set_permissions(before.permissions())?;
    }
    file.persist(path)?;
    Ok(backup)
}
