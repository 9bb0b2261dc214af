//! A call for every tool. In this order they all succeed, and leave the cluster as they found it.

use serde_json::{Value, json};
use testbed::data::Products;

use super::scene::Menu;
use crate::host::{Answer, Call};

/// Stands for the id of the last task that a call started.
const TASK: &str = "the task";

#[derive(Default)]
pub struct Task(String);

impl Task {
    pub fn note(&mut self, answer: &Answer) {
        if let Some(id) = answer.text.lines().find_map(|line| line.strip_prefix("taskId: ")) {
            self.0 = id.to_owned();
        }
    }

    pub fn put_into(&self, mut call: Call) -> Call {
        if call.1["taskId"] == TASK {
            call.1["taskId"] = self.0.as_str().into();
        }
        call
    }
}

impl Menu {
    pub fn reads(self) -> Vec<Call> {
        match self {
            Self::AllSets => [basics(), admin(), logs(), skills_and_knowledge()].concat(),
            Self::Profile => profile(),
        }
    }

    pub fn changes(self) -> Vec<Call> {
        if self == Self::Profile { Vec::new() } else { changes() }
    }
}

fn basics() -> Vec<Call> {
    let errors = json!({"term": {"log.level": "error"}});
    let by_service = json!({"services": {"terms": {"field": "service.name"}}});
    vec![
        Call("elasticsearch_health", json!({"includeIndices": true})),
        Call("cluster_info", json!({})),
        Call("list_indices", json!({})),
        Call("get_aliases", json!({})),
        Call("get_mappings", json!({"index": "logs-*"})),
        Call("get_mappings", json!({"index": "wide"})),
        Call("field_caps", json!({"index": "logs-*"})),
        Call("field_caps", json!({"index": "wide"})),
        Call("analyze", json!({"index": "products", "text": "Oak table, 120 cm"})),
        Call("search", json!({"index": "logs-*", "queryBody": {"query": errors, "aggs": by_service}})),
        Call("search", json!({"index": "products", "queryBody": {"query": {"match": {"description": "for"}}}})),
        Call("search", json!({"index": "wide"})),
        Call("count", json!({"index": "logs-*", "query": errors})),
        Call("count", json!({"index": "all-logs", "query": {"term": {"log.levle": "error"}}})),
        Call("get_document", json!({"index": "wide", "id": "1"})),
        Call("get_index_template", json!({})),
    ]
}

fn admin() -> Vec<Call> {
    let plain = ["diagnose_cluster", "explain_allocation", "list_shards", "list_nodes", "get_node_stats"];
    let plain = plain.into_iter().chain(["get_cluster_settings", "list_tasks"]).map(|tool| Call(tool, json!({})));
    Vec::from_iter(plain.chain([
        Call("get_index_stats", json!({"index": "logs-*"})),
        Call("get_index_settings", json!({"index": "logs-*"})),
        Call("find_api", json!({"query": "why is a snapshot slow"})),
        Call("call_api", json!({"path": "GET /_cat/segments"})),
    ]))
}

/// The errors of the incident's day, with more arguments.
fn errors(tool: &'static str, mut arguments: Value) -> Call {
    (arguments["index"], arguments["query_string"]) = ("logs-*".into(), "log.level:error".into());
    (arguments["from_ts"], arguments["to_ts"]) = ("2024-03-02".into(), "2024-03-02".into());
    Call(tool, arguments)
}

fn two_days(tool: &'static str) -> Call {
    let arguments = json!({
        "index": "logs-*", "field": "host.name",
        "baseline_from": "2024-03-01", "baseline_to": "2024-03-01",
        "selection_from": "2024-03-02", "selection_to": "2024-03-02",
    });
    Call(tool, arguments)
}

fn one_event(tool: &'static str) -> Call {
    Call(tool, json!({"index": "logs-2024.03.02", "doc_id": "known", "query_string": "trace.id:known"}))
}

fn one_trace(tool: &'static str) -> Call {
    Call(tool, json!({"index": "logs-*", "entity": "known", "fields": ["trace.id"]}))
}

fn logs() -> Vec<Call> {
    vec![
        errors("explain_spike", json!({})),
        errors("search_logs", json!({})),
        errors("discover_fields", json!({})),
        errors("top_values", json!({"fields": ["host.name", "url.path"]})),
        errors("log_histogram", json!({"by": "service.name"})),
        errors("field_stats", json!({"field": "event.duration"})),
        errors("log_patterns", json!({})),
        one_trace("timeline"),
        two_days("compare_windows"),
        one_event("explain_match"),
        Call("sql", json!({"query": "SELECT host, COUNT(*) AS events FROM logs GROUP BY host"})),
    ]
}

fn skills_and_knowledge() -> Vec<Call> {
    let skill = |tool, mut arguments: Value| {
        (arguments["index_pattern"], arguments["time_range"]) = ("logs-*".into(), "9000d".into());
        Call(tool, arguments)
    };
    vec![
        Call("get_recent_errors", json!({"index_pattern": "logs-*"})),
        skill("analyze_errors", json!({"service": "checkout"})),
        skill("failed_logins", json!({})),
        skill("get_slow_transactions", json!({})),
        skill("hunt_ioc", json!({"ioc": "192.0.2.7"})),
        skill("service_health", json!({"service": "checkout"})),
        Call("search_knowledge", json!({"query": "a steel lamp for the kitchen"})),
        Call("fetch_passage", json!({"doc_id": "P00001"})),
        Call("outline", json!({})),
    ]
}

fn changes() -> Vec<Call> {
    let documents = Vec::from_iter(Products::new(100).documents());
    let template = json!({"settings": {"number_of_replicas": 0}});
    vec![
        Call("create_index_template", json!({"name": "trial", "indexPatterns": ["trial*"], "template": template})),
        Call("create_index", json!({"index": "trial", "mappings": Products::mapping()})),
        Call("create_mapping", json!({"index": "trial", "mappings": {"properties": {"note": {"type": "text"}}}})),
        Call("bulk", json!({"index": "trial", "documents": documents, "idField": "sku"})),
        Call("update_document", json!({"index": "trial", "id": "P00001", "doc": {"note": "sold out"}})),
        Call("delete_document", json!({"index": "trial", "id": "P00002"})),
        Call("update_aliases", json!({"actions": [{"add": {"index": "trial", "alias": "tried"}}]})),
        Call("reindex", json!({"sourceIndex": "products", "destIndex": "trial"})),
        Call("get_task", json!({"taskId": TASK})),
        Call("cancel_task", json!({"taskId": TASK})),
        Call("delete_by_query", json!({"index": "trial", "query": {"ids": {"values": ["P00003"]}}})),
        Call("delete_index", json!({"index": "trial"})),
        Call("delete_index_template", json!({"name": "trial"})),
    ]
}

fn profile() -> Vec<Call> {
    let plain = ["opensearch_test", "opensearch_cluster_health", "opensearch_list_indices"].into_iter().chain([
        "opensearch_list_index_patterns",
        "opensearch_list_monitors",
        "opensearch_get_alerts",
        "opensearch_list_detectors",
        "opensearch_get_anomaly_results",
    ]);
    Vec::from_iter(plain.map(|tool| Call(tool, json!({}))).chain([
        Call("opensearch_get_mapping", json!({"index": "logs-*"})),
        Call("opensearch_index_settings", json!({"index": "logs-*"})),
        errors("opensearch_discover_fields", json!({})),
        errors("opensearch_search", json!({})),
        errors("opensearch_count", json!({})),
        errors("opensearch_terms", json!({"field": "host.name"})),
        errors("opensearch_multi_terms", json!({"aggregations": [{"id": "hosts", "field": "host.name"}]})),
        errors("opensearch_histogram", json!({})),
        errors("opensearch_stats", json!({"field": "event.duration"})),
        one_trace("opensearch_timeline"),
        two_days("opensearch_compare"),
        one_event("opensearch_explain"),
        Call("opensearch_ppl", json!({"query": "source=logs | stats count() as events by host"})),
        Call("opensearch_api", json!({"path": "/_cat/shards"})),
    ]))
}
