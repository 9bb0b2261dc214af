//! Elasticsearch's privileges: those that an endpoint needs, and those that a user has.

use std::collections::HashMap;

use serde::Deserialize;

use crate::client::{Effect, Endpoint};

/// The reply of `security.has_privileges`.
#[derive(Default, Deserialize)]
pub struct Granted {
    pub cluster: HashMap<String, bool>,
    /// Privileges by index pattern.
    pub index: HashMap<String, HashMap<String, bool>>,
}

impl Granted {
    pub fn patterns_with(&self, privilege: &str) -> Vec<&str> {
        let granted = self.index.iter().filter(|(_, granted)| granted.get(privilege) == Some(&true));
        let mut patterns: Vec<_> = granted.map(|(pattern, _)| pattern.as_str()).collect();
        patterns.sort_unstable();
        patterns
    }
}

/// The least that an endpoint needs on its indices.
pub fn on_indices(endpoint: &Endpoint) -> Option<&'static str> {
    Some(match endpoint.name {
        "search" | "count" | "get" | "get_source" | "exists" | "mget" | "msearch" | "explain" | "search_template"
        | "termvectors" | "field_caps" => "read",
        "create" | "index" | "bulk" | "reindex" => "create_doc",
        "indices.put_mapping" | "indices.update_aliases" | "indices.analyze" => "manage",
        "indices.stats" => "monitor",
        "update" | "update_by_query" => "index",
        "delete" | "delete_by_query" => "delete",
        "indices.create" => "create_index",
        "indices.delete" => "delete_index",
        "indices.get" | "indices.get_mapping" | "indices.get_settings" => "view_index_metadata",
        _ => return None,
    })
}

pub fn on_cluster(endpoint: &Endpoint) -> Option<&'static str> {
    match endpoint.name {
        "cat.count" | "cat.aliases" | "cat.help" => None,
        "cluster.put_settings" | "cluster.reroute" | "tasks.cancel" => Some("manage"),
        "indices.put_index_template" | "indices.delete_index_template" => Some("manage_index_templates"),
        name => {
            let watches =
                name == "info" || ["cat.", "cluster.", "nodes.", "tasks."].iter().any(|group| name.starts_with(group));
            (watches && endpoint.effect == Effect::Read && !name.contains("template")).then_some("monitor")
        }
    }
}
