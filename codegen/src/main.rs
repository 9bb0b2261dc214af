//! The generator. Its stages are parse (`spec`), fix up (`fixups`), model, curate, emit and write (`output`).

mod curation;
mod effect;
mod emit;
#[path = "../../build/fingerprint.rs"]
mod fingerprint;
mod first_minor;
mod fixups;
mod glossary;
mod import;
mod model;
mod output;
mod spec;
mod toml_file;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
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
    /// Replace rest-api-spec/api with the facts of another spec
    Import {
        /// A version such as 7.10.2, a jar or zip, or a folder of endpoint files
        source: String,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        Some(Command::Import { source }) => import::run(&cli.root, &source),
        None => generate(&cli.root, cli.check),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn generate(root: &Path, check: bool) -> Result<()> {
    let api = model::Api::load(root)?;
    for name in &api.unglossed {
        eprintln!("note: codegen/glossary.toml has no line for {name}");
    }
    let curation = curation::load(root, &api)?;
    let mut files = emit::client(&api)?;
    files.extend(emit::tools(&curation)?);
    let fingerprints: Result<Vec<_>, _> =
        fingerprint::INPUTS.iter().map(|input| fingerprint::line(root, input)).collect();
    // The blank lines let changes to different inputs merge without a conflict.
    files.insert(fingerprint::RECORD.into(), fingerprints?.join("\n\n") + "\n");
    if check { output::check(root, &files) } else { output::write(root, &files) }
}
