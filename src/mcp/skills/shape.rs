//! A step's shape, and what a reply lacks of it. Only a reply can show that a path is misspelt.

use super::format::{self, Mistake, ShapeKind};
use super::replies::part_listed;
use crate::curated::{Picks, Rows, Shape};
use crate::mcp::answer::Datum;
use crate::mcp::names::{self, short};

#[derive(Default)]
pub struct Gaps {
    pub notices: Vec<String>,
    /// Said in place of the words for no rows, which would be false.
    pub misspelt_rows: Option<String>,
}

pub fn check(shape: toml::Spanned<format::Shape>) -> Result<format::Shape, Mistake> {
    let format::Shape { kind, rows, key, columns, sort, empty, .. } = shape.get_ref();
    if *kind == ShapeKind::Record && (!columns.0.is_empty() || [rows, key, sort, empty].iter().any(|key| key.is_some()))
    {
        return Err(Mistake::at(&shape, "only a table has `rows`, `key`, `columns`, `sort` and `empty`"));
    }
    Ok(shape.into_inner())
}

pub fn of<'a>(written: &'a format::Shape, fields: Picks<'a>, columns: Picks<'a>) -> Shape<'a> {
    Shape {
        fields,
        rows: (written.kind == ShapeKind::Table).then_some(Rows {
            path: written.rows.as_deref(),
            key: written.key.as_deref(),
            columns,
            sort: written.sort.as_deref(),
            empty: written.empty.as_deref(),
        }),
        narrow: written.narrow.as_deref(),
        not_found: written.not_found.as_deref(),
        note: written.note.as_deref(),
    }
}

pub fn gaps(shape: &Shape<'_>, reply: &Datum) -> Gaps {
    let mut gaps = Gaps::default();
    let lacking = |path: &str, hint: &str| format!("The reply has no `{}`.{hint}", short(path));
    gaps.notices.extend(shape.fields.iter().filter_map(|(_, path)| Some(lacking(path, &absence(reply, path)?))));
    let Some(table) = &shape.rows else { return gaps };
    if let Some(path) = table.path {
        gaps.notices.extend(part_listed(reply, path).map(|part| format!("It lists {part}.")));
        match absence(reply, path) {
            // Some replies leave out a list that is empty, and the author may have words for that.
            Some(hint) if hint.is_empty() && table.empty.is_some() => gaps.notices.push(lacking(path, "")),
            hint => gaps.misspelt_rows = hint.map(|hint| lacking(path, &hint)),
        }
    }
    gaps.notices.extend(of_rows(table, table.path.map_or(reply, |path| reply.at(path))));
    gaps
}

fn of_rows(table: &Rows<'_>, source: &Datum) -> Vec<String> {
    let rows = || source.items().iter().chain(source.members().iter().map(|(_, row)| row));
    let in_no_row = |path: &str| {
        let hints = rows().map(|row| absence(row, path)).collect::<Option<Vec<_>>>()?;
        Some(format!("No row has `{}`.{}", short(path), hints.into_iter().max()?))
    };
    let columns = || table.columns.iter().map(|(name, _)| *name);
    let unsorted = table.sort.filter(|sort| *sort != table.key.unwrap_or("key")).and_then(|sort| match table.columns {
        [] => in_no_row(sort),
        _ if columns()
            .any(|name| sort.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))) =>
        {
            None
        }
        _ => Some(format!("There is no column `{}` to sort by.{}", short(sort), names::did_you_mean(sort, columns()))),
    });
    table.columns.iter().filter_map(|(_, path)| in_no_row(path)).chain(unsorted).collect()
}

/// Where a path leads nowhere, a sentence on the key that may be meant, or an empty one.
/// A null or a short list on the way is a fact about the data, and no absence.
fn absence(datum: &Datum, path: &str) -> Option<String> {
    if datum.find(path).is_some() {
        return None;
    }
    let mut splits = path.rmatch_indices('.').filter_map(|(at, _)| Some((datum.find(&path[..at])?, &path[at + 1..])));
    let (parent, rest) = splits.next().unwrap_or((datum, path));
    let next = rest.split('.').next().unwrap_or(rest);
    match parent {
        Datum::Null => None,
        Datum::List(_) if next.parse::<usize>().is_ok() => None,
        _ => {
            let keys = || parent.members().iter().map(|(key, _)| key.as_str());
            let is_flat = keys().any(|key| key.contains('.'));
            Some(names::did_you_mean(if is_flat { rest } else { next }, keys()))
        }
    }
}
