//! Counts, sizes and spans as a reader takes them in.

/// A count with its noun: "1 shard", "2 shards".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match (count.try_into().unwrap_or(u64::MAX), noun) {
        (1, _) => format!("1 {noun}"),
        (count, "index") => format!("{count} indices"),
        (count, _) => format!("{count} {noun}s"),
    }
}

/// A size in the cluster's own units.
pub fn byte_size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(5);
    let unit = ["b", "kb", "mb", "gb", "tb", "pb"][power as usize];
    if power == 0 { format!("{bytes}b") } else { format!("{:.1}{unit}", bytes as f64 / 1024_f64.powi(power as i32)) }
}

/// A span in its largest unit.
pub fn time_span(millis: u64) -> String {
    let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m"), (1_000, "s")];
    let unit = units.into_iter().find(|(length, _)| millis >= *length);
    unit.map_or_else(|| format!("{millis}ms"), |(length, name)| format!("{:.1}{name}", millis as f64 / length as f64))
}

pub fn rounded(number: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    // Adding zero turns a negative zero into a plain one.
    (number * scale).round() / scale + 0.0
}
