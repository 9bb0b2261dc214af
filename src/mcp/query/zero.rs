//! Why a query, or one clause of it, matches nothing. A probe that fails says nothing.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Clause, Inspection, Kind};
use crate::api;
use crate::mcp::answer::Datum;
use crate::mcp::fields::Fields;
use crate::mcp::{hits, names, partial};

pub const MOST_PROBED_CLAUSES: usize = 8;
/// The cluster's limit on a regular expression is 1,000 characters, and each letter becomes four.
const LONGEST_PROBED_VALUE: usize = 200;

/// What one clause finds by itself.
pub enum Verdict {
    Matches,
    /// Nothing, because of how it is written.
    Slip(String),
    /// Nothing, because of what the data holds.
    Empty(String),
    Unknown,
}

/// `is_explained` says that a field was already found to be unusable.
pub async fn explain(inspection: &Inspection<'_>, fields: &Fields, is_explained: bool) -> Vec<String> {
    match matches(inspection, &json!({"match_all": {}})).await {
        Some(true) => {}
        Some(false) => return vec![format!("`{}` holds no searchable documents.", names::short(inspection.index))],
        None => return Vec::new(),
    }
    if let Some(query) = &inspection.scored_query
        && matches(inspection, query).await == Some(true)
    {
        return vec!["Documents meet the query, but none reaches `min_score`.".to_owned()];
    }
    let conditions: Vec<_> =
        inspection.clauses.iter().filter(|clause| !clause.query.is_null() && !clause.optional).collect();
    let positive: Vec<_> =
        conditions.iter().copied().filter(|clause| !clause.negated && can_match(clause, fields)).collect();
    let verdicts =
        join_all(positive.iter().take(MOST_PROBED_CLAUSES).map(|clause| probe(inspection, fields, clause))).await;

    let all_match_alone =
        verdicts.len() == positive.len() && verdicts.iter().all(|verdict| matches!(verdict, Verdict::Matches));
    let mut notices = Vec::new();
    for verdict in verdicts {
        if let Verdict::Slip(notice) | Verdict::Empty(notice) = verdict {
            notices.push(notice);
        }
    }
    if notices.is_empty() && !is_explained {
        let sentence = match conditions.len() {
            2.. if all_match_alone => "No single condition is empty, but no document meets them all.",
            _ => "The index holds documents, and none meets the query.",
        };
        notices.push(sentence.to_owned());
    }
    notices
}

pub fn can_match(clause: &Clause, fields: &Fields) -> bool {
    let exists = clause.field == "*" || fields.matching(&clause.field).next().is_some();
    exists && (clause.nested.is_some() || fields.nested_path(&clause.field).is_none())
}

pub async fn probe(inspection: &Inspection<'_>, fields: &Fields, clause: &Clause) -> Verdict {
    match matches(inspection, &within_nested(clause, &clause.query)).await {
        Some(true) => return Verdict::Matches,
        Some(false) => {}
        None => return Verdict::Unknown,
    }
    let name = &clause.field;
    let verdict = match (clause.kind, fields.get(name), &clause.value) {
        (_, Some(field), _) if field.is_parent() && clause.kind != Kind::Other => {
            Some(Verdict::Slip(format!("`{name}` is an object: query one of the fields inside it.")))
        }
        (Kind::Range, Some(field), _) if !field.is_text() && !field.is("keyword") && clause.nested.is_none() => {
            bounds(inspection, name).await.map(Verdict::Empty)
        }
        (Kind::Exact, Some(field), _) if field.is_text() => {
            let exact = fields.keyword_of(name).map(|keyword| format!(", or `{keyword}` for the exact value"));
            let cause = "is analysed text, so a term-level query meets single words, mostly in lower case";
            Some(Verdict::Slip(format!("`{name}` {cause}. Use match{}.", exact.unwrap_or_default())))
        }
        (Kind::Exact | Kind::FullText, Some(field), Some(value)) if field.is("keyword") => {
            match other_spelling(inspection, clause, value).await {
                Some(notice) => Some(Verdict::Slip(notice)),
                None => ignored_values(inspection, name, value).await.map(Verdict::Empty),
            }
        }
        _ => None,
    };
    verdict.unwrap_or_else(|| {
        let alone =
            clause.query["query_string"]["query"].as_str().map_or_else(|| clause.query.to_string(), str::to_owned);
        Verdict::Empty(format!("No document matches {} even by itself.", names::short(&alone)))
    })
}

pub async fn matches(inspection: &Inspection<'_>, query: &Value) -> Option<bool> {
    let reply = search(inspection, json!({"size": 0, "terminate_after": 1, "query": query})).await?;
    let found = hits::total(&reply)? > 0;
    (found || partial::notices(&reply).is_empty()).then_some(found)
}

async fn bounds(inspection: &Inspection<'_>, field: &str) -> Option<String> {
    let reply = search(
        inspection,
        json!({"size": 0, "aggs": {"min": {"min": {"field": field}}, "max": {"max": {"field": field}}}}),
    )
    .await?;
    let [min, max] = ["aggregations.min", "aggregations.max"]
        .map(|path| reply.at(path))
        .map(|bound| bound.find("value_as_string").unwrap_or(bound.at("value")).text());
    Some(match min {
        "" => format!("No document has a value in `{field}`."),
        _ => format!("No `{field}` lies in that range: its values run from {min} to {max}."),
    })
}

/// Looks for the value in another case. A regular expression does that on every 7.x.
async fn other_spelling(inspection: &Inspection<'_>, clause: &Clause, value: &str) -> Option<String> {
    let any_case = |c: char| match (c.to_lowercase().to_string(), c.to_uppercase().to_string()) {
        (lower, upper) if lower != upper => format!("({lower}|{upper})"),
        _ if c.is_ascii_digit() => c.to_string(),
        _ => format!("\\{c}"),
    };
    let name = &clause.field;
    let pattern: String =
        Some(value).filter(|value| value.len() <= LONGEST_PROBED_VALUE)?.chars().map(any_case).collect();
    let query = within_nested(clause, &json!({"regexp": {name: pattern}}));
    let reply = search(
        inspection,
        json!({"size": 1, "terminate_after": 1, "query": query, "_source": false, "docvalue_fields": [name]}),
    )
    .await?;
    let stored = reply.find("hits.hits.0")?.at("fields").at(name).items().iter().map(Datum::text);
    let spelling = stored.into_iter().find(|stored| stored.to_lowercase() == value.to_lowercase());
    let stored = spelling.map_or("it in another case".to_owned(), |spelling| format!("{spelling:?}"));
    Some(format!("`{name}` is case-sensitive: it holds {stored}, not {value:?}."))
}

/// A value past `ignore_above` is stored and not indexed. Only later minors of 7.x record that.
async fn ignored_values(inspection: &Inspection<'_>, name: &str, value: &str) -> Option<String> {
    matches(inspection, &json!({"term": {"_ignored": name}})).await?.then(|| {
        format!(
            "No indexed value of `{name}` is {:?}. Some were too long to index (ignore_above), and no query on it finds those.",
            names::short(value)
        )
    })
}

async fn search(inspection: &Inspection<'_>, body: Value) -> Option<Datum> {
    inspection.context.datum(api::search().index(inspection.index).timeout("2s").body(&body)).await.ok()
}

pub fn within_nested(clause: &Clause, query: &Value) -> Value {
    clause.nested.as_ref().map_or_else(|| query.clone(), |path| json!({"nested": {"path": path, "query": query}}))
}
