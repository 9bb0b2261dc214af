//! What a host does with a server, whichever way it is connected.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::process::Process;

pub const REVISION: &str = "2025-06-18";

/// A tool's name and arguments.
#[derive(Clone)]
pub struct Call(pub &'static str, pub Value);

/// A successful result, in both forms.
pub struct Answer {
    pub text: String,
    pub structured: Option<Value>,
}

/// The mean of some calls.
pub struct Cost {
    pub cpu: Duration,
    pub wall: Duration,
}

pub trait Host {
    /// Sends one line of JSON-RPC.
    fn send(&mut self, message: &str) -> Result<()>;
    /// The next response, unparsed.
    fn receive(&mut self) -> Result<String>;
    fn notify(&mut self, message: &str) -> Result<()>;
    fn next_id(&mut self) -> u64;

    /// Returns the request's id.
    fn start(&mut self, method: &str, params: &str) -> Result<u64> {
        let id = self.next_id();
        self.send(&format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#))?;
        Ok(id)
    }

    fn request(&mut self, method: &str, params: &str) -> Result<String> {
        self.start(method, params)?;
        self.receive().with_context(|| format!("no response to {method}"))
    }

    fn shake_hands(&mut self) -> Result<()> {
        let client = json!({"name": "bench", "version": "0"});
        let hello = json!({"protocolVersion": REVISION, "capabilities": {}, "clientInfo": client});
        self.request("initialize", &hello.to_string())?;
        self.notify(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#)
    }

    fn call(&mut self, call: &Call) -> Result<Answer> {
        let line = self.request("tools/call", &call.params())?;
        let result = serde_json::from_str::<Value>(&line)?["result"].take();
        let blocks = result["content"].as_array().filter(|_| result["isError"] != true);
        let blocks = blocks.with_context(|| format!("{} failed: {line:.500}", call.0))?;
        let text = blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
        Ok(Answer { text, structured: result.get("structuredContent").cloned() })
    }
}

pub fn is_success(response: &str) -> bool {
    response.contains(r#""result":"#) && !response.contains(r#""isError":true"#)
}

/// Makes a call this many times, one after the other.
pub fn cost(host: &mut impl Host, server: &Process, call: &Call, calls: u32) -> Result<Cost> {
    let (params, before, began) = (call.params(), server.cpu()?, Instant::now());
    for _ in 0..calls {
        let response = host.request("tools/call", &params)?;
        ensure!(is_success(&response), "{} failed: {response:.500}", call.0);
    }
    Ok(Cost { wall: began.elapsed() / calls, cpu: (server.cpu()? - before) / calls })
}

impl Call {
    pub fn params(&self) -> String {
        json!({"name": self.0, "arguments": self.1}).to_string()
    }
}

impl Answer {
    /// The text, and the structured form as compact JSON.
    pub fn forms(&self) -> impl Iterator<Item = String> {
        [self.text.clone()].into_iter().chain(self.structured.as_ref().map(Value::to_string))
    }
}
