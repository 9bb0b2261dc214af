//! Finding the places where a search body names a field.

use serde_json::{Value, json};

use super::{lucene, one_or_many};
use crate::curated::Object;

/// The queries that only hold others, and the keys under which they do.
const WRAPPERS: [&str; 8] =
    ["bool", "constant_score", "dis_max", "function_score", "script_score", "boosting", "has_child", "has_parent"];
const INNER_QUERIES: [&str; 5] = ["must", "filter", "queries", "query", "positive"];

#[derive(Clone)]
pub struct Clause {
    /// A name or a pattern. `*` stands for the default fields too.
    pub field: String,
    pub kind: Kind,
    /// The one value that it looks for, if there is one.
    pub value: Option<String>,
    /// The clause as a query of its own. Null outside the query.
    pub query: Value,
    /// The path of the nested query or aggregation around it.
    pub nested: Option<String>,
    pub negated: bool,
    /// The search can match without it: a `should` beside a `must`, or a sort that allows for an absent field.
    pub optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Looks for its value as it is.
    Exact,
    /// Looks for the words of its value.
    FullText,
    Range,
    /// Any other condition.
    Other,
    Sort,
    Aggregation,
}

#[derive(Clone, Copy, Default)]
struct Around<'a> {
    nested: Option<&'a str>,
    negated: bool,
    optional: bool,
}

impl Clause {
    /// A short `terms` list as one clause for each of its words, or else the clause itself.
    pub fn alternatives(&self) -> Vec<Self> {
        const LONGEST_TYPED_LIST: usize = 50;
        match self.query["terms"][&self.field].as_array().filter(|values| values.len() <= LONGEST_TYPED_LIST) {
            Some(values) => {
                let one = |value: &Value| Self {
                    value: value.as_str().map(str::to_owned),
                    query: json!({"term": {&self.field: value}}),
                    ..self.clone()
                };
                values.iter().map(one).collect()
            }
            None => vec![self.clone()],
        }
    }
}

pub fn of_body(body: &Object) -> Vec<Clause> {
    let mut found = Found(Vec::new());
    for (key, value) in body {
        match key.as_str() {
            "query" | "post_filter" => found.query(value, Around::default()),
            "aggs" | "aggregations" => found.aggregations(value, Around::default()),
            "sort" => each(value).for_each(|key| found.sort(key)),
            _ => {}
        }
    }
    let is_runtime = |name: &str| {
        body.get("runtime_mappings")
            .is_some_and(|fields| fields.get(name.split('.').next().unwrap_or(name)).or(fields.get(name)).is_some())
    };
    found.0.retain(|clause| !clause.field.is_empty() && !clause.field.starts_with('_') && !is_runtime(&clause.field));
    found.0
}

/// Whether a query says anything about documents. An empty `bool` matches them all without saying so.
pub fn has_condition(query: &Value) -> bool {
    each(query).flat_map(members).any(|(name, inner)| {
        !WRAPPERS.contains(&name.as_str())
            || INNER_QUERIES.iter().chain(&["should", "must_not"]).any(|key| has_condition(&inner[key]))
    })
}

/// The fields that a body asks to see in each hit, unless by pattern.
pub fn wanted_fields(body: &Object) -> Vec<String> {
    let source = body.get("_source").map(|source| source.get("includes").unwrap_or(source));
    let names = source
        .into_iter()
        .chain(body.get("fields"))
        .flat_map(each)
        .filter_map(|item| item.as_str().or(item["field"].as_str()));
    names.filter(|name| !name.contains('*') && !name.starts_with('_')).map(str::to_owned).collect()
}

fn each(value: &Value) -> impl Iterator<Item = &Value> {
    one_or_many(value).iter()
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

struct Found(Vec<Clause>);

impl Found {
    fn query(&mut self, query: &Value, around: Around<'_>) {
        for (name, inner) in each(query).flat_map(members) {
            let kind = match name.as_str() {
                "term" | "terms" | "prefix" | "wildcard" | "regexp" | "fuzzy" => Kind::Exact,
                "match" | "match_phrase" | "match_phrase_prefix" | "match_bool_prefix" | "intervals" => Kind::FullText,
                "range" => Kind::Range,
                "terms_set" => Kind::Other,
                _ => {
                    self.compound(name, inner, around);
                    continue;
                }
            };
            for (field, condition) in members(inner).filter(|(field, _)| *field != "boost" || name != "terms") {
                let only = condition.as_array().filter(|values| values.len() == 1).map(|values| &values[0]);
                let value = [only.unwrap_or(condition), &condition["value"], &condition["query"]]
                    .into_iter()
                    .find_map(Value::as_str);
                self.condition(field, kind, value, json!({name: inner}), around);
            }
        }
    }

    fn compound(&mut self, name: &str, inner: &Value, around: Around<'_>) {
        match name {
            "exists" => self.condition(
                inner["field"].as_str().unwrap_or_default(),
                Kind::Other,
                None,
                json!({name: inner}),
                around,
            ),
            "nested" => self.query(&inner["query"], Around { nested: inner["path"].as_str(), ..around }),
            "multi_match" | "combined_fields" | "simple_query_string" => {
                self.over_fields(json!({name: inner}), inner, around)
            }
            "query_string" => {
                let parsed = lucene::parse(inner["query"].as_str().unwrap_or_default());
                for term in parsed.terms {
                    let alone = json!({"query_string": {"query": term.source}});
                    self.condition(
                        &term.field,
                        term.kind,
                        term.value.as_deref(),
                        alone,
                        Around { negated: around.negated ^ term.negated, ..around },
                    );
                }
                if parsed.has_bare_terms {
                    self.over_fields(json!({name: inner}), inner, around);
                }
            }
            _ if WRAPPERS.contains(&name) => {
                INNER_QUERIES.iter().for_each(|key| self.query(&inner[key], around));
                let only_scores = inner["minimum_should_match"].is_null()
                    && ["must", "filter"].iter().any(|key| each(&inner[key]).any(Value::is_object));
                self.query(&inner["should"], Around { optional: around.optional || only_scores, ..around });
                self.query(&inner["must_not"], Around { negated: !around.negated, ..around });
            }
            _ => {}
        }
    }

    /// A text query that lists its fields, or searches the default ones.
    fn over_fields(&mut self, query: Value, inner: &Value, around: Around<'_>) {
        let listed: Vec<_> =
            each(&inner["fields"]).chain([&inner["default_field"]]).filter_map(Value::as_str).collect();
        for (position, field) in listed.iter().copied().chain(listed.is_empty().then_some("*")).enumerate() {
            let unboosted = field.split('^').next().unwrap_or(field);
            self.condition(
                unboosted,
                Kind::FullText,
                None,
                if position == 0 { query.clone() } else { Value::Null },
                around,
            );
        }
    }

    fn aggregations(&mut self, aggregations: &Value, around: Around<'_>) {
        for (_, definition) in members(aggregations) {
            let nested = match definition.get("reverse_nested").or(definition.get("nested")) {
                Some(scope) => scope["path"].as_str(),
                None => around.nested,
            };
            for (kind, inner) in members(definition) {
                match kind.as_str() {
                    "aggs" | "aggregations" => self.aggregations(inner, Around { nested, ..around }),
                    "composite" => each(&inner["sources"]).for_each(|source| self.aggregations(source, around)),
                    "filter" | "filters" => {
                        let first = self.0.len();
                        let named = members(&inner["filters"]).map(|(_, filter)| filter);
                        named.chain([&inner["filters"], inner]).for_each(|filter| self.query(filter, around));
                        self.0[first..]
                            .iter_mut()
                            .for_each(|clause| (clause.kind, clause.query) = (Kind::Aggregation, Value::Null));
                    }
                    "meta" => {}
                    _ => {
                        let sources = each(&inner["terms"]).chain([inner]);
                        sources
                            .filter_map(|source| source["field"].as_str())
                            .for_each(|field| self.mention(field, Kind::Aggregation, around));
                    }
                }
            }
        }
    }

    fn sort(&mut self, key: &Value) {
        key.as_str().into_iter().for_each(|name| self.mention(name, Kind::Sort, Around::default()));
        for (name, options) in members(key) {
            self.mention(
                name,
                Kind::Sort,
                Around { optional: !options["unmapped_type"].is_null(), ..Around::default() },
            );
        }
    }

    fn mention(&mut self, field: &str, kind: Kind, around: Around<'_>) {
        self.condition(field, kind, None, Value::Null, around);
    }

    fn condition(&mut self, field: &str, kind: Kind, value: Option<&str>, query: Value, around: Around<'_>) {
        let Around { nested, negated, optional } = around;
        self.0.push(Clause {
            field: field.to_owned(),
            kind,
            value: value.map(str::to_owned),
            query,
            nested: nested.map(str::to_owned),
            negated,
            optional,
        });
    }
}
