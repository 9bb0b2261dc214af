//! What the cluster says a field is, remembered briefly. It needs only the right to search.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::answer::fold;
use super::context::Context;
use super::failure::Failure;
use super::names;
use crate::api;

/// Long enough for a run of calls, and short enough that a new mapping is soon seen.
const LIFETIME: Duration = Duration::from_secs(10);
/// Of index patterns, and of lists of names under each.
const MOST_REMEMBERED: usize = 32;
/// The cluster reads the names from the request line, which it limits to 4 KB.
const MOST_NAME_BYTES: usize = 1000;

/// Fields by name.
#[derive(Default, Deserialize)]
pub struct Fields {
    #[serde(default)]
    pub indices: Vec<String>,
    pub fields: BTreeMap<String, Field>,
    /// The indices that could not say.
    #[serde(default)]
    pub failures: Vec<IgnoredAny>,
}

/// A field's capabilities under each type that it has.
#[derive(Deserialize)]
pub struct Field(pub BTreeMap<String, Capabilities>);

#[derive(Deserialize)]
pub struct Capabilities {
    pub searchable: bool,
    pub aggregatable: bool,
    /// Listed only where the field has several types.
    #[serde(default)]
    pub indices: Vec<String>,
}

#[derive(Default)]
pub struct FieldCache(Mutex<HashMap<String, OfIndex>>);

/// What is remembered under one index pattern.
struct OfIndex {
    since: Instant,
    /// How many shards a search of it reached.
    shards: Option<u64>,
    /// The reply to each list of names.
    fields: HashMap<String, Arc<Fields>>,
}

impl Field {
    pub fn is(&self, kind: &str) -> bool {
        self.0.contains_key(kind)
    }

    pub fn is_text(&self) -> bool {
        ["text", "match_only_text", "search_as_you_type"].iter().any(|kind| self.is(kind))
    }

    pub fn is_date(&self) -> bool {
        self.is("date") || self.is("date_nanos")
    }

    pub fn is_parent(&self) -> bool {
        self.0.keys().all(|kind| kind == "object" || kind == "nested")
    }

    pub fn has_conflict(&self) -> bool {
        self.0.len() > 1
    }

    /// Such as "keyword in logs-1; long in logs-{2..4}".
    pub fn types_by_index(&self) -> String {
        let types = self
            .0
            .iter()
            .map(|(kind, with)| format!("{kind} in {}", fold::names(with.indices.iter().map(String::as_str))));
        types.collect::<Vec<_>>().join("; ")
    }
}

impl Fields {
    pub fn get(&self, name: &str) -> Option<&Field> {
        self.fields.get(name)
    }

    pub fn matching<'a>(&'a self, pattern: &'a str) -> impl Iterator<Item = (&'a String, &'a Field)> {
        self.fields.iter().filter(move |(name, _)| names::matches(pattern, name))
    }

    /// The fields that hold values, without the cluster's own such as `_id`.
    pub fn leaves(&self) -> impl Iterator<Item = (&String, &Field)> {
        self.fields.iter().filter(|(name, field)| !is_metadata(name, field) && !field.is_parent())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.leaves().map(|(name, _)| name.as_str())
    }

    /// Whether nothing can have this name, or match this pattern.
    pub fn lacks(&self, name: &str) -> bool {
        let has_free_keys = || self.is_flattened(name) || self.parent_of_type(name, "rank_features").is_some();
        name != "*" && self.matching(name).next().is_none() && !has_free_keys()
    }

    /// Whether a name is a key in a field that maps none of them.
    pub fn is_flattened(&self, name: &str) -> bool {
        ["flattened", "flat_object"].iter().any(|kind| self.parent_of_type(name, kind).is_some())
    }

    /// The field that holds the value of a sub-field such as `title.keyword`.
    pub fn owner_of<'a>(&self, name: &'a str) -> Option<&'a str> {
        parents(name).next().filter(|parent| self.get(parent).is_some_and(|field| !field.is_parent()))
    }

    /// The innermost parent of a field that has this type.
    pub fn parent_of_type<'a>(&self, name: &'a str, kind: &str) -> Option<&'a str> {
        parents(name).find(|parent| self.get(parent).is_some_and(|field| field.is(kind)))
    }

    /// The nested field that a name is, or lies in.
    pub fn nested_path<'a>(&self, name: &'a str) -> Option<&'a str> {
        self.get(name).filter(|field| field.is("nested")).map(|_| name).or_else(|| self.parent_of_type(name, "nested"))
    }

    /// The sub-field that holds a text field's exact values.
    pub fn keyword_of(&self, name: &str) -> Option<&str> {
        let is_child = |child: &str| child.strip_prefix(name).is_some_and(|rest| rest.starts_with('.'));
        self.fields
            .iter()
            .find(|(child, field)| is_child(child) && field.is("keyword"))
            .map(|(child, _)| child.as_str())
    }
}

fn is_metadata(name: &str, field: &Field) -> bool {
    field.0.keys().any(|kind| kind.starts_with('_')) || matches!(name, "_doc_count" | "_tier")
}

/// The paths above a field, innermost first.
fn parents(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('.').map(|(at, _)| &name[..at])
}

impl FieldCache {
    pub fn clear(&self) {
        self.lock().clear();
    }

    /// Forgets an index pattern's fields once it reaches other shards: a new index may bring a new type.
    pub fn saw_shards(&self, index: &str, shards: u64) {
        self.with_index(index, |known| {
            if known.shards.replace(shards).is_some_and(|before| before != shards) {
                known.fields.clear();
            }
        });
    }

    fn with_index<T>(&self, index: &str, work: impl FnOnce(&mut OfIndex) -> T) -> T {
        let mut cache = self.lock();
        if let Some(known) = cache.get_mut(index).filter(|known| known.since.elapsed() < LIFETIME) {
            return work(known);
        }
        let has_room = cache.len() < MOST_REMEMBERED;
        cache.retain(|_, known| has_room && known.since.elapsed() < LIFETIME);
        work(cache.entry(index.to_owned()).or_insert(OfIndex {
            since: Instant::now(),
            shards: None,
            fields: HashMap::new(),
        }))
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, OfIndex>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Context<'_> {
    /// The named fields with their parents and sub-fields, perhaps as they were a few seconds ago.
    pub async fn fields<'n>(
        &self,
        index: &str,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Result<Arc<Fields>, Failure> {
        let mut patterns: Vec<_> =
            names.into_iter().flat_map(|name| parents(name).map(str::to_owned).chain([format!("{name}*")])).collect();
        patterns.sort_unstable();
        patterns.dedup();
        if patterns.is_empty() {
            return Ok(Arc::default());
        }
        let patterns =
            Some(patterns.join(",")).filter(|joined| joined.len() <= MOST_NAME_BYTES).unwrap_or_else(|| "*".to_owned());
        if let Some(fields) = self.field_cache.with_index(index, |known| known.fields.get(&patterns).cloned()) {
            return Ok(fields);
        }
        let fields = Arc::new(self.fields_now(index, &patterns).await?);
        self.field_cache.with_index(index, |known| {
            if known.fields.len() < MOST_REMEMBERED {
                known.fields.insert(patterns, fields.clone());
            }
        });
        Ok(fields)
    }

    /// Every field, perhaps as it was a few seconds ago.
    pub async fn all_fields(&self, index: &str) -> Result<Arc<Fields>, Failure> {
        // The empty name is the start of every name.
        self.fields(index, [""]).await
    }

    /// The fields that match a comma list of patterns, as they are now.
    pub async fn fields_now(&self, index: &str, patterns: &str) -> Result<Fields, Failure> {
        self.json(api::field_caps().index(index).fields(patterns)).await
    }
}
