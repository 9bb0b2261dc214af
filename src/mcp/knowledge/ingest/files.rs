//! Finding the files, and reading their records.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::record::{Problem, Record};
use super::report::Report;
use super::split::{Syntax, first_title};
use super::{front_matter, html};
use crate::mcp::answer::{Datum, counted};
use crate::mcp::failure::{Failure, refuse};

/// Of a file, or of a line of JSON Lines. Ten times a long book.
const MAX_DOCUMENT_BYTES: u64 = 32 * 1024 * 1024;
const KINDS: &str = ".md, .markdown, .mdx, .html, .htm, .txt, .text, .rst, .adoc, .jsonl or .ndjson";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Markdown,
    Html,
    Text,
    JsonLines,
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<File>,
    /// The paths that were given, made absolute.
    pub roots: Vec<PathBuf>,
    pub unreadable: Vec<PathBuf>,
}

pub struct File {
    /// As the user would name it.
    path: PathBuf,
    /// Its absolute path.
    pub origin: String,
    /// How many of that path's parts lie below the given folder.
    pub depth: usize,
    kind: Kind,
}

pub struct Item {
    /// File and line.
    pub place: String,
    pub record: Result<Record, Problem>,
}

pub fn list(paths: &[PathBuf], may_be_empty: bool, report: &mut Report) -> Result<Listing, Failure> {
    let (mut listing, mut seen, mut skipped) = (Listing::default(), HashSet::new(), BTreeSet::new());
    for path in paths {
        let root = path.canonicalize().map_err(|error| Failure::new(format!("{}: {error}.", path.display())))?;
        let absolute = |found: &Path| root.iter().chain(found.strip_prefix(path).unwrap_or(found)).collect::<PathBuf>();
        let mut has_files = false;
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.path().is_dir() && (entry.depth() == 0 || !entry.path_is_symlink()) => {}
                // A link could lead to files that the user never meant to publish.
                Ok(entry) => match kind(entry.path()).filter(|_| entry.depth() == 0 || entry.file_type().is_file()) {
                    Some(kind) => {
                        has_files = true;
                        let origin = absolute(entry.path()).to_string_lossy().into_owned();
                        if seen.insert(origin.clone()) {
                            listing.files.push(File {
                                origin,
                                depth: entry.depth().max(1),
                                kind,
                                path: entry.into_path(),
                            });
                        }
                    }
                    None => drop(skipped.insert(entry.into_path())),
                },
                Err(error) => {
                    let place = error.path().unwrap_or(path);
                    report.problem(
                        &place.display().to_string(),
                        &error.io_error().map(io::Error::to_string).unwrap_or_default(),
                    );
                    listing.unreadable.push(absolute(place));
                }
            }
        }
        // An empty folder is more often a wrong or unmounted one than a wish to remove its documents.
        if !has_files && !may_be_empty {
            refuse!("{} has no file that ends in {KINDS}. Nothing was changed.", path.display());
        }
        listing.roots.push(root);
    }
    if let Some(first) = skipped.first() {
        let count = counted(skipped.len(), "file");
        report.note(&format!("Skipped {count} of another kind, or linked, such as {}.", first.display()));
    }
    Ok(listing)
}

fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
}

fn kind(path: &Path) -> Option<Kind> {
    Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "md" | "markdown" | "mdx" => Kind::Markdown,
        "html" | "htm" => Kind::Html,
        "txt" | "text" | "rst" | "adoc" => Kind::Text,
        "jsonl" | "ndjson" => Kind::JsonLines,
        _ => return None,
    })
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
