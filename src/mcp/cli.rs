//! The command line.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::Builder;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::arguments::Signature;
use super::audit::AuditLog;
use super::config::Config;
use super::doctor::{self, Verdict};
use super::gates::Gates;
use super::knowledge::ingest;
use super::menu::Menu;
use super::profile::Profile;
use super::skills::Library;
use super::toolbox::Toolbox;
use super::{http, install, server, stdio};
use crate::client::Variables;

pub type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

const EXAMPLES: &str = r#"Examples:
  ES_HOST=http://localhost:9200 es7-mcp                 serve an assistant on stdio
  es7-mcp tools                                         list the tools that are on
  es7-mcp doctor                                        check the connection and the privileges
  es7-mcp install claude-desktop --write                add it to an assistant
  es7-mcp --env-file prod.env call list_indices
  es7-mcp call count '{"index": "logs-*"}'
  es7-mcp http --listen 127.0.0.1:8080                  serve a team, each with their own credentials
  es7-mcp skills check ./skills
  ES_KNOWLEDGE_INDEX=kb es7-mcp ingest ./docs           load documents for knowledge search

It is configured by variables: ES_HOST, then ES_API_KEY or ES_USERNAME and ES_PASSWORD.
ES_READ_ONLY, ES_ADMIN_TOOLS and ES_ALLOW_DESTRUCTIVE choose the tools."#;

/// An MCP server for Elasticsearch 7.x and OpenSearch. With no command it serves on stdio.
#[derive(Parser)]
#[command(name = "es7-mcp", version, after_help = EXAMPLES)]
struct Cli {
    /// Also read variables from this file of NAME=value lines; the environment wins
    #[arg(long, global = true, value_name = "FILE")]
    env_file: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// List the tools that are on
    Tools {
        /// Print the definitions as an assistant gets them
        #[arg(long)]
        json: bool,
    },
    /// Run one tool and print its answer
    Call {
        /// The tool's name
        tool: String,
        /// Its arguments as a JSON object, or - to read them from standard input
        #[arg(default_value = "{}")]
        arguments: String,
    },
    /// Serve many callers over Streamable HTTP, at /mcp
    Http(http::Options),
    /// Load documents into ES_KNOWLEDGE_INDEX; the exit code is 1 if any record is bad
    Ingest(ingest::Options),
    /// Work with skill files
    #[command(subcommand)]
    Skills(SkillsCommand),
    /// Check each node, TLS, the credentials and which tools will work; the exit code is 1 if a check fails
    Doctor,
    /// Print the entry that adds this server, with the present variables, to an assistant
    Install(install::Options),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
enum SkillsCommand {
    /// Check skills without a cluster; the exit code is 1 if any is broken
    Check {
        /// Folders or files, or the word builtin
        #[arg(required = true, value_name = "DIR")]
        places: Vec<String>,
    },
}

/// Runs `es7-mcp`. The exit code is 1 when a tool reports an error, and 2 when the program cannot run.
pub fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        let is_closed_pipe =
            error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if !is_closed_pipe {
            eprintln!("es7-mcp: {error}");
        }
        ExitCode::from(2)
    })
}

fn run(cli: Cli) -> Fallible<ExitCode> {
    let mut variables = Variables::from_env();
    if let Some(path) = &cli.env_file {
        variables = variables.with_file(path)?;
    }
    start_logging(&variables, matches!(cli.command, Some(Command::Doctor)))?;
    match cli.command {
        None => serve(toolbox(&variables, AuditLog::Off)?),
        Some(Command::Tools { json }) => {
            let library = Library::read(&variables)?;
            list(&Menu::new(&Gates::read(&variables, &library)?, &library), json)
        }
        Some(Command::Http(options)) => serve_http(toolbox(&variables, AuditLog::Stderr)?, options),
        Some(Command::Ingest(options)) => {
            let is_complete = block_on(ingest::run(&variables, &options))?.map_err(|failure| failure.to_string())?;
            Ok(if is_complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        }
        Some(Command::Skills(SkillsCommand::Check { places })) => check_skills(&places),
        Some(Command::Call { tool, arguments }) => call(&*toolbox(&variables, AuditLog::Off)?, &tool, arguments),
        Some(Command::Doctor) => examine(&*toolbox(&variables, AuditLog::Off)?),
        Some(Command::Install(options)) => {
            // Settings that would stop the server are not worth writing down.
            Config::read(&variables)?;
            install::run(&options, &variables, cli.env_file.as_deref()).map(|()| ExitCode::SUCCESS)
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "es7-mcp", &mut script);
            Ok(io::stdout().write_all(&script).map(|()| ExitCode::SUCCESS)?)
        }
    }
}

fn start_logging(variables: &Variables, is_doctor: bool) -> Fallible<()> {
    let level = match variables.get("ES_LOG_LEVEL")? {
        Some(level) => {
            level.value.trim().parse().map_err(|_| level.invalid("expected error, warn, info, debug or trace"))?
        }
        None => {
            let of_profile = Profile::read(variables)?.map(|profile| profile.log_level()).transpose()?;
            of_profile.flatten().unwrap_or(tracing::Level::WARN)
        }
    };
    let mut targets = Targets::new().with_default(level);
    if is_doctor && level == tracing::Level::WARN {
        // They would be about the doctor's own trials, and read like findings.
        targets = targets.with_target("es7::deprecation", tracing::Level::ERROR);
    }
    tracing_subscriber::fmt().with_max_level(level).with_writer(io::stderr).finish().with(targets).init();
    Ok(())
}

fn toolbox(variables: &Variables, default_audit: AuditLog) -> Fallible<Arc<Toolbox>> {
    Ok(Toolbox::new(Config::read(variables)?, AuditLog::open(variables)?.unwrap_or(default_audit)).into())
}

fn serve(toolbox: Arc<Toolbox>) -> Fallible<ExitCode> {
    // A host may have closed stderr, and that is no reason to stop.
    let _ =
        writeln!(io::stderr(), "es7-mcp: serving {} with {} tools", toolbox.title(), toolbox.menu().entries().len());
    toolbox.follow_skills();
    block_on(async { server::serve(toolbox, stdio::open()?).await })??;
    Ok(ExitCode::SUCCESS)
}

fn serve_http(toolbox: Arc<Toolbox>, options: http::Options) -> Fallible<ExitCode> {
    toolbox.follow_skills();
    run_on(Builder::new_multi_thread(), http::serve(toolbox, options))??;
    Ok(ExitCode::SUCCESS)
}

fn check_skills(places: &[String]) -> Fallible<ExitCode> {
    let Library { skills, problems, .. } = Library::open(places.iter().map(String::as_str))?;
    if skills.is_empty() && problems.is_empty() {
        return Err(format!("{} holds no .toml file", places.join(", ")).into());
    }
    for skill in skills {
        let signature = Signature::new(skill.input_schema());
        writeln!(io::stdout(), "{}({signature}) {}: {}", skill.name, skill.version, skill.effect)?;
    }
    problems.iter().try_for_each(|problem| writeln!(io::stderr(), "{problem}"))?;
    Ok(if problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn list(menu: &Menu, as_json: bool) -> Fallible<ExitCode> {
    let mut out = io::stdout().lock();
    if as_json {
        writeln!(out, "{}", server::definitions_as_json(menu)?)?;
    } else {
        for entry in menu.entries() {
            writeln!(out, "{}({})\n    {}", entry.name, entry.signature, entry.description)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn examine(toolbox: &Toolbox) -> Fallible<ExitCode> {
    let checks = block_on(doctor::examine(toolbox))?;
    for check in &checks {
        let mark = match check.verdict {
            Verdict::Ok => "ok  ",
            Verdict::Note => "note",
            Verdict::Failed => "FAIL",
        };
        writeln!(io::stdout(), "{mark}  {}", check.text)?;
    }
    Ok(ExitCode::from(u8::from(checks.iter().any(|check| check.verdict == Verdict::Failed))))
}

fn call(toolbox: &Toolbox, tool: &str, arguments: String) -> Fallible<ExitCode> {
    let text = if arguments == "-" { io::read_to_string(io::stdin())? } else { arguments };
    let arguments = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("the arguments are no JSON object: {error}"))?;
    match block_on(toolbox.call(&toolbox.operator(), tool, arguments))? {
        Ok(answer) => writeln!(io::stdout(), "{}", answer.text).map(|()| Ok(ExitCode::SUCCESS))?,
        Err(message) => writeln!(io::stderr(), "{message}").map(|()| Ok(ExitCode::FAILURE))?,
    }
}

/// One thread serves: calls spend their time waiting for the cluster.
fn block_on<T>(work: impl Future<Output = T>) -> io::Result<T> {
    run_on(Builder::new_current_thread(), work)
}

fn run_on<T>(mut builder: Builder, work: impl Future<Output = T>) -> io::Result<T> {
    let runtime = builder.enable_all().build()?;
    let output = runtime.block_on(work);
    // A blocked read of stdin or of the resolver must not hold up the exit.
    runtime.shutdown_background();
    Ok(output)
}
