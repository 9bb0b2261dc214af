//! The arguments that narrow a search, and what to say when nothing is left.

use serde_json::{Value, json};

use crate::mcp::answer::counted;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::knowledge::collection::Collection;
use crate::mcp::knowledge::dates::period;
use crate::mcp::knowledge::fields::Role;
use crate::mcp::knowledge::version::Version;
use crate::mcp::names;
use crate::tools::SearchKnowledgeInput;

const LISTED_VALUES: usize = 12;

pub struct Filters {
    all: Vec<Filter>,
    /// The version to rank first, and its query.
    preferred: Option<(Version, Value)>,
}

struct Filter {
    /// As the caller wrote it.
    label: String,
    role: Role,
    query: Value,
}

impl Filters {
    pub fn new(collection: &Collection<'_>, input: &SearchKnowledgeInput) -> Result<Self, Failure> {
        let (mut all, mut preferred) = (Vec::new(), None);
        let mut add = |argument: &str, value: &str, role, query| {
            all.push(Filter { label: format!("{argument}={:?}", names::short(value)), role, query });
        };
        for (role, value) in [(Role::Source, &input.source), (Role::SourceType, &input.source_type)] {
            if let Some(value) = value {
                add(role.name(), value, role, json!({"term": {collection.required(role)?: value}}));
            }
        }
        let mut bounds = Vec::new();
        for (argument, value, bound) in [("date_from", &input.date_from, "gte"), ("date_to", &input.date_to, "lte")] {
            let Some(value) = value else { continue };
            let Some((first, last)) = period(value) else {
                refuse!("`{argument}` is {:?}, not a date such as 2024-03-31, 2024-03 or 2024.", names::short(value))
            };
            let day = if bound == "gte" { first } else { last };
            let range = json!({bound: format!("{day}||/d"), "format": "yyyy-MM-dd"});
            add(argument, value, Role::Date, json!({"range": {collection.required(Role::Date)?: range}}));
            bounds.push(day);
        }
        if !bounds.is_sorted() {
            refuse!("`date_from` is after `date_to`.");
        }
        if let Some(name) = &input.version {
            let version = Version::new(name);
            if input.version_mode == "filter" {
                add("version", name, Role::Versions, version.query(collection.required(Role::Versions)?));
            } else {
                let query =
                    collection.exact(Role::Versions).map_or(json!({"match_none": {}}), |field| version.query(field));
                preferred = Some((version, query));
            }
        }
        Ok(Self { all, preferred })
    }

    pub fn queries(&self) -> Vec<Value> {
        self.all.iter().map(|filter| filter.query.clone()).collect()
    }

    pub fn preferred_version(&self) -> Option<&Version> {
        self.preferred.as_ref().map(|(version, _)| version)
    }

    pub fn preferred_query(&self) -> Option<&Value> {
        self.preferred.as_ref().map(|(_, query)| query)
    }

    /// Why a search found nothing.
    pub async fn explain_empty(&self, collection: &Collection<'_>, by_words: &Value) -> Result<String, Failure> {
        let everything = json!({"match_all": {}});
        let together = json!({"bool": {"filter": self.queries()}});
        let queries = [vec![everything.clone(), by_words.clone(), together], self.queries()].concat();
        let counts = collection.count(&everything, &queries).await?;
        let (passages, unfiltered, passing) = (counts[0], counts[1], counts[2]);
        if passages == 0 {
            return Ok("No results: the collection is empty.".to_owned());
        }
        if self.all.is_empty() || (unfiltered == 0 && passing > 0) {
            let cause = if self.all.is_empty() { "" } else { ", with or without the filters" };
            return Ok(format!("No results: no passage has the question's words{cause}. Try other words."));
        }
        let mut notice = format!(
            "No results: the filters emptied it. Without them the question's words are in {}.",
            counted(unfiltered, "passage")
        );
        for (filter, count) in self.all.iter().zip(&counts[3..]) {
            notice += &format!(" {} keeps {count} of {}", filter.label, counted(passages, "passage"));
            if *count == 0 && filter.role != Role::Date {
                notice += &format!(" (commonest values: {})", values(collection, filter.role).await?);
            }
            notice.push('.');
        }
        Ok(notice)
    }
}

async fn values(collection: &Collection<'_>, role: Role) -> Result<String, Failure> {
    let terms = json!({"field": collection.required(role)?, "size": LISTED_VALUES});
    let reply = collection.search(json!({"size": 0, "aggs": {"values": {"terms": terms}}}), &[]).await?.reply;
    let buckets = reply.at("aggregations.values.buckets").items();
    let values: Vec<_> = buckets.iter().map(|bucket| format!("{:?}", names::short(bucket.at("key").text()))).collect();
    Ok(if values.is_empty() { "none".to_owned() } else { values.join(", ") })
}
