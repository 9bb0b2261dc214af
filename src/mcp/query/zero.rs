//! Why nothing matched. These probes run only then, and a probe that fails says nothing.

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Clause, Inspection, Kind};
use crate::api;
use crate::mcp::answer::{Datum, fold};
use crate::mcp::context::Context;
use crate::mcp::fields::Fields;
use crate::mcp::{names, partial};

const MOST_PROBED_CLAUSES: usize = 8;
/// The cluster's limit on a regular expression is 1,000 characters, and each letter becomes four.
const LONGEST_PROBED_VALUE: usize = 200;

/// Hidden and forbidden indices look like absent ones, so this never says that none exists.
pub async fn no_index(context: &Context<'_>, index: &str) -> String {
    #[derive(Deserialize)]
    struct Row {
        index: String,
    }
    let rows: Vec<Row> = context.json(api::cat::indices().format("json").h("index")).await.unwrap_or_default();
    let visible = || rows.iter().map(|row| row.index.as_str()).filter(|name| !name.starts_with('.'));
    let series = fold::series(visible(), |name| name);
    let patterns: Vec<_> = series
        .iter()
        .map(|series| series.name.split_once('{').map_or(series.name.clone(), |(prefix, _)| format!("{prefix}*")))
        .collect();
    let hint = match names::nearest(index, patterns.iter().map(String::as_str).chain(visible())) {
        Some(nearest) if names::matches(index, nearest) => format!(" `{nearest}` may be closed."),
        Some(nearest) => format!(" Did you mean `{nearest}`?"),
        None if rows.is_empty() => String::new(),
        None => " list_indices shows the names.".to_owned(),
    };
    format!("No index that you may read matches `{}`.{hint}", names::short(index))
}

/// `is_explained` says that a field was already found to be unusable.
pub async fn explain(inspection: &Inspection<'_>, fields: &Fields, is_explained: bool) -> Vec<String> {
    let prober = Prober { inspection, fields };
    match prober.matches(&json!({"match_all": {}})).await {
        Some(true) => {}
        Some(false) => return vec![format!("`{}` holds no searchable documents.", names::short(inspection.index))],
        None => return Vec::new(),
    }
    let conditions: Vec<_> = inspection.clauses.iter().filter(|clause| !clause.query.is_null()).collect();
    let positive: Vec<_> =
        conditions.iter().copied().filter(|clause| !clause.negated && can_match(clause, fields)).collect();
    let verdicts = join_all(positive.iter().take(MOST_PROBED_CLAUSES).map(|clause| prober.why_empty(clause))).await;

    let all_match_alone =
        verdicts.len() == positive.len() && verdicts.iter().all(|verdict| matches!(verdict, Some(None)));
    let mut notices: Vec<_> = verdicts.into_iter().flatten().flatten().collect();
    if notices.is_empty() && !is_explained {
        let sentence = match conditions.len() {
            2.. if all_match_alone => "No single condition is empty, but no document meets them all.",
            _ => "The index holds documents, and none meets the query.",
        };
        notices.push(sentence.to_owned());
    }
    notices
}

fn can_match(clause: &Clause, fields: &Fields) -> bool {
    let exists = clause.field == "*" || fields.matching(&clause.field).next().is_some();
    exists && (clause.nested.is_some() || fields.parent_of_type(&clause.field, "nested").is_none())
}

struct Prober<'a> {
    inspection: &'a Inspection<'a>,
    fields: &'a Fields,
}

impl Prober<'_> {
    /// `None` if unknown, and `Some(None)` if the clause matches something by itself.
    async fn why_empty(&self, clause: &Clause) -> Option<Option<String>> {
        if self.matches(&within_nested(clause, &clause.query)).await? {
            return Some(None);
        }
        let (name, field) = (&clause.field, self.fields.get(&clause.field));
        let reason = match (clause.kind, field, &clause.value) {
            (_, Some(field), _) if field.is_parent() && clause.kind != Kind::Other => {
                Some(format!("`{name}` is an object: query one of the fields inside it."))
            }
            (Kind::Range, Some(field), _) if !field.is_text() && !field.is("keyword") && clause.nested.is_none() => {
                self.bounds(name).await
            }
            (Kind::Exact, Some(field), _) if field.is_text() => {
                let exact = self.fields.keyword_of(name).map(|keyword| format!(", or `{keyword}` for the exact value"));
                Some(format!(
                    "`{name}` is analysed text, so a term-level query meets single words, mostly in lower case. Use match{}.",
                    exact.unwrap_or_default()
                ))
            }
            (Kind::Exact | Kind::FullText, Some(field), Some(value)) if field.is("keyword") => {
                self.other_spelling(clause, value).await
            }
            _ => None,
        };
        let alone =
            clause.query["query_string"]["query"].as_str().map_or_else(|| clause.query.to_string(), str::to_owned);
        Some(Some(reason.unwrap_or_else(|| format!("No document matches {} even by itself.", names::short(&alone)))))
    }

    async fn matches(&self, query: &Value) -> Option<bool> {
        let reply = self.search(json!({"size": 0, "terminate_after": 1, "query": query})).await?;
        let found = reply.at("hits.total.value").count()? > 0;
        (found || partial::notices(&reply).is_empty()).then_some(found)
    }

    async fn bounds(&self, field: &str) -> Option<String> {
        let reply = self
            .search(json!({"size": 0, "aggs": {"min": {"min": {"field": field}}, "max": {"max": {"field": field}}}}))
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
    async fn other_spelling(&self, clause: &Clause, value: &str) -> Option<String> {
        let any_case = |c: char| match (c.to_lowercase().to_string(), c.to_uppercase().to_string()) {
            (lower, upper) if lower != upper => format!("({lower}|{upper})"),
            _ if c.is_ascii_digit() => c.to_string(),
            _ => format!("\\{c}"),
        };
        let name = &clause.field;
        let pattern: String =
            Some(value).filter(|value| value.len() <= LONGEST_PROBED_VALUE)?.chars().map(any_case).collect();
        let query = within_nested(clause, &json!({"regexp": {name: pattern}}));
        let reply = self
            .search(
                json!({"size": 1, "terminate_after": 1, "query": query, "_source": false, "docvalue_fields": [name]}),
            )
            .await?;
        let stored = reply.find("hits.hits.0")?.at("fields").at(name).items().iter().map(Datum::text);
        let spelling = stored.into_iter().find(|stored| stored.to_lowercase() == value.to_lowercase());
        let stored = spelling.map_or("it in another case".to_owned(), |spelling| format!("{spelling:?}"));
        Some(format!("`{name}` is case-sensitive: it holds {stored}, not {value:?}."))
    }

    async fn search(&self, body: Value) -> Option<Datum> {
        self.inspection.context.datum(api::search().index(self.inspection.index).timeout("2s").body(&body)).await.ok()
    }
}

fn within_nested(clause: &Clause, query: &Value) -> Value {
    clause.nested.as_ref().map_or_else(|| query.clone(), |path| json!({"nested": {"path": path, "query": query}}))
}
