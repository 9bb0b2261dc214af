//! Loading any number of documents.
//!
//! ```no_run
//! # async fn example(es: es7::Client, books: Vec<serde_json::Value>) {
//! use es7::helpers::{Loader, Operation};
//!
//! let report = Loader::new(&es, "books").load(books.into_iter().map(Operation::index)).await;
//! for (operation, failure) in report.failed {
//!     eprintln!("{:?}: {failure}", operation.document());
//! }
//! # }
//! ```

mod batch;
mod lanes;
mod operation;

use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, stream};
use serde::Serialize;

pub use lanes::Outcomes;
pub use operation::Operation;

use crate::client::Cause;
use crate::response::BulkItem;
use crate::{Client, Error, api};

/// Sends operations in batches, several at a time.
///
/// - Every operation gets exactly one outcome, and a failed one is handed back.
/// - Only what the cluster rejected as too much (429) is sent again, so nothing is stored twice.
/// - Operations on one id are applied in the order given.
/// - Input is read only as fast as the cluster takes it: two batches are held for each request in flight.
#[derive(Clone, Debug)]
#[must_use]
pub struct Loader {
    client: Client,
    request: api::Bulk,
    batch_operations: usize,
    batch_bytes: usize,
    in_flight: usize,
    flush_after: Duration,
    max_retries: u32,
    retry_delay: Duration,
}

impl Loader {
    /// Loads into this index, unless an operation [names another](Operation::in_index).
    pub fn new(client: &Client, index: impl Into<String>) -> Self {
        Self::with_request(client, api::bulk().index(index))
    }

    /// Sends each batch as the body of this request, which can set a pipeline, `refresh`, or no index at all.
    pub fn with_request(client: &Client, request: api::Bulk) -> Self {
        Self {
            client: client.clone(),
            request,
            batch_operations: 1000,
            batch_bytes: 5 << 20,
            in_flight: 4,
            flush_after: Duration::from_secs(1),
            max_retries: 8,
            retry_delay: Duration::from_millis(200),
        }
    }

    /// The most operations in a batch. 1,000 by default.
    pub fn batch_operations(self, operations: usize) -> Self {
        Self { batch_operations: operations.max(1), ..self }
    }

    /// The most bytes in a batch. 5 MiB by default. A larger operation goes alone.
    pub fn batch_bytes(self, batch_bytes: usize) -> Self {
        Self { batch_bytes, ..self }
    }

    /// The most requests at a time, from 1 to 1,024. 4 by default.
    pub fn in_flight(self, requests: usize) -> Self {
        Self { in_flight: requests.clamp(1, 1024), ..self }
    }

    /// How long a batch waits to fill while the input is slow. One second by default.
    pub fn flush_after(self, flush_after: Duration) -> Self {
        Self { flush_after, ..self }
    }

    /// How often a rejected operation is sent again. 8 by default.
    pub fn max_retries(self, max_retries: u32) -> Self {
        Self { max_retries, ..self }
    }

    /// The longest wait before the first of those retries, which doubles with each one. 200 ms by default.
    pub fn retry_delay(self, retry_delay: Duration) -> Self {
        Self { retry_delay, ..self }
    }

    /// Loads everything that an iterator yields.
    pub async fn load<T: Serialize>(&self, operations: impl IntoIterator<Item = Operation<T>>) -> Report<T> {
        self.load_stream(stream::iter(operations)).await
    }

    /// Loads everything that a stream yields. The report keeps every failed operation, so for an
    /// endless stream use [`outcomes`](Self::outcomes).
    pub async fn load_stream<T: Serialize>(&self, operations: impl Stream<Item = Operation<T>>) -> Report<T> {
        let mut report = Report { succeeded: 0, failed: Vec::new() };
        let mut outcomes = self.outcomes(operations);
        while let Some(Outcome { operation, result, .. }) = outcomes.next().await {
            match result {
                Ok(_) => report.succeeded += 1,
                Err(failure) => report.failed.push((operation, failure)),
            }
        }
        report
    }

    /// Loads as the outcomes are read, in the order in which batches finish. To stop without losing
    /// an outcome, end the input and read on: dropping this drops the operations that it holds.
    pub fn outcomes<T: Serialize, S: Stream<Item = Operation<T>>>(&self, operations: S) -> Outcomes<T, S> {
        Outcomes::new(self.clone(), operations)
    }
}

/// What became of a whole load.
#[derive(Debug)]
#[must_use = "operations may have failed"]
#[non_exhaustive]
pub struct Report<T> {
    /// The number of operations that were applied.
    pub succeeded: u64,
    /// All the others.
    pub failed: Vec<(Operation<T>, Failure)>,
}

/// What became of one operation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome<T> {
    /// Its position in the input, from 0.
    pub position: u64,
    /// The operation itself.
    pub operation: Operation<T>,
    /// The cluster's account of it, or why it failed.
    pub result: Result<BulkItem, Failure>,
}

/// Why an operation did not succeed. Only after [`Unknown`](Self::Unknown) may it have been applied.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The cluster refused this operation.
    #[error("HTTP {status}, {}", cause.explained())]
    Refused {
        /// Such as 400 for a document that does not fit the mapping, or 409 for a conflict.
        status: u16,
        /// The cluster's account.
        cause: Box<Cause>,
    },
    /// Its batch was refused as a whole or could not be sent, or it cannot be written as JSON.
    #[error("{0}")]
    NotApplied(Arc<Error>),
    /// It was sent, and no verdict came back. Sending it again is safe only if it has an id, stores a whole
    /// document, and no later operation on that id has succeeded.
    #[error("outcome unknown, the operation may have been applied: {0}")]
    Unknown(Arc<Error>),
    /// It was not sent, because an earlier operation on its id has an unknown outcome and could still overwrite it.
    #[error("not sent: an earlier operation on this id has an unknown outcome")]
    HeldBack,
}
