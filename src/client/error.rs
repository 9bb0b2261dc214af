//! What can go wrong with a call.

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use http::header::{LOCATION, WWW_AUTHENTICATE};
use serde::Deserialize;

use super::response::{Progress, Task, TaskFailure};
use super::{Endpoint, Reply, address, retry};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a client could not be built, or a call failed.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is missing or wrong.
    #[error("{setting}: {problem}")]
    Config {
        /// The variable or option.
        setting: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The request was refused before it was sent.
    #[error("{endpoint}: {problem}")]
    InvalidRequest {
        /// The endpoint's name.
        endpoint: &'static str,
        /// What is wrong with the request.
        problem: String,
    },
    /// The cluster answered with a status outside 200 to 299.
    #[error(transparent)]
    Api(Box<ApiError>),
    /// The cluster does not have the endpoint: it is too old, another product, or lacks a module.
    #[error("{}", super::missing::message(endpoint, cluster.as_deref(), reply))]
    #[non_exhaustive]
    MissingEndpoint {
        /// The endpoint that was called.
        endpoint: &'static Endpoint,
        /// The cluster's product and version, if the caller may read them.
        cluster: Option<String>,
        /// How the cluster refused, which seldom names the true cause.
        reply: Box<ApiError>,
    },
    /// The cluster answered, but left part of the work undone.
    #[error("incomplete: {0}")]
    Incomplete(String),
    /// A task ended with its work undone. [`Task::outcome`] has the failures.
    #[error("the task did not finish its work: {}", .0.shortfall().as_deref().unwrap_or("it gave no counts"))]
    TaskFailed(Box<Task>),
    /// No token or signature could be had, so nothing was sent.
    #[error("{0}")]
    Credentials(String),
    /// No reply arrived.
    #[error("no reply from {node}: {problem}")]
    Connection {
        /// The node's URL, without credentials.
        node: String,
        /// The innermost cause.
        problem: String,
    },
    /// No whole reply arrived in time.
    #[error("no reply within {0:?}")]
    Timeout(Duration),
    /// A write was sent and no verdict came back, so it may or may not have been applied.
    #[error("outcome unknown, the write may have been applied: {0}")]
    OutcomeUnknown(Box<Error>),
    /// The reply is larger than the client accepts.
    #[error("the reply is larger than the limit of {limit} bytes")]
    ReplyTooLarge {
        /// The limit in bytes.
        limit: usize,
    },
    /// The reply is not what its type expects.
    #[error("the reply cannot be read: {source}")]
    Decode {
        /// What the parser met.
        source: serde_json::Error,
        /// The whole reply.
        body: Bytes,
    },
}

/// Like `Display`, it leaves out bodies: a reply can hold a new key, and a gateway's page the request's headers.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Error").field(&self.to_string()).finish()
    }
}

impl fmt::Debug for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApiError").field("status", &self.status).field("cause", &self.cause).finish_non_exhaustive()
    }
}

impl Error {
    pub(crate) fn config(setting: impl Into<String>, problem: impl ToString) -> Self {
        Self::Config { setting: setting.into(), problem: problem.to_string() }
    }

    /// The cluster's own account, where it answered.
    pub fn api(&self) -> Option<&ApiError> {
        match self {
            Self::Api(error) => Some(error),
            _ => None,
        }
    }

    /// Whether a write may or may not have been applied.
    pub fn is_outcome_unknown(&self) -> bool {
        matches!(self, Self::OutcomeUnknown(_))
    }

    /// The HTTP status, where the cluster answered.
    pub fn status(&self) -> Option<u16> {
        self.api().map(|error| error.status)
    }
}

/// A refusal or failure that the cluster reported.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub struct ApiError {
    /// The HTTP status.
    pub status: u16,
    /// The error's type and reason. Both are empty where the reply gave none.
    pub cause: Cause,
    /// How long the server asked the caller to wait.
    pub retry_after: Option<Duration>,
    /// The body, as the cluster sent it.
    pub body: Bytes,
}

/// One link in the cluster's chain of exceptions.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Cause {
    /// The exception's type, such as `index_not_found_exception`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The explanation.
    pub reason: Option<String>,
    /// The index concerned.
    pub index: Option<String>,
    /// The exceptions that started it.
    pub root_cause: Vec<Cause>,
    /// The next exception inward.
    pub caused_by: Option<Box<Cause>>,
    failed_shards: Vec<FailedShard>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct FailedShard {
    reason: Option<Cause>,
}

impl Cause {
    /// The first root cause, or this cause where none is listed.
    pub fn root(&self) -> &Self {
        if self.lists_its_root() { &self.root_cause[0] } else { self }
    }

    /// The first minors can list only the envelope that carried it from another node.
    fn lists_its_root(&self) -> bool {
        self.root_cause.first().is_some_and(|root| root.kind != "remote_transport_exception")
    }

    /// The first line of the deepest reason under this one. Later lines can quote a whole document.
    pub fn innermost_reason(&self) -> Option<&str> {
        // The first minors keep a search's cause with its shards alone.
        let first = self.caused_by.as_deref().or_else(|| self.failed_shards.first()?.reason.as_ref());
        let chain = std::iter::successors(first, |cause| cause.caused_by.as_deref());
        chain.filter_map(|cause| cause.reason.as_deref()?.lines().next()).last()
    }

    /// The root cause, which may say no more than "failed to execute script", and the innermost reason.
    pub(crate) fn explained(&self) -> String {
        let root = self.root().to_string();
        match self.innermost_reason() {
            Some(innermost) if !root.contains(innermost) => format!("{root}: {innermost}"),
            _ => root,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind.as_str(), &self.reason) {
            (kind, None) => f.write_str(kind),
            ("", Some(reason)) => f.write_str(reason),
            (kind, Some(reason)) => write!(f, "{kind}: {reason}"),
        }
    }
}

impl ApiError {
    pub(crate) fn new(status: u16, body: Bytes) -> Self {
        let cause = serde_json::from_slice::<Refusal>(&body).ok().and_then(Refusal::cause).unwrap_or_default();
        Self { status, cause, retry_after: None, body }
    }

    pub(super) fn from_reply(Reply { status, headers, body }: Reply) -> Self {
        let mut error = Self { retry_after: retry::retry_after(&headers), ..Self::new(status, body) };
        let note = match status {
            300..=399 => Some(redirect_note(&headers)),
            401 | 403 => challenge_note(&headers),
            _ => progress_note(&error.body),
        };
        if let Some(note) = note {
            let root = if error.cause.lists_its_root() { &mut error.cause.root_cause[0] } else { &mut error.cause };
            root.reason =
                Some(root.reason.as_ref().map_or_else(|| note.clone(), |reason| format!("{reason} ({note})")));
        }
        error
    }

    /// Whether the status is 404, for whatever reason.
    pub fn is_not_found(&self) -> bool {
        self.status == 404
    }

    /// Whether a document had changed meanwhile, or existed already.
    pub fn is_conflict(&self) -> bool {
        self.status == 409
    }

    /// Whether the index that the call names does not exist.
    pub fn is_missing_index(&self) -> bool {
        self.cause.root().kind == "index_not_found_exception"
    }

    /// Whether the index exists, and the document does not.
    pub fn is_missing_document(&self) -> bool {
        #[derive(Deserialize)]
        struct Addressed {
            _id: String,
        }
        self.status == 404 && serde_json::from_slice::<Addressed>(&self.body).is_ok()
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HTTP {}", self.status)?;
        // A wait for the cluster's health, say, that ends with no exception.
        if self.status == 408 && self.cause.kind.is_empty() {
            f.write_str(", the server's `timeout` ran out")?;
        }
        match self.cause.explained() {
            cause if cause.is_empty() => Ok(()),
            cause => write!(f, ", {cause}"),
        }
    }
}

/// The shapes in which the cluster, its plugins and gateways explain an error status.
#[derive(Deserialize)]
struct Refusal {
    error: Option<Detail>,
    #[serde(alias = "Message")]
    message: Option<String>,
    /// A reindex or by-query call that stopped at a document.
    #[serde(default)]
    failures: Vec<TaskFailure>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Detail {
    Cause(Cause),
    Text(String),
}

impl Refusal {
    fn cause(self) -> Option<Cause> {
        match (self.error, self.message) {
            (Some(Detail::Cause(cause)), _) => Some(cause),
            (_, Some(reason)) | (Some(Detail::Text(reason)), None) => {
                Some(Cause { reason: Some(reason), ..Cause::default() })
            }
            (None, None) => self.failures.into_iter().next().map(|failure| failure.cause),
        }
    }
}

fn redirect_note(headers: &HeaderMap) -> String {
    let target = headers.get(LOCATION).and_then(|location| address::http_url(location.to_str().ok()?).ok());
    let target = target.map(|url| format!(" to {}", url.origin().ascii_serialization())).unwrap_or_default();
    format!("a redirect{target}, which is not followed so that credentials go nowhere else; configure the final URL")
}

/// A reindex or by-query call that fails is not undone.
fn progress_note(body: &[u8]) -> Option<String> {
    serde_json::from_slice::<Progress>(body).ok().filter(|done| done.batches > 0).map(|done| done.changes())
}

/// What a bearer challenge says is wrong with the token.
fn challenge_note(headers: &HeaderMap) -> Option<String> {
    let challenges = headers.get_all(WWW_AUTHENTICATE).into_iter().filter_map(|value| value.to_str().ok());
    let fields =
        challenges.flat_map(|challenge| challenge.split(',')).map(|field| field.trim().trim_start_matches("Bearer "));
    let told: Vec<_> = fields.filter(|field| field.starts_with("error=") || field.starts_with("scope=")).collect();
    (!told.is_empty()).then(|| told.join(", "))
}
