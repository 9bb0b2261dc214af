//! What can go wrong with a call.

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use serde::Deserialize;

use super::Endpoint;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a client could not be built, or a call failed.
#[derive(Debug, thiserror::Error)]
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

    /// The HTTP status, where the cluster answered.
    pub fn status(&self) -> Option<u16> {
        self.api().map(|error| error.status)
    }
}

/// A refusal or failure that the cluster reported.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub struct ApiError {
    /// The HTTP status.
    pub status: u16,
    /// The error's type and reason. Both are empty where the reply gave none.
    pub cause: Cause,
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
}

impl Cause {
    /// The first root cause, or this cause where none is listed.
    pub fn root(&self) -> &Self {
        self.root_cause.first().unwrap_or(self)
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
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Detail {
            Cause(Cause),
            Text(String),
        }
        #[derive(Deserialize)]
        struct Envelope {
            error: Detail,
        }
        let cause = match serde_json::from_slice(&body) {
            Ok(Envelope { error: Detail::Cause(cause) }) => cause,
            Ok(Envelope { error: Detail::Text(reason) }) => Cause { reason: Some(reason), ..Cause::default() },
            Err(_) => Cause::default(),
        };
        Self { status, cause, body }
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
        match self.cause.root().to_string() {
            cause if cause.is_empty() => Ok(()),
            cause => write!(f, ", {cause}"),
        }
    }
}
