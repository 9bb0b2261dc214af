//! What the mock does with a request.

use std::io::{self, ErrorKind, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{Product, Server};

#[derive(Clone, Debug)]
#[must_use]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    delay: Duration,
    delivery: Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Delivery {
    Whole,
    Hang,
    HangUp,
    CutOff(usize),
    Stall(usize),
    Endless,
}

/// What becomes of the connection after a reply.
pub(super) enum Then {
    KeepAlive,
    Close,
}

impl Reply {
    /// A status with no header and no body.
    pub fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), delay: Duration::ZERO, delivery: Delivery::Whole }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::status(status).header("content-type", "application/json").body(body.to_string())
    }

    pub fn text(status: u16, body: &str) -> Self {
        Self::status(status).header("content-type", "text/plain").body(body)
    }

    /// JSON with status 200.
    pub fn ok(body: Value) -> Self {
        Self::json(200, body)
    }

    /// A failure in the shape that Elasticsearch gives it.
    pub fn error(status: u16, kind: &str, reason: &str) -> Self {
        let cause = json!({"type": kind, "reason": reason});
        let error = json!({"root_cause": [cause], "type": kind, "reason": reason});
        Self::json(status, json!({"error": error, "status": status}))
    }

    /// The part of a server's answer to `GET /` that tells its product and version.
    pub fn info(server: Server) -> Self {
        let mut version = json!({"number": server.version().to_string()});
        if server.product() == Product::OpenSearch {
            version["distribution"] = json!("opensearch");
        }
        Self::ok(json!({"name": "mock", "cluster_name": "mock", "version": version}))
    }

    /// Sends nothing, until the client disconnects.
    pub fn hang() -> Self {
        Self::status(200).delivered(Delivery::Hang)
    }

    /// Closes the connection, having read the whole request and sent nothing.
    pub fn hang_up() -> Self {
        Self::status(200).delivered(Delivery::HangUp)
    }

    /// Sets a header. `content-length` is worked out unless it is set here.
    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.to_string()));
        self
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Waits this long first.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Announces the whole body, sends this many bytes of it and closes the connection.
    pub fn cut_off(self, bytes: usize) -> Self {
        self.delivered(Delivery::CutOff(bytes))
    }

    /// Announces the whole body, sends this many bytes of it and then hangs.
    pub fn stall(self, bytes: usize) -> Self {
        self.delivered(Delivery::Stall(bytes))
    }

    /// Sends the body and then spaces, in chunks, until the client disconnects.
    pub fn endless(self) -> Self {
        self.delivered(Delivery::Endless)
    }

    fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    fn value_of(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    fn head(&self) -> Vec<u8> {
        let mut head = format!("HTTP/1.1 {} Mock\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        if self.delivery == Delivery::Endless {
            head += "transfer-encoding: chunked\r\n";
        } else if self.value_of("content-length").is_none() {
            head += &format!("content-length: {}\r\n", self.body.len());
        }
        (head + "\r\n").into_bytes()
    }

    /// An error means that the client disconnected first.
    pub(super) fn send(&self, mut stream: &TcpStream, method: &str) -> io::Result<Then> {
        watch(stream, Some(self.delay))?;
        let body = if method == "HEAD" { &[] } else { &self.body[..] };
        let start = |bytes: usize| [&self.head(), &body[..bytes.min(body.len())]].concat();
        match self.delivery {
            Delivery::Whole => {
                stream.write_all(&start(body.len()))?;
                if self.value_of("connection") != Some("close") {
                    return Ok(Then::KeepAlive);
                }
            }
            Delivery::Hang => watch(stream, None)?,
            Delivery::HangUp => {}
            Delivery::CutOff(bytes) => stream.write_all(&start(bytes))?,
            Delivery::Stall(bytes) => {
                stream.write_all(&start(bytes))?;
                watch(stream, None)?;
            }
            Delivery::Endless => {
                stream.write_all(&self.head())?;
                if !body.is_empty() {
                    stream.write_all(&chunk(body))?;
                }
                let spaces = chunk(&[b' '; 1 << 14]);
                loop {
                    stream.write_all(&spaces)?;
                }
            }
        }
        Ok(Then::Close)
    }
}

fn chunk(bytes: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()
}

/// Waits for this long, or for ever, and fails as soon as the client disconnects.
fn watch(stream: &TcpStream, duration: Option<Duration>) -> io::Result<()> {
    const STEP: Duration = Duration::from_millis(5);
    let started = Instant::now();
    stream.set_read_timeout(Some(STEP))?;
    while duration.is_none_or(|duration| started.elapsed() < duration) {
        match stream.peek(&mut [0]) {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok(_) => thread::sleep(STEP),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            Err(error) => return Err(error),
        }
    }
    stream.set_read_timeout(None)
}
