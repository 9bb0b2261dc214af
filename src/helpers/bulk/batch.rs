//! Getting a verdict on every operation of one batch.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::{Failure, Loader};
use crate::client::{ApiError, retry};
use crate::response::{Bulk, BulkItem};
use crate::{Error, Input, Result};

/// The most requests that a batch is split into for the sake of its repeated ids.
const MAX_WAVES: usize = 8;

/// After a request with no verdict, a lane waits as long as before this retry.
const OUTAGE_PAUSE: u32 = 3;

pub(super) type Verdict = Result<BulkItem, Failure>;

/// Operations as they go on the wire.
#[derive(Default)]
pub(super) struct Batch {
    pub body: Vec<u8>,
    pub entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub bytes: Range<usize>,
    pub id_hash: Option<u64>,
}

/// The operations of one request, by their positions in the batch.
struct Attempt {
    positions: Vec<usize>,
    retries: u32,
}

struct Delivery {
    loader: Arc<Loader>,
    body: Bytes,
    entries: Vec<Entry>,
    verdicts: Vec<Verdict>,
    /// The next attempt is the last, so that earlier operations go before later ones.
    to_do: Vec<Attempt>,
}

/// Returns one verdict for each entry, in their order. Entries on the `held_back` list are not sent.
pub(super) async fn deliver(loader: Arc<Loader>, batch: Batch, held_back: HashSet<u64>) -> Vec<Verdict> {
    let count = batch.entries.len();
    let to_do = waves(&batch.entries).into_iter().rev().map(|positions| Attempt { positions, retries: 0 }).collect();
    let verdicts = vec![Err(Failure::HeldBack); count];
    Delivery { loader, body: batch.body.into(), entries: batch.entries, verdicts, to_do }.run(held_back).await
}

/// Splits a batch so that no request has an id twice: any rejected operation can then be sent again.
/// A batch that hammers one id stays whole, as it would otherwise cost a round trip for each operation.
fn waves(entries: &[Entry]) -> Vec<Vec<usize>> {
    let (mut waves, mut seen) = (vec![Vec::new(); MAX_WAVES], HashMap::new());
    for (position, entry) in entries.iter().enumerate() {
        let earlier = entry.id_hash.map_or(0, |id| *seen.entry(id).and_modify(|count| *count += 1).or_insert(0));
        match waves.get_mut(earlier) {
            Some(wave) => wave.push(position),
            None => return vec![(0..entries.len()).collect()],
        }
    }
    waves
}

impl Delivery {
    async fn run(mut self, mut held_back: HashSet<u64>) -> Vec<Verdict> {
        while let Some(mut attempt) = self.to_do.pop() {
            attempt.positions.retain(|at| self.entries[*at].id_hash.is_none_or(|id| !held_back.contains(&id)));
            if attempt.positions.is_empty() {
                continue;
            }
            if let Some(retry) = attempt.retries.checked_sub(1) {
                tokio::time::sleep(retry::backoff(self.loader.retry_delay, retry)).await;
            }
            match self.send(&attempt.positions).await {
                Ok(items) => self.settle_items(&attempt, items),
                Err(error) => {
                    // A gateway fails at once, and would else use up the whole input during a short outage.
                    if error.is_outcome_unknown() {
                        tokio::time::sleep(retry::backoff(self.loader.retry_delay, OUTAGE_PAUSE)).await;
                    }
                    self.settle_whole(&attempt, error);
                }
            }
            let unknown = attempt.positions.iter().filter(|at| matches!(self.verdicts[**at], Err(Failure::Unknown(_))));
            held_back.extend(unknown.filter_map(|at| self.entries[*at].id_hash));
        }
        self.verdicts
    }

    async fn send(&self, positions: &[usize]) -> Result<Vec<BulkItem>> {
        let body = match positions.len() == self.entries.len() {
            true => self.body.clone(),
            false => positions
                .iter()
                .map(|at| &self.body[self.entries[*at].bytes.clone()])
                .collect::<Vec<_>>()
                .concat()
                .into(),
        };
        let items =
            self.loader.request.clone().raw_body(body).send_raw(&self.loader.client).await?.json::<Bulk>()?.items;
        match items.len() == positions.len() {
            true => Ok(items),
            false => Err(Error::Incomplete(format!("{} items answer {} operations", items.len(), positions.len()))),
        }
    }

    fn settle_items(&mut self, attempt: &Attempt, items: Vec<BulkItem>) {
        for (position, item) in attempt.positions.iter().zip(items) {
            self.verdicts[*position] = verdict(item);
        }
        let is_rejected = |at: &usize| matches!(self.verdicts[*at], Err(Failure::Refused { status: 429, .. }));
        if attempt.retries >= self.loader.max_retries || !attempt.positions.iter().any(is_rejected) {
            return;
        }
        // A shard mostly rejects all its items together. Where it took a later operation on an id
        // from a batch that stayed whole, the rejected one stays failed: sent now, it would undo that.
        let (mut overtaken, mut positions) = (HashSet::new(), Vec::new());
        for position in attempt.positions.iter().rev() {
            let id = self.entries[*position].id_hash;
            if is_rejected(position) {
                positions.extend(id.is_none_or(|id| !overtaken.contains(&id)).then_some(*position));
            } else if !matches!(self.verdicts[*position], Err(Failure::Refused { .. })) {
                overtaken.extend(id);
            }
        }
        positions.reverse();
        self.to_do.push(Attempt { positions, retries: attempt.retries + 1 });
    }

    fn settle_whole(&mut self, Attempt { positions, retries }: &Attempt, error: Error) {
        match error.api().filter(|refusal| refusal.retry_after.is_none()).map(|refusal| refusal.status) {
            Some(429) if *retries < self.loader.max_retries => {
                self.to_do.push(Attempt { positions: positions.clone(), retries: retries + 1 });
            }
            // One malformed operation, or too many bytes, fails them all. Halving finds the culprit.
            Some(400 | 413) if positions.len() > 1 => {
                let (first, second) = positions.split_at(positions.len() / 2);
                self.to_do.extend([second, first].map(|half| Attempt { positions: half.to_vec(), retries: 0 }));
            }
            _ => {}
        }
        let failure = match error {
            Error::OutcomeUnknown(cause) => Failure::Unknown(cause.into()),
            Error::Api(ref refusal) if refusal.status >= 500 => Failure::Unknown(error.into()),
            Error::Decode { .. } | Error::Incomplete(_) => Failure::Unknown(error.into()),
            _ => Failure::NotApplied(error.into()),
        };
        for position in positions {
            self.verdicts[*position] = Err(failure.clone());
        }
    }
}

fn verdict(mut item: BulkItem) -> Verdict {
    match item.error.take() {
        None if item.status != 0 => Ok(item),
        None => Err(Failure::Unknown(Error::Incomplete("the item has no status".to_owned()).into())),
        // The primary may have failed after it had passed the operation on.
        Some(cause) if item.status >= 500 => {
            let refusal = ApiError { cause: *cause, ..ApiError::new(item.status, Bytes::new()) };
            Err(Failure::Unknown(Error::Api(refusal.into()).into()))
        }
        Some(cause) => Err(Failure::Refused { status: item.status, cause }),
    }
}
