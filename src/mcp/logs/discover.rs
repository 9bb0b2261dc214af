//! `discover_fields`: the fields that recent events really have.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Findings;
use super::sample::leaves;
use super::scope::open;
use crate::mcp::answer::{Answer, Datum, Part, clip_to_bytes, fold, object, record};
use crate::mcp::context::Context;
use crate::mcp::fields::Fields;
use crate::mcp::tools::Outcome;
use crate::tools::DiscoverFieldsInput;

const LARGEST_SAMPLE: usize = 100;
const EXAMPLE_BYTES: usize = 60;

struct Discovery {
    sampled: usize,
    /// For each path, how many sampled events have it, and its newest value.
    seen: BTreeMap<String, (usize, Datum)>,
    fields: Arc<Fields>,
}

pub async fn run(context: &Context<'_>, input: DiscoverFieldsInput) -> Outcome {
    let mut scope = open!(context, input);
    let size = scope.capped("sample_size", input.sample_size, LARGEST_SAMPLE);
    let newest_first = scope.by_time("desc");
    let page = scope.page(newest_first, 0, size, None).await?;
    let mut seen: BTreeMap<String, (usize, Datum)> = BTreeMap::new();
    for (path, value) in page.hits.iter().flat_map(|hit| leaves(hit.at("_source"))) {
        let (events, example) = seen.entry(path).or_default();
        *events += usize::from(!value.is_null());
        if example.is_null() {
            example.clone_from(value);
        }
    }
    let fields = scope.fields.clone();
    Ok(scope.conclude(Discovery { sampled: page.hits.len(), seen, fields }))
}

fn example(value: &Datum) -> Datum {
    match value {
        Datum::Text(text) => clip_to_bytes(text.to_string(), EXAMPLE_BYTES).into(),
        Datum::List(items) => items.iter().take(1).map(example).collect(),
        Datum::Object(members) => object(members.iter().take(3).map(|(key, value)| (key, example(value)))),
        other => other.clone(),
    }
}

impl Findings for Discovery {
    fn lean(self) -> Answer {
        let row = |(path, (events, value)): (&String, &(usize, Datum))| {
            let field = self.fields.get(path);
            let kinds = field.map(|field| field.0.keys().map(String::as_str).collect::<Vec<_>>().join("|"));
            let has_keyword = field.is_some_and(|field| field.is_text()) && self.fields.keyword_of(path).is_some();
            let kind = kinds.unwrap_or_else(|| "unmapped".to_owned()) + if has_keyword { "+keyword" } else { "" };
            record! {"field" => path, "type" => kind, "seen" => *events, "example" => example(value)}
        };
        let is_seen = |name: &str| {
            self.seen.contains_key(name)
                || name.rsplit_once('.').is_some_and(|(parent, _)| self.seen.contains_key(parent))
        };
        let unseen: Vec<_> = self.fields.names().filter(|name| !is_seen(name)).collect();
        let answer = Answer::new().fact("sampled", self.sampled).table("fields", self.seen.iter().map(row));
        match unseen.is_empty() {
            true => answer,
            false => answer.part(Part::value("mapped_but_not_seen", fold::paths(&unseen).into()).expendable()),
        }
        .after_cut("Narrow index or query_string, or use field_caps with a pattern.")
    }

    /// The names are those of Python's types.
    fn keyed(self) -> Answer {
        let kind = |value: &Datum| match value {
            Datum::Null => "NoneType",
            Datum::Bool(_) => "bool",
            Datum::Number(digits) if digits.contains(['.', 'e', 'E']) => "float",
            Datum::Number(_) => "int",
            Datum::Text(_) | Datum::Numeral(_) => "str",
            Datum::List(_) => "list",
            Datum::Object(_) => "dict",
        };
        Answer::new().facts(object(self.seen.iter().map(|(path, (_, value))| (path, kind(value)))))
    }
}
