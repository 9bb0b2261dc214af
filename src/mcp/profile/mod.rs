//! The opensearch profile: mcp-opensearch's settings, and the tools that it has beyond the logs set.

pub mod cluster;
pub mod plugins;
mod settings;

pub use settings::{Profile, SWITCH, is_on};

use super::answer::{Answer, Datum, Part, object};
use crate::curated::Shape;

/// What messages call a tool or variable, and its name in the profile.
const NAMES: [(&str, &str); 13] = [
    ("discover_fields", "opensearch_discover_fields"),
    ("elasticsearch_health", "opensearch_cluster_health"),
    ("diagnose_cluster", "opensearch_index_settings"),
    ("field_caps", "opensearch_get_mapping"),
    ("get_mappings", "opensearch_get_mapping"),
    ("list_indices", "opensearch_list_indices"),
    ("top_values", "opensearch_terms"),
    (" log_patterns groups text.", ""),
    (" find_api finds endpoints.", ""),
    ("use search with a query and aggregations", "use opensearch_search, opensearch_terms or opensearch_stats"),
    ("look for unusual counts with a date_histogram aggregation", "look for unusual counts with opensearch_histogram"),
    ("ES_API_KEY, or ES_USERNAME and ES_PASSWORD", "OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD"),
    ("ES_REQUEST_TIMEOUT", "OPENSEARCH_TIMEOUT"),
];

/// A message in the profile's names. What stands in backticks is the user's, and stays.
pub fn reword(message: &str) -> String {
    let own = |text: &str| {
        let text = text.replace("ES_HOST", "OPENSEARCH_URL or OPENSEARCH_DASHBOARDS_URL");
        NAMES.iter().fold(text, |text, (ours, theirs)| {
            // A name that is already the profile's must not get its prefix twice.
            text.replace(ours, theirs).replace("opensearch_opensearch_", "opensearch_")
        })
    };
    let pieces = message.split('`').enumerate().map(|(at, text)| if at % 2 == 0 { own(text) } else { text.to_owned() });
    pieces.collect::<Vec<_>>().join("`")
}

/// The rows that a shape declares. Every row has every key, and values keep the type that they came in.
fn rows(reply: &Datum, shape: &Shape<'_>) -> Vec<Datum> {
    let Some(declared) = &shape.rows else { return Vec::new() };
    let source = declared.path.map_or(reply, |path| reply.at(path));
    let mut rows: Vec<_> = source.items().iter().map(|row| picked(row, declared.columns)).collect();
    if let Some(column) = declared.sort {
        rows.sort_by(|a, b| a.at(column).text().cmp(b.at(column).text()));
    }
    rows
}

/// A path may list alternatives, as in `a|b.a`.
fn picked(datum: &Datum, picks: &[(&str, &str)]) -> Datum {
    object(picks.iter().map(|(name, paths)| (name, paths.split('|').find_map(|path| datum.find(path)))))
}

/// An answer that is an array.
fn list(rows: Vec<Datum>) -> Answer {
    Answer::new().part(Part::table(super::answer::RESULT, rows))
}
