//! The results of the common aggregations.
//!
//! A reply does not say which kind an aggregation is, so the caller does:
//!
//! ```
//! # fn example(page: es7::response::Search) -> es7::Result<()> {
//! for service in page.aggregations.buckets("services")? {
//!     println!("{}: {:?}", service.key_text(), service.aggregations.value("latency")?);
//! }
//! # Ok(())
//! # }
//! ```

use std::fmt;

use serde::de::{self, DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Hits;
use super::hit::{Float, optional_float};
use crate::client::{Error, Result, decode};

/// Aggregations by name, each read when it is asked for. An unknown name is an error.
#[derive(Clone, Debug, Default)]
pub struct Aggregations(Vec<(String, Box<RawValue>)>);

impl Aggregations {
    /// The names, in the cluster's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// Reads any aggregation into a type of the caller's, or into a [`Value`].
    pub fn get<A: DeserializeOwned>(&self, name: &str) -> Result<A> {
        // With `typed_keys` a name comes as `sterms#name`.
        let typed = || self.0.iter().find(|(key, _)| key.split_once('#').is_some_and(|(_, key)| key == name));
        match self.0.iter().find(|(key, _)| key == name).or_else(typed) {
            Some((_, json)) => decode::part(json),
            None => {
                let known: Vec<_> = self.names().collect();
                let source = de::Error::custom(format_args!("no aggregation is named {name:?}; there are {known:?}"));
                Err(Error::Decode { source, body: Default::default() })
            }
        }
    }

    /// A single number: `avg`, `sum`, `min`, `max`, `cardinality` and the like. `None` where no document has a value.
    pub fn value(&self, name: &str) -> Result<Option<f64>> {
        #[derive(Deserialize)]
        struct Metric {
            #[serde(deserialize_with = "optional_float")]
            value: Option<f64>,
        }
        Ok(self.get::<Metric>(name)?.value)
    }

    /// `stats` or `extended_stats`.
    pub fn stats(&self, name: &str) -> Result<Stats> {
        self.get(name)
    }

    /// `percentiles` or `percentile_ranks`, as pairs of what was asked and its answer.
    pub fn percentiles(&self, name: &str) -> Result<Vec<(f64, Option<f64>)>> {
        #[derive(Deserialize)]
        struct Percentiles {
            values: Value,
        }
        let number = |value: &Value| Float::deserialize(value).ok().map(|float| float.0);
        Ok(match self.get::<Percentiles>(name)?.values {
            Value::Object(keyed) => {
                let pairs = keyed.iter().filter_map(|(key, value)| Some((key.parse().ok()?, number(value))));
                let mut pairs: Vec<(f64, _)> = pairs.collect();
                pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
                pairs
            }
            listed => {
                let entries = listed.as_array().into_iter().flatten();
                entries.filter_map(|entry| Some((number(&entry["key"])?, number(&entry["value"])))).collect()
            }
        })
    }

    /// `terms`, `histogram`, `date_histogram`, `range`, `filters`, `composite` and the like.
    pub fn buckets(&self, name: &str) -> Result<Buckets> {
        self.get(name)
    }

    /// An aggregation that is one bucket: `filter`, `nested`, `missing`, `global` and the like.
    pub fn bucket(&self, name: &str) -> Result<Bucket> {
        self.get(name)
    }

    /// `top_hits`.
    pub fn top_hits<T: DeserializeOwned>(&self, name: &str) -> Result<Hits<T>> {
        #[derive(Deserialize)]
        struct TopHits<T> {
            hits: Hits<T>,
        }
        Ok(self.get::<TopHits<T>>(name)?.hits)
    }

    fn take<A: DeserializeOwned, E: de::Error>(&mut self, name: &str) -> Result<Option<A>, E> {
        let Some(position) = self.0.iter().position(|(key, _)| key == name) else { return Ok(None) };
        serde_json::from_str(self.0.remove(position).1.get()).map_err(E::custom)
    }
}

impl<'de> Deserialize<'de> for Aggregations {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = Aggregations;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Aggregations, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Aggregations)
            }
        }
        deserializer.deserialize_map(Entries)
    }
}

/// The result of `stats` or `extended_stats`. Most values are `None` where no document has one.
#[derive(Clone, Copy, Debug, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// The number of values.
    pub count: u64,
    /// The least.
    #[serde(default, deserialize_with = "optional_float")]
    pub min: Option<f64>,
    /// The greatest.
    #[serde(default, deserialize_with = "optional_float")]
    pub max: Option<f64>,
    /// The mean.
    #[serde(default, deserialize_with = "optional_float")]
    pub avg: Option<f64>,
    /// The sum.
    #[serde(default, deserialize_with = "optional_float")]
    pub sum: Option<f64>,
    /// The standard deviation, from `extended_stats`.
    #[serde(default, deserialize_with = "optional_float")]
    pub std_deviation: Option<f64>,
}

/// The result of an aggregation with several buckets.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Buckets {
    /// The buckets, in the cluster's order.
    #[serde(deserialize_with = "listed_or_keyed")]
    pub buckets: Vec<Bucket>,
    /// The documents in the buckets of `terms` that were not returned.
    #[serde(default)]
    pub sum_other_doc_count: u64,
    /// By how much a count of `terms` may be too low, or -1 where that is not known.
    #[serde(default)]
    pub doc_count_error_upper_bound: i64,
    /// The `after` that gets the next page of `composite`.
    pub after_key: Option<Box<RawValue>>,
}

impl IntoIterator for Buckets {
    type Item = Bucket;
    type IntoIter = std::vec::IntoIter<Bucket>;

    fn into_iter(self) -> Self::IntoIter {
        self.buckets.into_iter()
    }
}

fn listed_or_keyed<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Bucket>, D::Error> {
    let read = |json: &str| {
        if json.starts_with('[') {
            return serde_json::from_str(json);
        }
        let keyed = serde_json::from_str::<Aggregations>(json)?.0.into_iter().map(|(key, bucket)| {
            let bucket: Bucket = serde_json::from_str(bucket.get())?;
            Ok(if bucket.key.is_null() { Bucket { key: key.into(), ..bucket } } else { bucket })
        });
        keyed.collect()
    };
    read(Box::<RawValue>::deserialize(deserializer)?.get()).map_err(de::Error::custom)
}

/// A group of documents.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bucket {
    /// Text, a number, or an object for `composite`. Null in an aggregation that is one bucket.
    pub key: Value,
    /// The key as a date, a boolean or in the format asked for.
    pub key_as_string: Option<String>,
    /// The number of documents.
    pub doc_count: u64,
    /// The aggregations inside it, and what else its kind reports, such as `from` and `to`.
    pub aggregations: Aggregations,
}

impl Bucket {
    /// The key as it reads best.
    pub fn key_text(&self) -> String {
        self.key_as_string.as_deref().or(self.key.as_str()).map_or_else(|| self.key.to_string(), str::to_owned)
    }
}

impl<'de> Deserialize<'de> for Bucket {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut entries = Aggregations::deserialize(deserializer)?;
        Ok(Self {
            key: entries.take("key")?.unwrap_or_default(),
            key_as_string: entries.take("key_as_string")?,
            doc_count: entries.take("doc_count")?.ok_or_else(|| de::Error::missing_field("doc_count"))?,
            aggregations: entries,
        })
    }
}
