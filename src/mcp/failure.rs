//! Errors that teach: the root cause once, and then the next step.

use std::fmt;

use super::answer::clip_to_bytes;
use crate::Error;
use crate::client::{ApiError, Cause};

/// A parser's complaint can quote a whole query.
const MAX_REASON_BYTES: usize = 600;
const NOT_A_CLUSTER: &str = "Check that ES_HOST names Elasticsearch itself.";

/// Why a call gave no answer.
#[derive(Debug)]
pub enum Failure {
    /// This server would not or could not do it.
    Refused(String),
    Client(Error),
    /// Another failure, and a sentence on where it happened.
    Noted(Box<Failure>, String),
}

/// Returns a [`Failure::Refused`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::mcp::failure::Failure::new(format!($($message)+)))
    };
}
pub(crate) use refuse;

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self::Refused(message.into())
    }

    /// For a reply that lacks what every cluster puts in it.
    pub fn lacking(part: &str) -> Self {
        Self::new(format!("the reply has no {part}. {NOT_A_CLUSTER}"))
    }

    pub fn noting(self, note: String) -> Self {
        Self::Noted(self.into(), note)
    }

    pub fn api(&self) -> Option<&ApiError> {
        match self {
            Self::Client(error) => error.api(),
            Self::Refused(_) | Self::Noted(..) => None,
        }
    }

    pub fn status(&self) -> Option<u16> {
        self.api().map(|error| error.status)
    }

    pub fn is_missing_endpoint(&self) -> bool {
        matches!(self, Self::Client(Error::MissingEndpoint { .. }))
    }

    /// The product and version of a cluster that lacks an endpoint.
    pub fn cluster(&self) -> Option<&str> {
        if let Self::Client(Error::MissingEndpoint { cluster, .. }) = self { cluster.as_deref() } else { None }
    }

    pub fn is_reply_too_large(&self) -> bool {
        matches!(self, Self::Client(Error::ReplyTooLarge { .. }))
    }

    /// The index whose absence is the cause.
    pub fn missing_index(&self) -> Option<&str> {
        self.api().filter(|error| error.is_missing_index())?.cause.root().index.as_deref()
    }

    /// Whether an index expression names nothing. Of a list, the other names may be there.
    pub fn finds_nothing_in(&self, indices: &str) -> bool {
        self.missing_index().is_some() && !indices.contains(',')
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Client(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let error = match self {
            Self::Refused(message) => return f.write_str(message),
            Self::Noted(failure, note) => return write!(f, "{failure} {note}"),
            Self::Client(error) => error,
        };
        match error.api() {
            Some(api) if api.cause.root().to_string().is_empty() => write!(f, "HTTP {} with no reason.", api.status)?,
            Some(api) => write!(f, "{} (HTTP {}).", explain(&api.cause), api.status)?,
            None => write!(f, "{}.", error.to_string().trim_end_matches('.'))?,
        }
        next_step(error).map_or(Ok(()), |step| write!(f, " {step}"))
    }
}

/// The root cause, and the innermost reason where that says more.
pub fn explain(cause: &Cause) -> String {
    let first_line = |text: &str| {
        let line = text.lines().next().unwrap_or_default();
        clip_to_bytes(line.trim_end_matches(['.', ':', ' ', '{']).to_owned(), MAX_REASON_BYTES)
    };
    let mut root = first_line(&cause.root().to_string());
    // Its whole reason is the word "closed".
    if let Some(index) = cause.root().index.as_ref().filter(|_| cause.root().kind == "index_closed_exception") {
        root += &format!(" [{}]", first_line(index));
    }
    match cause.innermost_reason().map(first_line) {
        Some(innermost) if !root.contains(&innermost) => format!("{root}: {innermost}"),
        _ => root,
    }
}

fn next_step(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::Api(error) => return next_step_after(error),
        Error::Timeout(_) => "Ask for less, such as a shorter time range, or raise ES_REQUEST_TIMEOUT.",
        Error::Connection { .. } => "Check that the cluster is up and that ES_HOST names it.",
        Error::OutcomeUnknown(_) => "Look at the present state before sending it again.",
        Error::ReplyTooLarge { .. } => "Ask for fewer hits, fields or indices. ES_MAX_REPLY_BYTES sets the limit.",
        Error::Decode { .. } => NOT_A_CLUSTER,
        _ => return None,
    })
}

fn next_step_after(error: &ApiError) -> Option<&'static str> {
    let root = error.cause.root();
    let says = |words| root.reason.as_deref().is_some_and(|reason| reason.contains(words));
    Some(match (error.status, root.kind.as_str()) {
        (_, "cluster_block_exception") => "A block must be lifted first; diagnose_cluster shows which.",
        (401, _) => {
            "The credentials were refused: check ES_API_KEY, or ES_USERNAME and ES_PASSWORD, or on a shared server your Authorization header."
        }
        (403, _) => "These credentials lack that privilege; an administrator can grant it.",
        (_, "resource_already_exists_exception") => "Nothing was changed. To add fields to it use create_mapping.",
        (_, "index_closed_exception") => "A closed index can't be read until an administrator opens it.",
        (_, "too_many_buckets_exception") => "Use a wider interval, a smaller size or a composite aggregation.",
        (_, "circuit_breaking_exception") => "The node is short of memory: ask for less.",
        (_, "document_missing_exception") => "Nothing was changed. To add a document use bulk.",
        (429, _) => "The cluster is busy: wait, then try again.",
        (300..=399, _) => "Redirects are not followed: set ES_HOST to the final address.",
        _ if error
            .cause
            .innermost_reason()
            .or(root.reason.as_deref())
            .is_some_and(|it| it.contains("many buckets")) =>
        {
            "Ask for fewer buckets: a wider interval, a shorter range or a smaller size."
        }
        (502..=504, _) => "The cluster or some of its shards are not available: see elasticsearch_health.",
        // The cluster's own advice, fielddata=true, can exhaust a node's heap.
        _ if says("fielddata=true") => {
            "Use the field's keyword sub-field instead; field_caps lists those that can be aggregated."
        }
        _ if says("Result window is too large") => "Leave out `from`, and follow each answer's cursor.",
        _ if says("No mapping found for") => "get_mappings lists the fields.",
        _ if says("cannot be changed from type") || says("of different type") => {
            "Create a new index with the right type, then reindex into it."
        }
        (_, "parsing_exception" | "x_content_parse_exception" | "named_object_not_found_exception") => {
            "Correct the request there and try again."
        }
        (_, "query_shard_exception") => "Check the query's syntax, and its values against the types in get_mappings.",
        _ => return None,
    })
}
