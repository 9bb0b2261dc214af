//! Writing the generated files, or checking those on disk against them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// Contents by path, relative to the checkout.
pub type Files = BTreeMap<PathBuf, String>;

enum Difference {
    Missing,
    Stale,
    Orphaned,
}

pub fn write(root: &Path, files: &Files) -> Result<()> {
    for (path, _) in differences(root, files)? {
        let target = root.join(&path);
        match files.get(&path) {
            Some(text) => {
                fs::create_dir_all(target.parent().unwrap_or(root))?;
                fs::write(target, text)?;
            }
            None => fs::remove_file(target)?,
        }
    }
    Ok(())
}

pub fn check(root: &Path, files: &Files) -> Result<()> {
    let describe = |(path, difference): (PathBuf, Difference)| match difference {
        Difference::Missing => format!("  missing: {}", path.display()),
        Difference::Stale => format!("  stale: {}", path.display()),
        Difference::Orphaned => format!("  orphaned: {}", path.display()),
    };
    let lines: Vec<_> = differences(root, files)?.into_iter().map(describe).collect();
    ensure!(lines.is_empty(), "the generated files are out of date: run `cargo codegen`\n{}", lines.join("\n"));
    Ok(())
}

fn differences(root: &Path, files: &Files) -> Result<Vec<(PathBuf, Difference)>> {
    let mut found = Vec::new();
    for (path, text) in files {
        match fs::read(root.join(path)) {
            Ok(present) if present == text.as_bytes() => {}
            Ok(_) => found.push((path.clone(), Difference::Stale)),
            Err(_) => found.push((path.clone(), Difference::Missing)),
        }
    }
    let mut folders = Vec::from_iter(root.join("generated").is_dir().then(|| PathBuf::from("generated")));
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let path = folder.join(entry?.file_name());
            if root.join(&path).is_dir() {
                folders.push(path);
            } else if !files.contains_key(&path) {
                found.push((path, Difference::Orphaned));
            }
        }
    }
    Ok(found)
}
