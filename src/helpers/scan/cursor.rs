//! Paging through one slice, and making sure that nothing is missing from it.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Scan;
use super::body::Body;
use super::point_in_time::PointInTime;
use crate::response::{Hit, Relation, Search};
use crate::{Error, Input, Reply, Result, api};

pub(super) struct Cursor {
    scan: Arc<Scan>,
    /// `None` for a scroll.
    view: Option<Arc<PointInTime>>,
    scroll_id: Option<String>,
    body: Body,
    /// The matches that the first page counted.
    expected: Option<u64>,
    seen: u64,
    is_at_end: bool,
}

#[derive(Default, Deserialize)]
struct Ids {
    _scroll_id: Option<String>,
    pit_id: Option<String>,
}

impl Cursor {
    pub fn new(scan: Arc<Scan>, view: Option<Arc<PointInTime>>, slice: u32, page_size: u32) -> Self {
        let mut body = scan.body.clone();
        body.set("size", &page_size);
        body.set("track_total_hits", &true);
        body.break_ties_by(if view.is_some() { "_shard_doc" } else { "_doc" });
        if scan.slices > 1 {
            body.set("slice", &json!({"id": slice, "max": scan.slices}));
        }
        Self { scan, view, scroll_id: None, body, expected: None, seen: 0, is_at_end: false }
    }

    pub fn is_at_end(&self) -> bool {
        self.is_at_end
    }

    pub async fn next_page<T: DeserializeOwned>(&mut self) -> Result<Vec<Hit<T>>> {
        let reply = self.fetch().await?;
        let page = reply.json::<Search<T>>();
        // The context has to be released even if the documents do not fit `T`.
        self.keep_ids(match &page {
            Ok(page) => Ids { _scroll_id: page.scroll_id.clone(), pit_id: page.pit_id.clone() },
            Err(_) => reply.json().unwrap_or_default(),
        });
        let page = page?;
        match page.shortfall() {
            Some(shortfall) if self.scan.allows_partial => tracing::warn!("a scan is incomplete: {shortfall}"),
            Some(shortfall) => return Err(Error::Incomplete(shortfall)),
            None => {}
        }
        if self.seen == 0 && !self.scan.allows_partial {
            self.expected = page.hits.total.filter(|total| total.relation == Relation::Exact).map(|total| total.value);
            self.body.set("track_total_hits", &false);
        }
        let hits = page.hits.hits;
        let last_sort = hits.last().and_then(|hit| hit.sort.as_ref());
        last_sort.inspect(|sort| self.body.set("search_after", sort));
        let can_go_on = if self.view.is_some() { last_sort.is_some() } else { self.scroll_id.is_some() };
        self.advance(hits.len() as u64, can_go_on)?;
        Ok(hits)
    }

    async fn fetch(&mut self) -> Result<Reply> {
        let Scan { client, indices, keep_alive, .. } = &*self.scan;
        let sending = match (&self.view, &self.scroll_id) {
            (Some(view), _) => {
                view.address(&mut self.body, &self.scan);
                api::search().body(&self.body).send_raw(client)
            }
            (None, Some(id)) => api::scroll().scroll_id(id).scroll(keep_alive.clone()).send_raw(client),
            (None, None) => {
                api::search().index(indices.clone()).scroll(keep_alive.clone()).body(&self.body).send_raw(client)
            }
        };
        sending.await
    }

    fn keep_ids(&mut self, ids: Ids) {
        self.scroll_id = ids._scroll_id.or(self.scroll_id.take());
        self.view.as_ref().inspect(|view| view.renew(ids.pit_id));
    }

    fn advance(&mut self, hits: u64, can_go_on: bool) -> Result<()> {
        self.seen += hits;
        self.is_at_end = hits == 0 || self.expected == Some(self.seen);
        match self.expected {
            Some(expected) if self.seen > expected || (self.is_at_end && self.seen < expected) => {
                Err(Error::Incomplete(format!("the cluster counted {expected} matches and returned {}", self.seen)))
            }
            _ if !self.is_at_end && !can_go_on => Err(Error::Incomplete("a page gives no way to the next".to_owned())),
            _ => Ok(()),
        }
    }

    pub async fn close(self) {
        if let Some(id) = self.scroll_id {
            note_release(api::clear_scroll().scroll_id(id).send_raw(&self.scan.client).await);
        }
    }
}

/// A failed release does not fail a scan: the context expires by itself. 404 means that it is gone already.
pub(super) fn note_release(reply: Result<Reply>) {
    if let Some(error) = reply.err().filter(|error| error.status() != Some(404)) {
        tracing::warn!("a search context stays open until it expires: {error}");
    }
}
