//! Reads our answers back by the rules that the server's instructions give. It shares no code with the server.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde_json::{Map, Value};
use testbed::data::Date;

/// Values by dotted name.
pub type Row = Map<String, Value>;

/// The rows of a named table in the text form.
pub fn table(text: &str, name: &str) -> Result<Vec<Row>> {
    let mut lines = text.lines();
    let count = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(" (")?.strip_suffix("):")?.parse().ok());
    rows(lines, count.with_context(|| format!("no table `{name}`"))?)
}

/// Up to `count` rows, from the lines that follow a table's title.
pub fn rows<'a>(lines: impl Iterator<Item = &'a str>, count: usize) -> Result<Vec<Row>> {
    let mut lines = lines.peekable();
    let mut labelled =
        |label: &str| lines.next_if(|line| line.starts_with(label)).map_or("", |line| &line[label.len()..]);
    let shared = pairs(labelled("all: "))?;
    let legend: HashMap<_, _> = pairs(labelled("legend: "))?.into_iter().collect();
    let first = lines.next().context("no rows")?;
    if first.split(' ').next().is_some_and(|cell| cell.contains('=')) {
        return [first]
            .into_iter()
            .chain(lines)
            .take(count)
            .map(|line| Ok(pairs(line)?.into_iter().chain(shared.clone()).collect()))
            .collect();
    }
    let read = |mut line: &str| {
        let mut row = shared.clone();
        for column in first.split(' ') {
            let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
            let value = match legend.get(word) {
                None if word != "-" => Some(cell(&mut line)?),
                known => {
                    line = rest;
                    known.cloned()
                }
            };
            row.extend(value.map(|value| (column.to_owned(), value)));
        }
        Ok(row)
    };
    lines.take(count).map(read).collect()
}

fn pairs(mut line: &str) -> Result<Row> {
    let mut row = Row::new();
    while let Some((name, rest)) = line.split_once('=') {
        line = rest;
        row.insert(name.to_owned(), cell(&mut line)?);
    }
    Ok(row)
}

/// Takes JSON or a bare word off the front of a line.
fn cell(line: &mut &str) -> Result<Value> {
    let (value, length) = if line.starts_with(['"', '[', '{']) {
        let mut values = serde_json::Deserializer::from_str(line).into_iter();
        (values.next().context("no cell")??, values.byte_offset())
    } else {
        let word = line.split(' ').next().unwrap_or_default();
        (serde_json::from_str(word).unwrap_or_else(|_| word.into()), word.len())
    };
    *line = line[length..].trim_start();
    Ok(value)
}

/// The paths in `a.{b c} d`.
pub fn paths(folded: &str) -> Vec<String> {
    let (mut parents, mut paths) = (Vec::new(), Vec::new());
    for word in folded.split(' ') {
        let mut parts: Vec<_> = word.trim_end_matches('}').split('{').collect();
        let leaf = parts.pop().unwrap_or_default();
        parents.extend(parts);
        paths.push(parents.concat() + leaf);
        parents.truncate(parents.len().saturating_sub(word.matches('}').count()));
    }
    paths
}

/// The names in `a-{2025.01.01..2025.01.31,2025.03.01}`.
pub fn names(folded: &str) -> Result<Vec<String>> {
    let Some((prefix, rest)) = folded.split_once('{') else { return Ok(vec![folded.to_owned()]) };
    let (ranges, suffix) = rest.split_once('}').context("an open brace")?;
    let mut names = Vec::new();
    for range in ranges.split(',') {
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        let (mut day, last) = (Date::strptime("%Y.%m.%d", first)?, Date::strptime("%Y.%m.%d", last)?);
        while day <= last {
            names.push(format!("{prefix}{}{suffix}", day.strftime("%Y.%m.%d")));
            day = day.tomorrow()?;
        }
    }
    Ok(names)
}
