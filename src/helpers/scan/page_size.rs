//! How many hits to ask for at once. Each page costs a round trip, so small documents come in larger pages.

use serde::de::IgnoredAny;

use super::Scan;
use crate::response::Search;
use crate::{Input, api};

const LEAST: usize = 1000;
/// Keeps a page within four times the least, should later documents be far larger than the sample.
const MOST: usize = 4000;
const SAMPLE: usize = 50;
const PAGE_BYTES: usize = 2 << 20;

/// A scroll's page size is fixed by its first request, so the choice comes before that.
pub(super) async fn choose(scan: &Scan) -> u32 {
    if let Some(chosen) = scan.page_size {
        return chosen;
    }
    let bytes = PAGE_BYTES.min(scan.client.max_reply_bytes() / 16);
    bytes_per_hit(scan).await.map_or(LEAST, |each| (bytes / each).clamp(LEAST, MOST)) as u32
}

/// Reads the end of the largest page. That finds nothing where the scan is short, and fails where an index allows
/// no such page. If the query is at fault, the first page will say so.
async fn bytes_per_hit(scan: &Scan) -> Option<usize> {
    let mut body = scan.body.clone();
    body.set("from", &(MOST - SAMPLE));
    body.set("size", &SAMPLE);
    body.set("track_total_hits", &false);
    body.break_ties_by("_doc");
    let reply = api::search().index(scan.indices.clone()).body(&body).send_raw(&scan.client).await.ok()?;
    let sample = reply.json::<Search<Option<IgnoredAny>>>().ok()?.complete().ok()?;
    reply.body.len().checked_div(sample.hits.hits.len())
}
