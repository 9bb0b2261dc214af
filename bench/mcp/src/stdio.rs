//! A server on its standard input and output.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::host::{self, Call, Cost, Host};
use crate::process::Process;

pub struct Session {
    pub process: Process,
    pub pipes: Pipes,
    /// The response to `tools/list`.
    pub tools: String,
    /// From the spawn to that response.
    pub start_up: Duration,
}

pub struct Pipes {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    requests: u64,
}

impl Session {
    pub fn start(mut command: Command) -> Result<Self> {
        let began = Instant::now();
        let mut process = Process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (input, output) = process.0.stdin.take().zip(process.0.stdout.take()).context("no pipes")?;
        let mut pipes = Pipes { input, output: BufReader::new(output), requests: 0 };
        pipes.shake_hands()?;
        let tools = pipes.request("tools/list", "{}")?;
        let start_up = began.elapsed();
        ensure!(tools.contains("inputSchema"), "no tools are listed: {tools}");
        Ok(Self { process, pipes, tools, start_up })
    }

    pub fn cost(&mut self, call: &Call, calls: u32) -> Result<Cost> {
        host::cost(&mut self.pipes, &self.process, call, calls)
    }
}

impl Host for Pipes {
    fn send(&mut self, message: &str) -> Result<()> {
        Ok(self.input.write_all([message, "\n"].concat().as_bytes())?)
    }

    fn receive(&mut self) -> Result<String> {
        loop {
            let mut line = String::new();
            ensure!(self.output.read_line(&mut line)? > 0, "the server ended");
            ensure!(line.starts_with('{'), "the server wrote something else than the protocol: {line:.200}");
            if !line.contains(r#""method":"notifications/"#) {
                return Ok(line);
            }
        }
    }

    fn notify(&mut self, message: &str) -> Result<()> {
        self.send(message)
    }

    fn next_id(&mut self) -> u64 {
        self.requests += 1;
        self.requests
    }
}
