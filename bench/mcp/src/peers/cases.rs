//! The questions, and the call with which each server answers them most briefly.

use serde_json::{Value, json};

use super::data::{ACCESS_LOGS, ARTICLES, CONTAINER_LOGS, ECS_LOGS, FLAT_FIELDS, NESTED_FIELDS};
use crate::host::Call;
use crate::servers::Kind;

pub struct Case {
    pub name: &'static str,
    pub question: Question,
    /// The most tokens that we aim at, as a share of the best peer's. None for a case that is only timed.
    pub target: Option<f64>,
    pub is_timed: bool,
}

#[derive(Clone, Copy)]
pub enum Question {
    Newest {
        index: &'static str,
        time: &'static str,
        hits: usize,
    },
    /// Events by hour and service.
    Buckets,
    Fields(&'static str),
    Indices,
    Shards,
    FullText,
}

pub const SOUGHT: &str = "snapshot";

pub const CASES: [Case; 10] = {
    const fn case(name: &'static str, question: Question, target: f64, is_timed: bool) -> Case {
        Case { name, question, target: Some(target), is_timed }
    }
    const fn newest(index: &'static str, time: &'static str, hits: usize) -> Question {
        Question::Newest { index, time, hits }
    }
    [
        Case { name: "1 hit", question: newest(ECS_LOGS, "@timestamp", 1), target: None, is_timed: true },
        case("50 log hits, ECS", newest(ECS_LOGS, "@timestamp", 50), 0.5, true),
        case("50 log hits, containers", newest(CONTAINER_LOGS, "time", 50), 0.5, false),
        case("50 log hits, web access", newest(ACCESS_LOGS, "time", 50), 0.5, false),
        case("24 × 6 nested buckets", Question::Buckets, 1.0 / 3.0, true),
        case("960 fields, nested", Question::Fields(NESTED_FIELDS), 0.5, true),
        case("960 fields, flat", Question::Fields(FLAT_FIELDS), 0.5, false),
        case("371 indices", Question::Indices, 0.1, true),
        case("736 shards", Question::Shards, 0.1, true),
        case("10 full-text hits", Question::FullText, 1.2, true),
    ]
};

impl Question {
    /// The path and body that put the question to the node itself.
    pub fn request(self) -> (String, Option<Value>) {
        match (self.search(), self) {
            (Some((index, body)), _) => (format!("/{index}/_search"), Some(body)),
            (_, Self::Fields(index)) => (format!("/{index}/_mapping"), None),
            (_, Self::Indices) => ("/_cat/indices?format=json".to_owned(), None),
            _ => ("/_cat/shards?format=json".to_owned(), None),
        }
    }

    fn search(self) -> Option<(&'static str, Value)> {
        match self {
            Self::Newest { index, time, hits } => Some((index, json!({"size": hits, "sort": [{time: "desc"}]}))),
            Self::FullText => Some((ARTICLES, json!({"size": 10, "query": {"match": {"body": SOUGHT}}}))),
            Self::Buckets => {
                let hours = json!({
                    "date_histogram": {"field": "@timestamp", "fixed_interval": "1h"},
                    "aggs": {"services": {"terms": {"field": "service.name"}}},
                });
                Some((ECS_LOGS, json!({"size": 0, "aggs": {"hours": hours}})))
            }
            _ => None,
        }
    }

    /// None where the server has no tool for it.
    pub fn call(self, server: Kind) -> Option<Call> {
        use Kind::{Node, Ours, PythonEs7, PythonOpenSearch};
        let get = |path: &str| Call("general_api_request", json!({"method": "GET", "path": path}));
        Some(match (server, self) {
            (Ours | Node, Self::Fields(index)) => Call("get_mappings", json!({"index": index})),
            (Ours | Node | PythonEs7, Self::Indices) => Call("list_indices", json!({})),
            (Ours, Self::Shards) => Call("list_shards", json!({})),
            // The generic tool of mcp-opensearch fails on a reply that is a list.
            (Node | PythonOpenSearch, Self::Shards) | (PythonOpenSearch, Self::Buckets) => return None,
            (Ours | Node, _) => {
                self.search().map(|(index, body)| Call("search", json!({"index": index, "queryBody": body})))?
            }
            (PythonEs7, Self::Fields(_)) => get(&self.request().0),
            (PythonEs7, Self::Shards) => get("/_cat/shards"),
            (PythonEs7, _) => {
                self.search().map(|(index, body)| Call("search_documents", json!({"index": index, "body": body})))?
            }
            (PythonOpenSearch, Self::Fields(index)) => Call("opensearch_get_mapping", json!({"index": index})),
            (PythonOpenSearch, Self::Indices) => Call("opensearch_list_indices", json!({})),
            (PythonOpenSearch, Self::Newest { index, time, hits }) => {
                Call("opensearch_search", json!({"index": index, "ts_field": time, "limit": hits}))
            }
            (PythonOpenSearch, Self::FullText) => Call(
                "opensearch_search",
                json!({"index": ARTICLES, "query_string": format!("body:{SOUGHT}"), "sort_field": "_score", "limit": 10}),
            ),
        })
    }
}
