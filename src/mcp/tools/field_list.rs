//! The folded list of fields that `field_caps` and `get_mappings` give.

use std::collections::{BTreeMap, HashSet};

use crate::mcp::answer::{Answer, Part, counted, fold, record};
use crate::mcp::names;

/// A cut drops whole rows, so a row holds only so many fields.
const FIELDS_PER_ROW: usize = 60;
/// Dynamic mapping gives every text a `.keyword`. From this many on, that is said once and not with each name.
const MANY_KEYWORDS: usize = 20;

pub fn no_field<'a>(pattern: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match pattern {
        "*" => "No field is mapped yet.".to_owned(),
        _ => format!(
            "No field matches `{}`.{}",
            names::short(pattern),
            names::did_you_mean(pattern.trim_matches('*'), known)
        ),
    }
}

/// Leads with the fields whose type differs, given each with its types by index.
pub fn conflict_table<'a>(conflicts: impl Iterator<Item = (&'a str, String)>) -> Answer {
    let rows: Vec<_> = conflicts.map(|(path, types)| record! {"path" => path, "types" => types}).collect();
    let notice = format!(
        "The type of {} differs across the indices, so queries on them can miss documents.",
        counted(rows.len(), "field")
    );
    Answer::new()
        .notices((!rows.is_empty()).then_some(notice))
        .table("conflicts", rows)
        .after_cut("Narrow it with fields.")
}

/// Names every field under its type, with each parent said once.
pub fn by_type<'a>(name: &str, fields: impl Iterator<Item = (&'a str, impl AsRef<str>)>) -> Part {
    let fields: Vec<_> = fields.collect();
    let fields = fields.iter().map(|(path, kind)| (*path, kind.as_ref()));
    let owner = |(path, kind): (&'a str, &str)| path.strip_suffix(".keyword").filter(|_| kind == "keyword");
    let owners: HashSet<_> = fields.clone().filter_map(owner).collect();
    let texts = fields.clone().filter(|(path, kind)| kind.starts_with("text") && owners.contains(path));
    let paired =
        Some(texts.map(|(path, _)| path).collect::<HashSet<_>>()).filter(|paired| paired.len() >= MANY_KEYWORDS);
    let is_paired = |path| paired.as_ref().is_some_and(|paired| paired.contains(path));

    let mut paths_by_type: BTreeMap<(&str, bool), Vec<&str>> = BTreeMap::new();
    for (path, kind) in fields.filter(|field| !owner(*field).is_some_and(is_paired)) {
        paths_by_type.entry((kind, kind.starts_with("text") && is_paired(path))).or_default().push(path);
    }
    let row = |(kind, with_keyword): (&str, bool), paths: &[&str]| {
        let kind = [kind, if with_keyword { "; each also has NAME.keyword" } else { "" }].concat();
        (paths.len() * (1 + usize::from(with_keyword)), record! {"type" => kind, "paths" => fold::paths(paths)})
    };
    let (sizes, rows): (Vec<_>, Vec<_>) = paths_by_type
        .iter()
        .flat_map(|(kind, paths)| paths.chunks(FIELDS_PER_ROW).map(|paths| row(*kind, paths)))
        .unzip();
    Part::lines(name, rows).sequel(move |shown| {
        let rest: usize = sizes[shown..].iter().sum();
        Answer::new()
            .notices((rest > 0).then(|| format!("{} did not fit. Narrow it with fields.", counted(rest, "field"))))
    })
}
