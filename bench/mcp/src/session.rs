//! A running server, spoken to as a host does, and what the kernel has counted for it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::time::ClockId;
use nix::unistd::Pid;
use serde_json::{Value, json};

pub struct Session {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    requests: u64,
    /// From the spawn to the reply to `tools/list`.
    pub start_up: Duration,
}

/// A tool's name and arguments.
pub struct Call(pub &'static str, pub Value);

/// A successful result, in both forms.
pub struct Answer {
    pub text: String,
    pub structured: Option<Value>,
}

impl Session {
    pub fn start(mut command: Command) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let began = Instant::now();
        let mut child = command.spawn().with_context(|| format!("{command:?} can't start"))?;
        let (input, output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        let mut session = Self { child, input, output, requests: 0, start_up: Duration::ZERO };
        let hello = r#"{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"0"}}"#;
        session.request("initialize", hello)?;
        session.input.write_all(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")?;
        let tools = session.request("tools/list", "{}")?;
        session.start_up = began.elapsed();
        ensure!(tools.contains("inputSchema"), "no tools are listed: {tools}");
        Ok(session)
    }

    pub fn call(&mut self, call: &Call) -> Result<Answer> {
        let line = self.request("tools/call", &call.params())?;
        let result = serde_json::from_str::<Value>(&line)?["result"].take();
        let blocks = result["content"].as_array().filter(|_| result["isError"] != true);
        let blocks = blocks.with_context(|| format!("{} failed: {line:.500}", call.0))?;
        let text = blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
        Ok(Answer { text, structured: result.get("structuredContent").cloned() })
    }

    /// The mean CPU time of a call, user and system, over all threads.
    pub fn cpu_per_call(&mut self, call: &Call, calls: u32) -> Result<Duration> {
        let (params, before) = (call.params(), self.cpu()?);
        for _ in 0..calls {
            let line = self.request("tools/call", &params)?;
            ensure!(
                line.contains("\"result\":") && !line.contains("\"isError\":true"),
                "{} failed: {line:.500}",
                call.0
            );
        }
        Ok((self.cpu()? - before) / calls)
    }

    /// `VmRSS` is the resident memory now, and `VmHWM` its peak.
    pub fn megabytes(&self, measure: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let line = status.lines().find(|line| line.starts_with(measure));
        let kibibytes: f64 =
            line.and_then(|line| line.split_whitespace().nth(1)).context("no memory figure")?.parse()?;
        Ok(kibibytes * 1024.0 / 1e6)
    }

    fn cpu(&self) -> Result<Duration> {
        Ok(ClockId::pid_cpu_clock_id(Pid::from_raw(self.child.id().try_into()?))?.now()?.into())
    }

    fn request(&mut self, method: &str, params: &str) -> Result<String> {
        self.requests += 1;
        let request = format!(r#"{{"jsonrpc":"2.0","id":{},"method":"{method}","params":{params}}}"#, self.requests);
        self.input.write_all((request + "\n").as_bytes())?;
        loop {
            let mut line = String::new();
            ensure!(self.output.read_line(&mut line)? > 0, "the server ended during {method}");
            if line.starts_with('{') && !line.contains(r#""method":"notifications/"#) {
                return Ok(line);
            }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

impl Call {
    fn params(&self) -> String {
        json!({"name": self.0, "arguments": self.1}).to_string()
    }
}

impl Answer {
    /// The text, and the structured form as compact JSON.
    pub fn forms(&self) -> impl Iterator<Item = String> {
        [self.text.clone()].into_iter().chain(self.structured.as_ref().map(Value::to_string))
    }
}
