//! A document's fields, read alike from JSON Lines and from front matter.

use super::files::with_line_feeds;
use super::split::Syntax;
use crate::mcp::answer::Datum;
use crate::mcp::knowledge::dates::day;
use crate::mcp::knowledge::format::About;
use crate::mcp::knowledge::version::without_v;
use crate::mcp::names;

/// Of any field but the text. Each is stored again with every passage.
pub const MAX_FIELD_BYTES: usize = 4096;

pub struct Record {
    pub id: Option<String>,
    pub about: About,
    pub text: String,
    pub syntax: Syntax,
}

pub struct Problem {
    pub message: String,
    /// The document that it concerns, where that much could be read.
    pub doc_id: Option<String>,
    /// How far below the record's first line it is.
    pub lines_down: usize,
}

/// A key as it was written, and what is wrong with its value.
type BadField = (String, String);

impl Problem {
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), doc_id: None, lines_down: 0 }
    }
}

impl Record {
    pub fn from_json(line: &str) -> Result<Self, Problem> {
        let fields = match Datum::parse(line.trim().as_bytes()) {
            Ok(fields @ Datum::Object(_)) => fields,
            Ok(_) => return Err(Problem::new("expected one JSON object on each line")),
            Err(error) => return Err(Problem::new(format!("expected one JSON object on each line: {error}"))),
        };
        let Some(id) = field(&fields, &["id"], single).map_err(|(_, message)| Problem::new(message))? else {
            return Err(Problem::new("`id` is missing"));
        };
        let problem = |message: String| Problem { doc_id: Some(id.clone()), ..Problem::new(message) };
        let text = match find(&fields, &["text"]) {
            Some((_, Datum::Text(text))) => with_line_feeds(text),
            Some(_) => return Err(problem("`text` is not a string".to_owned())),
            None => return Err(problem("`text` is missing".to_owned())),
        };
        let mut record = Self::new(&fields, &text, Syntax::Markdown).map_err(|(_, message)| problem(message))?;
        if text.trim().is_empty() {
            record.text = record.about.title.clone().unwrap_or_default();
        }
        Ok(record)
    }

    /// Keys that it does not know belong to other programs, and are left alone.
    pub fn new(fields: &Datum, text: &str, syntax: Syntax) -> Result<Self, BadField> {
        let versions = field(fields, &["versions", "version"], list)?;
        let about = About {
            title: field(fields, &["title"], single)?,
            url: field(fields, &["url"], single)?,
            date: field(fields, &["date"], date)?,
            versions: versions.iter().map(|version| without_v(version).to_owned()).collect(),
            source: field(fields, &["source"], single)?,
            source_type: field(fields, &["source_type"], single)?,
            flags: field(fields, &["flags"], flags)?,
            ..About::default()
        };
        Ok(Self { id: field(fields, &["id"], single)?, about, text: text.to_owned(), syntax })
    }
}

fn find<'a>(fields: &'a Datum, spellings: &[&str]) -> Option<(&'a str, &'a Datum)> {
    let member = |name: &&str| fields.members().iter().find(|(key, _)| names::same_but_for_case(key.trim(), name));
    spellings.iter().find_map(member).map(|(key, value)| (key.as_str(), value))
}

fn field<T: Default>(fields: &Datum, spellings: &[&str], read: fn(&Datum) -> Result<T, String>) -> Result<T, BadField> {
    let Some((key, value)) = find(fields, spellings) else { return Ok(T::default()) };
    read(value).map_err(|problem| (key.to_owned(), format!("`{key}` {problem}")))
}

fn single(value: &Datum) -> Result<Option<String>, String> {
    match value {
        Datum::List(_) | Datum::Object(_) | Datum::Bool(_) => Err("is not a single text or number".to_owned()),
        _ if value.text().len() > MAX_FIELD_BYTES => Err(format!("is longer than {MAX_FIELD_BYTES} bytes")),
        _ => Ok(Some(value.text().trim().to_owned()).filter(|text| !text.is_empty())),
    }
}

/// A list, or one text with commas.
fn list(value: &Datum) -> Result<Vec<String>, String> {
    let items = if let Datum::List(items) = value { items.as_slice() } else { std::slice::from_ref(value) };
    let texts: Result<Vec<_>, _> = items.iter().filter_map(|item| single(item).transpose()).collect();
    let joined = texts.map_err(|_| "is not a list of short texts")?.join(",");
    let whole = single(&joined.into())?.unwrap_or_default();
    Ok(whole.split([',', ';']).map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect())
}

/// Also as `{"official": true}`.
fn flags(value: &Datum) -> Result<Vec<String>, String> {
    let names = match value {
        Datum::Object(members) if members.iter().all(|(_, value)| matches!(value, Datum::Bool(_))) => {
            list(&members.iter().filter(|(_, value)| value.is_true()).map(|(name, _)| name).collect())?
        }
        _ => list(value)?,
    };
    Ok(names.iter().map(|name| name.to_lowercase().replace([' ', '-'], "_")).collect())
}

fn date(value: &Datum) -> Result<Option<String>, String> {
    let Some(text) = single(value)? else { return Ok(None) };
    let unclear = || format!("is {:?}, which is not clearly a day; write it like 2024-03-31", names::short(&text));
    Ok(Some(day(&text).ok_or_else(unclear)?.to_string()))
}
