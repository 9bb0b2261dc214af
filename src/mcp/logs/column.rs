//! A field as something to count by, across indices that may not agree on its type.

use serde_json::{Value, json};

use super::scope::{Scope, all_of, any_of, total};
use crate::mcp::answer::{Datum, fold};
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::fields::{Field, Fields};
use crate::mcp::names;

/// The cluster limits a request line to 4 KB, and escaping takes some of that.
const MOST_INDEX_BYTES: usize = 2000;

pub struct Column {
    pub name: String,
    pub sources: Vec<Source>,
}

/// Where some indices keep a column's exact values.
pub struct Source {
    pub field: String,
    pub kind: String,
    /// Empty where all indices agree.
    pub indices: Vec<String>,
}

impl Column {
    /// It has no source where the field can't be counted.
    pub fn of(fields: &Fields, name: &str) -> Self {
        let kinds = fields.get(name).filter(|_| fields.parent_of_type(name, "nested").is_none());
        let sources = kinds.into_iter().flat_map(|field| &field.0).filter_map(|(kind, with)| {
            // Text with fielddata can be aggregated, but as words, so the sub-field comes first.
            let keyword = fields.keyword_of(name).filter(|_| kind.contains("text") || kind == "search_as_you_type");
            let field = keyword.or(with.aggregatable.then_some(name))?.to_owned();
            Some(Source { field, kind: kind.clone(), indices: with.indices.clone() })
        });
        Self { name: name.to_owned(), sources: sources.collect() }
    }

    /// The query for one value, which a type that can't hold it does not match.
    pub fn equals(&self, value: &str) -> Value {
        any_of(self.sources.iter().map(|source| {
            let indices = (!source.indices.is_empty()).then(|| json!({"terms": {"_index": source.indices}}));
            all_of(indices.into_iter().chain([json!({"match": {&source.field: {"query": value, "lenient": true}}})]))
        }))
    }

    fn uniform_source(&self) -> Option<&Source> {
        self.sources.first().filter(|source| source.indices.is_empty())
    }
}

/// Such as "long", or "keyword in a; long in b".
pub fn types(field: &Field) -> String {
    if field.has_conflict() { field.types_by_index() } else { field.0.keys().cloned().collect() }
}

/// A bucket's value as users know it: `true` and not 1, a date and not its milliseconds.
pub fn key(bucket: &Datum) -> &str {
    bucket.find("key_as_string").unwrap_or(bucket.at("key")).text()
}

pub struct Aggregated {
    /// The reply for all indices.
    pub reply: Datum,
    /// For each column, the aggregations of each group of indices.
    pub columns: Vec<Vec<Datum>>,
}

impl Scope<'_> {
    /// A column that the caller named, with notices of how it is read.
    pub async fn column(&mut self, name: &str) -> Result<Column, Failure> {
        let fields = self.fields.clone();
        if fields.is_flattened(name) {
            let source = Source { field: name.to_owned(), kind: "keyword".to_owned(), indices: Vec::new() };
            return Ok(Column { name: name.to_owned(), sources: vec![source] });
        }
        // Only some indices have the sub-field of a field that is text in only some.
        let parent = fields.owner_of(name).filter(|parent| {
            fields.get(parent).is_some_and(|field| field.has_conflict() && field.is_text())
                && fields.keyword_of(parent) == Some(name)
        });
        let name = parent.unwrap_or(name);
        let field = self.field(name).await?;
        let (types, kinds) = (types(field), field.0.len());
        if let Some(parent) = self.fields.parent_of_type(name, "nested") {
            refuse!("`{name}` lies in the nested field `{parent}`, which takes a search with a nested aggregation.");
        }
        let column = Column::of(&self.fields, name);
        if column.sources.is_empty() {
            refuse!("`{name}` is {types} with no keyword sub-field, so it can't be counted. log_patterns groups text.");
        }
        if let Some(source) = column.sources.iter().find(|source| source.field != name) {
            self.note(format!(
                "`{name}` is text, so its values are read from `{}`, which may lack long ones.",
                source.field
            ));
        }
        if column.sources.len() < kinds {
            let counted = fold::names(column.sources.iter().flat_map(|source| &source.indices).map(String::as_str));
            self.note(format!("Partial: `{name}` is {types}, and can be counted only in {counted}."));
        } else if kinds > 1 {
            self.note(format!("`{name}` is {types}. The results are merged."));
        }
        Ok(column)
    }

    /// Aggregates by each column: in one request, and one more for each type of a field that has several.
    /// `aggs` gives the aggregations for a column's position and its field.
    pub async fn aggregate(
        &mut self,
        query: &Value,
        columns: &[Column],
        aggs: impl Fn(usize, &str) -> Value,
    ) -> Result<Aggregated, Failure> {
        let wrapped = |at: usize, source: &Source| json!({"filter": all_of([]), "aggs": aggs(at, &source.field)});
        let mut body = json!({"size": 0, "query": query, "aggs": {}});
        for (at, column) in columns.iter().enumerate() {
            if let Some(source) = column.uniform_source() {
                body["aggs"][format!("c{at}")] = wrapped(at, source);
            }
        }
        let mut reply = self.search(body).await?;
        let mut shared = reply.remove("aggregations");
        let mut results = Vec::new();
        for (at, column) in columns.iter().enumerate() {
            let mut parts = Vec::from_iter(column.uniform_source().map(|_| shared.remove(&format!("c{at}"))));
            for source in &column.sources {
                for indices in batches(&source.indices) {
                    let body = json!({"size": 0, "query": query, "aggs": {"c": wrapped(at, source)}});
                    let mut part = self.search_in(&indices.join(","), body).await?;
                    self.check_for_alias_filter(query, indices, total(&part)).await?;
                    parts.push(part.remove("aggregations").remove("c"));
                }
            }
            results.push(parts);
        }
        Ok(Aggregated { reply, columns: results })
    }

    /// Naming an alias's indices goes around its filter, which shows as more matches than the alias has there.
    async fn check_for_alias_filter(&mut self, query: &Value, indices: &[String], found: u64) -> Result<(), Failure> {
        let is_named = |index: &String| self.index.split(',').any(|pattern| names::matches(pattern, index));
        if indices.iter().all(is_named) {
            return Ok(());
        }
        let there = all_of([query.clone(), json!({"terms": {"_index": indices}})]);
        if total(&self.search(json!({"size": 0, "query": there})).await?) < found {
            refuse!(
                "the field's type differs among the indices of the filtered alias `{}`, so its counts can't be \
                 merged. Name the indices, and put the alias's filter in query_string.",
                names::short(self.index)
            );
        }
        Ok(())
    }
}

fn batches(indices: &[String]) -> impl Iterator<Item = &[String]> {
    let longest = indices.iter().map(String::len).max().unwrap_or(0);
    indices.chunks((MOST_INDEX_BYTES / (longest + 3)).max(1))
}
