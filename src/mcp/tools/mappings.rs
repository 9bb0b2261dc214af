//! `get_mappings`: the fields of any number of indices, merged.

use std::collections::{BTreeMap, HashMap};

use compact_str::{CompactString, CompactStringExt};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Outcome;
use super::field_list::{by_type, conflict_table, no_field};
use super::listing::Paging;
use crate::Request;
use crate::mcp::answer::{Answer, Datum, Members, Part, fold, record};
use crate::mcp::context::Context;
use crate::mcp::failure::Failure;
use crate::mcp::{names, query};
use crate::tools::GetMappingsInput;

/// The keys of a mapping that hold further fields.
const BRANCHES: [&str; 3] = ["properties", "fields", "runtime"];
/// With options on more fields than this, the raw mapping would dwarf the list.
const MOST_FIELDS_WITH_OPTIONS: usize = 40;

#[derive(Deserialize)]
struct OfIndex<'a> {
    #[serde(borrow)]
    mappings: &'a RawValue,
}

/// The indices that have one and the same mapping.
struct Variant {
    indices: Vec<String>,
    mapping: Datum,
}

/// A field as one variant has it.
struct Mapped<'a> {
    path: CompactString,
    kind: &'a str,
    variant: &'a Variant,
}

/// Which fields to show. With no patterns, all.
struct Filter(Vec<String>);

pub async fn get(context: &Context<'_>, input: GetMappingsInput) -> Outcome {
    let patterns = input.fields.iter().flat_map(|list| list.split(',')).map(|pattern| pattern.trim().to_lowercase());
    let filter = Filter(patterns.filter(|pattern| !pattern.is_empty()).collect());
    let paging = Paging::new(input.verbose, input.offset);
    let found = match describe(context, input.request(), &filter, paging).await {
        Err(failure) if failure.finds_nothing_in(&input.index) => None,
        Err(failure) if failure.status() == Some(403) => {
            return Err(Failure::new(format!("{failure} field_caps needs only the right to search.")));
        }
        found => found?,
    };
    let head = Answer::new().part(Part::value("index", input.index.as_str().into()).json_only());
    Ok(match found {
        Some(fields) => head.part(Part::value("found", true.into()).json_only()).and(fields),
        None => head.notice(query::no_index(context, &input.index).await).fact("found", false).and(list(&[], paging)),
    })
}

/// The fields that an index has now, for a tool that has just changed them.
pub async fn all_fields(context: &Context<'_>, request: Request) -> Outcome {
    Ok(describe(context, request, &Filter(Vec::new()), Paging::new(false, 0)).await?.unwrap_or_default())
}

async fn describe(
    context: &Context<'_>,
    request: Request,
    filter: &Filter,
    paging: Paging,
) -> Result<Option<Answer>, Failure> {
    let variants = variants(context, request).await?;
    let Some(newest) = variants.last() else { return Ok(None) };

    let mut all = Vec::new();
    for variant in &variants {
        visit(&variant.mapping, &mut String::new(), &mut |path, kind| {
            all.push(Mapped { path: path.into(), kind, variant })
        });
    }
    all.sort_by(|a, b| (&a.path, a.kind).cmp(&(&b.path, b.kind)));
    // A plain object is only the prefix of its fields, unless it clashes with a value elsewhere.
    let fields = all.chunk_by(|a, b| a.path == b.path).filter(|field| field.iter().any(|it| !it.kind.is_empty()));
    let shown = fields.clone().filter(|field| filter.admits(&field[0].path));
    let has_conflict = |field: &&[Mapped<'_>]| field[0].kind != field[field.len() - 1].kind;

    let conflicts = shown.clone().filter(has_conflict).map(|field| {
        let types = field.chunk_by(Mapped::is_like).map(|alike| {
            let indices = alike.iter().flat_map(|it| &it.variant.indices).map(String::as_str);
            format!("{} in {}", alike[0].label(), fold::names(indices))
        });
        (field[0].path.as_str(), types.collect::<Vec<_>>().join("; "))
    });
    let types = |field: &[Mapped<'_>]| field.chunk_by(Mapped::is_like).map(|alike| alike[0].label()).join_compact("|");
    let rows: Vec<_> = shown.map(|field| (field[0].path.as_str(), types(field))).collect();
    let mut answer = conflict_table(conflicts).and(list(&rows, paging));
    if rows.is_empty() {
        answer = answer
            .notice(no_field(filter.0.first().map_or("*", String::as_str), fields.map(|field| field[0].path.as_str())));
    }
    Ok(Some(answer.and(options(newest, filter, variants.len() > 1))))
}

fn list(fields: &[(&str, CompactString)], paging: Paging) -> Answer {
    let row = |(path, kind): &(&str, CompactString)| record! {"path" => *path, "type" => kind};
    paging.list("fields", fields, row, |fields| by_type("folded", fields.iter().cloned()))
}

/// Parses each distinct mapping once: a year of daily indices has only a few.
async fn variants(context: &Context<'_>, request: Request) -> Result<Vec<Variant>, Failure> {
    let reply = context.send(request).await?;
    let mut indices_by_text: HashMap<&str, Vec<String>> = HashMap::new();
    for (index, of_index) in reply.json::<BTreeMap<String, OfIndex<'_>>>()? {
        indices_by_text.entry(of_index.mappings.get()).or_default().push(index);
    }
    let parsed = indices_by_text
        .into_iter()
        .map(|(text, indices)| Datum::parse(text.as_bytes()).map(|mapping| Variant { indices, mapping }));
    let mut variants: Vec<_> = parsed
        .collect::<Result<_, _>>()
        .map_err(|problem| Failure::new(format!("a mapping cannot be read: {problem}.")))?;
    variants.sort_by(|a, b| a.indices.last().cmp(&b.indices.last()));
    Ok(variants)
}

/// Calls `found` with each field's path and type. An object that has fields has the empty type.
pub fn visit<'a>(node: &'a Datum, path: &mut String, found: &mut impl FnMut(&str, &'a str)) {
    let parent = path.len();
    let branches = node.members().iter().filter(|(key, _)| BRANCHES.contains(&key.as_str()));
    for (name, field) in branches.flat_map(|(_, fields)| fields.members()) {
        path.push_str(name);
        found(path, field.at("type").text());
        path.push('.');
        visit(field, path, found);
        path.truncate(parent);
    }
}

/// The raw mapping, reduced to the branches that say more than a name and a type.
fn options(variant: &Variant, filter: &Filter, others_differ: bool) -> Answer {
    let mut with_options = 0;
    let mapping = prune(&variant.mapping, &mut String::new(), filter, &mut with_options);
    if mapping.is_empty() {
        return Answer::new();
    }
    if with_options > MOST_FIELDS_WITH_OPTIONS && filter.0.is_empty() {
        return Answer::new().notice(format!(
            "{with_options} fields have options such as an analyzer or format. To see them, narrow it with fields."
        ));
    }
    let source = variant
        .indices
        .last()
        .filter(|_| others_differ)
        .map(|index| format!("The mappings differ; `mapping` shows the options of {index}."));
    Answer::new().notices(source).part(Part::value("mapping", Datum::Object(mapping)).expendable())
}

fn prune(node: &Datum, path: &mut String, filter: &Filter, with_options: &mut usize) -> Members {
    let parent = path.len();
    let (mut kept, mut has_options) = (Members::new(), false);
    for (key, value) in node.members() {
        if BRANCHES.contains(&key.as_str()) {
            let fields = value.members().iter().filter_map(|(name, field)| {
                path.extend([name.as_str(), "."]);
                let pruned = prune(field, path, filter, with_options);
                path.truncate(parent);
                (!pruned.is_empty()).then(|| (name.clone(), Datum::Object(pruned)))
            });
            let fields: Members = fields.collect();
            kept.extend((!fields.is_empty()).then(|| (key.clone(), Datum::Object(fields))));
        } else if key != "type" && filter.admits(path.trim_end_matches('.')) {
            // Dynamic mapping puts this limit on every string, so it is news only when asked for.
            let is_usual = key == "ignore_above" && value.text() == "256" && filter.0.is_empty();
            has_options |= !is_usual;
            kept.extend((!is_usual).then(|| (key.clone(), value.clone())));
        }
    }
    *with_options += usize::from(has_options);
    if let Some(kind) = node.find("type").filter(|_| !kept.is_empty()) {
        kept.insert(0, ("type".into(), kind.clone()));
    }
    kept
}

impl<'a> Mapped<'a> {
    fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind
    }

    fn label(&self) -> &'a str {
        if self.kind.is_empty() { "object" } else { self.kind }
    }
}

impl Filter {
    /// A pattern with no star matches any part of a name.
    fn admits(&self, path: &str) -> bool {
        let admits = |pattern: &String| {
            let path = path.to_lowercase();
            if pattern.contains('*') { names::matches(pattern, &path) } else { path.contains(pattern) }
        };
        self.0.is_empty() || self.0.iter().any(admits)
    }
}
