//! Copying a folder, and replacing one as a whole.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use walkdir::WalkDir;

/// Whether a copy of a checkout can do without `path`. Cargo marks its target folders with a cache tag.
pub fn is_not_source(path: &Path) -> bool {
    path.ends_with(".git") || path.ends_with("target") || path.join("CACHEDIR.TAG").exists()
}

pub fn copy(from: &Path, to: &Path, skip: &dyn Fn(&Path) -> bool) -> Result<()> {
    for entry in WalkDir::new(from).into_iter().filter_entry(|entry| entry.depth() == 0 || !skip(entry.path())) {
        let entry = entry?;
        let (source, target) = (entry.path(), to.join(entry.path().strip_prefix(from)?));
        if entry.depth() == 0 || entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if source.is_file() {
            fs::copy(source, target).with_context(|| format!("cannot copy {}", source.display()))?;
        }
    }
    Ok(())
}

/// Lets `edit` change a copy of `root/folder`, under a root of its own, and swaps it in only if all went well.
pub fn replace(root: &Path, folder: &str, edit: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    // Inside the root, because a rename cannot cross file systems.
    let stage = tempfile::Builder::new().prefix(".import-").tempdir_in(root)?;
    let (live, new, old) = (root.join(folder), stage.path().join(folder), stage.path().join("old"));
    copy(&live, &new, &|_| false)?;
    edit(stage.path())?;
    fs::rename(&live, &old)?;
    if let Err(error) = fs::rename(&new, &live) {
        fs::rename(&old, &live).with_context(|| format!("{folder} is left in {}", stage.keep().display()))?;
        return Err(error.into());
    }
    Ok(())
}
