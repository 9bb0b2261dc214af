//! Starts a real node, fills it with sample data, and drives `es7-mcp` over stdio as an assistant would.
//!
//! `cargo run --release --example demo -- [--keep] [SERVER]`

mod tour;

use std::error::Error;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use clap::Parser;
use rmcp::ServiceExt;
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};
use testbed::data::{Incident, Logs, Products};
use testbed::{Cluster, Server};

type Fallible<T = ()> = Result<T, Box<dyn Error>>;

/// Shows es7-mcp at work on a real node.
#[derive(Parser)]
struct Options {
    /// Leave the node running, and print the configuration to paste into an assistant
    #[arg(long)]
    keep: bool,
    /// The server to start, such as 7.10
    #[arg(default_value = "7.17")]
    server: Server,
}

#[tokio::main]
async fn main() -> Fallible {
    let options = Options::parse();
    let program = build_server()?;
    eprintln!("Starting {}…", options.server);
    let cluster = Cluster::builder(options.server).start()?;
    eprintln!("Loading sample logs and products…");
    Logs::new(30_000).load_daily(&cluster, "logs");
    Incident::new(400).load_daily(&cluster, "logs");
    cluster.create("products", Products::mapping());
    cluster.load("products", Products::new(500).documents());

    let variables = json!({"ES_HOST": cluster.url(), "ES_ADMIN_TOOLS": "true", "ES_LOG_TOOLS": "true"});
    let mut command = tokio::process::Command::new(&program);
    // The user's own settings and secrets are not for this node.
    command
        .env_clear()
        .envs(variables.as_object().into_iter().flatten().filter_map(|(name, value)| Some((name, value.as_str()?))));
    let client = ().serve(TokioChildProcess::new(command)?).await?;
    tour::run(&client).await?;
    client.cancel().await?;

    if options.keep {
        let configuration = json!({"mcpServers": {"elasticsearch": {"command": program, "env": variables}}});
        println!("\nPaste this into your assistant's MCP configuration:\n\n{configuration:#}\n");
        println!("The node is still running. To stop it and delete its data:\n\n{}", cluster.keep()?.stop_command());
    }
    Ok(())
}

/// Cargo builds an example without the package's binary, so this builds it, in the same profile.
fn build_server() -> Fallible<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    // Naming the example too keeps the features of the dependencies the same, so none is built twice.
    cargo.args(["build", "--bin", "es7-mcp", "--example", "demo", "--message-format", "json-render-diagnostics"]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release")).current_dir(env!("CARGO_MANIFEST_DIR"));
    // Build scripts watch some of the variables that `cargo run` sets, and would run again.
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") || name == "OUT_DIR")
    {
        cargo.env_remove(name);
    }
    let messages = cargo.stderr(Stdio::inherit()).output()?.stdout;
    let mut messages = serde_json::Deserializer::from_slice(&messages).into_iter::<Value>().flatten();
    let built = messages.find(|message| message["target"]["name"] == "es7-mcp");
    Ok(built.as_ref().and_then(|message| message["executable"].as_str()).ok_or("es7-mcp could not be built")?.into())
}
