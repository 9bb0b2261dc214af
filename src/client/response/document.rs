//! Replies about single documents.

use std::collections::BTreeMap;

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Hit, Shards};
use crate::client::Cause;

/// A stored document.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Hit<T>")]
#[non_exhaustive]
pub struct Document<T = Value> {
    /// The index that holds it.
    pub index: String,
    /// Its id.
    pub id: String,
    /// The document. Where the source may be absent, let `T` be an `Option` or a [`Value`].
    pub source: T,
    /// Its routing value, if it was stored with one.
    pub routing: Option<String>,
    /// Its version.
    pub version: Option<u64>,
    /// Its sequence number, for `if_seq_no`.
    pub seq_no: Option<i64>,
    /// Its primary term, for `if_primary_term`.
    pub primary_term: Option<i64>,
    /// The values of `stored_fields`.
    pub fields: BTreeMap<String, Value>,
}

impl<T> From<Hit<T>> for Document<T> {
    fn from(Hit { index, id, source, routing, version, seq_no, primary_term, fields, .. }: Hit<T>) -> Self {
        Self { index, id, source, routing, version, seq_no, primary_term, fields }
    }
}

/// The reply to `mget`.
#[derive(Clone, Debug, Deserialize)]
#[serde(bound = "T: DeserializeOwned")]
#[non_exhaustive]
pub struct MultiGet<T = Value> {
    /// One entry for each document, in the order asked.
    pub docs: Vec<MultiGetItem<T>>,
}

/// What `mget` says of one document.
#[derive(Clone, Debug)]
pub enum MultiGetItem<T = Value> {
    /// It exists.
    Found(Document<T>),
    /// Its index has no such document.
    Missing {
        /// The id that was asked for.
        id: String,
    },
    /// It could not be looked up, for example because its index is missing.
    Failed {
        /// The id that was asked for.
        id: String,
        /// What went wrong.
        error: Cause,
    },
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for MultiGetItem<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Verdict {
            #[serde(default, rename = "_id")]
            id: String,
            found: Option<bool>,
            error: Option<Cause>,
        }
        let read = |json: &str| match serde_json::from_str(json)? {
            Verdict { id, error: Some(error), .. } => Ok(Self::Failed { id, error }),
            Verdict { id, found: Some(false), .. } => Ok(Self::Missing { id }),
            _ => serde_json::from_str(json).map(Self::Found),
        };
        read(Box::<RawValue>::deserialize(deserializer)?.get()).map_err(de::Error::custom)
    }
}

/// The reply to `index`, `create`, `update` or `delete`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Written {
    /// The index that was written to.
    #[serde(rename = "_index")]
    pub index: String,
    /// The document's id.
    #[serde(rename = "_id")]
    pub id: String,
    /// What happened to it.
    pub result: WriteResult,
    /// Its new version. Negative where a pipeline dropped it.
    #[serde(rename = "_version")]
    pub version: Option<i64>,
    /// Its new sequence number, for `if_seq_no`.
    #[serde(rename = "_seq_no")]
    pub seq_no: Option<i64>,
    /// Its primary term, for `if_primary_term`.
    #[serde(rename = "_primary_term")]
    pub primary_term: Option<i64>,
    /// The copies that took the write.
    #[serde(rename = "_shards")]
    pub shards: Shards,
    /// The document after an `update` that asked for its `_source`.
    #[serde(rename = "get")]
    pub document: Option<Box<Document>>,
}

/// What a write did to a document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WriteResult {
    /// It is new.
    Created,
    /// It was replaced or changed.
    Updated,
    /// It was removed.
    Deleted,
    /// There was none to remove.
    NotFound,
    /// Nothing needed to change, or a pipeline dropped it.
    Noop,
    /// The reply does not say.
    #[default]
    #[serde(other)]
    Unknown,
}
