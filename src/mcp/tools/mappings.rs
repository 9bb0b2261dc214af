//! `get_mappings`: the fields of any number of indices, merged.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Outcome;
use super::field_caps::{by_type, conflict_table, no_field};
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

/// Which fields to show. With no patterns, all.
struct Filter(Vec<String>);

pub async fn get(context: &Context<'_>, input: GetMappingsInput) -> Outcome {
    let patterns = input.fields.iter().flat_map(|list| list.split(',')).map(|pattern| pattern.trim().to_lowercase());
    let filter = Filter(patterns.filter(|pattern| !pattern.is_empty()).collect());
    let paging = Paging::new(input.verbose, input.offset);
    let found = match describe(context, input.request(), &filter, paging).await {
        Err(failure) if failure.missing_index().is_some() && !input.index.contains(',') => None,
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

    let mut types: BTreeMap<String, BTreeMap<&str, Vec<&Variant>>> = BTreeMap::new();
    for variant in &variants {
        visit(&variant.mapping, &mut String::new(), &mut |path, kind| {
            types.entry(path.to_owned()).or_default().entry(kind).or_default().push(variant)
        });
    }
    // A plain object is only the prefix of its fields, unless it clashes with a value elsewhere.
    types.retain(|_, kinds| kinds.len() > 1 || !kinds.contains_key(""));
    let label = |kind: &&str| if kind.is_empty() { "object".to_owned() } else { (*kind).to_owned() };
    let shown: Vec<_> = types.iter().filter(|(path, _)| filter.admits(path)).collect();

    let conflicts = shown.iter().filter(|(_, kinds)| kinds.len() > 1).map(|(path, kinds)| {
        let indices = |variants: &[&Variant]| {
            fold::names(variants.iter().flat_map(|variant| &variant.indices).map(String::as_str))
        };
        (
            path.as_str(),
            kinds
                .iter()
                .map(|(kind, variants)| format!("{} in {}", label(kind), indices(variants)))
                .collect::<Vec<_>>()
                .join("; "),
        )
    });
    let rows: Vec<_> = shown
        .iter()
        .map(|(path, kinds)| (path.as_str(), kinds.keys().map(label).collect::<Vec<_>>().join("|")))
        .collect();
    let mut answer = conflict_table(conflicts).and(list(&rows, paging));
    if rows.is_empty() {
        answer =
            answer.notice(no_field(filter.0.first().map_or("*", String::as_str), types.keys().map(String::as_str)));
    }
    Ok(Some(answer.and(options(newest, filter, variants.len() > 1))))
}

fn list(fields: &[(&str, String)], paging: Paging) -> Answer {
    let row = |(path, kind): &(&str, String)| record! {"path" => *path, "type" => kind};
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
fn visit<'a>(node: &'a Datum, path: &mut String, found: &mut impl FnMut(&str, &'a str)) {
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
