//! Opening or creating the index, and refusing one that is not ours to write.

use super::report::Report;
use super::writer::embed_patiently;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::knowledge::Knowledge;
use crate::mcp::knowledge::embedding::{Embedder, Fault, HOW_TO_CONFIGURE};
use crate::mcp::knowledge::format::{Embedding, Manifest, Mappings, PLAIN_ANALYZER};
use crate::{Client, Error, api};

const DEFAULT_LANGUAGE: &str = "english";

/// Returns the index's model, which is then the configured one.
pub async fn open(
    client: &Client,
    knowledge: &Knowledge,
    language: Option<&str>,
    report: &Report,
) -> Result<Option<Embedding>, Failure> {
    let (index, embedder) = (knowledge.index.as_str(), knowledge.embedder.as_ref());
    if knowledge.fields.is_some() {
        refuse!("ES_KNOWLEDGE_FIELDS describes an index that ingest did not create, and it never writes into one.");
    }
    let mappings: Mappings = match client.send(api::indices::get_mapping().index(index).into()).await {
        Err(error) if error.api().is_some_and(|error| error.is_missing_index()) => {
            return create(client, index, embedder, language, report).await;
        }
        reply => reply?.json()?,
    };
    let Some(manifest) = mappings.manifest()? else {
        refuse!(
            "`{index}` exists and ingest did not create it, so nothing was written. Set ES_KNOWLEDGE_INDEX to a new name."
        )
    };
    if language.is_some_and(|language| !language.eq_ignore_ascii_case(&manifest.analyzer)) {
        refuse!("`{index}` has the analyser `{}`. For another language ingest into a new index.", manifest.analyzer);
    }
    match (manifest.embedding, embedder) {
        (Some(recorded), Some(embedder)) => {
            recorded.check_model(embedder.model().await?)?;
            Ok(Some(recorded))
        }
        (Some(Embedding { model, .. }), None) => {
            refuse!("`{index}` is embedded with the model `{model}`, and none is configured: {HOW_TO_CONFIGURE}.")
        }
        (None, embedder) => {
            let embedding = measure(embedder, report).await?;
            if let Some(embedding) = &embedding {
                client.send(api::indices::put_mapping(index).body(&mappings.with_embedding(embedding)).into()).await?;
            }
            Ok(embedding)
        }
    }
}

async fn create(
    client: &Client,
    index: &str,
    embedder: Option<&Embedder>,
    language: Option<&str>,
    report: &Report,
) -> Result<Option<Embedding>, Failure> {
    let analyzer = language.unwrap_or(DEFAULT_LANGUAGE).to_lowercase();
    let mut manifest = Manifest::new(&analyzer, measure(embedder, report).await?);
    let send =
        async |manifest: &Manifest| client.send(api::indices::create(index).body(&manifest.definition()).into()).await;
    match send(&manifest).await {
        Err(error) if language.is_none() && is_mapping_refused(&error) => {
            manifest.analyzer = PLAIN_ANALYZER.to_owned();
            send(&manifest).await?;
            report.note("The cluster has no english analyser, so words match only in their exact form.");
        }
        created => drop(created?),
    }
    Ok(manifest.embedding)
}

fn is_mapping_refused(error: &Error) -> bool {
    error.api().is_some_and(|error| error.cause.kind == "mapper_parsing_exception")
}

/// Tries the model before the index is tied to it.
async fn measure(embedder: Option<&Embedder>, report: &Report) -> Result<Option<Embedding>, Failure> {
    let Some(embedder) = embedder else {
        report.note(&format!("With no embedding model, search is by keyword only. To add one, {HOW_TO_CONFIGURE}."));
        return Ok(None);
    };
    let dimensions = embed_patiently(embedder, &["dimensions".to_owned()]).await?.concat().len();
    Ok(Some(Embedding { model: embedder.model().await?.to_owned(), dimensions }))
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::new(format!("{fault}."))
    }
}
