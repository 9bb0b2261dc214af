//! Search bodies as callers write them.

use serde_json::Value;

use crate::curated::Object;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names;

/// The items of an array, or the value itself, as the cluster takes either.
pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The keys of a search body, as opposed to the names of queries.
pub const BODY_KEYS: [&str; 32] = [
    "query",
    "size",
    "from",
    "sort",
    "aggs",
    "aggregations",
    "_source",
    "fields",
    "docvalue_fields",
    "stored_fields",
    "script_fields",
    "runtime_mappings",
    "highlight",
    "post_filter",
    "rescore",
    "collapse",
    "suggest",
    "search_after",
    "pit",
    "slice",
    "min_score",
    "track_total_hits",
    "track_scores",
    "timeout",
    "terminate_after",
    "explain",
    "profile",
    "version",
    "seq_no_primary_term",
    "indices_boost",
    "stats",
    "ext",
];

/// Models mix up a search body and the query inside it. Either becomes a body.
pub fn as_body(mut given: Object) -> Object {
    let mut others = given.keys().filter(|key| !BODY_KEYS.contains(&key.as_str()));
    if let (Some(kind), None, false) = (others.next().cloned(), others.next(), given.contains_key("query")) {
        let is_misspelt_key = BODY_KEYS.iter().any(|key| key.len() > 4 && strsim::damerau_levenshtein(key, &kind) == 1);
        if !is_misspelt_key && let Some(clause) = given.shift_remove_entry(&kind) {
            given.insert("query".to_owned(), Object::from_iter([clause]).into());
        }
    }
    given
}

/// A body with nothing but a query, for the calls that would ignore anything else.
pub fn only_query(given: Option<Object>) -> Result<Object, Failure> {
    let mut body = as_body(given.unwrap_or_default());
    if body.keys().filter(|key| !BODY_KEYS.contains(&key.as_str())).count() > 1 {
        refuse!("`query` takes one clause. Join several with {{\"bool\":{{\"must\":[{{…}},{{…}}]}}}}.");
    }
    if let Some(key) = body.keys().find(|key| *key != "query") {
        refuse!(
            "`query` takes one query clause, such as {{\"term\":{{\"level\":\"error\"}}}}, and no `{}`.",
            names::short(key)
        );
    }
    body.retain(|_, query| !query.is_null() && *query != Value::Object(Object::new()));
    Ok(body)
}
