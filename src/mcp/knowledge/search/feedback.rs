//! Pseudo-relevance feedback: scoring the candidates by their likeness to the best of them.

use futures_util::future::try_join;
use serde_json::{Value, json};

use super::rank::{Candidate, Ranking};
use super::retrieve::POOL;
use crate::mcp::failure::Failure;
use crate::mcp::knowledge::collection::{Collection, Passage, Vectors};
use crate::mcp::knowledge::fields::Role;
use crate::mcp::knowledge::format::{VECTOR_SCALE, Vector, similarity_script};

const EXAMPLES: usize = 5;
const TERMS_PER_EXAMPLE: usize = 25;

pub async fn apply(collection: &Collection<'_>, ranking: &mut Ranking) -> Result<(), Failure> {
    let candidates = ranking.candidates();
    let examples = &candidates[..candidates.len().min(EXAMPLES)];
    let by_vectors = async {
        match collection.vectors {
            Some(Vectors::Bytes(_)) if ranking.has_meaning() => by_vectors(collection, examples, candidates).await,
            _ => Ok(Vec::new()),
        }
    };
    let (by_words, by_vectors) = try_join(by_words(collection, examples, candidates), by_vectors).await?;
    ranking.add_feedback(by_words, by_vectors);
    Ok(())
}

/// A weak example says little about what was asked.
fn weight(example: &Candidate) -> f64 {
    example.shares.total().powi(2)
}

fn ids(candidates: &[Candidate]) -> Value {
    json!({"ids": {"values": candidates.iter().map(|candidate| &candidate.passage.id).collect::<Vec<_>>()}})
}

async fn by_words(
    collection: &Collection<'_>,
    examples: &[Candidate],
    all: &[Candidate],
) -> Result<Vec<Passage>, Failure> {
    let like = examples.iter().map(|example| {
        let mut passage = json!({"_index": collection.index, "_id": example.passage.id});
        if let Some(routing) = &example.passage.routing {
            passage["routing"] = routing.as_str().into();
        }
        json!({"more_like_this": {
            "fields": [collection.fields.get(Role::Text)], "like": [passage], "include": true,
            "max_query_terms": TERMS_PER_EXAMPLE, "min_term_freq": 1, "min_doc_freq": 2, "minimum_should_match": "1",
            "boost_terms": 1, "boost": weight(example),
        }})
    });
    let query = json!({"bool": {"should": like.collect::<Vec<_>>(), "filter": ids(all)}});
    Ok(collection.search(json!({"query": query, "size": all.len()}), &[]).await?.passages)
}

async fn by_vectors(
    collection: &Collection<'_>,
    examples: &[Candidate],
    all: &[Candidate],
) -> Result<Vec<Passage>, Failure> {
    let mut centre = Vec::new();
    for stored in collection.search(json!({"query": ids(examples)}), &[Role::Vector]).await?.passages {
        let weight = examples.iter().find(|example| example.passage.id == stored.id).map_or(0.0, weight);
        let vector = Vector::decode(stored.value(Role::Vector).text());
        centre.resize(centre.len().max(vector.len()), 0.0);
        centre.iter_mut().zip(vector).for_each(|(sum, value)| *sum += weight as f32 * value);
    }
    let scope = json!({"bool": {"filter": [ids(all), {"exists": {"field": VECTOR_SCALE}}]}});
    let query = json!({"script_score": {"query": scope, "script": similarity_script(&centre)}});
    Ok(collection.search(json!({"query": query, "size": POOL}), &[]).await?.passages)
}
