//! Exact paging with no state on the cluster, on every 7.x and past 10,000 hits.
//!
//! Hits are sorted by the caller's keys, then by index and sequence number. That is unique within a
//! shard, but a hit of another shard can tie, and `search_after` would drop it. So the next page starts
//! one sequence number earlier, and the ties that were already shown are dropped here.
//! (`_id` would be unique, but sorting by it loads every id into the heap.)

use std::hash::{DefaultHasher, Hash, Hasher};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use super::sorting::{self, TIEBREAKERS};
use crate::curated::Object;
use crate::mcp::answer::{Answer, Datum};
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::fields::Fields;

const MAX_SIZE: u64 = 100;
const DEFAULT_SIZE: u64 = 10;
/// These rule out a sort of ours, so such a search pages by `from`.
const OWN_ORDER: [&str; 3] = ["rescore", "collapse", "pit"];

/// Where a page starts.
#[derive(Clone, Default)]
struct Position {
    /// Of the index, query and sort.
    fingerprint: u16,
    /// How many hits lie before the page.
    seen: u64,
    /// The sort key of the last of them.
    key: Vec<Value>,
    /// The hashed ids of those that were shown with this key.
    tied: Vec<u32>,
    /// How many hits with this key can lie before the page. More than `tied` if `from` passed over some.
    overlap: u64,
}

pub struct Pager {
    pub size: u64,
    start: Position,
    order: Order,
    was_capped: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    /// With tiebreakers. The caller's own sort values are worth showing where the source lacks them.
    Unique {
        shows_keys: bool,
    },
    ByOffset,
    /// The caller pages with `search_after`.
    Callers,
}

/// A page that was read, from which any number of rows may be shown.
pub struct Page {
    pager: Pager,
    /// Each hit's sort key and hashed id.
    marks: Vec<(Datum, u32)>,
    is_last: bool,
}

impl Pager {
    /// Reads the page that is asked for. Nothing is changed yet.
    pub fn new(index: &str, body: &Object, cursor: Option<&str>) -> Result<Self, Failure> {
        let asked = whole_number(body, "size")?.unwrap_or(DEFAULT_SIZE);
        let size = asked.min(MAX_SIZE);
        // Models reorder keys when they repeat a body, and a JSON object's hash ignores their order.
        let fingerprint = hash((index, ["query", "post_filter", "sort"].map(|key| body.get(key)))) as u16;
        let start = match cursor {
            Some(cursor) => Position::decode(cursor, fingerprint)?,
            None => Position { fingerprint, seen: whole_number(body, "from")?.unwrap_or(0), ..Position::default() },
        };
        let order = if body.contains_key("search_after") {
            Order::Callers
        } else if size == 0 || OWN_ORDER.iter().any(|key| body.contains_key(*key)) {
            Order::ByOffset
        } else {
            Order::Unique { shows_keys: sorting::has_hidden_keys(body) }
        };
        Ok(Self { size, start, order, was_capped: asked > size })
    }

    /// Sets the size, order and start of the body's page.
    pub fn apply(&self, body: &mut Object, fields: &Fields) {
        let Position { seen, key, overlap, .. } = &self.start;
        if let Order::Unique { .. } = self.order {
            sorting::make_unique(body, fields);
        }
        body.insert("size".to_owned(), self.size.saturating_add(*overlap).into());
        body.insert("from".to_owned(), if key.is_empty() { *seen } else { 0 }.into());
        if let Some((sequence, rest)) = key.split_last() {
            let just_before = sequence.as_i64().unwrap_or(0).saturating_sub(1);
            body.insert("search_after".to_owned(), rest.iter().cloned().chain([just_before.into()]).collect());
        }
    }

    /// Takes the overlap and our sort keys out of the hits.
    pub fn read(self, hits: &mut Vec<Datum>, total: Option<u64>) -> Page {
        let is_short = (hits.len() as u64) < self.size.saturating_add(self.start.overlap);
        let id = |hit: &Datum| hash(hit.at("_id").text()) as u32;
        let ties =
            hits.iter().take_while(|hit| !self.start.key.is_empty() && sort_values(hit.at("sort")) == self.start.key);
        // Ties come in the order of their shards, so all up to the last one shown lie on earlier pages.
        let shown_before = ties
            .enumerate()
            .filter(|(_, hit)| self.start.tied.contains(&id(hit)))
            .last()
            .map_or(0, |(last, _)| last + 1);
        hits.drain(..shown_before);
        let has_spare = hits.len() as u64 > self.size;
        hits.truncate(self.size as usize);

        let take_mark = |hit: &mut Datum| {
            let Order::Unique { shows_keys } = self.order else { return (Datum::Null, 0) };
            let mark = (hit.remove("sort"), id(hit));
            if let (true, Datum::Object(members)) = (shows_keys, hit) {
                members.push(("sort".into(), mark.0.items().iter().rev().skip(TIEBREAKERS.len()).rev().collect()));
            }
            mark
        };
        let marks: Vec<_> = hits.iter_mut().map(take_mark).collect();
        // Once the index has changed, the total says nothing of where a later page ends.
        let reaches_total = self.start.key.is_empty()
            && total.is_some_and(|total| total <= self.start.seen.saturating_add(marks.len() as u64));
        Page { is_last: (is_short && !has_spare) || reaches_total, marks, pager: self }
    }
}

impl Page {
    pub fn notices(&self) -> Vec<String> {
        let Pager { size, was_capped, start, .. } = &self.pager;
        let capped = was_capped.then(|| format!("`size` is capped at {MAX_SIZE}."));
        let is_past_end = self.marks.is_empty() && *size > 0 && start.seen > 0;
        capped.into_iter().chain(is_past_end.then(|| "There are no more hits.".to_owned())).collect()
    }

    /// What follows the first `shown` hits.
    pub fn after(&self, shown: usize) -> Answer {
        let (start, count) = (&self.pager.start, self.marks.len());
        let cut = (shown < count)
            .then(|| format!("Only {shown} of the {count} hits fit; the next page starts with the others."));
        let Some((key, _)) = self.marks[..shown]
            .last()
            .filter(|_| self.pager.order != Order::Callers && (cut.is_some() || !self.is_last))
        else {
            return Answer::new().notices(cut);
        };
        let ties = self.marks[..shown].iter().rev().take_while(|(other, _)| other == key && !key.is_null());
        let mut next = Position {
            seen: start.seen.saturating_add(shown as u64),
            key: sort_values(key),
            tied: ties.map(|(_, id)| *id).collect(),
            ..*start
        };
        next.overlap = next.tied.len() as u64;
        if next.key == start.key {
            next.tied.extend(&start.tied);
            next.overlap = next.overlap.saturating_add(start.overlap);
        } else if start.key.is_empty() && next.tied.len() == shown {
            next.overlap += start.seen.min(MAX_SIZE);
        }
        Answer::new().notices(cut).fact("cursor", next.encode())
    }
}

impl Position {
    /// Opaque, since a JavaScript host would round the 64-bit numbers in it. As an array it takes few tokens.
    fn encode(&self) -> String {
        BASE64_URL_SAFE_NO_PAD
            .encode(json!([self.fingerprint, self.seen, self.key, self.tied, self.overlap]).to_string())
    }

    fn decode(cursor: &str, expected: u16) -> Result<Self, Failure> {
        match BASE64_URL_SAFE_NO_PAD.decode(cursor).ok().and_then(|json| serde_json::from_slice(&json).ok()) {
            Some((fingerprint, seen, key, tied, overlap)) if fingerprint == expected => {
                Ok(Self { fingerprint, seen, key, tied, overlap })
            }
            Some(_) => refuse!("this `cursor` belongs to another search. Send it with the same index, query and sort."),
            None => {
                refuse!("`cursor` can't be read. Copy it whole from the last answer, or leave it out to start again.")
            }
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn sort_values(key: &Datum) -> Vec<Value> {
    key.items().iter().map(|part| part.scalar().unwrap_or_default()).collect()
}

fn whole_number(body: &Object, key: &str) -> Result<Option<u64>, Failure> {
    let Some(value) = body.get(key) else { return Ok(None) };
    match value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) {
        Some(number) if number >= 0.0 && number.fract() == 0.0 => Ok(Some(number as u64)),
        _ => refuse!("`{key}` in the body takes a whole number of 0 or more."),
    }
}
