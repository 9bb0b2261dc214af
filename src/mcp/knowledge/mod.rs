//! Knowledge search: cited passages by keyword and meaning.
//!
//! `ingest` writes an index in the stored `format`. The tools read that index, or one that the user
//! already has, as a `collection`.

mod collection;
mod dates;
mod embedding;
mod fields;
mod format;
pub mod ingest;
pub mod outline;
pub mod passage;
pub mod search;
mod version;

use crate::Result;
use crate::client::Variables;
use embedding::Embedder;
use fields::FieldNames;

/// The feature's settings.
pub struct Knowledge {
    index: String,
    /// Set for an index that `ingest` did not make.
    fields: Option<FieldNames>,
    embedder: Option<Embedder>,
}

impl Knowledge {
    pub fn read(variables: &Variables) -> Result<Option<Self>> {
        let Some(index) = variables.get("ES_KNOWLEDGE_INDEX")? else { return Ok(None) };
        if index.value.contains(['*', ',']) || index.value.trim() == "_all" {
            return Err(index.invalid("expected one index or alias, not a pattern or a list"));
        }
        let fields = variables.get("ES_KNOWLEDGE_FIELDS")?;
        Ok(Some(Self {
            index: index.value.trim().to_owned(),
            fields: fields.map(|list| list.value.parse().map_err(|problem| list.invalid(problem))).transpose()?,
            embedder: Embedder::read(variables)?,
        }))
    }
}
