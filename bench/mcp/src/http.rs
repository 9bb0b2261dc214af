//! A server over HTTP. A caller does the least that HTTP allows, to leave the cores to the server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::host::{Host, REVISION};
use crate::process::Process;
use crate::servers::Kind;

/// After this long a call counts as hanging.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Listener {
    pub process: Process,
    port: u16,
}

/// One caller on one connection.
pub struct Caller {
    stream: BufReader<TcpStream>,
    port: u16,
    headers: String,
    requests: u64,
}

impl Listener {
    /// Starts a server on a free loopback port, and waits until it listens.
    pub fn start(kind: Kind, mut command: Command) -> Result<Self> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        match kind {
            Kind::Ours => command.args(["http", "--listen", &format!("127.0.0.1:{port}")]),
            _ => command.args(["--transport", "streamable-http", "--host", "127.0.0.1", "--port", &port.to_string()]),
        };
        let mut process = Process::spawn(command.stdout(Stdio::null()))?;
        while open(port).is_err() {
            ensure!(process.0.try_wait()?.is_none(), "{:?} ended", command.get_program());
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(Self { process, port })
    }

    pub fn connect(&self, authorization: Option<&str>) -> Result<Caller> {
        let port = self.port;
        let mut headers = format!(
            "host: 127.0.0.1:{port}\r\ncontent-type: application/json\r\n\
             accept: application/json, text/event-stream\r\nmcp-protocol-version: {REVISION}\r\n"
        );
        headers.extend(authorization.map(|header| format!("authorization: {header}\r\n")));
        let mut caller = Caller { stream: open(port)?, port, headers, requests: 0 };
        caller.shake_hands()?;
        Ok(caller)
    }
}

impl Caller {
    /// Closes the connection, which cancels a call on it, and opens another.
    pub fn reconnect(&mut self) -> Result<()> {
        self.stream = open(self.port)?;
        Ok(())
    }

    fn chunks(&mut self) -> Result<String> {
        let mut body = String::new();
        loop {
            let length = usize::from_str_radix(&self.line()?, 16)?;
            body += self.text(length + 2)?.trim_end_matches("\r\n");
            if length == 0 {
                return Ok(body);
            }
        }
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.stream.read_line(&mut line)? > 0, "the server hung up");
        Ok(line.trim_end().to_owned())
    }

    fn text(&mut self, length: usize) -> Result<String> {
        let mut bytes = vec![0; length];
        self.stream.read_exact(&mut bytes)?;
        Ok(String::from_utf8(bytes)?)
    }
}

impl Host for Caller {
    fn send(&mut self, body: &str) -> Result<()> {
        let request = format!("POST /mcp HTTP/1.1\r\n{}content-length: {}\r\n\r\n{body}", self.headers, body.len());
        Ok(self.stream.get_mut().write_all(request.as_bytes())?)
    }

    /// JSON, or events that hold it.
    fn receive(&mut self) -> Result<String> {
        let (status, mut length) = (self.line()?, None);
        while let Some((name, value)) = self.line()?.split_once(": ") {
            match name {
                "content-length" => length = value.parse().ok(),
                "mcp-session-id" if !self.headers.contains(name) => self.headers += &format!("{name}: {value}\r\n"),
                _ => {}
            }
        }
        let body = match length {
            Some(length) => self.text(length)?,
            None => self.chunks()?,
        };
        ensure!(status.starts_with("HTTP/1.1 20"), "{status}: {body}");
        Ok(body)
    }

    fn notify(&mut self, message: &str) -> Result<()> {
        self.send(message)?;
        self.receive().map(drop)
    }

    fn next_id(&mut self) -> u64 {
        self.requests += 1;
        self.requests
    }
}

fn open(port: u16) -> Result<BufReader<TcpStream>> {
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    Ok(BufReader::new(stream))
}
