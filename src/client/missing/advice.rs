//! What the endpoints that a cluster may lack need, and what to use in their place.

use crate::client::Endpoint;

const X_PACK: &str = "Elasticsearch's default distribution (X-Pack)";
const SECURITY: &str = "Elasticsearch's default distribution with security turned on";
const SQL_PLUGIN: &str = "OpenSearch with the SQL plugin";
const SEARCH: &str = "use search with a query and aggregations";
const SCROLL: &str = "page with a scroll";
const LEGACY_TEMPLATES: &str = "use legacy templates (indices.put_template, indices.get_template)";

/// Endpoints, what they need beyond a version, and the alternative. The first row that fits counts.
/// A key is the start of a path if it begins with a slash, and otherwise a part of the endpoint's name.
#[rustfmt::skip]
const ADVICE: &[(&[&str], Option<&str>, Option<&str>)] = &[
    (&["/_plugins/_ppl", "/_plugins/_sql"], Some(SQL_PLUGIN), Some(SEARCH)),
    (&["/_plugins/_alerting"], Some("OpenSearch with the Alerting plugin"), Some("search the index of the alerts")),
    (
        &["/_plugins/_anomaly_detection"],
        Some("OpenSearch with the Anomaly Detection plugin"),
        Some("look for unusual counts with a date_histogram aggregation"),
    ),
    (&["/_plugins"], Some("OpenSearch with that plugin"), None),
    (&["/{index}/_search/point_in_time", "/_search/point_in_time"], Some("OpenSearch 2.4 or later"), Some(SCROLL)),
    (&["_point_in_time"], Some(X_PACK), Some(SCROLL)),
    (&["terms_enum"], Some(X_PACK), Some("use search with a terms aggregation and its `include` pattern")),
    (&["/_sql", "eql.", "async_search.", "graph.", "rollup."], Some(X_PACK), Some(SEARCH)),
    (&["search_mvt"], Some(X_PACK), Some("use search with a geotile_grid aggregation")),
    (&["ilm."], Some(X_PACK), Some("on OpenSearch use Index State Management (/_plugins/_ism)")),
    (&["security.", "ssl."], Some(SECURITY), None),
    (&["data_stream"], Some("OpenSearch, or Elasticsearch with X-Pack"), Some("roll an alias over with indices.rollover")),
    (&["_index_template", "_component_template", "simulate_template"], None, Some(LEGACY_TEMPLATES)),
    (&["resolve_index"], None, Some("use cat.indices and cat.aliases")),
    (&["indices.disk_usage", "indices.field_usage_stats"], None, Some("use indices.stats")),
    (&["indices.add_block"], None, Some("set `index.blocks.*` with indices.put_settings")),
    (&["indices.flush_synced"], Some("Elasticsearch 7 or OpenSearch 1"), Some("use indices.flush")),
    (&["search_template"], Some("the lang-mustache module"), Some(SEARCH)),
    (&["rank_eval"], Some("the rank-eval module"), None),
    (&["scripts_painless_execute"], Some("the lang-painless module"), None),
    (&["reindex", "_by_query"], Some("the reindex module"), Some("read with a scroll, and write with bulk")),
    (
        &[
            "autoscaling.", "cat.ml_", "ccr.", "enrich.", "fleet.", "freeze", "license.", "logstash.", "migration.",
            "/_ml", "monitoring.", "reload_search_analyzers", "searchable_snapshots.", "shutdown.", "/_slm",
            "text_structure.", "transform", "watcher.", "xpack.",
        ],
        Some(X_PACK),
        None,
    ),
];

fn row(endpoint: &Endpoint) -> (Option<&'static str>, Option<&'static str>) {
    let fits = |key: &&str| match key.starts_with('/') {
        true => endpoint.routes.iter().any(|route| route.template.starts_with(key)),
        false => endpoint.name.contains(key),
    };
    ADVICE.iter().find(|(keys, ..)| keys.iter().any(fits)).map_or((None, None), |&(_, needs, instead)| (needs, instead))
}

impl Endpoint {
    /// What a cluster needs to serve this endpoint, unless every cluster does.
    pub fn needs(&self) -> Option<String> {
        match (row(self).0, self.since) {
            (None, None) => Some("OpenSearch".to_owned()),
            (part, None | Some(0)) => part.map(str::to_owned),
            (Some(part), Some(minor)) => Some(format!("{part}, from 7.{minor} on")),
            (None, Some(minor)) => Some(format!("Elasticsearch 7.{minor} or later")),
        }
    }

    /// What to do on a cluster that lacks this endpoint, where there is another way.
    pub fn alternative(&self) -> Option<&'static str> {
        row(self).1
    }
}
