//! Scoring by vectors. Where that can't be done, a notice says why and the keywords answer alone.

use std::time::Duration;

use serde_json::{Value, json};

use super::keyword::Question;
use super::retrieve::{Retrieved, Retriever, within};
use crate::mcp::answer::counted;
use crate::mcp::failure::Failure;
use crate::mcp::knowledge::collection::Vectors;
use crate::mcp::knowledge::embedding::{Fault, HOW_TO_CONFIGURE};
use crate::mcp::knowledge::fields::Role;
use crate::mcp::knowledge::format::{VECTOR_SCALE, similarity_script};

/// How long a search waits for the question's vector.
const PATIENCE: Duration = Duration::from_secs(10);

enum Obstacle {
    /// Keywords can still answer.
    Unavailable(String),
    WrongModel(Failure),
}

pub async fn retrieve(retriever: &Retriever<'_>, question: &Question<'_>) -> Result<Retrieved, Failure> {
    match attempt(retriever, question.text).await {
        Ok(retrieved) => Ok(retrieved),
        Err(Obstacle::WrongModel(failure)) => Err(failure),
        Err(Obstacle::Unavailable(reason)) => {
            let notice = format!("Searched by keyword only: {}.", reason.trim_end_matches('.'));
            Ok(Retrieved { passages: Vec::new(), notices: vec![notice] })
        }
    }
}

async fn attempt(retriever: &Retriever<'_>, question: &str) -> Result<Retrieved, Obstacle> {
    let collection = retriever.collection;
    let (Some(vectors), Some(field)) = (&collection.vectors, collection.fields.get(Role::Vector)) else {
        return Err(Obstacle::Unavailable("the index has no vectors".to_owned()));
    };
    let by_script = async |present: &str, script: Value| {
        let query = |mut filter: Vec<Value>| {
            filter.push(json!({"exists": {"field": present}}));
            json!({"script_score": {"query": {"bool": {"filter": filter}}, "script": script}})
        };
        retriever.candidates(query).await
    };
    Ok(match vectors {
        Vectors::Bytes(_) => {
            let mut retrieved = by_script(VECTOR_SCALE, similarity_script(&embed(retriever, question).await?)).await?;
            // A cosine of 0 or less says that the two have nothing in common.
            retrieved.passages.retain(|passage| passage.score > 1.0);
            let lacking = json!({"bool": {"must_not": {"exists": {"field": VECTOR_SCALE}}}});
            if let [count @ (1..)] = collection.count(&lacking, &[json!({"match_all": {}})]).await?[..] {
                let count = counted(count, "passage");
                retrieved.notices.push(format!("Partial: {count} with no vector yet can be found by keyword only."));
            }
            retrieved
        }
        Vectors::Dense => {
            let params = json!({"question": embed(retriever, question).await?, "field": field});
            let script = |field: &str| json!({"source": format!("Math.max(0.0, 1.0 + cosineSimilarity(params.question, {field}))"), "params": params});
            match by_script(field, script("params.field")).await {
                // Before 7.6 the function takes the field's values, not its name.
                Err(failure) if failure.status() == Some(400) => {
                    by_script(field, script("doc[params.field]")).await.map_err(|_| failure)?
                }
                retrieved => retrieved?,
            }
        }
        Vectors::Knn => {
            let vector = embed(retriever, question).await?;
            let params = json!({"field": field, "query_value": vector, "space_type": "cosinesimil"});
            by_script(field, json!({"lang": "knn", "source": "knn_score", "params": params})).await?
        }
        Vectors::Semantic => {
            let query = json!({"semantic": {"field": field, "query": question}});
            retriever.candidates(|filter| within(&query, filter)).await?
        }
    })
}

async fn embed(retriever: &Retriever<'_>, question: &str) -> Result<Vec<f32>, Obstacle> {
    let Some(embedder) = retriever.collection.embedder else {
        return Err(Obstacle::Unavailable(format!("no embedding model is configured ({HOW_TO_CONFIGURE})")));
    };
    let recorded = match &retriever.collection.vectors {
        Some(Vectors::Bytes(embedding)) => Some(embedding),
        _ => None,
    };
    let work = async {
        if let Some(recorded) = recorded {
            recorded.check_model(embedder.model().await?).map_err(Obstacle::WrongModel)?;
        }
        let vector = embedder.embed(&[question.to_owned()]).await?.concat();
        recorded.map_or(Ok(()), |recorded| recorded.check_vector(&vector)).map_err(Obstacle::WrongModel)?;
        Ok(vector)
    };
    let late = |_| Obstacle::Unavailable(format!("the embedding model did not answer in {} s", PATIENCE.as_secs()));
    tokio::time::timeout(PATIENCE, work).await.map_err(late)?
}

impl From<Fault> for Obstacle {
    fn from(fault: Fault) -> Self {
        Self::Unavailable(fault.to_string())
    }
}

impl From<Failure> for Obstacle {
    fn from(failure: Failure) -> Self {
        let cause = failure.api().map_or_else(|| failure.to_string(), |api| crate::mcp::failure::explain(&api.cause));
        Self::Unavailable(format!("the cluster could not score vectors ({cause})"))
    }
}
