//! Writing the generated files, or checking those on disk against them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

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
    let generated = Some(root.join("generated")).filter(|folder| folder.is_dir());
    for entry in generated.into_iter().flat_map(WalkDir::new) {
        let entry = entry?;
        let path = entry.path().strip_prefix(root)?;
        if !entry.path().is_dir() && !files.contains_key(path) {
            found.push((path.to_owned(), Difference::Orphaned));
        }
    }
    Ok(found)
}
