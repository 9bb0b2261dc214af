//! One input of a bulk load.

use serde::Serialize;

use crate::client::write_line;

/// Something to do to one document.
#[derive(Clone, Debug)]
#[must_use]
pub struct Operation<T> {
    work: Work<T>,
    target: Target,
}

#[derive(Clone, Debug)]
enum Work<T> {
    Index(T),
    Create(T),
    Update { document: T, or_create: bool },
    UpdateWith(T),
    Delete,
}

#[derive(Clone, Debug, Default, Serialize)]
struct Target {
    #[serde(rename = "_index", skip_serializing_if = "Option::is_none")]
    index: Option<String>,
    #[serde(rename = "_id", skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    routing: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    if_seq_no: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    if_primary_term: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_on_conflict: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum ActionLine<'a> {
    Index(&'a Target),
    Create(&'a Target),
    Update(&'a Target),
    Delete(&'a Target),
}

#[derive(Serialize)]
struct Merge<'a, T> {
    doc: &'a T,
    doc_as_upsert: bool,
}

impl<T> Operation<T> {
    /// Stores a document under a new id, or in place of the one [with the given id](Self::with_id).
    pub fn index(document: T) -> Self {
        Self::of(Work::Index(document))
    }

    /// Stores a document, and fails if its id is taken. A data stream takes only this.
    pub fn create(document: T) -> Self {
        Self::of(Work::Create(document))
    }

    /// Merges these fields into a document, and fails if there is none.
    pub fn update(id: impl Into<String>, fields: T) -> Self {
        Self::of(Work::Update { document: fields, or_create: false }).with_id(id)
    }

    /// Merges these fields into a document, or stores them as a new one.
    pub fn upsert(id: impl Into<String>, fields: T) -> Self {
        Self::of(Work::Update { document: fields, or_create: true }).with_id(id)
    }

    /// Updates with a whole body of the `update` endpoint, such as a script.
    pub fn update_with(id: impl Into<String>, body: T) -> Self {
        Self::of(Work::UpdateWith(body)).with_id(id)
    }

    /// Removes a document. That there is none is no failure.
    pub fn delete(id: impl Into<String>) -> Self {
        Self::of(Work::Delete).with_id(id)
    }

    fn of(work: Work<T>) -> Self {
        Self { work, target: Target::default() }
    }

    /// Sets the document's id.
    pub fn with_id(mut self, id: impl Into<String>) -> Self {
        self.target.id = Some(id.into());
        self
    }

    /// Writes to this index in place of the loader's.
    pub fn in_index(mut self, index: impl Into<String>) -> Self {
        self.target.index = Some(index.into());
        self
    }

    /// Picks the shard by this value in place of the id.
    pub fn with_routing(mut self, routing: impl Into<String>) -> Self {
        self.target.routing = Some(routing.into());
        self
    }

    /// Fails with a conflict if the document has changed since it had this sequence number and primary term.
    pub fn if_unchanged(mut self, seq_no: i64, primary_term: i64) -> Self {
        (self.target.if_seq_no, self.target.if_primary_term) = (Some(seq_no), Some(primary_term));
        self
    }

    /// Stores this version number, and fails with a conflict unless it is higher than the stored one.
    pub fn with_external_version(mut self, version: u64) -> Self {
        (self.target.version, self.target.version_type) = (Some(version), Some("external"));
        self
    }

    /// Lets the cluster repeat an update that met a concurrent one.
    pub fn retry_on_conflict(mut self, times: u32) -> Self {
        self.target.retry_on_conflict = Some(times);
        self
    }

    /// The id, if one was given.
    pub fn id(&self) -> Option<&str> {
        self.target.id.as_deref()
    }

    /// The document, fields or body. A delete has none.
    pub fn document(&self) -> Option<&T> {
        match &self.work {
            Work::Index(document)
            | Work::Create(document)
            | Work::Update { document, .. }
            | Work::UpdateWith(document) => Some(document),
            Work::Delete => None,
        }
    }

    /// Gives back the document, fields or body.
    pub fn into_document(self) -> Option<T> {
        match self.work {
            Work::Index(document)
            | Work::Create(document)
            | Work::Update { document, .. }
            | Work::UpdateWith(document) => Some(document),
            Work::Delete => None,
        }
    }
}

impl<T: Serialize> Operation<T> {
    pub(super) fn write(&self, lines: &mut Vec<u8>) -> serde_json::Result<()> {
        let action = match self.work {
            Work::Index(_) => ActionLine::Index,
            Work::Create(_) => ActionLine::Create,
            Work::Update { .. } | Work::UpdateWith(_) => ActionLine::Update,
            Work::Delete => ActionLine::Delete,
        };
        write_line(lines, &action(&self.target))?;
        match &self.work {
            Work::Update { document, or_create } => {
                write_line(lines, &Merge { doc: document, doc_as_upsert: *or_create })
            }
            _ => self.document().map_or(Ok(()), |document| write_line(lines, document)),
        }
    }
}
