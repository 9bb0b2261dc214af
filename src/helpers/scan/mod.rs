//! Reading every document that matches a query.
//!
//! ```no_run
//! # async fn example(es: es7::Client) -> es7::Result<()> {
//! use es7::helpers::Scan;
//! use serde_json::{Value, json};
//!
//! let mut hits = Scan::new(&es, "logs-*").query(&json!({"term": {"level": "error"}})).hits::<Value>();
//! while let Some(hit) = hits.next().await {
//!     println!("{}", hit?.source);
//! }
//! # Ok(())
//! # }
//! ```

mod body;
mod cursor;
mod page_size;
mod point_in_time;

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::future::join;
use futures_util::{Stream, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, JoinSet};

use self::body::Body;
use self::cursor::Cursor;
use self::point_in_time::PointInTime;
use crate::client::{List, Time};
use crate::response::Hit;
use crate::{Client, Error, Result};

/// Reads a fixed view of some indices, page by page and one page ahead of the caller.
///
/// It uses a point in time where the cluster can page through one, and a scroll otherwise. It yields
/// every match once or ends with an error: a missing shard is never passed over in silence.
#[derive(Clone, Debug)]
#[must_use]
pub struct Scan {
    client: Client,
    indices: List,
    body: Body,
    page_size: Option<u32>,
    slices: u32,
    keep_alive: Time,
    allows_partial: bool,
    prefers_scroll: bool,
}

impl Scan {
    /// Reads all documents of these indices, in no particular order.
    pub fn new(client: &Client, indices: impl Into<List>) -> Self {
        Self {
            client: client.clone(),
            indices: indices.into(),
            body: Body::default(),
            page_size: None,
            slices: 1,
            keep_alive: Duration::from_secs(300).into(),
            allows_partial: false,
            prefers_scroll: false,
        }
    }

    /// Reads only the documents that match this clause.
    pub fn query<Q: Serialize + ?Sized>(mut self, query: &Q) -> Self {
        self.body.set("query", query);
        self
    }

    /// Takes `query`, `sort`, `_source` and the like from a search body. Keys that page or aggregate are an error.
    pub fn body<B: Serialize + ?Sized>(mut self, body: &B) -> Self {
        self.body.merge(body);
        self
    }

    /// The hits in a page. By default 1,000, or up to 4,000 where a sample shows that the documents are small.
    /// An index allows 10,000 unless it is set otherwise.
    pub fn page_size(self, hits: u32) -> Self {
        Self { page_size: Some(hits.max(1)), ..self }
    }

    /// Reads this many parts at once, up to 1,024. Their hits come mixed, so a `sort` is an error.
    pub fn slices(self, slices: u32) -> Self {
        Self { slices: slices.clamp(1, 1024), ..self }
    }

    /// How long the cluster keeps the view between two pages. Five minutes by default.
    pub fn keep_alive(self, span: impl Into<Time>) -> Self {
        Self { keep_alive: span.into(), ..self }
    }

    /// Goes on where shards are missing, and logs a warning. It reads by scroll.
    pub fn allow_partial(self) -> Self {
        Self { allows_partial: true, ..self.by_scroll() }
    }

    /// Reads by scroll even where there is a point in time. A scroll cannot ask again for a page that was lost.
    pub fn by_scroll(self) -> Self {
        Self { prefers_scroll: true, ..self }
    }

    /// The hits. Nothing is sent until the first is asked for.
    pub fn hits<T: DeserializeOwned + Send + 'static>(self) -> Hits<T> {
        let (sender, pages) = mpsc::channel(1);
        Hits { start: Some((self, sender)), reader: None, pages, page: Vec::new().into_iter() }
    }
}

type PageSender<T> = mpsc::Sender<Vec<Hit<T>>>;

/// The hits of a [`Scan`], as a [`Stream`]. An error is its last item.
///
/// The view on the cluster is released before the end or the error arrives. After a drop that
/// happens in the background, so a program that is about to exit calls [`close`](Self::close).
#[must_use = "nothing is read until the hits are asked for"]
pub struct Hits<T = Value> {
    start: Option<(Scan, PageSender<T>)>,
    reader: Option<JoinHandle<Result<()>>>,
    pages: mpsc::Receiver<Vec<Hit<T>>>,
    page: std::vec::IntoIter<Hit<T>>,
}

/// No field is ever pinned in place.
impl<T> Unpin for Hits<T> {}

impl<T: DeserializeOwned + Send + 'static> Hits<T> {
    /// The next hit, or `None` after the last.
    pub async fn next(&mut self) -> Option<Result<Hit<T>>> {
        StreamExt::next(self).await
    }

    /// Stops early, and waits until the view is released.
    pub async fn close(self) {
        drop(self.pages);
        if let Some(reader) = self.reader {
            _ = reader.await;
        }
    }
}

impl<T: DeserializeOwned + Send + 'static> Stream for Hits<T> {
    type Item = Result<Hit<T>>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Self::Item>> {
        loop {
            if let Some(hit) = self.page.next() {
                return Poll::Ready(Some(Ok(hit)));
            }
            if let Some((scan, sender)) = self.start.take() {
                self.reader = Some(tokio::spawn(read(scan.into(), sender)));
            }
            match ready!(self.pages.poll_recv(cx)) {
                Some(page) => self.page = page.into_iter(),
                None => break,
            }
        }
        let Some(reader) = &mut self.reader else { return Poll::Ready(None) };
        let ending = ready!(Pin::new(reader).poll(cx));
        self.reader = None;
        Poll::Ready(ending.unwrap_or_else(|error| Err(interrupted(&error))).err().map(Err))
    }
}

fn interrupted(error: &tokio::task::JoinError) -> Error {
    Error::Incomplete(format!("the scan was interrupted: {error}"))
}

/// Is never cancelled: a request that is under way may open a context, whose id only its reply has.
async fn read<T: DeserializeOwned + Send + 'static>(scan: Arc<Scan>, pages: PageSender<T>) -> Result<()> {
    scan.body.check(scan.slices)?;
    let view = async { if scan.prefers_scroll { Ok(None) } else { PointInTime::open_if_usable(&scan).await } };
    let (view, page_size) = join(view, page_size::choose(&scan)).await;
    let view = view?.map(Arc::new);
    let has_failed = Arc::new(AtomicBool::new(false));
    let mut slices = JoinSet::new();
    for slice in 0..scan.slices {
        let cursor = Cursor::new(scan.clone(), view.clone(), slice, page_size);
        slices.spawn(read_slice(cursor, pages.clone(), has_failed.clone()));
    }
    let mut result = Ok(());
    while let Some(ending) = slices.join_next().await {
        result = result.and(ending.unwrap_or_else(|error| Err(interrupted(&error))));
        has_failed.store(result.is_err(), Ordering::Relaxed);
    }
    if let Some(view) = view {
        view.close(&scan.client).await;
    }
    result
}

async fn read_slice<T: DeserializeOwned>(
    mut cursor: Cursor,
    pages: PageSender<T>,
    has_failed: Arc<AtomicBool>,
) -> Result<()> {
    let mut result = Ok(());
    while !cursor.is_at_end() && !pages.is_closed() && !has_failed.load(Ordering::Relaxed) {
        match cursor.next_page().await {
            Ok(page) => _ = pages.send(page).await,
            Err(error) => {
                result = Err(error);
                break;
            }
        }
    }
    cursor.close().await;
    result
}
