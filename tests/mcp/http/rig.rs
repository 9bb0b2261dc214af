//! The built `es7-mcp http`, and a client that sends exactly the headers that it is given.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::session::{Variables, command, eventually, text};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub type Headers<'a> = &'a [(&'a str, &'a str)];

pub struct Served {
    child: Child,
    stderr: Receiver<String>,
    pub address: String,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: String,
}

pub fn basic(name: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{name}:{password}")))
}

pub fn list() -> String {
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).to_string()
}

pub fn call(tool: &str, arguments: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
        .to_string()
}

impl Served {
    pub fn start(url: &str, variables: Variables<'_>, options: &[&str]) -> Self {
        let mut command = command(&[&[("ES_HOST", url)], variables].concat());
        let mut child =
            command.args(["http", "--listen", "127.0.0.1:0"]).args(options).stderr(Stdio::piped()).spawn().unwrap();
        let (output, (sender, stderr)) = (child.stderr.take().unwrap(), channel());
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut served = Self { child, stderr, address: String::new() };
        let banner = served.line_that(|line| line.starts_with("es7-mcp: serving"));
        served.address = banner.rsplit_once("://").unwrap().1.trim_end_matches("/mcp").to_owned();
        served
    }

    /// The next line of the audit log.
    pub fn audit(&self) -> Value {
        self.line_that(|line| line.starts_with('{')).parse().unwrap()
    }

    fn line_that(&self, wanted: impl Fn(&str) -> bool) -> String {
        std::iter::repeat_with(|| self.stderr.recv_timeout(PATIENCE).unwrap()).find(|line| wanted(line)).unwrap()
    }

    /// Sends a request, such as `GET /healthz`, without waiting for its response.
    pub fn open(&self, request: &str, headers: Headers<'_>, body: &str) -> TcpStream {
        let length = body.len().to_string();
        let usual = [("host", &*self.address), ("content-type", "application/json"), ("content-length", &length)];
        let is_replaced = |name: &str| {
            headers.iter().any(|(given, _)| *given == name || (*given, name) == ("transfer-encoding", "content-length"))
        };
        let all = usual.iter().filter(|(name, _)| !is_replaced(name)).chain(headers);
        let head: String = all.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(format!("{request} HTTP/1.1\r\nconnection: close\r\n{head}\r\n{body}").as_bytes()).unwrap();
        stream
    }

    pub fn post(&self, headers: Headers<'_>, body: &str) -> Response {
        Response::read(self.open("POST /mcp", headers, body))
    }

    /// Sends SIGTERM.
    pub fn ask_to_stop(&self) {
        let sent = Command::new("sh").args(["-c", &format!("kill -TERM {}", self.child.id())]).status();
        assert!(sent.unwrap().success());
    }

    pub fn exit(&mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Response {
    pub fn read(mut stream: TcpStream) -> Self {
        let mut whole = Vec::new();
        // A server that refuses a body unread resets the connection after its response.
        let _ = stream.read_to_end(&mut whole);
        let whole = String::from_utf8(whole).unwrap();
        let (head, body) = whole.split_once("\r\n\r\n").expect("a response");
        Self { status: head[9..12].parse().unwrap(), head: head.to_ascii_lowercase(), body: body.to_owned() }
    }

    #[track_caller]
    pub fn result(&self) -> Value {
        assert!(self.status == 200 && self.head.contains("content-type: application/json"), "{self:?}");
        self.body.parse::<Value>().unwrap()["result"].take()
    }

    /// The text of a tool's answer or error.
    #[track_caller]
    pub fn text(&self) -> String {
        text(&self.result()).to_owned()
    }

    #[track_caller]
    pub fn tools(&self) -> Vec<String> {
        self.result()["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().to_owned())
            .collect()
    }
}
