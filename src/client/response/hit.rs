//! The documents that a search found.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserializer, IgnoredAny, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// One page of hits.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, bound = "T: Deserialize<'de>")]
#[non_exhaustive]
pub struct Hits<T = Value> {
    /// How many documents match. Absent with `track_total_hits=false`.
    pub total: Option<Total>,
    /// The best score, unless the hits are sorted by something else.
    #[serde(deserialize_with = "optional_float")]
    pub max_score: Option<f64>,
    /// The hits of this page.
    pub hits: Vec<Hit<T>>,
}

impl<T> Default for Hits<T> {
    fn default() -> Self {
        Self { total: None, max_score: None, hits: Vec::new() }
    }
}

/// The number of matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "TotalOnWire")]
pub struct Total {
    /// The number counted.
    pub value: u64,
    /// Whether there may be more.
    pub relation: Relation,
}

/// Whether a [`Total`] is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Relation {
    /// Every match was counted.
    #[serde(rename = "eq")]
    Exact,
    /// Counting stopped here, by default at 10,000.
    #[serde(rename = "gte")]
    AtLeast,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum TotalOnWire {
    Object {
        value: u64,
        relation: Relation,
    },
    /// With `rest_total_hits_as_int`, where -1 stands for "not counted".
    Number(i64),
}

impl From<TotalOnWire> for Total {
    fn from(total: TotalOnWire) -> Self {
        match total {
            TotalOnWire::Object { value, relation } => Self { value, relation },
            TotalOnWire::Number(number) => match u64::try_from(number) {
                Ok(value) => Self { value, relation: Relation::Exact },
                Err(_) => Self { value: 0, relation: Relation::AtLeast },
            },
        }
    }
}

/// A document that matched.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hit<T = Value> {
    /// The index that holds it.
    pub index: String,
    /// Its id.
    pub id: String,
    /// Its score, unless the hits are sorted by something else.
    pub score: Option<f64>,
    /// The document. Where the source may be absent, let `T` be an `Option` or a [`Value`].
    pub source: T,
    /// Its routing value, if it was stored with one.
    pub routing: Option<String>,
    /// Its version, if asked for.
    pub version: Option<u64>,
    /// Its sequence number, if asked for.
    pub seq_no: Option<i64>,
    /// Its primary term, if asked for.
    pub primary_term: Option<i64>,
    /// The values of `fields`, `docvalue_fields`, `stored_fields` and `script_fields`.
    pub fields: BTreeMap<String, Value>,
    /// The highlighted fragments of each field.
    pub highlight: BTreeMap<String, Vec<String>>,
    /// The nested or joined documents that matched, by the name of their query.
    pub inner_hits: BTreeMap<String, InnerHits>,
    /// Where an inner hit stands in its parent.
    pub nested: Option<Box<Nested>>,
    /// The names of the named queries that matched.
    pub matched_queries: Vec<String>,
    /// Its place in the order, to pass as `search_after`.
    pub sort: Option<SortValues>,
}

/// The inner hits of one query.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct InnerHits {
    /// The hits, whose sources differ in type from their parent's.
    #[serde(default)]
    pub hits: Hits,
}

/// The position of a nested document.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Nested {
    /// The nested field.
    pub field: String,
    /// The position in that field's array.
    pub offset: u64,
    /// The next level down.
    #[serde(rename = "_nested")]
    pub nested: Option<Box<Nested>>,
}

/// A hit's sort values. They serialize digit for digit as they came, so the next page starts at the right hit.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(transparent)]
pub struct SortValues(Box<RawValue>);

impl SortValues {
    /// The JSON array.
    pub fn as_json(&self) -> &str {
        self.0.get()
    }

    /// Reads the values, for example as `(i64, String)`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> crate::Result<T> {
        crate::client::decode::part(&self.0)
    }
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Key {
    #[serde(rename = "_index")]
    Index,
    #[serde(rename = "_id")]
    Id,
    #[serde(rename = "_score")]
    Score,
    #[serde(rename = "_source")]
    Source,
    #[serde(rename = "_routing")]
    Routing,
    #[serde(rename = "_version")]
    Version,
    #[serde(rename = "_seq_no")]
    SeqNo,
    #[serde(rename = "_primary_term")]
    PrimaryTerm,
    #[serde(rename = "_nested")]
    Nested,
    Fields,
    Highlight,
    InnerHits,
    MatchedQueries,
    Sort,
    #[serde(other)]
    Other,
}

/// Written out because a derived one cannot let `T` decide whether the source may be absent.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Hit<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(HitVisitor(PhantomData))
    }
}

struct HitVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for HitVisitor<T> {
    type Value = Hit<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a hit")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Hit<T>, A::Error> {
        let (mut index, mut id, mut score, mut source, mut routing, mut version, mut sort) = Default::default();
        let (mut seq_no, mut primary_term, mut fields, mut highlight, mut inner_hits, mut nested) = Default::default();
        let mut matched_queries = Vec::new();
        while let Some(key) = map.next_key()? {
            match key {
                Key::Index => index = map.next_value()?,
                Key::Id => id = map.next_value::<Option<String>>()?.unwrap_or_default(),
                Key::Score => score = map.next_value::<Option<Float>>()?.map(|score| score.0),
                Key::Source => source = Some(map.next_value()?),
                Key::Routing => routing = map.next_value()?,
                Key::Version => version = map.next_value()?,
                Key::SeqNo => seq_no = map.next_value()?,
                Key::PrimaryTerm => primary_term = map.next_value()?,
                Key::Nested => nested = map.next_value()?,
                Key::Fields => fields = map.next_value()?,
                Key::Highlight => highlight = map.next_value()?,
                Key::InnerHits => inner_hits = map.next_value()?,
                Key::MatchedQueries => matched_queries = query_names(map.next_value()?),
                Key::Sort => sort = map.next_value()?,
                Key::Other => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        let source = match source {
            Some(source) => source,
            None => T::deserialize(().into_deserializer()).map_err(|_: A::Error| {
                de::Error::custom(format_args!("document {id:?} came with no `_source`; ask for an `Option` of it"))
            })?,
        };
        Ok(Hit {
            index,
            id,
            score,
            source,
            routing,
            version,
            seq_no,
            primary_term,
            fields,
            highlight,
            inner_hits,
            nested,
            matched_queries,
            sort,
        })
    }
}

/// OpenSearch gives an object of scores in place of the list, where they are asked for.
fn query_names(queries: Value) -> Vec<String> {
    match queries {
        Value::Object(scores) => scores.into_iter().map(|(name, _)| name).collect(),
        names => Vec::deserialize(names).unwrap_or_default(),
    }
}

/// A number, or the `"NaN"` and `"Infinity"` that the cluster writes as text.
#[derive(Clone, Copy)]
pub(super) struct Float(pub f64);

impl<'de> Deserialize<'de> for Float {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
        number.map(Self).ok_or_else(|| de::Error::custom(format_args!("{value} is not a number")))
    }
}

pub(super) fn optional_float<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    Ok(Option::<Float>::deserialize(deserializer)?.map(|float| float.0))
}
