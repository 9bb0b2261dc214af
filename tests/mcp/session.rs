//! The built `es7-mcp`, driven over stdio in plain JSON-RPC.
//!
//! Every answer that passes through here is checked against the budget and its tool's output schema.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Output, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub type Variables<'a> = &'a [(&'a str, &'a str)];

pub const ADMIN: (&str, &str) = ("ES_ADMIN_TOOLS", "true");
pub const DESTRUCTIVE: (&str, &str) = ("ES_ALLOW_DESTRUCTIVE", "true");
pub const JSON: (&str, &str) = ("ES_OUTPUT", "json");

/// The program with no variables but these.
pub fn command(variables: Variables<'_>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_es7-mcp"));
    command.env_clear().envs(variables.iter().copied());
    command
}

/// Runs the command line to its end: its exit code, standard output and standard error.
pub fn run(variables: Variables<'_>, arguments: &[&str]) -> (i32, String, String) {
    let Output { status, stdout, stderr } = command(variables).args(arguments).stdin(Stdio::null()).output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

pub struct Session {
    child: Child,
    input: ChildStdin,
    lines: Receiver<String>,
    last_id: u64,
    budget: usize,
    /// The result of `initialize`.
    pub server: Value,
    /// The definitions from `tools/list`.
    pub tools: Vec<Value>,
}

impl Session {
    /// Starts the server for a cluster, and shakes hands.
    pub fn start(url: &str, variables: Variables<'_>) -> Self {
        Self::with_variables(&[&[("ES_HOST", url)], variables].concat())
    }

    pub fn with_variables(variables: Variables<'_>) -> Self {
        let mut session = Self::spawn(variables);
        session.server = session.initialize("2025-11-25");
        session.tools =
            serde_json::from_value(session.request("tools/list", json!({}))["result"]["tools"].take()).unwrap();
        session
    }

    /// Starts the server, and says nothing to it.
    pub fn spawn(variables: Variables<'_>) -> Self {
        let mut child =
            command(variables).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let is_profile = variables.iter().any(|(name, _)| name.starts_with("OPENSEARCH_"));
        let budget = variables
            .iter()
            .find(|(name, _)| *name == "ES_MAX_RESULT_BYTES")
            .map_or(if is_profile { 512 * 1024 } else { 32_768 }, |(_, bytes)| bytes.parse().unwrap());
        Self { child, input, lines, last_id: 0, budget, server: Value::Null, tools: Vec::new() }
    }

    pub fn initialize(&mut self, revision: &str) -> Value {
        let params =
            json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}});
        let result = self.request("initialize", params)["result"].take();
        self.notify("notifications/initialized", json!({}));
        result
    }

    pub fn write_line(&mut self, line: &str) {
        self.input.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write_line(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write_line(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    /// The next message. Anything else on standard output fails the test.
    pub fn receive(&mut self) -> Value {
        let line = self.lines.recv_timeout(PATIENCE).expect("the server should answer");
        let message: Value =
            serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON on standard output: {line}"));
        assert_eq!(message["jsonrpc"], "2.0");
        message
    }

    /// Sends a request, and waits for its reply.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        std::iter::repeat_with(|| self.receive()).find(|message| message["id"] == id).unwrap()
    }

    pub fn tool_names(&self) -> Vec<&str> {
        self.tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
    }

    /// Calls a tool, and returns the whole result.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let result = reply["result"].take();
        assert!(result.is_object(), "a protocol error: {reply}");
        let structured = result.get("structuredContent");
        assert!(
            text(&result).len() + structured.map_or(0, |json| json.to_string().len()) <= self.budget,
            "over the budget: {result}"
        );
        let schema =
            self.tools.iter().find(|listed| listed["name"] == tool).and_then(|listed| listed.get("outputSchema"));
        match schema.filter(|_| result["isError"] != true) {
            Some(schema) => assert_conforms(structured.expect("structured content"), schema),
            None => assert_eq!(structured, None),
        }
        result
    }

    /// The text of a call that succeeds.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert_ne!(result["isError"], true, "{tool}: {}", text(&result));
        text(&result).to_owned()
    }

    /// The text of a call that fails.
    #[track_caller]
    pub fn error(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert_eq!(result["isError"], true, "{tool}: {}", text(&result));
        text(&result).to_owned()
    }

    /// The answer of a server that was started with [`JSON`].
    #[track_caller]
    pub fn json(&mut self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.ok(tool, arguments)).unwrap()
    }

    /// What `get_task` says once the task that an answer names has ended.
    #[track_caller]
    pub fn finish_task(&mut self, started: &str) -> String {
        let arguments = json!({"taskId": fact(started, "taskId")});
        eventually(|| {
            Some(self.ok("get_task", arguments.clone()))
                .filter(|task| !["running", "cancelling"].contains(&fact(task, "state")))
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

/// The value of a `name: value` line.
#[track_caller]
pub fn fact<'a>(answer: &'a str, name: &str) -> &'a str {
    let value = answer.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    value.unwrap_or_else(|| panic!("no `{name}` in:\n{answer}"))
}

#[track_caller]
pub fn assert_has(answer: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(answer.contains(piece), "no {piece:?} in:\n{answer}");
    }
}

/// Tries until there is a result, for what a cluster does in its own time.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "it never happened"),
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Checks the keywords that the output schemas use.
fn assert_conforms(value: &Value, schema: &Value) {
    let fits = match schema["type"].as_str().unwrap() {
        "string" => value.is_string(),
        "integer" => value.is_u64() || value.is_i64(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        _ => value.is_object(),
    };
    assert!(fits, "{value} does not fit {schema}");
    value.as_array().into_iter().flatten().for_each(|item| assert_conforms(item, &schema["items"]));
    for name in schema["required"].as_array().into_iter().flatten() {
        assert!(value.get(name.as_str().unwrap()).is_some(), "{value} lacks {name}");
    }
    for (name, member) in value.as_object().filter(|_| schema["properties"].is_object()).into_iter().flatten() {
        assert_conforms(member, schema["properties"].get(name).unwrap_or_else(|| panic!("the schema lacks `{name}`")));
    }
}
