//! Exact paging with no state on the cluster, on every 7.x and past 10,000 hits.
//!
//! Hits are sorted by the caller's keys, then by index and sequence number. That is unique within a
//! shard, and the cluster orders the few ties between shards by shard number. `search_after` would drop
//! such ties, so a cursor holds the last key that is wholly seen and how many hits after it to skip.
//! (`_id` would be unique, but sorting by it loads every id into the heap.)

use std::hash::{DefaultHasher, Hash, Hasher};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::curated::Object;
use crate::mcp::answer::{Answer, Datum};
use crate::mcp::failure::{Failure, refuse};

const MAX_SIZE: u64 = 100;
const DEFAULT_SIZE: u64 = 10;
const TIEBREAKERS: [&str; 2] = ["_index", "_seq_no"];
/// These rule out a sort of ours, so such a search pages by `from`.
const OWN_ORDER: [&str; 4] = ["rescore", "collapse", "search_after", "pit"];

/// Where a page starts. As a tuple it takes few tokens.
#[derive(Clone, Default, Deserialize, Serialize)]
struct Position(Fingerprint, Seen, Skip, Vec<Value>);
type Fingerprint = u16;
/// The hits before the page.
type Seen = u64;
/// Those of them that come after the sort key.
type Skip = u64;

pub struct Pager {
    pub size: u64,
    start: Position,
    /// How many hits at the head of the reply were on earlier pages.
    overlap: usize,
    order: Order,
    was_capped: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    /// With tiebreakers. The caller's own sort values are worth showing where they are computed.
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
    keys: Vec<Datum>,
    total: Option<u64>,
}

impl Pager {
    /// Sets the size, order and start of the body's page.
    pub fn apply(index: &str, body: &mut Object, cursor: Option<&str>) -> Result<Self, Failure> {
        let (asked, from) =
            (whole_number(body, "size")?.unwrap_or(DEFAULT_SIZE), whole_number(body, "from")?.unwrap_or(0));
        let size = asked.min(MAX_SIZE);
        let mut start = Position(fingerprint(index, body), from, from, Vec::new());
        if let Some(cursor) = cursor {
            start = Position::decode(cursor, start.0)?;
            // They were in the first answer, and are the same on every page.
            body.retain(|key, _| !matches!(key.as_str(), "aggs" | "aggregations" | "suggest"));
        }
        let order = match OWN_ORDER.iter().find(|key| body.contains_key(**key)) {
            _ if body.contains_key("search_after") => Order::Callers,
            None if size > 0 => Order::Unique { shows_keys: add_tiebreakers(body) },
            _ => Order::ByOffset,
        };

        let Position(_, _, skip, after) = &start;
        // `search_after` allows no `from`, so the ties are fetched and dropped here.
        let (from, overlap) = if after.is_empty() { (*skip, 0) } else { (0, *skip) };
        body.insert("size".to_owned(), size.saturating_add(overlap).into());
        body.insert("from".to_owned(), from.into());
        if !after.is_empty() {
            body.insert("search_after".to_owned(), after.clone().into());
        }
        Ok(Self {
            size,
            overlap: usize::try_from(overlap).unwrap_or(usize::MAX),
            start,
            order,
            was_capped: asked > size,
        })
    }

    /// Takes the overlap and our sort keys out of the hits.
    pub fn read(self, hits: &mut Vec<Datum>, total: Option<u64>) -> Page {
        hits.drain(..self.overlap.min(hits.len()));
        let take_key = |hit: &mut Datum| {
            let Order::Unique { shows_keys } = self.order else { return Datum::Null };
            let key = hit.remove("sort");
            if let (true, Datum::Object(members)) = (shows_keys, hit) {
                members.push(("sort".into(), key.items().iter().rev().skip(TIEBREAKERS.len()).rev().collect()));
            }
            key
        };
        Page { keys: hits.iter_mut().map(take_key).collect(), pager: self, total }
    }
}

impl Page {
    pub fn notices(&self) -> Vec<String> {
        let Pager { size, was_capped, start: Position(_, seen, ..), .. } = self.pager;
        let capped = was_capped.then(|| format!("`size` is capped at {MAX_SIZE}."));
        let is_past_end = self.keys.is_empty() && size > 0 && seen > 0 && self.total != Some(0);
        capped.into_iter().chain(is_past_end.then(|| "This page lies past the last hit.".to_owned())).collect()
    }

    /// What follows the first `shown` hits.
    pub fn after(&self, shown: usize) -> Answer {
        let Position(fingerprint, seen, skip, after) = &self.pager.start;
        let is_cut = shown < self.keys.len();
        let answer = Answer::new().notices(is_cut.then(|| {
            format!("Only {shown} of the {} hits fit; the next page starts with the others.", self.keys.len())
        }));
        let seen = seen.saturating_add(shown as u64);
        // In a live index the total moves, so only a first page trusts it to mark the end.
        let is_last = (self.keys.len() as u64) < self.pager.size
            || self.total.is_some_and(|total| total == seen || (after.is_empty() && total < seen));
        if self.pager.order == Order::Callers || (is_last && !is_cut) {
            return answer;
        }
        let keys = &self.keys[..shown];
        let next = match keys.iter().rposition(|key| Some(key) != keys.last()) {
            Some(whole) => Position(
                *fingerprint,
                seen,
                (shown - whole - 1) as u64,
                keys[whole].items().iter().map(sort_value).collect(),
            ),
            None => Position(*fingerprint, seen, skip.saturating_add(shown as u64), after.clone()),
        };
        answer.fact("cursor", next.encode())
    }
}

impl Position {
    /// Opaque, since a JavaScript host would round the 64-bit numbers in it.
    fn encode(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(json!(self).to_string())
    }

    fn decode(cursor: &str, expected: Fingerprint) -> Result<Self, Failure> {
        match BASE64_URL_SAFE_NO_PAD.decode(cursor).ok().and_then(|json| serde_json::from_slice::<Self>(&json).ok()) {
            Some(position) if position.0 == expected => Ok(position),
            Some(_) => refuse!("this `cursor` belongs to another search. Send it with the same index, query and sort."),
            None => {
                refuse!("`cursor` can't be read. Copy it whole from the last answer, or leave it out to start again.")
            }
        }
    }
}

/// Models reorder keys when they repeat a body, so the order of keys does not count.
fn fingerprint(index: &str, body: &Object) -> Fingerprint {
    let mut hasher = DefaultHasher::new();
    (index, ["query", "post_filter", "sort"].map(|key| body.get(key))).hash(&mut hasher);
    hasher.finish() as Fingerprint
}

/// Returns whether the caller's keys are worth showing.
fn add_tiebreakers(body: &mut Object) -> bool {
    let mut sort = match body.shift_remove("sort") {
        Some(Value::Array(keys)) => keys,
        key => Vec::from_iter(key),
    };
    let is_computed = sort.iter().any(|key| key.get("_script").or(key.get("_geo_distance")).is_some());
    let shows_keys = is_computed || (!sort.is_empty() && body.get("_source") == Some(&false.into()));
    if sort.is_empty() {
        sort.push("_score".into());
    }
    sort.extend(TIEBREAKERS.map(Value::from));
    body.insert("sort".to_owned(), sort.into());
    shows_keys
}

fn sort_value(key: &Datum) -> Value {
    match key {
        Datum::Number(digits) => digits.parse().unwrap_or_default(),
        Datum::Text(text) => text.as_str().into(),
        Datum::Bool(flag) => (*flag).into(),
        _ => Value::Null,
    }
}

fn whole_number(body: &Object, key: &str) -> Result<Option<u64>, Failure> {
    let Some(value) = body.get(key) else { return Ok(None) };
    match value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) {
        Some(number) if number >= 0.0 && number.fract() == 0.0 => Ok(Some(number as u64)),
        _ => refuse!("`{key}` in the body takes a whole number of 0 or more."),
    }
}
