//! Sorting the input into batches, and keeping them moving.
//!
//! Each lane has one batch in flight and fills the next. An id always takes the same lane, which is
//! all that it takes to keep its operations in order.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use serde::Serialize;
use tokio::task::JoinHandle;
use tokio::time::{Instant, Sleep};

use super::batch::{self, Batch, Entry, Verdict};
use super::{Failure, Loader, Operation, Outcome};
use crate::Error;

/// How long a lost request may still be at work: twice the minute that the cluster waits for a shard.
const DOUBT_LASTS: Duration = Duration::from_secs(120);

/// The outcomes of a load, as a [`Stream`]. Made by [`Loader::outcomes`].
#[must_use = "nothing is sent until the outcomes are read"]
pub struct Outcomes<T, S> {
    loader: Arc<Loader>,
    /// `None` once it has ended.
    input: Option<Pin<Box<S>>>,
    taken: u64,
    lanes: Vec<Lane<T>>,
    /// The lane for operations with no id.
    free_lane: usize,
    /// An operation for which its lane has no room yet. Its bytes are in `lines`.
    waiting: Option<Item<T>>,
    lines: Vec<u8>,
    hasher: RandomState,
    /// The ids with an unknown outcome, and since when.
    in_doubt: HashMap<u64, Instant>,
    flush_timer: Option<Pin<Box<Sleep>>>,
    done: VecDeque<Outcome<T>>,
}

struct Item<T> {
    position: u64,
    operation: Operation<T>,
    id_hash: Option<u64>,
}

struct Lane<T> {
    items: Vec<Item<T>>,
    batch: Batch,
    is_full: bool,
    flush_at: Option<Instant>,
    in_flight: Option<InFlight<T>>,
}

/// Spawned, so that a slow reader of outcomes cannot make a request time out.
struct InFlight<T> {
    items: Vec<Item<T>>,
    verdicts: JoinHandle<Vec<Verdict>>,
}

/// No field is ever pinned in place.
impl<T, S> Unpin for Outcomes<T, S> {}

impl<T: Serialize, S: Stream<Item = Operation<T>>> Outcomes<T, S> {
    pub(super) fn new(loader: Loader, input: S) -> Self {
        let lane =
            |_| Lane { items: Vec::new(), batch: Batch::default(), is_full: false, flush_at: None, in_flight: None };
        Self {
            lanes: (0..loader.in_flight).map(lane).collect(),
            loader: loader.into(),
            input: Some(Box::pin(input)),
            taken: 0,
            free_lane: 0,
            waiting: None,
            lines: Vec::new(),
            hasher: RandomState::new(),
            in_doubt: HashMap::new(),
            flush_timer: None,
            done: VecDeque::new(),
        }
    }

    /// The next outcome, or `None` once every operation has had one.
    pub async fn next(&mut self) -> Option<Outcome<T>> {
        StreamExt::next(self).await
    }

    /// Takes input until there is none for now, a lane has no room, or an outcome is known.
    fn fill(&mut self, cx: &mut Context) {
        while let Some(item) = self.waiting.take().or_else(|| self.take_input(cx)) {
            self.waiting = self.place(item);
            if self.waiting.is_some() {
                return;
            }
        }
    }

    fn take_input(&mut self, cx: &mut Context) -> Option<Item<T>> {
        let Poll::Ready(next) = self.input.as_mut()?.as_mut().poll_next(cx) else { return None };
        let Some(operation) = next else {
            self.input = None;
            return None;
        };
        let position = self.taken;
        self.taken += 1;
        self.lines.clear();
        if let Err(error) = operation.write(&mut self.lines) {
            let error =
                Error::InvalidRequest { endpoint: "bulk", problem: format!("cannot be written as JSON: {error}") };
            self.done.push_back(Outcome { position, operation, result: Err(Failure::NotApplied(error.into())) });
            return None;
        }
        // By the id alone, since an alias and an index can name the same document.
        Some(Item { position, id_hash: operation.id().map(|id| self.hasher.hash_one(id)), operation })
    }

    /// Hands the item back if there is no room for it.
    fn place(&mut self, item: Item<T>) -> Option<Item<T>> {
        let count = self.lanes.len();
        let lane = &mut self.lanes[item.id_hash.map_or(self.free_lane, |hash| (hash % count as u64) as usize)];
        let (start, end) = (lane.batch.body.len(), lane.batch.body.len() + self.lines.len());
        lane.is_full |= start > 0 && end > self.loader.batch_bytes;
        if lane.is_full {
            return Some(item);
        }
        if start == 0 {
            lane.flush_at = Instant::now().checked_add(self.loader.flush_after);
        }
        lane.batch.body.extend_from_slice(&self.lines);
        lane.batch.entries.push(Entry { bytes: start..end, id_hash: item.id_hash });
        lane.items.push(item);
        lane.is_full = lane.items.len() >= self.loader.batch_operations || end >= self.loader.batch_bytes;
        None
    }

    /// Sends each batch that is ready and whose lane is free. Returns whether it sent any.
    fn dispatch(&mut self) -> bool {
        let (now, count, mut has_sent) = (Instant::now(), self.lanes.len(), false);
        for (number, lane) in self.lanes.iter_mut().enumerate() {
            let is_ready = lane.is_full || self.input.is_none() || lane.flush_at.is_some_and(|due| due <= now);
            if !is_ready || lane.items.is_empty() || lane.in_flight.is_some() {
                continue;
            }
            let is_in_doubt = |id: &u64| self.in_doubt.get(id).is_some_and(|since| now - *since < DOUBT_LASTS);
            let held_back = lane.items.iter().filter_map(|item| item.id_hash).filter(is_in_doubt).collect();
            let (size, length) = (lane.batch.body.len().min(self.loader.batch_bytes), lane.items.len());
            let next = Batch { body: Vec::with_capacity(size + size / 8), entries: Vec::with_capacity(length) };
            let delivery = batch::deliver(self.loader.clone(), std::mem::replace(&mut lane.batch, next), held_back);
            let items = std::mem::replace(&mut lane.items, Vec::with_capacity(length));
            lane.in_flight = Some(InFlight { items, verdicts: tokio::spawn(delivery) });
            (lane.is_full, lane.flush_at, has_sent) = (false, None, true);
            if number == self.free_lane {
                self.free_lane = (number + 1) % count;
            }
        }
        has_sent
    }

    fn collect(&mut self, cx: &mut Context) {
        for lane in &mut self.lanes {
            let polled = lane.in_flight.as_mut().map(|sent| Pin::new(&mut sent.verdicts).poll(cx));
            let Some(Poll::Ready(joined)) = polled else { continue };
            let items = lane.in_flight.take().map(|sent| sent.items).unwrap_or_default();
            let verdicts = joined.unwrap_or_else(|error| {
                vec![Err(Failure::Unknown(Error::Incomplete(error.to_string()).into())); items.len()]
            });
            let now = Instant::now();
            self.in_doubt.retain(|_, since| now - *since < DOUBT_LASTS);
            for (Item { position, operation, id_hash }, result) in items.into_iter().zip(verdicts) {
                if let (Some(id), Err(Failure::Unknown(_))) = (id_hash, &result) {
                    self.in_doubt.insert(id, now);
                }
                self.done.push_back(Outcome { position, operation, result });
            }
        }
    }

    /// Whether a batch has waited long enough. If not, the task is woken when one has.
    fn is_flush_due(&mut self, cx: &mut Context) -> bool {
        let free_lanes = self.lanes.iter().filter(|lane| lane.in_flight.is_none());
        let Some(due) = free_lanes.filter_map(|lane| lane.flush_at).min() else { return false };
        let timer = self.flush_timer.get_or_insert_with(|| Box::pin(tokio::time::sleep_until(due)));
        if timer.deadline() != due {
            timer.as_mut().reset(due);
        }
        timer.as_mut().poll(cx).is_ready()
    }
}

impl<T: Serialize, S: Stream<Item = Operation<T>>> Stream for Outcomes<T, S> {
    type Item = Outcome<T>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Outcome<T>>> {
        let this = self.get_mut();
        while this.done.is_empty() {
            this.collect(cx);
            this.fill(cx);
            if this.dispatch() || !this.done.is_empty() || this.is_flush_due(cx) {
                continue;
            }
            let is_finished = this.input.is_none() && this.lanes.iter().all(|lane| lane.in_flight.is_none());
            return if is_finished { Poll::Ready(None) } else { Poll::Pending };
        }
        Poll::Ready(this.done.pop_front())
    }
}
