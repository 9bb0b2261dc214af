//! Logs of a small web shop, laid out as the Elastic Common Schema has them.

use fastrand::Rng;
use jiff::civil::{Date, date};
use jiff::{SignedDuration, ToSpan};
use serde_json::{Value, json};

use super::pick;
use crate::Target;

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

/// Name, the resource that it serves, and its versions in use. Repeats make a service busier.
const SERVICES: &[(&str, &str, [&str; 2])] = &[
    ("catalog", "products", ["3.8.0", "3.8.1"]),
    ("catalog", "categories", ["3.8.0", "3.8.1"]),
    ("search", "suggestions", ["1.14.2", "1.15.0"]),
    ("search", "results", ["1.14.2", "1.15.0"]),
    ("cart", "carts", ["2.2.0", "2.2.3"]),
    ("checkout", "orders", ["5.1.0", "5.2.0"]),
    ("payments", "charges", ["4.0.7", "4.1.0"]),
    ("accounts", "sessions", ["0.9.4", "1.0.0"]),
];

const AGENTS: &[&str] = &[
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/122.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_3 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148",
    "Mozilla/5.0 (X11; Linux x86_64; rv:123.0) Gecko/20100101 Firefox/123.0",
    "shop-android/8.4.1",
    "curl/8.5.0",
];

/// Log events of 20 fields each, in order of time and spread evenly over whole UTC days.
///
/// ```
/// use testbed::data::{Logs, date};
///
/// let logs = Logs { first_day: date(2024, 5, 1), days: 2, ..Logs::new(100) };
/// assert_eq!(logs.daily("logs").map(|(index, _)| index).last().unwrap(), "logs-2024.05.02");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Logs {
    pub count: usize,
    pub seed: u64,
    pub first_day: Date,
    pub days: u32,
}

impl Logs {
    /// This many events over the three days from 1 March 2024.
    pub fn new(count: usize) -> Self {
        Self { count, seed: 7, first_day: date(2024, 3, 1), days: 3 }
    }

    /// The value of `mappings` for an index of these events.
    pub fn mapping() -> Value {
        let object = |fields: Value| json!({"properties": fields});
        let (keyword, long) = (json!({"type": "keyword"}), json!({"type": "long"}));
        object(json!({
            "@timestamp": {"type": "date"},
            "message": {"type": "text"},
            "log": object(json!({"level": keyword, "logger": keyword})),
            "service": object(json!({"name": keyword, "version": keyword, "environment": keyword})),
            "host": object(json!({"name": keyword})),
            "cloud": object(json!({"region": keyword})),
            "http": object(json!({
                "request": object(json!({"method": keyword})),
                "response": object(json!({"status_code": long, "bytes": long})),
            })),
            "url": object(json!({"path": keyword})),
            "event": object(json!({"duration": long, "outcome": keyword})),
            "trace": object(json!({"id": keyword})),
            "span": object(json!({"id": keyword})),
            "client": object(json!({"ip": {"type": "ip"}})),
            "user": object(json!({"id": keyword})),
            "user_agent": object(json!({"original": keyword})),
        }))
    }

    pub fn documents(self) -> impl Iterator<Item = Value> {
        self.per_day().flat_map(|(_, documents)| documents)
    }

    /// Each day's index name, such as `logs-2024.03.01` for the base `logs`, and its events.
    pub fn daily(self, base: &str) -> impl Iterator<Item = (String, impl Iterator<Item = Value> + use<>)> {
        self.per_day().map(move |(day, documents)| (daily_index(base, day), documents))
    }

    /// Creates and fills the [daily](Self::daily) indices, and returns their names.
    #[track_caller]
    pub fn load_daily(self, target: &Target, base: &str) -> Vec<String> {
        let mut indices = Vec::new();
        for (index, documents) in self.daily(base) {
            target.create(&index, Self::mapping());
            target.load(&index, documents);
            indices.push(index);
        }
        indices
    }

    fn per_day(self) -> impl Iterator<Item = (Date, impl Iterator<Item = Value>)> {
        let (count, days) = (self.count as u64, u64::from(self.days));
        assert!(days > 0, "logs need at least one day");
        let mut seeds = Rng::with_seed(self.seed);
        (0..days).zip(self.first_day.series(1.day())).map(move |(nth, day)| {
            let mut random = seeds.fork();
            let events = count * (nth + 1) / days - count * nth / days;
            let documents = (0..events).map(move |event| {
                let offset = (event * DAY_MS + random.u64(..DAY_MS)) / events;
                let time = day.at(0, 0, 0, 0) + SignedDuration::from_millis(offset as i64);
                document(&mut random, format!("{time:.3}Z"))
            });
            (day, documents)
        })
    }
}

pub(super) fn daily_index(base: &str, day: Date) -> String {
    format!("{base}-{}", day.strftime("%Y.%m.%d"))
}

pub(super) fn document(random: &mut Rng, timestamp: String) -> Value {
    let (service, resource, versions) = pick(random, SERVICES);
    let host = random.u32(1..=4);
    let method = pick(random, &["GET", "GET", "GET", "GET", "POST", "POST", "PUT", "DELETE"]);
    let path = format!("/api/{resource}/{}", random.u32(1..500));
    let (level, status) = match random.u32(..100) {
        0..4 => ("error", pick(random, &[500, 500, 502, 503, 504])),
        4..13 => ("warn", pick(random, &[400, 401, 404, 404, 429])),
        13..23 => ("debug", 200),
        _ => ("info", if method == "POST" { 201 } else { 200 }),
    };
    // Mostly quick with a long tail, and slower on failure.
    let slowness = if level == "error" { 8 } else { 1 };
    let microseconds = slowness * (2_000 + 40_000_000 / random.u64(40..10_000));
    let user = format!("u{:05}", random.u32(1..2000));
    let (request, milliseconds) = (format!("{method} {path}"), microseconds / 1000);
    let message = match (status, level, random.u32(..3)) {
        (500, _, 0) => format!("Unhandled exception in {request}: value of {resource} id is null"),
        (500, ..) => format!("Database connection pool exhausted after {milliseconds} ms"),
        (502, ..) => format!("Connection refused by upstream 10.0.{host}.{}:8080", random.u8(2..40)),
        (503, ..) => format!("Circuit breaker for {resource} is open, rejecting the request"),
        (504, ..) => format!("Timeout after {milliseconds} ms waiting for the {resource} store"),
        (400, ..) => format!("Validation failed for {request}: a required field is missing"),
        (401, ..) => format!("Token of user {user} has expired"),
        (404, ..) => format!("Nothing found at {path}"),
        (429, ..) => format!("Rate limit exceeded by user {user}, retry in {} s", random.u8(1..60)),
        (_, "debug", 0) => format!("Cache miss for {path}"),
        (_, "debug", _) => format!("Query on {resource} returned {} rows", random.u8(..)),
        (_, _, 0) => format!("Served {resource} for user {user}"),
        _ => format!("{request} completed with status {status} in {milliseconds} ms"),
    };
    json!({
        "@timestamp": timestamp,
        "message": message,
        "log": {"level": level, "logger": format!("shop.{service}.{resource}")},
        "service": {
            "name": service,
            "version": versions[usize::from(host > 2)],
            "environment": if random.u32(..10) == 0 { "staging" } else { "production" },
        },
        "host": {"name": format!("{service}-{host:02}")},
        "cloud": {"region": if host.is_multiple_of(2) { "eu-west-1" } else { "us-east-1" }},
        "http": {
            "request": {"method": method},
            "response": {"status_code": status, "bytes": random.u32(120..24_000)},
        },
        "url": {"path": path},
        "event": {
            // In nanoseconds, as the schema says.
            "duration": microseconds * 1000,
            "outcome": if status < 400 { "success" } else { "failure" },
        },
        "trace": {"id": format!("{:032x}", random.u128(..))},
        "span": {"id": format!("{:016x}", random.u64(..))},
        "client": {"ip": format!("{}.{}", pick(random, &["192.0.2", "198.51.100", "203.0.113"]), random.u8(1..255))},
        "user": {"id": user},
        "user_agent": {"original": pick(random, AGENTS)},
    })
}
