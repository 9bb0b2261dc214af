//! One caller on one connection. It does the least that HTTP allows, to leave the cores to the server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};

const REVISION: &str = "2025-11-25";

pub struct Caller {
    stream: BufReader<TcpStream>,
    port: u16,
    headers: String,
    last_id: u64,
}

impl Caller {
    /// Connects and shakes hands.
    pub fn connect(port: u16, authorization: Option<&str>) -> Self {
        let mut headers = format!(
            "host: 127.0.0.1:{port}\r\ncontent-type: application/json\r\n\
             accept: application/json, text/event-stream\r\nmcp-protocol-version: {REVISION}\r\n"
        );
        headers.extend(authorization.map(|header| format!("authorization: {header}\r\n")));
        let mut caller = Self { stream: open(port), port, headers, last_id: 0 };
        let client = json!({"name": "load", "version": "0"});
        caller.request("initialize", &json!({"protocolVersion": REVISION, "capabilities": {}, "clientInfo": client}));
        caller.post(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        caller
    }

    /// The body of the response: JSON, or events that hold it.
    pub fn request(&mut self, method: &str, params: &Value) -> String {
        self.last_id += 1;
        // A server may have closed the connection while the other callers shook hands.
        if self.last_id == 2 {
            self.stream = open(self.port);
        }
        self.post(&format!(r#"{{"jsonrpc":"2.0","id":{},"method":"{method}","params":{params}}}"#, self.last_id))
    }

    fn post(&mut self, body: &str) -> String {
        let request = format!("POST /mcp HTTP/1.1\r\n{}content-length: {}\r\n\r\n{body}", self.headers, body.len());
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();
        let (status, mut length) = (self.line(), None);
        while let Some((name, value)) = self.line().split_once(": ") {
            match name {
                "content-length" => length = value.parse().ok(),
                "mcp-session-id" if !self.headers.contains(name) => self.headers += &format!("{name}: {value}\r\n"),
                _ => {}
            }
        }
        let body = match length {
            Some(length) => self.text(length),
            None => self.chunks(),
        };
        assert!(status.starts_with("HTTP/1.1 20"), "{status}: {body}");
        body
    }

    fn chunks(&mut self) -> String {
        let mut body = String::new();
        loop {
            let length = usize::from_str_radix(&self.line(), 16).unwrap();
            body += self.text(length + 2).trim_end_matches("\r\n");
            if length == 0 {
                return body;
            }
        }
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.stream.read_line(&mut line).unwrap() > 0, "the server hung up");
        line.trim_end().to_owned()
    }

    fn text(&mut self, length: usize) -> String {
        let mut bytes = vec![0; length];
        self.stream.read_exact(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }
}

fn open(port: u16) -> BufReader<TcpStream> {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_nodelay(true).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    BufReader::new(stream)
}
