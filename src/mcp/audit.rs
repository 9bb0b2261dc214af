//! One line of JSON for each call. It holds names and sizes, never arguments, answers or credentials.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::failure::Failure;
use super::guard::body;
use super::names;
use super::query::one_or_many;
use crate::client::Variables;
use crate::{Request, Result};

/// Keeps a line short whatever a call names.
const MOST_INDICES: usize = 50;

pub enum AuditLog {
    Off,
    Stderr,
    File(File),
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    /// This server would not do it.
    Refused,
    /// The cluster rejected the credentials, or they lack a privilege.
    Denied,
    Error,
    Cancelled,
}

/// A call in progress. It is logged when dropped, so a cancelled call leaves its line too.
pub struct Record<'a> {
    log: &'a AuditLog,
    caller: &'a str,
    tool: Option<&'a str>,
    started: Instant,
    indices: Mutex<BTreeSet<String>>,
    outcome: Outcome,
    bytes: usize,
}

#[derive(Serialize)]
struct Line<'a> {
    time: String,
    caller: &'a str,
    tool: Option<String>,
    indices: &'a BTreeSet<String>,
    outcome: Outcome,
    duration_ms: f64,
    bytes: usize,
}

impl AuditLog {
    /// The log that `ES_AUDIT_LOG` names, if it is set.
    pub fn open(variables: &Variables) -> Result<Option<Self>> {
        let Some(variable) = variables.get("ES_AUDIT_LOG")? else { return Ok(None) };
        let place = variable.value.trim();
        Ok(Some(match Self::named(place) {
            Some(log) => log.map_err(|problem| variable.invalid(problem))?,
            None => {
                let mut options = File::options();
                #[cfg(unix)]
                std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
                let file = options.create(true).append(true).open(place);
                Self::File(file.map_err(|error| variable.invalid(format!("{place}: {error}")))?)
            }
        }))
    }

    pub fn is_file(place: &str) -> bool {
        Self::named(place.trim()).is_none()
    }

    /// What a word that is no file's name stands for.
    fn named(place: &str) -> Option<std::result::Result<Self, &'static str>> {
        Some(match place.to_ascii_lowercase().as_str() {
            "off" | "false" | "0" => Ok(Self::Off),
            "stderr" | "true" | "1" => Ok(Self::Stderr),
            "stdout" | "-" | "/dev/stdout" => Err("standard output carries answers: give a file, stderr or off"),
            _ => return None,
        })
    }

    pub fn begin<'a>(&'a self, caller: &'a str, tool: Option<&'a str>) -> Record<'a> {
        let (started, indices) = (Instant::now(), Mutex::default());
        Record { log: self, caller, tool, started, indices, outcome: Outcome::Cancelled, bytes: 0 }
    }

    /// One write for each line, so that those of several threads or servers never mix.
    fn write(&self, line: &Line<'_>) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(line)?;
        bytes.push(b'\n');
        match self {
            Self::Off => Ok(()),
            Self::Stderr => io::stderr().write_all(&bytes),
            Self::File(file) => Write::write_all(&mut &*file, &bytes),
        }
    }
}

impl Outcome {
    pub fn of(failure: &Failure) -> Self {
        match failure {
            Failure::Refused(_) => Self::Refused,
            Failure::Noted(failure, _) => Self::of(failure),
            _ if matches!(failure.status(), Some(401 | 403)) => Self::Denied,
            _ => Self::Error,
        }
    }
}

impl Record<'_> {
    /// Notes the indices that a request names, whether or not it is then sent.
    pub fn note(&self, request: &Request) {
        if matches!(self.log, AuditLog::Off) {
            return;
        }
        let named = indices_of(request);
        let mut indices = self.indices.lock().unwrap_or_else(PoisonError::into_inner);
        for index in named.iter().flat_map(|list| list.split(',')) {
            let is_full = indices.len() >= MOST_INDICES;
            indices.insert(if is_full { "…".to_owned() } else { names::short(index) });
        }
    }

    pub fn end(mut self, outcome: Outcome, bytes: usize) {
        (self.outcome, self.bytes) = (outcome, bytes);
    }
}

/// The indices in a request's path, and in the bodies that can name others.
fn indices_of(request: &Request) -> Vec<String> {
    let at = |values: &[Value], pointers: &[&str]| -> Vec<String> {
        let found = values.iter().flat_map(|value| pointers.iter().filter_map(|pointer| value.pointer(pointer)));
        found.flat_map(body::strings).collect()
    };
    let json = || body::json(request).unwrap_or_default();
    let mut named = match request.endpoint().name {
        "reindex" => at(&[json()], &["/source/index", "/dest/index"]),
        "mget" | "mtermvectors" => at(one_or_many(&json()["docs"]), &["/_index"]),
        "msearch" | "msearch_template" => at(&body::lines(request).unwrap_or_default(), &["/index"]),
        "indices.update_aliases" => body::alias_actions(&json()).flat_map(|action| action.indices).collect(),
        "bulk" => {
            let actions = body::bulk_actions(request).unwrap_or_default();
            actions.iter().flat_map(|(_, metadata)| body::strings(&metadata["_index"])).collect()
        }
        _ => Vec::new(),
    };
    named.extend(request.argument("index").map(str::to_owned));
    named
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        if matches!(self.log, AuditLog::Off) {
            return;
        }
        let line = Line {
            time: format!("{:.3}", Timestamp::now()),
            caller: self.caller,
            tool: self.tool.map(names::short),
            indices: self.indices.get_mut().unwrap_or_else(PoisonError::into_inner),
            outcome: self.outcome,
            duration_ms: self.started.elapsed().as_micros() as f64 / 1000.0,
            bytes: self.bytes,
        };
        if let Err(error) = self.log.write(&line) {
            tracing::error!("the audit log cannot be written: {error}");
        }
    }
}
