//! Rows as text: what they all share once, then one header and a line each.
//!
//! Cells are separated by a space, which before a word costs a model no token. A cell is a bare word, `-`
//! where the row has no such value, `$1` for a value of the legend, or else JSON, so no value can pass
//! for another cell, row or notice.

use std::collections::HashMap;
use std::fmt::Write;

use compact_str::CompactString;

use super::Datum;
use super::datum::is_number;
use super::legend::{Legend, looks_like_reference};
use super::writer::{Writer, is_unprintable};

/// A hit's document needs no prefix in the header, unless a key is one of the hit's own.
const UNPREFIXED: &str = "_source";

pub(super) fn write(writer: &mut Writer, rows: &[Datum]) {
    let Some(grid) = Grid::new(rows, writer.limits.members, writer.room()) else { return writer.give_up() };
    let is_shared = |column: &Column| rows.len() > 1 && column.filled == rows.len() && column.is_uniform;
    let (shared, varying): (Vec<_>, Vec<_>) = grid.columns.iter().partition(|column| is_shared(column));
    // Where nothing varies, the rows would be blank lines.
    let (shared, varying) = if varying.is_empty() { (varying, shared) } else { (shared, varying) };
    if !shared.is_empty() {
        writer.out.push_str("all: ");
        shared.iter().for_each(|column| pair(writer, &column.name, |writer| cell(writer, column.first)));
        end_line(writer);
    }

    let filled: usize = varying.iter().map(|column| column.filled).sum();
    let has_header = rows.len() > 1 && filled * 3 >= varying.len() * rows.len() && !varying.is_empty();
    let in_rows = |(column, value): &(usize, _)| (!is_shared(&grid.columns[*column])).then_some(*value);
    let legend = Legend::new(rows.len(), grid.cells.iter().map(in_rows), writer.limits.chars);
    if !legend.values.is_empty() {
        writer.out.push_str("legend: ");
        for (value, number) in legend.values.iter().zip(1..) {
            let _ = write!(writer.out, "${number}=");
            cell(writer, value);
            writer.out.push(' ');
        }
        end_line(writer);
    }
    let cell_at = |writer: &mut Writer, position: usize| match legend.number_of(position) {
        Some(number) => drop(write!(writer.out, "${number}")),
        None => cell(writer, grid.cells[position].1),
    };
    if has_header {
        for column in &varying {
            name(writer, &column.name);
            writer.out.push(' ');
        }
        end_line(writer);
    }
    let mut line = vec![None; grid.columns.len()];
    for row in &grid.rows {
        if writer.is_full() {
            return;
        }
        if has_header {
            row.cells.clone().for_each(|position| line[grid.cells[position].0] = Some(position));
            for column in &varying {
                match line[column.position].take() {
                    Some(position) => cell_at(writer, position),
                    None => writer.out.push('-'),
                }
                writer.out.push(' ');
            }
        } else {
            let own = row.cells.clone().map(|position| (&grid.columns[grid.cells[position].0], position));
            own.filter(|(column, _)| shared.is_empty() || !is_shared(column))
                .for_each(|(column, position)| pair(writer, &column.name, |writer| cell_at(writer, position)));
        }
        if row.left_out > 0 {
            let _ = write!(writer.out, "…{} more fields", row.left_out);
            writer.note_clipped();
        }
        end_line(writer);
    }
}

fn end_line(writer: &mut Writer) {
    if writer.out.ends_with(' ') {
        writer.out.pop();
    } else if writer.out.ends_with('\n') {
        writer.out.push('-');
    }
    writer.out.push('\n');
}

fn pair(writer: &mut Writer, key: &str, value: impl FnOnce(&mut Writer)) {
    if !writer.is_full() {
        name(writer, key);
        writer.out.push('=');
        value(writer);
        writer.out.push(' ');
    }
}

pub(super) fn name(writer: &mut Writer, name: &str) {
    if is_bare(name, writer) && !name.contains('=') { writer.out.push_str(name) } else { writer.string(name) }
}

fn cell(writer: &mut Writer, value: &Datum) {
    match value {
        Datum::Text(text) if is_bare(text, writer) => writer.out.push_str(text),
        Datum::Numeral(digits) => writer.out.push_str(digits),
        value => writer.json(value),
    }
}

fn is_bare(text: &str, writer: &Writer) -> bool {
    text.len() <= writer.limits.chars
        && is_word(text)
        && starts_plainly(text)
        && !text.ends_with(':')
        && !looks_like_reference(text)
}

pub(super) fn is_word(text: &str) -> bool {
    let is_plain_ascii = text.bytes().fold(true, |plain, byte| plain & byte.is_ascii_graphic() & (byte != b'"'));
    !text.is_empty() && (is_plain_ascii || !text.contains(|c: char| c == '"' || c.is_whitespace() || is_unprintable(c)))
}

/// Whether the text can't be taken for JSON, a notice, a cut or a missing value.
pub(super) fn starts_plainly(text: &str) -> bool {
    !text.starts_with(['!', '[', '{', '(', '…']) && !matches!(text, "-" | "true" | "false" | "null") && !is_number(text)
}

#[derive(Default)]
struct Grid<'a> {
    columns: Vec<Column<'a>>,
    positions: HashMap<CompactString, usize>,
    /// Every row's cells, each with the position of its column.
    cells: Vec<(usize, &'a Datum)>,
    rows: Vec<Row>,
    /// Names and cells that the text can't do without. Each takes two bytes at least.
    entries: usize,
}

struct Column<'a> {
    name: CompactString,
    position: usize,
    first: &'a Datum,
    is_uniform: bool,
    filled: usize,
    last_row: usize,
    /// A document may hold both `{"a.b": 1}` and `{"a": {"b": 2}}`. The second goes to a twin.
    twin: Option<usize>,
}

struct Row {
    cells: std::ops::Range<usize>,
    left_out: usize,
}

impl<'a> Grid<'a> {
    /// None as soon as the rows can't fit in `room` bytes, so that a failed attempt costs little.
    fn new(rows: &'a [Datum], max_cells: usize, room: usize) -> Option<Self> {
        // Room for a usual document, since growing a map hashes every name again.
        let mut grid =
            Self { columns: Vec::with_capacity(28), positions: HashMap::with_capacity(28), ..Self::default() };
        let mut path = String::new();
        for row in rows {
            let mut built = Row { cells: grid.cells.len()..grid.cells.len(), left_out: 0 };
            let mut add = |name: &str, value| {
                if built.cells.len() < max_cells {
                    let expected = grid.cells[built.cells.clone()].last().map_or(0, |(column, _)| column + 1);
                    grid.add(name, value, expected);
                    built.cells.end += 1;
                } else {
                    built.left_out += 1;
                }
            };
            match row {
                Datum::Object(members) => members.iter().for_each(|(key, value)| match value {
                    Datum::Object(document) if key == UNPREFIXED => {
                        for (key, value) in document {
                            let clashes = members.iter().any(|(own, _)| own == key) || key == "_score";
                            path.extend(clashes.then_some("_source."));
                            leaves(&mut path, key, value, &mut add);
                            path.clear();
                        }
                    }
                    _ => leaves(&mut path, key, value, &mut add),
                }),
                _ => add("value", row),
            }
            grid.rows.push(built);
            if grid.entries > room / 2 {
                return None;
            }
        }
        Some(grid)
    }

    /// Most rows have the same keys in the same order, so the `expected` column saves a look-up.
    fn add(&mut self, name: &str, value: &'a Datum, expected: usize) {
        let (row, fresh) = (self.rows.len(), self.columns.len());
        let mut position = match self.columns.get(expected) {
            Some(column) if column.name == name => expected,
            _ => self.positions.get(name).copied().unwrap_or(fresh),
        };
        while let Some(column) = self.columns.get_mut(position).filter(|column| column.last_row == row) {
            position = *column.twin.get_or_insert(fresh);
        }
        if let Some(column) = self.columns.get_mut(position) {
            column.is_uniform = column.is_uniform && column.first == value;
            self.entries += usize::from(!column.is_uniform);
            column.filled += 1;
            column.last_row = row;
        } else {
            self.entries += 2;
            self.positions.entry(name.into()).or_insert(position);
            self.columns.push(Column {
                name: name.into(),
                position,
                first: value,
                is_uniform: true,
                filled: 1,
                last_row: row,
                twin: None,
            });
        }
        self.cells.push((position, value));
    }
}

fn leaves<'a>(path: &mut String, key: &str, value: &'a Datum, visit: &mut impl FnMut(&str, &'a Datum)) {
    let parent = path.len();
    path.push_str(key);
    match value {
        Datum::Object(members) if !members.is_empty() => {
            path.push('.');
            members.iter().for_each(|(key, value)| leaves(path, key, value, visit));
        }
        _ => visit(path, value),
    }
    path.truncate(parent);
}
