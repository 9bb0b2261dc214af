//! Finding the files, and knowing which stored documents the given paths speak for.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::files::{File, KINDS, Kind};
use super::report::Report;
use crate::mcp::answer::counted;
use crate::mcp::failure::{Failure, refuse};

#[derive(Default)]
pub struct Listing {
    pub files: Vec<File>,
    pub unreadable: Vec<PathBuf>,
    /// The paths that were given, made absolute.
    roots: Vec<PathBuf>,
    /// Those of them that lead through a link, as they were named.
    links: Vec<String>,
}

impl Listing {
    pub fn new(paths: &[PathBuf], may_be_empty: bool, report: &mut Report) -> Result<Self, Failure> {
        let (mut listing, mut seen, mut skipped) = (Self::default(), HashSet::new(), BTreeSet::new());
        for path in paths {
            let unusable = |error| Failure::new(format!("{}: {error}.", path.display()));
            let (root, named) = (path.canonicalize().map_err(unusable)?, as_named(path).map_err(unusable)?);
            let link = (named != root).then(|| named.to_string_lossy().into_owned());
            let absolute =
                |found: &Path| root.iter().chain(found.strip_prefix(path).unwrap_or(found)).collect::<PathBuf>();
            let mut has_files = false;
            let entries = WalkDir::new(path).sort_by_file_name().into_iter();
            for entry in entries.filter_entry(|entry| entry.depth() == 0 || is_wanted(entry.file_name())) {
                match entry {
                    Ok(entry) if entry.path().is_dir() && (entry.depth() == 0 || !entry.path_is_symlink()) => {}
                    // A link could lead to files that the user never meant to publish.
                    Ok(entry) => {
                        match Kind::of(entry.path()).filter(|_| entry.depth() == 0 || entry.file_type().is_file()) {
                            Some(kind) => {
                                has_files = true;
                                let origin = absolute(entry.path()).to_string_lossy().into_owned();
                                if seen.insert(origin.clone()) {
                                    let (link, depth) = (link.clone(), entry.depth().max(1));
                                    listing.files.push(File { origin, link, depth, kind, path: entry.into_path() });
                                }
                            }
                            None => drop(skipped.insert(entry.into_path())),
                        }
                    }
                    Err(error) => {
                        let place = error.path().unwrap_or(path);
                        report.problem(
                            &place.display().to_string(),
                            &error.io_error().map(io::Error::to_string).unwrap_or_default(),
                        );
                        listing.unreadable.push(absolute(place));
                    }
                }
            }
            // An empty folder is more often a wrong or unmounted one than a wish to remove its documents.
            if !has_files && !may_be_empty {
                refuse!("{} has no file that ends in {KINDS}. Nothing was changed.", path.display());
            }
            listing.roots.push(root);
            listing.links.extend(link);
        }
        if let Some(first) = skipped.first() {
            let count = counted(skipped.len(), "file");
            report.note(&format!("Skipped {count} of another kind, or linked, such as {}.", first.display()));
        }
        Ok(listing)
    }

    /// Whether a file at this place would have been listed.
    pub fn reaches(&self, origin: &Path) -> bool {
        self.roots.iter().any(|root| origin.strip_prefix(root).is_ok_and(|below| below.iter().all(is_wanted)))
    }

    pub fn has_link(&self, link: &str) -> bool {
        self.links.iter().any(|given| given == link)
    }
}

fn is_wanted(name: &OsStr) -> bool {
    !(name.as_encoded_bytes().starts_with(b".") || name == "node_modules")
}

/// The absolute path with its links kept, but for those before a `..`.
fn as_named(path: &Path) -> io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let Some(base) = absolute.ancestors().find(|base| base.ends_with("..")) else {
        return Ok(absolute.iter().collect());
    };
    Ok(base.canonicalize()?.iter().chain(absolute.iter().skip(base.iter().count())).collect())
}
