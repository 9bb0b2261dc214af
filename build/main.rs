//! Stops the build of a checkout whose generated code is older than its inputs.

mod fingerprint;

use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let root = Path::new(".");
    println!("cargo::rerun-if-changed={}", fingerprint::RECORD);
    // The published package holds the output alone.
    if !root.join("codegen").is_dir() {
        return Ok(());
    }
    let record = fs::read_to_string(fingerprint::RECORD).unwrap_or_default();
    for input in fingerprint::INPUTS {
        println!("cargo::rerun-if-changed={input}");
        if !record.contains(&fingerprint::line(root, input)?) {
            println!("cargo::error={input} has changed since generated/ was written: run `cargo codegen`");
        }
    }
    Ok(())
}
