//! Whether a failed attempt is made again, and when.

use std::time::{Duration, SystemTime};

use http::HeaderMap;
use http::header::RETRY_AFTER;

use super::{ApiError, Effect, Endpoint};

/// A longer `Retry-After` is not waited for: the caller gets the refusal.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// The writes that a 429 refuses as a whole. A reindex, say, can answer 429 when half done.
const REFUSED_WHOLE: [&str; 5] = ["bulk", "create", "delete", "index", "update"];

/// The exceptions by which a node says that it lost touch with the one that was doing the work.
const LOST_TOUCH: [&str; 7] = [
    "failed_to_commit_cluster_state_exception",
    "node_closed_exception",
    "node_disconnected_exception",
    "node_not_connected_exception",
    "receive_timeout_transport_exception",
    "send_request_transport_exception",
    "unavailable_shards_exception",
];

/// What a second copy of a request could do.
#[derive(Clone, Copy)]
pub(super) struct Risk {
    pub is_write: bool,
    /// It may be sent again although the first may have been carried out.
    pub is_repeatable: bool,
    /// A 429 means that none of it was carried out.
    pub is_refused_whole: bool,
}

impl Risk {
    pub const NONE: Self = Self { is_write: false, is_repeatable: true, is_refused_whole: true };

    pub fn of(endpoint: &Endpoint) -> Self {
        Self {
            is_write: endpoint.effect != Effect::Read,
            is_repeatable: endpoint.safe_to_resend,
            is_refused_whole: endpoint.safe_to_resend || REFUSED_WHOLE.contains(&endpoint.name),
        }
    }
}

/// Whether a gateway answered in the node's place.
pub(super) fn is_from_gateway(error: &ApiError) -> bool {
    matches!(error.status, 502..=504) && error.cause.kind.is_empty()
}

/// Whether an error status leaves open what became of a write.
pub(super) fn is_no_verdict(error: &ApiError) -> bool {
    matches!(error.status, 502 | 504)
        || is_from_gateway(error)
        || LOST_TOUCH.contains(&error.cause.root().kind.as_str())
}

/// The wait before a retry, counted from 0. It doubles each time, and half of it is random so that
/// callers who failed together do not return together.
pub(crate) fn backoff(first: Duration, retry: u32) -> Duration {
    first.saturating_mul(2u32.saturating_pow(retry)).min(LONGEST_WAIT).mul_f64(0.5 + fastrand::f64() / 2.0)
}

pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date =
        || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}
