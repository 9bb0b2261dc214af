//! A real node with something for every tool to work on.

use std::fs;
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;
use serde_json::{Map, Value, json};
use testbed::Cluster;
use testbed::data::{Incident, Logs, Products, date};
use testbed::mock::Request;

use crate::replay::{self, Recorded};
use crate::servers::{self, Server};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Size {
    /// 3 daily indices, and one of 100 fields
    Small,
    /// 3,650 more daily indices, and one of 10,000 fields
    Large,
}

/// The two menus, which no one server has together.
#[derive(Clone, Copy, PartialEq)]
pub enum Menu {
    AllSets,
    Profile,
}

pub fn start(size: Size, ours: &Server) -> Result<Cluster> {
    let (fields, heap_mb) = if size == Size::Large { (10_000, 6144) } else { (100, 1024) };
    eprintln!("Starting a node and filling it");
    let node = Cluster::builder(testbed::Server::Es7_17).normal_jvm().heap_mb(heap_mb).repository();
    let node = node.setting("cluster.routing.allocation.node_initial_primaries_recoveries", 400);
    let node = node.setting("cluster.max_shards_per_node", 5000).start()?;
    load_logs(&node, size);
    node.create("products", Products::mapping());
    node.load("products", Products::new(500).documents());

    // Its replica has nowhere to go, which gives the diagnostics something to explain.
    node.ok("PUT", "wide", json!({"settings": {"mapping.total_fields.limit": 30_000}}));
    let record = |id: u32| {
        let values = (0..fields).map(|field| (format!("group{}.value{field}", field / 50), json!(field * id)));
        Value::from_iter(values.chain([("_id".to_owned(), json!(id.to_string()))]))
    };
    let types = Map::from_iter((0..fields).map(|n| (format!("group{}.value{n}", n / 50), json!({"type": "long"}))));
    node.ok("PUT", "wide/_mapping", json!({"properties": types}));
    node.load("wide", (1..=10).map(record));

    let folder = tempfile::tempdir()?;
    let page = |product: Value| json!({"id": product["sku"], "title": product["name"], "text": product["description"]});
    let pages = Vec::from_iter(Products::new(500).documents().map(|product| page(product).to_string()));
    let file = folder.path().join("pages.jsonl");
    fs::write(&file, pages.join("\n"))?;
    servers::run(Menu::AllSets.command(ours, node.url()).arg("ingest").arg(file))?;
    Ok(node)
}

/// Three busy days with an incident, after quiet ones.
fn load_logs(node: &Cluster, size: Size) {
    let (settings, aliases) = (json!({"number_of_replicas": 0}), json!({"all-logs": {}}));
    let template = json!({"settings": settings, "mappings": Logs::mapping(), "aliases": aliases});
    node.ok("PUT", "_index_template/logs", json!({"index_patterns": ["logs-*"], "template": template}));
    if size == Size::Large {
        load_quiet_decade(node);
    }
    Logs::new(6000).daily("logs").for_each(|(index, events)| node.load(&index, events));
    Incident::new(300).load_daily(node, "logs");
    let event = Logs::new(3).documents().map(|mut event| {
        event["_id"] = "known".into();
        event["trace"]["id"] = "known".into();
        event
    });
    node.load("logs-2024.03.02", event.take(1));
}

/// Nine of the years are copies of the first: restoring many indices is far quicker than creating them.
fn load_quiet_decade(node: &Cluster) {
    let year = Logs { first_day: date(2014, 1, 1), days: 365, ..Logs::new(365 * 3) };
    year.daily("logs").for_each(|(index, events)| node.load(&index, events));
    node.ok("PUT", "_snapshot/copies", json!({"type": "fs", "settings": {"location": node.repository()}}));
    node.ok("PUT", "_snapshot/copies/year?wait_for_completion", json!({"indices": "logs-2014*"}));
    for year in 2015..2024 {
        let renamed = json!({"rename_pattern": "2014", "rename_replacement": year.to_string()});
        node.ok("POST", "_snapshot/copies/year/_restore?wait_for_completion", renamed);
    }
}

impl Menu {
    pub fn command(self, ours: &Server, url: &str) -> Command {
        let mut command = ours.command(url);
        match self {
            Self::AllSets => command
                .envs(["ES_ALLOW_DESTRUCTIVE", "ES_LOG_TOOLS"].map(|switch| (switch, "true")))
                .envs([("ES_SKILLS", "builtin"), ("ES_KNOWLEDGE_INDEX", "pages"), ("ES_EMBEDDING_MODEL", "none")]),
            Self::Profile => command.env_clear().envs([("OPENSEARCH_URL", url), ("OPENSEARCH_DASHBOARDS_URL", url)]),
        };
        command
    }
}

/// The node's reply, or a made-up one for what the test servers lack.
pub fn answer(node: &str, request: &Request) -> Result<Recorded> {
    let rows = |row: fn(usize) -> Value| Value::from_iter((0..50).map(row));
    let hits = |source: Value| {
        let hits = Vec::from_iter((0..50).map(|id| json!({"_id": id.to_string(), "_source": source})));
        json!({"hits": {"total": {"value": 50, "relation": "eq"}, "hits": hits}})
    };
    let columns = json!([{"name": "host", "type": "keyword"}, {"name": "events", "type": "long"}]);
    let cells = |n| json!([format!("host-{n}"), n]);
    let made_up = match request.path() {
        "/_sql" => json!({"columns": columns, "rows": rows(cells)}),
        "/_plugins/_ppl" => json!({"schema": columns, "datarows": rows(cells), "total": 50, "size": 50}),
        "/_plugins/_alerting/monitors/_search" => hits(json!({"name": "errors", "enabled": true})),
        "/_plugins/_alerting/monitors/alerts" => {
            json!({"totalAlerts": 50, "alerts": rows(|id| json!({"id": id, "state": "ACTIVE"}))})
        }
        path if path.contains("/_anomaly_detection/") => hits(json!({"name": "latency", "anomaly_grade": 0.8})),
        path if path.ends_with("/saved_objects/_find") => {
            json!({"total": 50, "saved_objects": rows(|id| json!({"id": id, "attributes": {"title": "logs-*"}}))})
        }
        // The tasks of a tour end before they can be cancelled.
        path if path.ends_with("/_cancel") => json!({"nodes": {}}),
        _ => return replay::forward(node, request),
    };
    Ok(Recorded::ok(&made_up))
}
