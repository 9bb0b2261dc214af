//! Times as users write them. They are worked out here, so that sizes are known before a query runs.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde_json::{Value, json};

use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names;

/// Since 1970, or a length of time.
pub type Millis = i64;

pub const SECOND: Millis = 1000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

/// A stretch of time that includes both ends. An absent end is open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Window {
    pub from: Option<Millis>,
    pub to: Option<Millis>,
}

impl Window {
    pub fn between(from: Millis, to: Millis) -> Self {
        Self { from: Some(from), to: Some(to) }
    }

    /// Reads two arguments, each given with its name.
    pub fn read(from: (&str, Option<&str>), to: (&str, Option<&str>)) -> Result<Self, Failure> {
        let now = Timestamp::now();
        let read = |(name, text): (&str, Option<&str>), is_end| {
            let Some(text) = text else { return Ok(None) };
            match instant(text, now, is_end) {
                Some(time) => Ok(Some(time.as_millisecond())),
                None => refuse!(
                    "`{name}` is no time: `{}`. Write 2024-03-01T10:00:00Z, 2024-03-01, epoch seconds or \
                     milliseconds, now-1d/d, or 15m for that long ago.",
                    names::short(text)
                ),
            }
        };
        let window = Self { from: read(from, false)?, to: read(to, true)? };
        match (window.from, window.to) {
            (Some(start), Some(end)) if start > end => {
                refuse!("`{}` ({}) is after `{}` ({}).", from.0, iso(start), to.0, iso(end))
            }
            _ => Ok(window),
        }
    }

    pub fn is_open(self) -> bool {
        self == Self::default()
    }

    /// The query for it. Naming the format makes it hold whatever format the field has.
    pub fn on(self, field: &str) -> Value {
        let mut range = json!({"format": "strict_date_optional_time"});
        // The last millisecond counts whole, which matters where times have nanoseconds.
        for (key, time) in [("gte", self.from), ("lt", self.to.map(|to| to + 1))] {
            if let Some(time) = time.and_then(|time| Timestamp::from_millisecond(time).ok()) {
                range[key] = format!("{time:.3}").into();
            }
        }
        json!({"range": {field: range}})
    }
}

pub fn now() -> Millis {
    Timestamp::now().as_millisecond()
}

/// A time that an aggregation gives. The first minors give that of a `date_nanos` field in nanoseconds.
pub fn of_number(number: f64) -> Millis {
    const PAST_ANY_YEAR: f64 = 1e15;
    let millis = if number >= PAST_ANY_YEAR { number / 1e6 } else { number };
    millis.clamp(-PAST_ANY_YEAR, PAST_ANY_YEAR) as Millis
}

pub fn iso(time: Millis) -> String {
    Timestamp::from_millisecond(time).map_or_else(|_| time.to_string(), |time| time.to_string())
}

/// As on the cluster, an end that names a whole day or is rounded means the last moment of that unit.
fn instant(text: &str, now: Timestamp, is_end: bool) -> Option<Timestamp> {
    if let Some(math) = text.get(..3).filter(|word| word.eq_ignore_ascii_case("now")).map(|_| &text[3..]) {
        return date_math(now, math, is_end);
    }
    if let Some((anchor, math)) = text.split_once("||") {
        return date_math(absolute(anchor, false)?, math, is_end);
    }
    let is_duration = text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains(['-', '+', '/']);
    absolute(text, is_end).or_else(|| date_math(now, &format!("-{text}"), is_end).filter(|_| is_duration))
}

fn absolute(text: &str, is_end: bool) -> Option<Timestamp> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    if [whole, fraction].iter().all(|digits| digits.bytes().all(|byte| byte.is_ascii_digit())) {
        // Fewer digits could be a year or a date as well.
        let per_unit: i128 = match whole.len() {
            _ if whole == "0" => 0,
            9..=10 => 1_000_000_000,
            12..=13 => 1_000_000,
            16 => 1_000,
            19 => 1,
            _ => return None,
        };
        let part = (format!("0.{fraction}").parse::<f64>().ok()? * per_unit as f64).round() as i128;
        return Timestamp::from_nanosecond(whole.parse::<i128>().ok()? * per_unit + part).ok();
    }
    match text.parse::<Date>() {
        Ok(day) if text.len() == "2024-03-01".len() => date_math(utc(day.into())?, "/d", is_end),
        _ => text.parse().ok().or_else(|| utc(text.parse().ok().filter(|_| !text.contains('['))?)),
    }
}

fn utc(time: DateTime) -> Option<Timestamp> {
    TimeZone::UTC.to_timestamp(time).ok()
}

fn date_math(anchor: Timestamp, mut math: &str, is_end: bool) -> Option<Timestamp> {
    let mut time = TimeZone::UTC.to_datetime(anchor);
    while let Some(operator) = math.chars().next() {
        let rest = math.strip_prefix(['+', '-', '/'])?;
        let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let (unit, count) = (rest.chars().next()?, if digits.is_empty() { 1 } else { digits.parse().ok()? });
        let span = span(count, unit)?;
        time = match operator {
            '+' => time.checked_add(span).ok()?,
            '-' => time.checked_sub(span).ok()?,
            _ if count != 1 => return None,
            _ if is_end => floor(time, unit)?.checked_add(span).ok()?.checked_sub(Span::new().milliseconds(1)).ok()?,
            _ => floor(time, unit)?,
        };
        math = &rest[1..];
    }
    utc(time)
}

fn span(count: i64, unit: char) -> Option<Span> {
    let span = match unit {
        'y' => Span::try_years,
        'M' => Span::try_months,
        'w' => Span::try_weeks,
        'd' => Span::try_days,
        'h' | 'H' => Span::try_hours,
        'm' => Span::try_minutes,
        's' => Span::try_seconds::<i64>,
        _ => return None,
    };
    span(Span::new(), count).ok()
}

fn floor(time: DateTime, unit: char) -> Option<DateTime> {
    let (day, at) = (time.date(), |minute, second| Time::new(time.hour(), minute, second, 0).ok());
    Some(match unit {
        'y' => day.first_of_year().into(),
        'M' => day.first_of_month().into(),
        'w' => day.checked_sub(Span::new().days(day.weekday().to_monday_zero_offset())).ok()?.into(),
        'd' => day.into(),
        'h' | 'H' => day.to_datetime(at(0, 0)?),
        'm' => day.to_datetime(at(time.minute(), 0)?),
        _ => day.to_datetime(at(time.minute(), time.second())?),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::instant;
    use crate::mcp::logs::interval::Interval;

    fn read(text: &str, is_end: bool) -> Option<String> {
        instant(text, "2024-03-14T10:20:30Z".parse().unwrap(), is_end).map(|time| time.to_string())
    }

    #[test]
    fn reads_every_form() {
        for (text, is_end, expected) in [
            ("15m", false, "2024-03-14T10:05:30Z"),
            ("now", true, "2024-03-14T10:20:30Z"),
            ("now-1d/d", false, "2024-03-13T00:00:00Z"),
            ("now-1d/d", true, "2024-03-13T23:59:59.999Z"),
            ("now/w", false, "2024-03-11T00:00:00Z"),
            ("2024-01-31||+1M", false, "2024-02-29T00:00:00Z"),
            ("2024-03-01", true, "2024-03-01T23:59:59.999Z"),
            ("2024-03-01 10:00", false, "2024-03-01T10:00:00Z"),
            ("2024-03-01T10:00:00+02:00", false, "2024-03-01T08:00:00Z"),
            ("1709287200", false, "2024-03-01T10:00:00Z"),
            ("1709287200.5", false, "2024-03-01T10:00:00.5Z"),
            ("1709287200123", false, "2024-03-01T10:00:00.123Z"),
        ] {
            assert_eq!(read(text, is_end).as_deref(), Some(expected), "{text}");
        }
        for text in ["yesterday", "15", "20240301", "now-", "now-1x", "2024-13-01", "99999999999y", "m"] {
            assert_eq!(read(text, false), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::mcp::seeded())]

        #[test]
        fn a_start_never_follows_the_same_end(text in r"(now|2024-03-01\|\||)([-+/]?[0-9]{0,20}[yMwdhmsé.]){0,3}") {
            let now = "2024-03-14T10:20:30Z".parse().unwrap();
            if let (Some(start), Some(end)) = (instant(&text, now, false), instant(&text, now, true)) {
                prop_assert!(start <= end);
            }
            prop_assert!(Interval::read(&text).is_none_or(|interval| interval.length > 0));
        }
    }
}
