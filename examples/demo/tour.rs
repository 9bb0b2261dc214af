//! The calls of the demo, each printed with its answer.

use rmcp::model::CallToolRequestParams;
use rmcp::{Peer, RoleClient};
use serde_json::{Value, json};

use crate::Fallible;

pub async fn run(client: &Peer<RoleClient>) -> Fallible {
    let tools = client.list_all_tools().await?;
    println!("\n{} tools: {}", tools.len(), tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>().join(", "));
    for (question, tool, arguments) in steps() {
        println!("\n# {question}\n> {tool} {arguments}");
        let result = client
            .call_tool(CallToolRequestParams::new(tool).with_arguments(serde_json::from_value(arguments)?))
            .await?;
        result.content.iter().filter_map(|block| block.as_text()).for_each(|block| println!("{}", block.text));
        if result.is_error == Some(true) {
            return Err(format!("{tool} failed").into());
        }
    }
    Ok(())
}

fn steps() -> Vec<(&'static str, &'static str, Value)> {
    let by_day = json!({"day": {
        "date_histogram": {"field": "@timestamp", "calendar_interval": "day", "format": "yyyy-MM-dd"},
        "aggs": {"service": {"terms": {"field": "service.name"}}},
    }});
    let errors = json!({"term": {"log.level": "error"}});
    vec![
        ("What is there?", "list_indices", json!({})),
        ("Which fields do the products have?", "get_mappings", json!({"index": "products"})),
        (
            "Matches are marked in place.",
            "search",
            json!({"index": "products", "queryBody": {"query": {"match": {"name": "red jacket"}}, "size": 3, "_source": ["name", "price"]}}),
        ),
        (
            "Aggregations are tables.",
            "search",
            json!({"index": "logs-*", "queryBody": {"size": 0, "query": errors, "aggs": by_day}}),
        ),
        (
            "A zero is explained: a wrong field,",
            "count",
            json!({"index": "logs-*", "query": {"term": {"level": "error"}}}),
        ),
        ("or the wrong case.", "count", json!({"index": "logs-*", "query": {"term": {"log.level": "ERROR"}}})),
        (
            "Writes add,",
            "bulk",
            json!({"index": "notes", "idField": "id", "documents": [{"id": "n1", "text": "first"}]}),
        ),
        (
            "and by default never overwrite.",
            "bulk",
            json!({"index": "notes", "idField": "id", "documents": [{"id": "n1", "text": "second"}]}),
        ),
        (
            "Errors spiked on 2 March: when, where, why?",
            "explain_spike",
            json!({"index": "logs-*", "query_string": "log.level:error", "from_ts": "2024-03-02", "to_ts": "2024-03-02"}),
        ),
        (
            "What kinds of error are there?",
            "log_patterns",
            json!({"index": "logs-*", "query_string": "log.level:error", "from_ts": "2024-03-01", "size": 4}),
        ),
        ("Is anything wrong?", "diagnose_cluster", json!({})),
    ]
}
