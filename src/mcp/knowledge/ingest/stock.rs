//! What the index already holds, and what of it this run confirms, replaces or must leave alone.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;

use super::Options;
use super::files::File;
use super::listing::Listing;
use super::record::{Problem, Record};
use crate::Client;
use crate::helpers::Scan;
use crate::mcp::failure::Failure;
use crate::mcp::knowledge::format::{Chunk, VECTOR_SCALE};
use crate::mcp::names;

pub struct Stock<'a> {
    options: &'a Options,
    listing: &'a Listing,
    /// The stored chunks that this run has not met yet.
    unconfirmed: HashMap<String, StoredChunk>,
    owners: HashMap<String, Owner>,
    /// Where this run read each document.
    claimed: HashMap<String, String>,
    spared_documents: HashSet<String>,
    spared_paths: HashSet<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Nothing,
    /// Its text, and so its vector, stay.
    Fields,
    Everything,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    doc_id: String,
    digest: String,
    vector_scale: Option<f32>,
    #[serde(flatten)]
    owner: Owner,
}

struct StoredChunk {
    doc_id: String,
    digest: String,
    has_vector: bool,
}

/// Where a stored document came from, and what tells it from another with its id.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Owner {
    origin: PathBuf,
    link: Option<String>,
    title: Option<String>,
    source: Option<String>,
    source_type: Option<String>,
    versions: Vec<String>,
}

impl Owner {
    /// Whether a record with the same id, from another file, is the same document.
    fn is_updated_by(&self, Record { about, .. }: &Record, file: &File) -> bool {
        let shares_version = self.versions.iter().any(|version| about.versions.contains(version));
        let has_same_title = self.title.is_some() && self.title == about.title;
        self.source == about.source
            && self.source_type == about.source_type
            && (shares_version || self.versions == about.versions)
            && match file.has_many_records() {
                // A later export.
                true => has_same_title || about.source.is_some(),
                // A file that moved.
                false => has_same_title && !self.origin.exists(),
            }
    }
}

impl<'a> Stock<'a> {
    pub async fn read(
        client: &Client,
        index: &str,
        options: &'a Options,
        listing: &'a Listing,
    ) -> Result<Self, Failure> {
        // An interrupted run may have left writes that no search sees yet.
        super::refresh(client, index).await?;
        let (mut unconfirmed, mut owners) = (HashMap::new(), HashMap::new());
        let fields = ["doc_id", "digest", VECTOR_SCALE, "origin", "link", "title", "source", "source_type", "versions"];
        let body = json!({"_source": fields});
        let mut hits = Scan::new(client, index).body(&body).hits::<Stored>();
        while let Some(hit) = hits.next().await.transpose()? {
            let Stored { doc_id, digest, vector_scale, owner } = hit.source;
            owners.insert(doc_id.clone(), owner);
            unconfirmed.insert(hit.id, StoredChunk { doc_id, digest, has_vector: vector_scale.is_some() });
        }
        Ok(Self {
            options,
            listing,
            unconfirmed,
            owners,
            claimed: HashMap::new(),
            spared_documents: HashSet::new(),
            spared_paths: listing.unreadable.iter().cloned().collect(),
        })
    }

    /// The record's id, unless taking it would overwrite another document.
    pub fn claim(&mut self, record: &Record, file: &File, place: &str) -> Result<String, Problem> {
        let doc_id = record.id.clone().unwrap_or_else(|| self.id_from_path(record, file));
        let taken = |problem: String| {
            let message = format!("the id {:?} {problem}", names::short(&doc_id));
            // An empty id spares nothing: whatever has this one is not this record.
            Err(Problem { doc_id: Some(String::new()), ..Problem::new(message) })
        };
        if let Some(first) = self.claimed.get(&doc_id) {
            return taken(format!("is already used at {first}"));
        }
        if let Some(owner) = self.owners.get(&doc_id)
            && !(self.options.replace || self.is_covered(owner) || owner.is_updated_by(record, file))
        {
            let origin = owner.origin.display();
            return taken(format!("belongs to another document, from {origin}; change it, or pass --replace"));
        }
        self.claimed.insert(doc_id.clone(), place.to_owned());
        Ok(doc_id)
    }

    /// The id that the file has, or else its path below the given folder, with more folders where that is taken.
    fn id_from_path(&self, record: &Record, file: &File) -> String {
        let origin = Path::new(&file.origin);
        let parts: Vec<_> = origin.iter().skip(1).map(|part| part.to_string_lossy()).collect();
        let endings: Vec<_> = (0..parts.len()).rev().map(|start| parts[start..].join("/")).collect();
        let unclaimed = |id: &&String| !self.claimed.contains_key(*id);
        let is_own = |id: &&String| self.owners.get(*id).is_some_and(|owner| owner.origin == origin);
        let has_moved = |owner: &Owner| {
            self.is_relinked(owner)
                || (self.is_covered(owner) && !owner.origin.exists())
                || owner.is_updated_by(record, file)
        };
        let is_free = |id: &&String| self.owners.get(*id).is_none_or(has_moved);
        let own = endings.iter().filter(unclaimed).find(is_own);
        own.or_else(|| endings.iter().skip(file.depth - 1).filter(unclaimed).find(is_free))
            .unwrap_or(&file.origin)
            .clone()
    }

    /// Confirms a chunk, and says what of it has to be written.
    pub fn need(&mut self, id: &str, chunk: &Chunk, embeds: bool) -> Need {
        match self.unconfirmed.remove(id) {
            Some(stored) if embeds && !stored.has_vector => Need::Everything,
            Some(stored) if stored.digest == chunk.digest => Need::Nothing,
            Some(_) => Need::Fields,
            None => Need::Everything,
        }
    }

    pub fn prunes(&self) -> bool {
        self.options.prune
    }

    /// Keeps the old passages of a document whose new ones did not go in.
    pub fn spare_document(&mut self, doc_id: &str) {
        self.spared_documents.insert(doc_id.to_owned());
    }

    /// Keeps the documents of a file that could not be read whole.
    pub fn spare_path(&mut self, origin: &str) {
        self.spared_paths.insert(origin.into());
    }

    /// The chunks that were edited away, or whose document is gone.
    pub fn stale(&self) -> impl Iterator<Item = &str> {
        let is_gone = |owner: &Owner| {
            // Behind a changed link, any file that could not be read may be this one's new form.
            let may_be_unread = self.is_relinked(owner) && !self.spared_paths.is_empty();
            self.is_covered(owner)
                && !may_be_unread
                && !owner.origin.ancestors().any(|path| self.spared_paths.contains(path))
        };
        let is_stale = move |doc_id: &String| {
            !self.spared_documents.contains(doc_id)
                && (self.claimed.contains_key(doc_id) || self.owners.get(doc_id).is_some_and(is_gone))
        };
        self.unconfirmed.iter().filter(move |(_, chunk)| is_stale(&chunk.doc_id)).map(|(id, _)| id.as_str())
    }

    /// The files outside the given paths that are gone, while their documents stay.
    pub fn orphans(&self) -> BTreeSet<&Path> {
        let kept = self.owners.iter().filter(|(id, owner)| !self.claimed.contains_key(*id) && !self.is_covered(owner));
        let mut files: BTreeSet<_> = kept.map(|(_, owner)| owner.origin.as_path()).collect();
        files.retain(|file| !file.exists());
        files
    }

    /// Whether this run speaks for the document's file.
    fn is_covered(&self, owner: &Owner) -> bool {
        self.options.prune || self.listing.reaches(&owner.origin) || self.is_relinked(owner)
    }

    /// Whether the document came through a given link, such as `current`, which now points elsewhere.
    fn is_relinked(&self, owner: &Owner) -> bool {
        owner.link.as_ref().is_some_and(|link| self.listing.has_link(link)) && !self.listing.reaches(&owner.origin)
    }
}
