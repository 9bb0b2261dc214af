//! A request as it arrived.

use std::io::{BufRead, Read, Write};
use std::net::TcpStream;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    /// How many requests the mock had received before this one.
    pub number: usize,
    /// How many connections the mock had accepted before this request's.
    pub connection: usize,
    pub method: String,
    /// The path and query, byte for byte.
    pub target: String,
    /// In the order sent, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// Without chunk framing, but still compressed if it was sent so.
    pub body: Vec<u8>,
}

impl Request {
    /// The target without its query, not decoded.
    pub fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    /// The decoded value of a query parameter.
    pub fn query(&self, name: &str) -> Option<String> {
        let (_, query) = self.target.split_once('?')?;
        let mut pairs = url::form_urlencoded::parse(query.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// The first header of this name, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// Panics unless the body is UTF-8.
    #[track_caller]
    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).expect("the request's body is not UTF-8")
    }

    /// Panics unless the body is JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).expect("the request's body is not JSON")
    }

    pub(super) fn read(reader: &mut impl BufRead, mut writer: &TcpStream, connection: usize) -> Result<Self> {
        // A TLS handshake, say, may never bring the end of a line.
        ensure!(reader.fill_buf()?.first().is_some_and(u8::is_ascii_alphabetic), "not HTTP");
        let head = read_through_blank_line(reader)?;
        let mut headers = [httparse::EMPTY_HEADER; 256];
        let mut parsed = httparse::Request::new(&mut headers);
        ensure!(parsed.parse(&head)?.is_complete(), "the head is incomplete");
        let headers = parsed
            .headers
            .iter()
            .map(|header| (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned()));
        let mut request = Self {
            number: 0,
            connection,
            method: parsed.method.context("no method")?.to_owned(),
            target: parsed.path.context("no target")?.to_owned(),
            headers: headers.collect(),
            body: Vec::new(),
        };
        if request.header("expect").is_some() {
            writer.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        if request.header("transfer-encoding").is_some() {
            read_chunks(reader, &mut request.body)?;
        } else if let Some(length) = request.header("content-length") {
            read_exactly(reader, length.parse()?, &mut request.body)?;
        }
        Ok(request)
    }
}

fn read_line(reader: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    ensure!(reader.read_until(b'\n', &mut line)? > 0, "the client left");
    Ok(line)
}

fn read_through_blank_line(reader: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    loop {
        let line = read_line(reader)?;
        lines.extend(&line);
        if line.trim_ascii().is_empty() {
            return Ok(lines);
        }
    }
}

fn read_exactly(reader: &mut impl BufRead, length: u64, body: &mut Vec<u8>) -> Result<()> {
    let read = reader.take(length).read_to_end(body)?;
    ensure!(read as u64 == length, "the body is cut off");
    Ok(())
}

fn read_chunks(reader: &mut impl BufRead, body: &mut Vec<u8>) -> Result<()> {
    loop {
        let size = httparse::parse_chunk_size(&read_line(reader)?).ok();
        let Some(httparse::Status::Complete((_, size))) = size else {
            bail!("a chunk has no size");
        };
        if size == 0 {
            return read_through_blank_line(reader).map(drop);
        }
        read_exactly(reader, size, body)?;
        read_line(reader)?;
    }
}
