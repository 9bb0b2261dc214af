//! Discovering the cluster's other nodes.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::transport::Call;
use super::{Client, Error, Result, address, lock};

/// When to look next.
pub(super) struct Schedule {
    interval: Duration,
    last: Mutex<Option<Instant>>,
}

impl Schedule {
    pub fn every(interval: Duration) -> Self {
        Self { interval, last: Mutex::new(None) }
    }

    fn take_turn(&self) -> bool {
        let mut last = lock(&self.last);
        let is_due = last.is_none_or(|last| last.elapsed() >= self.interval);
        if is_due {
            *last = Some(Instant::now());
        }
        is_due
    }
}

#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    nodes: BTreeMap<String, Listed>,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(default)]
    roles: Vec<String>,
    http: Option<Http>,
}

#[derive(Deserialize)]
struct Http {
    publish_address: Option<String>,
}

impl Listed {
    fn url(&self, scheme: &str) -> Option<address::Base> {
        let manages_cluster = |role: &String| ["master", "cluster_manager", "voting_only"].contains(&role.as_str());
        if !self.roles.is_empty() && self.roles.iter().all(manages_cluster) {
            return None;
        }
        // `host/ip:port` or `ip:port`. A certificate is more often for the host.
        let (place, port) = self.http.as_ref()?.publish_address.as_deref()?.rsplit_once(':')?;
        let host = place.split('/').find(|host| !host.is_empty())?;
        address::parse(&format!("{scheme}://{host}:{port}")).ok().map(|address| address.base)
    }
}

impl Client {
    /// Asks the cluster for its nodes, and from now on uses them beside the configured ones.
    /// Dedicated masters and nodes without HTTP are left out.
    pub async fn sniff(&self) -> Result<()> {
        let urls = self.node_urls();
        let first = urls.first().and_then(|url| url.split_once("://"));
        let (scheme, _) = first.ok_or_else(|| Error::config("sniffing", "no node is configured"))?;
        let call = Call::get("/_nodes/http?filter_path=nodes.*.roles,nodes.*.http.publish_address");
        let listing: Listing = self.deliver(&call).await?.json()?;
        let found: Vec<_> = listing.nodes.values().filter_map(|node| node.url(scheme)).collect();
        self.shared.nodes.discover(&found);
        Ok(())
    }

    /// In the background, so that no request waits for it.
    pub(super) fn sniff_if_due(&self) {
        if !self.is_another_caller && self.shared.sniffing.as_ref().is_some_and(Schedule::take_turn) {
            let client = self.clone();
            tokio::spawn(async move {
                if let Err(error) = client.sniff().await {
                    tracing::warn!("the cluster's nodes could not be listed: {error}");
                }
            });
        }
    }
}
