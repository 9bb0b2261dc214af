//! Opening and closing a point in time, in either product's dialect.

use std::sync::Mutex;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Scan;
use super::body::Body;
use crate::client::lock;
use crate::response::Search;
use crate::{Client, Error, Input, Result, api};

pub(super) struct PointInTime {
    /// Any reply may bring a newer one.
    id: Mutex<String>,
    is_opensearch: bool,
}

#[derive(Deserialize)]
struct Opened {
    #[serde(alias = "pit_id")]
    id: String,
}

impl PointInTime {
    /// Finds out by trying, since a user who may only read cannot ask for the version. Before 7.12 a
    /// point in time opens but has no `_shard_doc`, and paging through it would lose documents.
    ///
    /// Any refusal gives `None`. If the query or the index is at fault, the scroll will say so.
    pub async fn open_if_usable(scan: &Scan) -> Result<Option<Self>> {
        let is_refusal =
            |error: &Error| matches!(error, Error::Api(_) | Error::MissingEndpoint { .. } | Error::Decode { .. });
        let view = match Self::open(scan).await {
            Err(error) if is_refusal(&error) => return Ok(None),
            opened => opened?,
        };
        let mut trial = Body::default();
        trial.merge(&json!({"size": 1, "_source": false, "track_total_hits": false}));
        trial.break_ties_by("_shard_doc");
        view.address(&mut trial, scan);
        if scan.slices > 1 {
            trial.set("slice", &json!({"id": 0, "max": scan.slices}));
        }
        let tried = api::search().body(&trial).send_raw(&scan.client).await;
        let tried = tried.and_then(|reply| reply.json::<Search<IgnoredAny>>());
        match tried.inspect(|page| view.renew(page.pit_id.clone())).and_then(Search::complete) {
            Ok(_) => Ok(Some(view)),
            Err(error) => {
                view.close(&scan.client).await;
                if is_refusal(&error) || matches!(error, Error::Incomplete(_)) { Ok(None) } else { Err(error) }
            }
        }
    }

    async fn open(Scan { client, indices, keep_alive, .. }: &Scan) -> Result<Self> {
        let (reply, is_opensearch) =
            match api::open_point_in_time(indices.clone(), keep_alive.clone()).send_raw(client).await {
                Err(Error::MissingEndpoint { cluster, .. })
                    if cluster.as_ref().is_none_or(|name| name.starts_with("OpenSearch")) =>
                {
                    let open = api::opensearch::create_pit(indices.clone(), keep_alive.clone());
                    (open.allow_partial_pit_creation(false).send_raw(client).await?, true)
                }
                reply => (reply?, false),
            };
        Ok(Self { id: Mutex::new(reply.json::<Opened>()?.id), is_opensearch })
    }

    /// Makes a search read this view.
    pub fn address(&self, body: &mut Body, scan: &Scan) {
        body.set("pit", &json!({"id": *lock(&self.id), "keep_alive": scan.keep_alive.to_string()}));
    }

    pub fn renew(&self, newest: Option<String>) {
        if let Some(id) = newest {
            *lock(&self.id) = id;
        }
    }

    pub async fn close(&self, client: &Client) {
        let id = lock(&self.id).clone();
        let closing = match self.is_opensearch {
            true => api::opensearch::delete_pit().body(&json!({"pit_id": [id]})).send_raw(client),
            false => api::close_point_in_time().body(&json!({"id": id})).send_raw(client),
        };
        super::cursor::note_release(closing.await);
    }
}
