//! Aggregations as tables.
//!
//! The kind of an aggregation is read off its shape, so whatever is not recognised stays as JSON. Each
//! level of buckets is a table whose rows start with their parents' keys. A last level with few
//! distinct keys becomes columns of its parent instead.

use std::collections::HashSet;

use compact_str::{CompactString, format_compact};

use super::hit_list;
use crate::mcp::answer::{Answer, Datum, Members, Part, counted};

const MOST_PIVOTED_COLUMNS: usize = 24;

/// One bucket, or the whole result, on its way to being a row.
struct Bucket<'a> {
    /// Its own key after those of the buckets above it.
    keys: Members,
    source: &'a Datum,
    cells: Members,
    /// The position of its parent among the buckets one level up.
    parent: usize,
}

#[derive(Default)]
struct Tables {
    tables: Vec<(CompactString, Vec<Datum>)>,
    notices: Vec<String>,
}

pub fn tables(aggregations: &Datum, has_matches: bool) -> Answer {
    let mut found = Tables::default();
    let mut root = [Bucket { keys: Members::new(), source: aggregations, cells: Members::new(), parent: 0 }];
    found.fill("", &mut root);
    let [Bucket { cells, .. }] = root;
    let mut answer = Answer::new().notices(found.notices);
    // An aggregation may be named as anything else in the answer is.
    let name = |name: &str| {
        if ["total", "hits", "cursor", "notices"].contains(&name) {
            format_compact!("aggs.{name}")
        } else {
            name.into()
        }
    };
    answer = cells.into_iter().fold(answer, |answer, (key, value)| answer.part(Part::value(&name(&key), value)));
    for (path, rows) in found.tables {
        answer = answer.notices((rows.is_empty() && has_matches).then(|| {
            format!("`{path}` has no buckets: no matching document has a value for it, or its own limits leave none.")
        }));
        answer = answer.part(Part::table(&name(&path), rows));
    }
    answer
}

impl Tables {
    /// Adds the sub-aggregations of all the buckets of one level to their cells, or to new tables.
    fn fill(&mut self, path: &str, level: &mut [Bucket<'_>]) {
        let mut seen = HashSet::new();
        let inner = level.iter().flat_map(|bucket| bucket.aggregations());
        let names: Vec<_> = inner.filter(|(name, _)| seen.insert(*name)).collect();
        for (name, first) in names {
            let instances = level.iter().enumerate().filter_map(|(parent, bucket)| {
                Some((parent, bucket.aggregations().find(|(other, _)| *other == name)?.1))
            });
            let instances: Vec<_> = instances.collect();
            let path = if path.is_empty() { name.clone() } else { format_compact!("{path}>{name}") };
            if is_bucketed(first) {
                self.bucketed(&path, name, &instances, level);
            } else if first.at("doc_count").count().is_some()
                && first.find("fields").is_none_or(|fields| fields.items().is_empty())
            {
                let mut inner: Vec<_> = instances
                    .iter()
                    .map(|(parent, source)| Bucket::new(level[*parent].keys.clone(), source, *parent))
                    .collect();
                self.fill(&path, &mut inner);
                inner
                    .into_iter()
                    .for_each(|bucket| level[bucket.parent].cells.push((name.clone(), Datum::Object(bucket.cells))));
            } else {
                instances
                    .into_iter()
                    .for_each(|(parent, source)| level[parent].cells.push((name.clone(), metric(source))));
            }
        }
    }

    fn bucketed<'a>(
        &mut self,
        path: &str,
        name: &CompactString,
        instances: &[(usize, &'a Datum)],
        level: &mut [Bucket<'a>],
    ) {
        let mut buckets = Vec::new();
        for (parent, source) in instances {
            let listed = source.at("buckets");
            let keyed = listed.members().iter().map(|(key, bucket)| (key.into(), bucket));
            let in_order = listed.items().iter().enumerate().map(|(position, bucket)| {
                (
                    member(bucket, "key_as_string")
                        .or(member(bucket, "key"))
                        .cloned()
                        .unwrap_or_else(|| position.into()),
                    bucket,
                )
            });
            for (key, bucket) in keyed.chain(in_order) {
                let keys = level[*parent].keys.iter().cloned().chain([(name.clone(), key)]);
                buckets.push(Bucket::new(keys.collect(), bucket, *parent));
            }
        }
        let place = self.tables.len();
        self.fill(path, &mut buckets);
        let is_last_level = self.tables.len() == place;
        if is_last_level && is_worth_pivoting(&buckets, level.len()) {
            for group in buckets.chunk_by(|a, b| a.parent == b.parent) {
                level[group[0].parent]
                    .cells
                    .push((name.clone(), Datum::Object(group.iter().map(Bucket::as_column).collect())));
            }
        } else {
            let rows = buckets
                .into_iter()
                .map(|bucket| Datum::Object(with_distinct_names(bucket.keys.into_iter().chain(bucket.cells))));
            self.tables.insert(place, (path.into(), rows.collect()));
        }
        self.remainder(path, name, instances, level);
    }

    /// What an aggregation says beside its buckets.
    fn remainder(&mut self, path: &str, name: &str, instances: &[(usize, &Datum)], level: &mut [Bucket<'_>]) {
        let sum = |key| instances.iter().filter_map(|(_, source)| source.at(key).count()).fold(0, u64::saturating_add);
        let others = sum("sum_other_doc_count");
        if others > 0 {
            self.notices
                .push(format!("`{path}` shows only its top values; the others hold {}.", counted(others, "document")));
        }
        if instances.iter().any(|(_, source)| !matches!(source.at("doc_count_error_upper_bound").text(), "" | "0")) {
            self.notices.push(format!("The counts of `{path}` may be too low: raise its shard_size."));
        }
        for (parent, source) in instances {
            for (key, value) in source.members() {
                let label = match key.as_str() {
                    "sum_other_doc_count" if others > 0 => "other",
                    "buckets" | "sum_other_doc_count" | "doc_count_error_upper_bound" => continue,
                    key => key,
                };
                level[*parent].cells.push((format_compact!("{name}_{label}"), value.clone()));
            }
        }
    }
}

impl<'a> Bucket<'a> {
    fn new(keys: Members, source: &'a Datum, parent: usize) -> Self {
        let is_cell = |(key, value): &(&CompactString, &Datum)| *key != "key" && !matches!(value, Datum::Object(_));
        Self {
            keys,
            source,
            cells: readable(source).filter(is_cell).map(|(key, value)| (key.clone(), value.clone())).collect(),
            parent,
        }
    }

    /// Its objects, but for a composite key. That comes before the count, and aggregations after it.
    fn aggregations(&self) -> impl Iterator<Item = (&'a CompactString, &'a Datum)> + use<'a> {
        let members = self.source.members();
        let has_own_key = matches!(members, [(first, _), (_, Datum::Number(_)), ..] if first == "key");
        let objects =
            members.iter().skip(usize::from(has_own_key)).filter(|(_, value)| matches!(value, Datum::Object(_)));
        objects.map(|(name, value)| (name, value))
    }

    fn key(&self) -> &str {
        self.keys.last().map_or("", |(_, key)| key.text())
    }

    fn as_column(&self) -> (CompactString, Datum) {
        let value =
            if let [(_, count)] = self.cells.as_slice() { count.clone() } else { Datum::Object(self.cells.clone()) };
        (self.key().into(), value)
    }
}

/// A member by its exact name, which may hold dots.
fn member<'a>(object: &'a Datum, name: &str) -> Option<&'a Datum> {
    object.members().iter().find(|(key, _)| key == name).map(|(_, value)| value)
}

/// An aggregation may be named as its bucket's key or count is. The later cell then gains an underscore.
fn with_distinct_names(cells: impl Iterator<Item = (CompactString, Datum)>) -> Members {
    let mut row = Members::new();
    for (mut name, value) in cells {
        while row.iter().any(|(earlier, _)| *earlier == name) {
            name.push('_');
        }
        row.push((name, value));
    }
    row
}

/// A single bucket has a count too, and may have a sub-aggregation named `buckets`.
fn is_bucketed(aggregation: &Datum) -> bool {
    match member(aggregation, "buckets") {
        Some(Datum::Object(_)) => aggregation.at("doc_count").count().is_none(),
        buckets => matches!(buckets, Some(Datum::List(_))),
    }
}

fn is_worth_pivoting(buckets: &[Bucket<'_>], parents: usize) -> bool {
    let keys: HashSet<_> = buckets.iter().map(Bucket::key).collect();
    let width = keys.len() * buckets.first().map_or(0, |bucket| bucket.cells.len());
    let is_plain = !keys.contains("")
        && buckets.iter().flat_map(|bucket| &bucket.cells).all(|(_, cell)| cell.members().is_empty());
    // A date's format can give several buckets one key.
    let is_distinct =
        buckets.iter().map(|bucket| (bucket.parent, bucket.key())).collect::<HashSet<_>>().len() == buckets.len();
    parents > 1
        && is_plain
        && is_distinct
        && (1..=MOST_PIVOTED_COLUMNS).contains(&width)
        && buckets.len() * 2 >= keys.len() * parents
}

fn metric(source: &Datum) -> Datum {
    if let Some(hits) = member(source, "hits").filter(|hits| hits.find("hits").is_some()) {
        return hit_list(hits.clone());
    }
    let mut members: Members = readable(source).map(|(key, value)| (key.clone(), value.clone())).collect();
    match members.as_mut_slice() {
        [(key, value)] if key == "value" || key == "values" => std::mem::take(value),
        _ => Datum::Object(members),
    }
}

/// The members, with a date's text in place of its number.
fn readable(source: &Datum) -> impl Iterator<Item = (&CompactString, &Datum)> {
    let is_twin = |key: &str| key.strip_suffix("_as_string").is_some_and(|number| member(source, number).is_some());
    source.members().iter().filter(move |(key, _)| !is_twin(key)).map(|(key, value)| {
        let twin = || source.members().iter().find(|(twin, _)| twin.strip_suffix("_as_string") == Some(key));
        (key, matches!(value, Datum::Number(_)).then(twin).flatten().map_or(value, |(_, text)| text))
    })
}
