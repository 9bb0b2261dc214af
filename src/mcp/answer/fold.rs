//! Naming many things in few tokens: series of indices as ranges, and field paths as a tree.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::civil::Date;

/// Two names are as short as a range of them.
const LEAST_IN_SERIES: usize = 3;
/// Past this many ranges, only a series' ends are named.
const MOST_RANGES: usize = 24;

/// Items whose names differ only in a date or a number, or one item that belongs to no series.
pub struct Series<T> {
    /// Such as `logs-{2026.01.01..2026.01.31,2026.03.01}`.
    pub name: String,
    pub members: Vec<T>,
}

pub fn series<T>(items: impl IntoIterator<Item = T>, name_of: impl Fn(&T) -> &str) -> Vec<Series<T>> {
    let mut groups: BTreeMap<(String, String), Vec<(Serial, T)>> = BTreeMap::new();
    // Reused, so that only a new series allocates.
    let mut frame = (String::new(), String::new());
    for item in items {
        let name = name_of(&item);
        let serial = Serial::of(name);
        name[..serial.span.start].clone_into(&mut frame.0);
        name[serial.span.end..].clone_into(&mut frame.1);
        match groups.get_mut(&frame) {
            Some(group) => group.push((serial, item)),
            None => drop(groups.insert(frame.clone(), vec![(serial, item)])),
        }
    }
    let mut found = Vec::new();
    for ((prefix, suffix), mut group) in groups {
        group.sort_by_key(|(serial, _)| (serial.date, serial.number));
        let mut serials: Vec<_> =
            group.iter().map(|(serial, item)| (serial, &name_of(item)[serial.span.clone()])).collect();
        serials.dedup_by_key(|(_, text)| *text);
        let name = match serials.as_slice() {
            [(_, only)] => format!("{prefix}{only}{suffix}"),
            _ if serials.len() >= LEAST_IN_SERIES => format!("{prefix}{{{}}}{suffix}", ranges(&serials)),
            _ => {
                for (_, item) in group {
                    match found.last_mut() {
                        Some(Series { name, members }) if name == name_of(&item) => members.push(item),
                        _ => found.push(Series { name: name_of(&item).to_owned(), members: vec![item] }),
                    }
                }
                continue;
            }
        };
        found.push(Series { name, members: group.into_iter().map(|(_, item)| item).collect() });
    }
    found
}

/// The names as one phrase, which gives a count in place of the rest when there are very many.
pub fn names<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 12;
    let series = series(names, |name| name);
    let shown: Vec<_> = series.iter().take(MOST).map(|series| series.name.as_str()).collect();
    match series.iter().skip(MOST).map(|series| series.members.len()).sum() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

fn ranges(serials: &[(&Serial, &str)]) -> String {
    let runs: Vec<_> = serials
        .chunk_by(|(earlier, a), (later, b)| later.follows(earlier) && (a.len() == b.len() || !b.starts_with('0')))
        .collect();
    if runs.len() > MOST_RANGES {
        return format!("{}..{} with gaps", serials[0].1, serials[serials.len() - 1].1);
    }
    let texts = runs.into_iter().map(|run| match run {
        [(_, first), .., (_, last)] => format!("{first}..{last}"),
        _ => run[0].1.to_owned(),
    });
    texts.collect::<Vec<_>>().join(",")
}

/// The part of a name that counts up: a date, a number, or a date and the number after it.
struct Serial {
    span: Range<usize>,
    date: Option<Date>,
    number: Option<u64>,
}

impl Serial {
    fn of(name: &str) -> Self {
        let end = name.rfind(|c: char| c.is_ascii_digit()).map_or(name.len(), |last| last + 1);
        if let Some((start, date)) = date_ending(&name[..end]) {
            return Self { span: start..end, date: Some(date), number: None };
        }
        let start = name[..end].trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let number = name[start..end].parse().ok();
        match name[..start].strip_suffix('-').and_then(date_ending) {
            Some((start, date)) => Self { span: start..end, date: Some(date), number },
            None => Self { span: start..end, date: None, number },
        }
    }

    fn follows(&self, earlier: &Self) -> bool {
        let is_next_day = earlier.date.and_then(|date| date.tomorrow().ok()) == self.date;
        let is_next_number = earlier.number.and_then(|number| number.checked_add(1)) == self.number;
        is_next_day && is_next_number && (self.date.is_some() || self.number.is_some())
    }
}

/// The date that ends the text, written 2026.01.31, 2026-01-31, 2026_01_31 or 20260131, and where it starts.
fn date_ending(text: &str) -> Option<(usize, Date)> {
    [10, 8].into_iter().find_map(|length| {
        let start = text.len().checked_sub(length)?;
        let digits: [u8; 8] = match *text.as_bytes().get(start..)? {
            [a, b, c, d, b'.' | b'-' | b'_', e, f, b'.' | b'-' | b'_', g, h] | [a, b, c, d, e, f, g, h] => {
                [a, b, c, d, e, f, g, h]
            }
            _ => return None,
        };
        let number = digits.iter().try_fold(0, |number, digit| Some(number * 10 + char::from(*digit).to_digit(10)?))?;
        let date = Date::new((number / 10_000) as i16, (number / 100 % 100) as i8, (number % 100) as i8).ok()?;
        (date.year() >= 1970).then_some((start, date))
    })
}

/// Sorted dotted paths with each parent said once: `http.{method status} message`.
pub fn paths(paths: &[&str]) -> String {
    let is_plain = |path: &&str| {
        let mut previous = b'.';
        let fits = |byte| {
            !matches!((std::mem::replace(&mut previous, byte), byte), (b'.', b'.') | (_, b' ' | b'{' | b'}' | b'\''))
        };
        path.bytes().all(fits) && previous != b'.'
    };
    let (plain, odd): (Vec<_>, Vec<_>) = paths.iter().copied().partition(is_plain);
    let mut folded = String::new();
    push_branches(&mut folded, &plain, 0);
    odd.into_iter().for_each(|path| folded.extend(["'", &path.replace('\'', "''"), "' "]));
    folded.pop();
    folded
}

/// Writes the paths from byte `start` on, with a space after each branch.
fn push_branches(out: &mut String, mut paths: &[&str], start: usize) {
    while let [first, ..] = paths {
        let parent = first[start..].bytes().position(|byte| byte == b'.').map(|dot| &first[..=start + dot]);
        let count = parent.map_or(1, |parent| paths.iter().take_while(|path| path.starts_with(parent)).count());
        let (branch, rest) = paths.split_at(count);
        if let [_, .., last] = branch {
            let same = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).map(|(byte, _)| byte);
            let dots = same.enumerate().filter(|(_, byte)| *byte == b'.').map(|(dot, _)| &first[..=dot]);
            // The longest parent that all share. Only unsorted paths make it shorter than that of the ends.
            let shared =
                dots.filter(|parent| branch.iter().all(|path| path.starts_with(parent))).last().unwrap_or_default();
            out.extend([&shared[start..], "{"]);
            push_branches(out, branch, shared.len());
            out.pop();
            out.push('}');
        } else {
            out.push_str(&first[start..]);
        }
        out.push(' ');
        paths = rest;
    }
}
