//! The outermost keys of the bodies that hold a query, so that a misspelt one is found with no cluster.

use super::template::Flaw;
use crate::mcp::answer::Datum;
use crate::mcp::names;
use crate::mcp::query::BODY_KEYS;

const OF_OPENSEARCH: [&str; 4] = ["derived", "include_named_queries_score", "search_pipeline", "verbose_pipeline"];
const OF_CHANGES: [&str; 3] = ["conflicts", "max_docs", "script"];

pub fn check(endpoint: &str, body: &Datum) -> Result<(), Flaw> {
    let known = match endpoint {
        "search" | "async_search.submit" => [&BODY_KEYS[..], &OF_OPENSEARCH].concat(),
        "delete_by_query" | "update_by_query" => [&BODY_KEYS[..], &OF_CHANGES].concat(),
        "count" => vec!["query"],
        "msearch" => return body.items().iter().skip(1).step_by(2).try_for_each(|search| check("search", search)),
        _ => return Ok(()),
    };
    match body.members().iter().find(|(key, _)| !known.contains(&key.as_str())) {
        Some((key, _)) => {
            let hint = names::did_you_mean(key, known);
            Err(Flaw::new(key, format!("the body of `{endpoint}` has no such key.{hint}")))
        }
        None => Ok(()),
    }
}
