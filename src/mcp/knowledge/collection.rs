//! The index as the tools read it, whoever made it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Knowledge;
use super::embedding::Embedder;
use super::fields::{FieldNames, Role};
use super::format::{Embedding, Mappings};
use crate::api;
use crate::mcp::answer::{Datum, record};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::{hits, names, partial};

pub struct Collection<'a> {
    context: &'a Context<'a>,
    pub index: &'a str,
    pub embedder: Option<&'a Embedder>,
    pub fields: FieldNames,
    /// The fields that hold exact values: the field itself, or its keyword sub-field.
    exact: FieldNames,
    /// None where the index has no vectors.
    pub vectors: Option<Vectors>,
    /// It has the stored format.
    pub is_ingested: bool,
}

pub enum Vectors {
    Bytes(Embedding),
    Dense,
    Knn,
    /// The cluster embeds the question itself.
    Semantic,
}

/// A document of the index, by role.
pub struct Passage {
    pub id: String,
    pub routing: Option<String>,
    pub score: f64,
    values: BTreeMap<Role, Datum>,
}

pub struct Found {
    pub passages: Vec<Passage>,
    /// What is partial about it.
    pub notices: Vec<String>,
    /// All but the hits.
    pub reply: Datum,
}

impl<'a> Collection<'a> {
    pub async fn open(context: &'a Context<'a>) -> Result<Self, Failure> {
        let Some(Knowledge { index, fields, embedder }) = context.knowledge else {
            refuse!("knowledge search needs ES_KNOWLEDGE_INDEX.")
        };
        let stored = FieldNames::of_stored_format();
        let mut collection = Self {
            context,
            index,
            embedder: embedder.as_ref(),
            fields: fields.clone().unwrap_or_else(|| stored.clone()),
            exact: stored,
            vectors: None,
            is_ingested: fields.is_none(),
        };
        if collection.is_ingested {
            collection.read_manifest().await?
        } else {
            collection.read_fields().await?
        }
        Ok(collection)
    }

    async fn read_manifest(&mut self) -> Result<(), Failure> {
        let index = self.index;
        let mappings: Mappings = match self.context.json(api::indices::get_mapping().index(index)).await {
            Err(failure) if failure.missing_index().is_some() => {
                refuse!("the knowledge index `{index}` does not exist. `es7-mcp ingest PATH` creates it.")
            }
            mappings => mappings?,
        };
        let Some(manifest) = mappings.manifest()? else {
            refuse!("`{index}` was not made by `es7-mcp ingest`. To search it, name its fields in ES_KNOWLEDGE_FIELDS.")
        };
        self.vectors = manifest.embedding.map(Vectors::Bytes);
        Ok(())
    }

    async fn read_fields(&mut self) -> Result<(), Failure> {
        let index = self.index;
        let known = self.context.fields(index, self.fields.0.values().map(String::as_str)).await?;
        if known.indices.len() > 1 {
            refuse!("`{index}` stands for several indices, whose ids may clash. ES_KNOWLEDGE_INDEX must name one.");
        }
        self.exact.0.clear();
        for (role, name) in &self.fields.0 {
            let Some(field) = known.get(name) else {
                let all = self.context.fields_now(index, "*").await?;
                let hint = names::did_you_mean(name, all.names());
                refuse!("ES_KNOWLEDGE_FIELDS names `{name}`, which `{index}` does not have.{hint}")
            };
            let exact = if field.is_text() { known.keyword_of(name) } else { Some(name.as_str()) };
            self.exact.0.extend(exact.map(|exact| (*role, exact.to_owned())));
            if *role == Role::Vector {
                self.vectors = Some(match () {
                    () if field.is("dense_vector") => Vectors::Dense,
                    () if field.is("knn_vector") => Vectors::Knn,
                    // Newer clusters report semantic_text as text.
                    () if field.is("semantic_text") || field.is("text") => Vectors::Semantic,
                    () => refuse!("`{name}` is no dense_vector, knn_vector or semantic_text field."),
                });
            }
        }
        Ok(())
    }

    pub fn exact(&self, role: Role) -> Option<&str> {
        self.exact.get(role)
    }

    /// The field to filter on, for an argument that needs it.
    pub fn required(&self, role: Role) -> Result<&str, Failure> {
        let lacking =
            || format!("this collection has no keyword or date field for `{}`, so leave that out.", role.name());
        self.exact(role).ok_or_else(|| Failure::new(lacking()))
    }

    /// Runs a search, and reads these roles of its hits.
    pub async fn search(&self, mut body: Value, roles: &[Role]) -> Result<Found, Failure> {
        let fields: Vec<_> = roles.iter().filter_map(|role| Some((*role, self.fields.get(*role)?))).collect();
        body["_source"] = if fields.is_empty() { false.into() } else { fields.iter().map(|(_, name)| *name).collect() };
        // One copy of the shard answers every step, since copies can score differently.
        let mut reply =
            self.context.datum(api::search().index(self.index).preference(hits::PREFERENCE).body(&body)).await?;
        let notices = partial::notices(&reply);
        let passage = |hit: &Datum| Passage {
            id: hit.at("_id").text().to_owned(),
            routing: hit.find("_routing").map(|routing| routing.text().to_owned()),
            score: hit.at("_score").number().unwrap_or_default(),
            values: fields.iter().map(|(role, name)| (*role, hit.at("_source").at(name).clone())).collect(),
        };
        reply.find("hits.hits").ok_or_else(|| Failure::lacking("hits"))?;
        let passages = hits::take(&mut reply).iter().map(passage).collect();
        Ok(Found { passages, notices, reply })
    }

    /// These passages, with all that an answer shows of them.
    pub async fn read(&self, ids: &[&str]) -> Result<Found, Failure> {
        let roles: Vec<_> = self.fields.0.keys().copied().filter(|role| *role != Role::Vector).collect();
        self.search(json!({"query": {"ids": {"values": ids}}, "size": ids.len()}), &roles).await
    }

    /// How many passages match each query, within `scope`.
    pub async fn count(&self, scope: &Value, queries: &[Value]) -> Result<Vec<u64>, Failure> {
        let body = json!({"size": 0, "query": scope, "aggs": {"each": {"filters": {"filters": queries}}}});
        let reply = self.search(body, &[]).await?.reply;
        let buckets = reply.at("aggregations.each.buckets");
        Ok((0..queries.len()).map(|at| buckets.at(&format!("{at}.doc_count")).count().unwrap_or(0)).collect())
    }
}

impl Passage {
    pub fn value(&self, role: Role) -> &Datum {
        self.values.get(&role).unwrap_or(&Datum::Null)
    }

    /// Any field may hold one value or several.
    pub fn list(&self, role: Role) -> impl Iterator<Item = &str> {
        let value = self.value(role);
        value.items().iter().chain([value]).map(Datum::text).filter(|text| !text.is_empty())
    }

    pub fn joined(&self, role: Role, separator: &str) -> Option<String> {
        Some(self.list(role).collect::<Vec<_>>().join(separator)).filter(|text| !text.is_empty())
    }

    pub fn text(&self) -> String {
        self.joined(Role::Text, "\n\n").unwrap_or_default()
    }

    /// In an index with no documents of several passages, each passage is one.
    pub fn doc_id(&self) -> &str {
        self.list(Role::DocId).next().unwrap_or(&self.id)
    }

    /// What is needed to judge and to cite its document.
    pub fn citation(&self) -> Datum {
        let list = |role| Some(self.list(role).collect::<Datum>()).filter(|list| !list.items().is_empty());
        record! {
            "doc_id" => self.doc_id(),
            "title" => self.joined(Role::Title, " "),
            "date" => self.joined(Role::Date, " "),
            "versions" => list(Role::Versions),
            "source" => self.joined(Role::Source, ", "),
            "source_type" => self.joined(Role::SourceType, ", "),
            "flags" => list(Role::Flags),
            "url" => self.list(Role::Url).next(),
        }
    }
}
