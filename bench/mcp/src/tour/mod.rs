//! Every tool: once on a real node, then again and again from the node's recorded replies.

pub mod scene;
pub mod script;

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::Value;

use crate::host::{self, Call, Host};
use crate::http::Listener;
use crate::replay::Replay;
use crate::servers::{self, Server};
use crate::stdio::Session;
use crate::{milliseconds, table_header};
use scene::{Menu, Size};
use script::Task;

/// How long each call is repeated.
const SPAN: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct Options {
    #[arg(value_enum, default_value = "small")]
    size: Size,
    /// Leave the filled node running, and print its URL
    #[arg(long)]
    keep: bool,
    /// Use the node that `--keep` left
    #[arg(long, value_name = "URL", conflicts_with = "keep")]
    node: Option<String>,
}

pub fn run(ours: &Server, options: &Options) -> Result<()> {
    if let Some(url) = &options.node {
        return measure(ours, url);
    }
    let node = scene::start(options.size, ours)?;
    let url = node.url().to_owned();
    if options.keep {
        eprintln!("The node is at {url}. To stop it: {}", node.keep()?.stop_command());
    }
    measure(ours, &url)
}

fn measure(ours: &Server, node: &str) -> Result<()> {
    let (url, answers) = (node.to_owned(), servers::cache()?.join("tools"));
    let replay = Replay::of(move |request| scene::answer(&url, request));
    fs::create_dir_all(&answers)?;
    let real = ["Tool", "Index", "Requests", "Replies, KB", "Answer, bytes", "With the node, ms"];
    table_header(&[&real[..], &["stdio, ms", "stdio CPU, ms", "HTTP, ms", "HTTP CPU, ms", "Peak memory, MB"]].concat());
    for menu in [Menu::AllSets, Menu::Profile] {
        let command = || menu.command(ours, replay.url());
        let script = [menu.reads(), menu.changes()].concat();
        check_covers(&script, &Session::start(command())?.tools)?;
        let mut task = Task::default();
        for (position, call) in script.into_iter().enumerate() {
            let call = task.put_into(call);
            if position < menu.reads().len() {
                // The first run of any code on the node is slow.
                Session::start(command())?.pipes.call(&call)?;
            }
            replay.forget();
            // A new server has nothing cached, so its first call makes every request.
            let (mut session, began) = (Session::start(command())?, Instant::now());
            let answer = session.pipes.call(&call)?;
            let (with_node, (requests, reply_bytes)) = (began.elapsed(), replay.size());
            fs::write(answers.join(format!("{}-{position}.txt", call.0)), &answer.text)?;
            task.note(&answer);

            let calls = (SPAN.div_duration_f64(session.cost(&call, 1)?.wall) as u32).max(3);
            let stdio = session.cost(&call, calls)?;
            let listener = Listener::start(ours.kind, command())?;
            let mut caller = listener.connect(None)?;
            caller.call(&call)?;
            let http = host::cost(&mut caller, &listener.process, &call, calls)?;
            let times = [stdio.wall, stdio.cpu, http.wall, http.cpu].map(|time| format!("{:.2}", milliseconds(time)));
            println!(
                "| {} | {} | {requests} | {} | {} | {:.0} | {} | {:.0} |",
                call.0,
                call.1["index"].as_str().unwrap_or_default(),
                reply_bytes.div_ceil(1000),
                answer.forms().map(|form| form.len()).sum::<usize>(),
                milliseconds(with_node),
                times.join(" | "),
                session.process.peak_megabytes()?,
            );
        }
    }
    eprintln!("\nThe answers are in {}", answers.display());
    Ok(())
}

fn check_covers(script: &[Call], listing: &str) -> Result<()> {
    let listing: Value = listing.parse()?;
    for tool in listing["result"]["tools"].as_array().context("no tools are listed")? {
        ensure!(script.iter().any(|call| tool["name"] == call.0), "the script has no call of {}", tool["name"]);
    }
    Ok(())
}
