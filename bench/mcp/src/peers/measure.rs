//! One server's figures.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::cases::CASES;
use super::check;
use crate::host::Host;
use crate::milliseconds;
use crate::servers::{Kind, Server};
use crate::stdio::Session;

pub struct Figures {
    pub name: String,
    pub start_up_ms: f64,
    pub megabytes_at_rest: f64,
    pub own_megabytes_at_rest: f64,
    pub megabytes_after_calls: f64,
    /// One for each case. None where the server has no tool for it.
    pub outcomes: Vec<Option<Outcome>>,
}

pub struct Outcome {
    pub tokens: usize,
    pub is_complete: bool,
    pub cpu_ms: Option<f64>,
}

pub struct Plan<'a> {
    pub url: &'a str,
    /// The node's own reply for each case.
    pub truths: &'a [Value],
    pub starts: u32,
    pub calls: u32,
    /// Where the answers are kept, for reading.
    pub answers: &'a Path,
}

pub fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

pub fn server(server: &Server, plan: &Plan) -> Result<Figures> {
    // The first start warms the page cache, so it does not count.
    let mut session = Session::start(server.command(plan.url))?;
    let start = |_| Ok(Session::start(server.command(plan.url))?.start_up);
    let mut start_ups = (0..plan.starts).map(start).collect::<Result<Vec<_>>>()?;
    start_ups.sort();
    let (megabytes_at_rest, own_megabytes_at_rest) = (session.process.megabytes()?, session.process.own_megabytes()?);

    let folder = plan.answers.join(server.name.replace(['/', ' '], "-"));
    fs::create_dir_all(&folder)?;
    let mut outcomes = Vec::new();
    for (case, truth) in CASES.iter().zip(plan.truths) {
        let Some(call) = case.question.call(server.kind) else {
            outcomes.push(None);
            continue;
        };
        let answer = session.pipes.call(&call).context(case.name)?;
        fs::write(folder.join(format!("{}.txt", case.name)), answer.forms().collect::<Vec<_>>().join("\n\n"))?;
        // The Node peer reports a failure as an ordinary answer.
        ensure!(!answer.text.starts_with("Error"), "{}: {}", case.name, answer.text);
        let is_complete = match server.kind {
            Kind::Ours => check::ours(case.question, truth, &answer).map(|()| true).context(case.name)?,
            _ => check::is_complete(case.question, truth, &answer),
        };
        let mut cpu_ms = None;
        if case.is_timed {
            // A first round lets a compiler at run time settle.
            session.cost(&call, plan.calls)?;
            cpu_ms = Some(milliseconds(session.cost(&call, plan.calls)?.cpu));
        }
        let tokens = answer.forms().map(|form| tokens(&form)).max().unwrap_or(0);
        outcomes.push(Some(Outcome { tokens, is_complete, cpu_ms }));
    }
    Ok(Figures {
        name: server.name.clone(),
        start_up_ms: milliseconds(start_ups[start_ups.len() / 2]),
        megabytes_at_rest,
        own_megabytes_at_rest,
        megabytes_after_calls: session.process.megabytes()?,
        outcomes,
    })
}
