//! Reading a file's records.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::record::{Problem, Record};
use super::split::{Syntax, first_title};
use super::{front_matter, html};
use crate::mcp::answer::Datum;

/// Of a file, or of a line of JSON Lines. Ten times a long book.
const MAX_DOCUMENT_BYTES: u64 = 32 * 1024 * 1024;
pub const KINDS: &str = ".md, .markdown, .mdx, .html, .htm, .txt, .text, .rst, .adoc, .jsonl or .ndjson";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Markdown,
    Html,
    Text,
    JsonLines,
}

pub struct File {
    /// As the user would name it.
    pub path: PathBuf,
    /// Its absolute path.
    pub origin: String,
    /// The given path, where that leads through a link.
    pub link: Option<String>,
    /// How many of its path's parts lie below the given folder.
    pub depth: usize,
    pub kind: Kind,
}

pub struct Item {
    /// File and line.
    pub place: String,
    pub record: Result<Record, Problem>,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Kind> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "md" | "markdown" | "mdx" => Kind::Markdown,
            "html" | "htm" => Kind::Html,
            "txt" | "text" | "rst" | "adoc" => Kind::Text,
            "jsonl" | "ndjson" => Kind::JsonLines,
            _ => return None,
        })
    }
}

impl File {
    pub fn has_many_records(&self) -> bool {
        self.kind == Kind::JsonLines
    }

    pub fn records(&self) -> Box<dyn Iterator<Item = Item> + '_> {
        match fs::File::open(&self.path) {
            Ok(file) if self.has_many_records() => Box::new(self.lines(BufReader::new(file))),
            opened => {
                let mut bytes = Vec::new();
                let read = opened.and_then(|file| file.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes));
                let record = read.map_err(Problem::new).and_then(|_| self.document(&decode(&bytes)?));
                Box::new([self.item(1, record)].into_iter())
            }
        }
    }

    fn item(&self, line: usize, record: Result<Record, Problem>) -> Item {
        let line = line + record.as_ref().err().map_or(0, |problem| problem.lines_down);
        Item { place: format!("{}:{line}", self.path.display()), record }
    }

    fn lines(&self, mut reader: impl BufRead) -> impl Iterator<Item = Item> {
        let mut is_broken = false;
        let lines = std::iter::from_fn(move || {
            let mut line = Vec::new();
            let read =
                (!is_broken).then(|| reader.by_ref().take(MAX_DOCUMENT_BYTES + 1).read_until(b'\n', &mut line))?;
            let read =
                read.and_then(|length| Ok(length + if line.ends_with(b"\n") { 0 } else { reader.skip_until(b'\n')? }));
            is_broken = read.is_err();
            (!matches!(read, Ok(0))).then(|| read.map_err(Problem::new).and_then(|_| decode(&line)))
        });
        let filled = lines.zip(1..).filter(|(line, _)| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
        filled.map(|(line, number)| self.item(number, line.and_then(|line| Record::from_json(&line))))
    }

    fn document(&self, text: &str) -> Result<Record, Problem> {
        let (fields, body) = front_matter::split(text)?;
        let syntax = if self.kind == Kind::Text { Syntax::Plain } else { Syntax::Markdown };
        let line_of = |key: &str| fields.iter().find(|field| field.key == key).map_or(0, |field| field.lines_down);
        let members = fields.iter().map(|field| (field.key.as_str().into(), field.value.clone())).collect();
        let mut record = Record::new(&Datum::Object(members), body, syntax)
            .map_err(|(key, message)| Problem { lines_down: line_of(&key), ..Problem::new(message) })?;
        let about = &mut record.about;
        if self.kind == Kind::Html {
            let page = html::read(body).map_err(Problem::new)?;
            (about.title, about.url) = (about.title.take().or(page.title), about.url.take().or(page.url));
            record.text = page.markdown;
        }
        let stem = || Some(self.path.file_stem()?.to_string_lossy().into_owned());
        about.title = about.title.take().or_else(|| first_title(&record.text, syntax)).or_else(stem);
        Ok(record)
    }
}

fn decode(bytes: &[u8]) -> Result<String, Problem> {
    if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
        return Err(Problem::new("the document is larger than 32 MiB; split it"));
    }
    let not_text = |at: usize| Problem {
        lines_down: bytes[..at].iter().filter(|byte| **byte == b'\n').count(),
        ..Problem::new("this is not UTF-8 text; save the file as UTF-8")
    };
    let text = std::str::from_utf8(bytes).map_err(|error| not_text(error.valid_up_to()))?;
    text.find('\0').map_or_else(|| Ok(with_line_feeds(text.trim_start_matches('\u{feff}'))), |at| Err(not_text(at)))
}

pub fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
