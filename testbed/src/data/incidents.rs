//! Incidents, and the rhythm of a day, to lay over the [logs](super::Logs).

use std::f64::consts::TAU;

use fastrand::Rng;
use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use serde_json::{Value, json};

use super::{logs, pick};
use crate::Target;

/// What goes wrong.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// One host gets a new version of its service, which fails with a new message.
    BadDeploy,
    /// Every host of two services loses a dependency.
    LostDependency,
    /// One region times out, with the message that time-outs always have.
    SlowRegion,
    /// One client tries many accounts.
    PasswordGuessing,
    /// One host runs out of memory, more and more often.
    MemoryLeak,
    /// One host loses its disk for two minutes in every five.
    Flapping,
    /// More of everything, and nothing in particular.
    Crowd,
}

/// The extra events of one fault.
#[derive(Clone, Copy, Debug)]
pub struct Incident {
    pub fault: Fault,
    pub start: DateTime,
    pub minutes: u32,
    pub count: usize,
}

impl Incident {
    /// A bad deploy on 2 March 2024, from 14:05 to 14:32.
    pub fn new(count: usize) -> Self {
        Self { fault: Fault::BadDeploy, start: date(2024, 3, 2).at(14, 5, 0, 0), minutes: 27, count }
    }

    pub fn documents(self) -> impl Iterator<Item = Value> {
        let mut random = Rng::with_seed(self.count as u64);
        (0..self.count).map(move |_| {
            let (share, minutes) = (random.f64(), f64::from(self.minutes));
            let minute = match self.fault {
                Fault::MemoryLeak => share.sqrt() * minutes,
                Fault::Flapping => (share * minutes / 5.0).floor() * 5.0 + 2.0 * random.f64(),
                _ => share * minutes,
            };
            self.fault.document(&mut random, self.start + SignedDuration::from_secs_f64(minute * 60.0))
        })
    }

    /// Adds the events to the daily index, as [`Logs::load_daily`](super::Logs::load_daily) names it, of the start.
    #[track_caller]
    pub fn load_daily(self, target: &Target, base: &str) {
        target.load(&logs::daily_index(base, self.start.date()), self.documents());
    }
}

impl Fault {
    /// An ordinary event of the right kind, with what the fault changes.
    fn document(self, random: &mut Rng, time: DateTime) -> Value {
        let mut event = loop {
            let event = logs::document(random, format!("{time:.3}Z"));
            if self.affects(&event) {
                break event;
            }
        };
        let (number, user) = (random.u32(1000..99_999), event["user"]["id"].as_str().unwrap_or_default().to_owned());
        let (status, message) = match self {
            Self::Crowd | Self::SlowRegion => return event,
            Self::BadDeploy => {
                event["service"]["version"] = json!("5.3.0");
                (500, format!("Cannot price order {number}: tax table {} is not loaded", pick(random, &["v7", "v8"])))
            }
            Self::LostDependency => (502, format!("Redis at 10.0.9.4:6379 closed the connection after {number} bytes")),
            Self::PasswordGuessing => {
                event["client"]["ip"] = json!("203.0.113.77");
                event["user_agent"]["original"] = json!("python-requests/2.31");
                (401, format!("Wrong password for user {user}"))
            }
            Self::MemoryLeak => {
                (500, format!("java.lang.OutOfMemoryError: Java heap space\n\tat Index.grow({number})"))
            }
            Self::Flapping => (503, format!("Write to /var/lib/cart/{number}.db failed: read-only file system")),
        };
        event["message"] = json!(message);
        event["log"]["level"] = json!(if status < 500 { "warn" } else { "error" });
        event["http"]["response"]["status_code"] = json!(status);
        event["event"]["outcome"] = json!("failure");
        event
    }

    fn affects(self, event: &Value) -> bool {
        let (host, service) = (&event["host"]["name"], &event["service"]["name"]);
        match self {
            Self::BadDeploy => host == "checkout-03",
            Self::LostDependency => service == "cart" || service == "accounts",
            Self::SlowRegion => {
                event["cloud"]["region"] == "eu-west-1" && event["http"]["response"]["status_code"] == 504
            }
            Self::PasswordGuessing => service == "accounts",
            Self::MemoryLeak => host == "search-02",
            Self::Flapping => host == "cart-01",
            Self::Crowd => true,
        }
    }
}

/// Drops events at random so that 14:00 keeps them all, and 02:00 one in ten.
pub fn with_daily_rhythm(documents: impl Iterator<Item = Value>) -> impl Iterator<Item = Value> {
    let mut random = Rng::with_seed(7);
    documents.filter(move |event| {
        let time: DateTime = event["@timestamp"].as_str().unwrap().trim_end_matches('Z').parse().unwrap();
        let hour = f64::from(time.hour()) + f64::from(time.minute()) / 60.0;
        random.f64() < 0.55 + 0.45 * (TAU * (hour - 14.0) / 24.0).cos()
    })
}
