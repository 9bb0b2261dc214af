//! The generator. Its stages are parse (`spec`), fix up (`fixups`), model, curate, emit and write (`output`).
//! `upgrade` brings in another minor.

mod cargo;
mod curation;
mod effect;
mod emit;
#[path = "../../build/fingerprint.rs"]
mod fingerprint;
mod fixups;
mod generate;
mod glossary;
mod minors;
mod model;
mod output;
mod problems;
mod spec;
mod toml_file;
mod tree;
mod upgrade;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Parser, Subcommand};

/// Generates the client's endpoints, the catalog and the MCP tools.
#[derive(Parser)]
#[command(name = "cargo codegen", bin_name = "cargo codegen")]
struct Cli {
    /// Write nothing, and fail if a generated file is stale, missing or orphaned
    #[arg(long)]
    check: bool,
    /// The checkout to work in
    #[arg(long, global = true, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/.."), hide_default_value = true)]
    root: PathBuf,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Replace rest-api-spec/api with the facts of another spec, and print what changed
    Import {
        /// A version such as 7.10.2, a jar or zip, or a folder of endpoint files
        source: String,
        /// The spec's minor, such as 7.10, where the source's name does not tell it
        #[arg(long)]
        minor: Option<minors::Minor>,
    },
    /// Print what changes from one spec to another, and write nothing
    Diff {
        /// A source as for `import`; `rest-api-spec` is the present one
        old: String,
        /// The source to compare it with
        new: String,
    },
    /// Compile the client from each of these specs, in a scratch copy
    CheckMinors {
        /// Sources as for `import`
        #[arg(required = true)]
        sources: Vec<String>,
    },
}

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    for line in format!("{error:#}").lines() {
        // An indented line continues the one before.
        eprintln!("{}{line}", if line.starts_with(' ') { "" } else { "error: " });
    }
    ExitCode::FAILURE
}

fn run(Cli { check, root, command }: Cli) -> Result<()> {
    match command {
        None if check => output::check(&root, &generate::files(&root)?),
        None => output::write(&root, &generate::files(&root)?),
        Some(_) if check => bail!("`--check` takes no command; `diff` shows what an import would change"),
        Some(Command::Import { source, minor }) => upgrade::import(&root, &source, minor),
        Some(Command::Diff { old, new }) => upgrade::diff(&root, &old, &new),
        Some(Command::CheckMinors { sources }) => upgrade::check::run(&root, &sources),
    }
}
