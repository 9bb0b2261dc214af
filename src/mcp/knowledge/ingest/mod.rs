//! `es7-mcp ingest`.
//!
//! `listing` finds files, `files` yields their records, `split` cuts those into passages, `stock` knows what the
//! index already has, and `writer` embeds and stores the rest. Nothing is deleted until all that replaces it
//! is stored.

mod files;
mod front_matter;
mod html;
mod index;
mod listing;
mod record;
mod report;
mod split;
mod stock;
mod writer;

use std::collections::HashMap;
use std::path::PathBuf;

use super::Knowledge;
use super::format::Chunk;
use crate::client::Variables;
use crate::mcp::config;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::profile::Profile;
use crate::{Client, api};
use files::{File, Item};
use listing::Listing;
use record::Record;
use report::Report;
use stock::{Need, Stock};
use writer::Writer;

#[derive(clap::Args)]
pub struct Options {
    /// Folders and files of Markdown, HTML, text and JSON Lines
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also remove the documents that came from other paths
    #[arg(long)]
    prune: bool,
    /// Let a record replace a different document that another path gave the same id
    #[arg(long)]
    replace: bool,
    /// The cluster's analyser for a new index, such as german or cjk [default: english]
    #[arg(long, value_name = "ANALYSER")]
    language: Option<String>,
}

/// Loads the paths, and returns whether every record went in.
pub async fn run(variables: &Variables, options: &Options) -> Result<bool, Failure> {
    let Some(knowledge) = Knowledge::read(variables)? else {
        refuse!("set ES_KNOWLEDGE_INDEX to the name of the index to load.")
    };
    if variables.switch("ES_READ_ONLY")? == Some(true) {
        refuse!("ES_READ_ONLY is set, and ingest writes. Run it with ES_READ_ONLY=false.");
    }
    let client = config::connection(variables, Profile::read(variables)?.as_ref())?.build()?;
    let mut report = Report::default();
    let listing = Listing::new(&options.paths, options.prune, &mut report)?;
    let embedding = index::open(&client, &knowledge, options.language.as_deref(), &report).await?;
    let mut stock = Stock::read(&client, &knowledge.index, options, &listing).await?;
    let mut writer = Writer::new(&client, &knowledge.index, knowledge.embedder.as_ref().zip(embedding));

    let loaded = load(&listing.files, &mut stock, &mut writer, &mut report).await;
    if let Err(failure) = loaded {
        let _ = refresh(&client, &knowledge.index).await;
        refuse!("{failure} Nothing was removed, and the next run goes on from here.");
    }
    writer.failed_documents().for_each(|doc_id| stock.spare_document(doc_id));
    writer.remove(stock.stale(), &mut report).await?;
    refresh(&client, &knowledge.index).await?;
    report.orphans(&stock.orphans());
    Ok(report.finish(&knowledge.index))
}

async fn load(
    files: &[File],
    stock: &mut Stock<'_>,
    writer: &mut Writer<'_>,
    report: &mut Report,
) -> Result<(), Failure> {
    for (done, file) in files.iter().enumerate() {
        report.files = (done, files.len());
        let mut records = file.records().peekable();
        // A failed export leaves an empty file, and must not empty the index.
        if records.peek().is_none() && !stock.prunes() {
            report.note(&format!(
                "{}: it has no records, so any that it had were kept; --prune removes them",
                file.origin
            ));
            stock.spare_path(&file.origin);
        }
        for Item { place, record } in records {
            let claimed = record.and_then(|record| Ok((stock.claim(&record, file, &place)?, record)));
            match claimed {
                Ok((doc_id, record)) => {
                    report.document(&place, &record);
                    for (id, chunk) in chunks(doc_id, record, file) {
                        match stock.need(&id, &chunk, writer.embeds()) {
                            Need::Nothing => report.unchanged += 1,
                            need => writer.add(id, chunk, need, &place, report).await?,
                        }
                    }
                }
                Err(problem) => {
                    report.problem(&place, &problem.message);
                    match &problem.doc_id {
                        Some(doc_id) if file.has_many_records() => stock.spare_document(doc_id),
                        _ => stock.spare_path(&file.origin),
                    }
                }
            }
            report.progress();
        }
    }
    writer.flush(report).await
}

fn chunks(doc_id: String, mut record: Record, file: &File) -> Vec<(String, Chunk)> {
    record.about.doc_id = doc_id;
    record.about.origin.clone_from(&file.origin);
    record.about.link.clone_from(&file.link);
    let mut repeats: HashMap<String, usize> = HashMap::new();
    let pieces = split::pieces(&record.text, record.syntax, record.about.title.as_deref());
    let chunk = |(position, piece): (usize, split::Piece<'_>)| {
        let chunk = Chunk::new(record.about.clone(), position, piece.heading, piece.text.to_owned());
        let repeat = repeats.entry(chunk.id(0)).and_modify(|repeat| *repeat += 1).or_default();
        (chunk.id(*repeat), chunk)
    };
    pieces.into_iter().enumerate().map(chunk).collect()
}

async fn refresh(client: &Client, index: &str) -> Result<(), Failure> {
    Ok(client.send(api::indices::refresh().index(index).into()).await.map(drop)?)
}
