//! Embedding and storing chunks, a batch at a time.

use std::collections::HashSet;
use std::time::Duration;

use super::report::Report;
use super::stock::Need;
use crate::Client;
use crate::helpers::{Loader, Operation, bulk};
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::knowledge::embedding::{Embedder, Fault};
use crate::mcp::knowledge::format::{Chunk, Embedding, Vector};

/// The most that an interrupted run has to embed again.
const CHUNKS_PER_WRITE: usize = 256;
/// Some embedding servers accept no more.
const TEXTS_PER_REQUEST: usize = 32;
const RETRY_DELAYS: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(2), Duration::from_secs(8)];

pub struct Writer<'a> {
    loader: Loader,
    model: Option<(&'a Embedder, Embedding)>,
    pending: Vec<Pending>,
    failed_documents: HashSet<String>,
}

struct Pending {
    id: String,
    chunk: Chunk,
    need: Need,
    place: String,
}

impl<'a> Writer<'a> {
    pub fn new(client: &Client, index: &str, model: Option<(&'a Embedder, Embedding)>) -> Self {
        Self { loader: Loader::new(client, index), model, pending: Vec::new(), failed_documents: HashSet::new() }
    }

    pub fn embeds(&self) -> bool {
        self.model.is_some()
    }

    pub fn failed_documents(&self) -> impl Iterator<Item = &str> {
        self.failed_documents.iter().map(String::as_str)
    }

    pub async fn add(
        &mut self,
        id: String,
        chunk: Chunk,
        need: Need,
        place: &str,
        report: &mut Report,
    ) -> Result<(), Failure> {
        self.pending.push(Pending { id, chunk, need, place: place.to_owned() });
        if self.pending.len() < CHUNKS_PER_WRITE { Ok(()) } else { self.flush(report).await }
    }

    pub async fn flush(&mut self, report: &mut Report) -> Result<(), Failure> {
        let mut batch = std::mem::take(&mut self.pending);
        // What was embedded before the model failed is still worth storing.
        let embedded = self.embed(&mut batch, report).await;
        batch.retain(|pending| !self.embeds() || pending.need == Need::Fields || pending.chunk.vector.is_some());
        let operations = batch.iter().map(|Pending { id, chunk, need, .. }| match need {
            Need::Fields => Operation::update(id, chunk),
            _ => Operation::index(chunk).with_id(id),
        });
        let stored = self.loader.load(operations).await;
        report.written += stored.succeeded;
        for (operation, failure) in stored.failed {
            let pending = batch.iter().find(|pending| Some(pending.id.as_str()) == operation.id());
            match (pending, &failure) {
                (Some(pending), bulk::Failure::Refused { status: 400, .. }) => {
                    self.fail(pending, &failure.to_string(), report)
                }
                _ => refuse!("the cluster did not store a passage: {failure}."),
            }
        }
        embedded
    }

    pub async fn remove(&self, ids: impl Iterator<Item = &str>, report: &mut Report) -> Result<(), Failure> {
        let removed = self.loader.load(ids.map(Operation::<()>::delete)).await;
        report.removed = removed.succeeded;
        match removed.failed.first() {
            Some((_, failure)) => refuse!("stale passages could not be removed: {failure}. Run it again."),
            None => Ok(()),
        }
    }

    async fn embed(&mut self, batch: &mut [Pending], report: &mut Report) -> Result<(), Failure> {
        let mut new: Vec<_> = batch.iter_mut().filter(|pending| pending.need == Need::Everything).collect();
        let mut groups: Vec<_> = new.chunks_mut(TEXTS_PER_REQUEST).rev().collect();
        while let (Some(group), Some((embedder, embedding))) = (groups.pop(), &self.model) {
            let texts: Vec<_> = group.iter().map(|pending| pending.chunk.text_to_embed()).collect();
            match embed_patiently(embedder, &texts).await {
                // Halving finds the text at fault, or the size that the endpoint accepts.
                Err(Fault::BadInput(_)) if group.len() > 1 => groups.extend(group.chunks_mut(texts.len().div_ceil(2))),
                Err(Fault::BadInput(problem)) => self.fail(group[0], &problem, report),
                vectors => {
                    for (pending, vector) in group.iter_mut().zip(vectors?) {
                        embedding.check_vector(&vector)?;
                        pending.chunk.vector = Some(Vector::new(&vector));
                        report.embedded += 1;
                    }
                }
            }
            report.progress();
        }
        Ok(())
    }

    fn fail(&mut self, pending: &Pending, problem: &str, report: &mut Report) {
        if self.failed_documents.insert(pending.chunk.about.doc_id.clone()) {
            report.problem(&pending.place, problem);
        }
    }
}

pub async fn embed_patiently(embedder: &Embedder, texts: &[String]) -> Result<Vec<Vec<f32>>, Fault> {
    for delay in RETRY_DELAYS {
        match embedder.embed(texts).await {
            Err(Fault::Busy(_)) => tokio::time::sleep(delay).await,
            outcome => return outcome,
        }
    }
    embedder.embed(texts).await
}
