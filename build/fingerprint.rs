//! Fingerprints of the generator's inputs. The generator records them; the build compares them.

use std::path::Path;
use std::{fs, io};

pub const RECORD: &str = "generated/inputs.txt";

pub const INPUTS: [&str; 5] =
    ["codegen/curation.toml", "codegen/fixups.toml", "codegen/glossary.toml", "codegen/replies.toml", "rest-api-spec"];

/// The line of [`RECORD`] that stands for the present content of `input`.
pub fn line(root: &Path, input: &str) -> io::Result<String> {
    let mut hash = 0xcbf2_9ce4_8422_2325;
    absorb_path(&root.join(input), &mut hash)?;
    Ok(format!("{input} {hash:016x}"))
}

fn absorb_path(path: &Path, hash: &mut u64) -> io::Result<()> {
    if path.is_dir() {
        let mut entries: Vec<_> = fs::read_dir(path)?.collect::<io::Result<_>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        return entries.iter().try_for_each(|entry| absorb_path(&entry.path(), hash));
    }
    let is_read = |extension: &std::ffi::OsStr| ["json", "toml", "tsv"].iter().any(|known| extension == *known);
    if path.extension().is_some_and(is_read) {
        let bytes = fs::read(path)?;
        let text = String::from_utf8_lossy(&bytes);
        // FNV-1a, because the standard hasher may change between Rust releases.
        // A byte order mark and carriage returns are left out, so that every platform's checkout agrees.
        for byte in text.trim_start_matches('\u{feff}').bytes().filter(|byte| *byte != b'\r') {
            *hash = (*hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
    }
    Ok(())
}
