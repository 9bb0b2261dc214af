//! Getting enough candidates from one way of scoring.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::filters::Filters;
use crate::mcp::failure::Failure;
use crate::mcp::knowledge::collection::{Collection, Passage};
use crate::mcp::knowledge::fields::Role;

/// Twice the largest `limit`.
pub const POOL: usize = 100;

pub struct Retriever<'a> {
    pub collection: &'a Collection<'a>,
    pub filters: &'a Filters,
    pub limit: usize,
}

#[derive(Default)]
pub struct Retrieved {
    pub passages: Vec<Passage>,
    pub notices: Vec<String>,
}

pub fn within(query: &Value, filter: Vec<Value>) -> Value {
    json!({"bool": {"must": query, "filter": filter}})
}

impl Retriever<'_> {
    /// The best passages by a query, which is built around the filters.
    pub async fn candidates(&self, query: impl Fn(Vec<Value>) -> Value) -> Result<Retrieved, Failure> {
        let mut retrieved = Retrieved::default();
        self.add(&mut retrieved, json!({"query": query(self.filters.queries())})).await?;
        if retrieved.passages.len() < POOL {
            return Ok(retrieved);
        }
        // A few long documents, or the same pages for other versions, may have crowded out the rest.
        let documents = retrieved.passages.iter().map(Passage::doc_id).collect::<HashSet<_>>().len();
        if let Some(field) = self.collection.exact(Role::DocId).filter(|_| documents < self.limit) {
            let body = json!({"query": query(self.filters.queries()), "collapse": {"field": field}});
            self.add(&mut retrieved, body).await?;
        }
        if let Some(version) = self.filters.preferred_query() {
            let filter = [self.filters.queries(), vec![version.clone()]].concat();
            self.add(&mut retrieved, json!({"query": query(filter)})).await?;
        }
        Ok(retrieved)
    }

    async fn add(&self, retrieved: &mut Retrieved, mut body: Value) -> Result<(), Failure> {
        body["size"] = POOL.into();
        body["track_total_hits"] = false.into();
        let mut found = self.collection.search(body, &[Role::DocId, Role::Versions, Role::Flags]).await?;
        found.passages.retain(|new| retrieved.passages.iter().all(|known| known.id != new.id));
        retrieved.passages.extend(found.passages);
        retrieved.notices.extend(found.notices);
        Ok(())
    }
}
