//! A histogram's interval, as users write it or as it fits a range.

use serde_json::{Value, json};

use super::time::{DAY, HOUR, MINUTE, Millis, SECOND};

/// The intervals to choose from, shortest first.
const LADDER: [&str; 17] =
    ["1s", "5s", "10s", "30s", "1m", "2m", "5m", "10m", "30m", "1h", "3h", "6h", "12h", "1d", "7d", "30d", "365d"];

/// The width of a histogram's buckets.
#[derive(Clone)]
pub struct Interval {
    pub name: String,
    /// The mean, where the calendar makes them differ.
    pub length: Millis,
    is_calendar: bool,
}

impl Interval {
    pub fn read(text: &str) -> Option<Self> {
        let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let count = digits.parse::<u32>().ok().filter(|count| *count > 0)?;
        let (unit_length, is_calendar) = match (unit, count) {
            ("ms", _) => (1, false),
            ("s", _) => (SECOND, false),
            ("m", _) => (MINUTE, false),
            ("h", _) => (HOUR, false),
            ("d", _) => (DAY, false),
            ("w", _) => (7 * DAY, count == 1),
            ("M", 1) => (730 * HOUR, true),
            ("q", 1) => (2191 * HOUR, true),
            ("y", 1) => (8766 * HOUR, true),
            _ => return None,
        };
        Some(Self { name: format!("{count}{unit}"), length: Millis::from(count) * unit_length, is_calendar })
    }

    /// The shortest round interval that covers a span in at most this many buckets, or else the longest.
    pub fn fitting(span: Millis, buckets: usize) -> Self {
        let mut ladder = LADDER.into_iter().filter_map(Self::read);
        let longest = || Self { name: "3650d".to_owned(), length: 3650 * DAY, is_calendar: false };
        ladder.find(|interval| interval.buckets_in(span) <= buckets as i64).unwrap_or_else(longest)
    }

    pub fn buckets_in(&self, span: Millis) -> i64 {
        span / self.length + 1
    }

    /// A `date_histogram` that has every bucket from one end to the other.
    pub fn histogram(&self, field: &str, from: Millis, to: Millis) -> Value {
        let (key, width) = match self.is_calendar {
            true => ("calendar_interval", self.name.clone()),
            false => ("fixed_interval", format!("{}ms", self.length)),
        };
        let bounds = json!({"min": from, "max": to});
        json!({"date_histogram": {"field": field, key: width, "min_doc_count": 0, "extended_bounds": bounds}})
    }
}
