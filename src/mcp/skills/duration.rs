//! The `duration` type: a span in a form that both date math and intervals take.

use crate::mcp::names;

/// A century, in each unit. Date math overflows not far beyond the dates that a cluster can store.
const UNITS: [(&[&str], u64, char, u64); 5] = [
    (&["s", "sec", "secs", "second", "seconds"], 1, 's', 36_500 * 86_400),
    (&["m", "min", "mins", "minute", "minutes"], 1, 'm', 36_500 * 1_440),
    (&["h", "hour", "hours"], 1, 'h', 36_500 * 24),
    (&["d", "day", "days"], 1, 'd', 36_500),
    (&["w", "week", "weeks"], 7, 'd', 36_500),
];

/// Reads such spans as `15m`, `2 weeks` and `now-1h`.
pub fn read(given: &str) -> Result<String, String> {
    let text = given.trim().strip_prefix("now-").unwrap_or(given.trim());
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let span = || {
        // To the cluster `M` is a month, and to many people a minute.
        let unit = Some(unit.trim()).filter(|unit| *unit != "M")?.to_ascii_lowercase();
        let (_, factor, letter, most) = UNITS.iter().find(|(spellings, ..)| spellings.contains(&unit.as_str()))?;
        let count = digits.parse::<u64>().ok()?.checked_mul(*factor)?;
        (1..=*most).contains(&count).then(|| format!("{count}{letter}"))
    };
    span()
        .ok_or_else(|| format!("takes a span such as 30s, 15m, 24h or 7d, up to 36500d, not `{}`", names::short(given)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::read;

    #[test]
    fn reads_spans_and_refuses_the_ambiguous() {
        for (given, span) in [("15m", "15m"), (" 2 Weeks", "14d"), ("now-24H", "24h"), ("007d", "7d")] {
            assert_eq!(read(given).as_deref(), Ok(span));
        }
        for given in ["1M", "15", "0m", "-1h", "1.5h", "1h||/d", "36501d", "99999999999999999999w", ""] {
            assert!(read(given).is_err(), "{given}");
        }
    }

    proptest! {
        #![proptest_config(crate::mcp::seeded())]

        #[test]
        fn gives_only_digits_and_a_unit(given in "(now-)?[0-9]{0,12} ?(s|m|h|d|w|days|\\PC{0,3})") {
            if let Ok(span) = read(&given) {
                let digits = span.strip_suffix(['s', 'm', 'h', 'd']).unwrap();
                prop_assert!(digits.parse::<u32>().is_ok_and(|count| count > 0));
                prop_assert_eq!(read(&span), Ok(span));
            }
        }
    }
}
