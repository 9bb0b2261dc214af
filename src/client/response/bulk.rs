//! The reply to a bulk request.

use std::fmt;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::WriteResult;
use crate::client::Cause;

/// The reply to `bulk`. The cluster answers 200 even where items failed: see [`Bulk::failures`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Bulk {
    /// The milliseconds that the cluster took.
    pub took: u64,
    /// Whether any item failed.
    pub errors: bool,
    /// One item for each operation, in the order sent.
    #[serde(deserialize_with = "items")]
    pub items: Vec<BulkItem>,
}

impl Bulk {
    /// The items that failed, each with its operation's position in the request.
    pub fn failures(&self) -> impl Iterator<Item = (usize, &BulkItem)> {
        self.items.iter().enumerate().filter(|(_, item)| item.error.is_some())
    }
}

/// The kind of a bulk operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Stores a document, in place of any with its id.
    #[default]
    Index,
    /// Stores a document unless its id is taken.
    Create,
    /// Changes a document.
    Update,
    /// Removes a document.
    Delete,
}

/// What became of one bulk operation.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BulkItem {
    /// The kind of operation.
    #[serde(skip)]
    pub action: Action,
    /// The index that it addressed.
    #[serde(rename = "_index")]
    pub index: String,
    /// The document's id. Absent where the operation failed before one was made up.
    #[serde(rename = "_id")]
    pub id: Option<String>,
    /// Its HTTP status. A delete that found nothing has 404 and no error.
    pub status: u16,
    /// What happened to the document.
    pub result: WriteResult,
    /// The document's new version.
    #[serde(rename = "_version")]
    pub version: Option<i64>,
    /// Its new sequence number.
    #[serde(rename = "_seq_no")]
    pub seq_no: Option<i64>,
    /// Its primary term.
    #[serde(rename = "_primary_term")]
    pub primary_term: Option<i64>,
    /// Why the operation failed.
    pub error: Option<Box<Cause>>,
}

/// Each item comes as `{"<action>": {…}}`.
fn items<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<BulkItem>, D::Error> {
    struct Keyed(BulkItem);
    struct KeyedVisitor;

    impl<'de> Deserialize<'de> for Keyed {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_map(KeyedVisitor)
        }
    }

    impl<'de> Visitor<'de> for KeyedVisitor {
        type Value = Keyed;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a bulk item")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Keyed, A::Error> {
            let (action, item) = map.next_entry()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
            Ok(Keyed(BulkItem { action, ..item }))
        }
    }

    Ok(Vec::<Keyed>::deserialize(deserializer)?.into_iter().map(|keyed| keyed.0).collect())
}
