//! Running Cargo from a program that Cargo started.

use std::env;
use std::process::Command;

/// Leaves out the variables that describe the running package. Some dependencies' build scripts
/// watch them, and would be rebuilt here and then again by the next plain `cargo build`.
pub fn command() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo
}
