//! The built-in skills, on a few ECS and APM events whose right answers can be read off.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use testbed::{Target, targets};

use crate::fixtures;
use crate::session::{JSON, Session, assert_has};

struct Events {
    session: Session,
    index: String,
}

impl Events {
    /// Each event is its age in minutes, which is also its id, and its fields.
    fn load(target: &Target, events: &[(i64, Value)]) -> Self {
        let keywords = [
            "log.level",
            "service.name",
            "host.name",
            "user.name",
            "event.category",
            "event.outcome",
            "processor.event",
            "file.hash.sha256",
            "destination.domain",
            "dns.question.name",
            "url.full",
        ];
        let mut properties: Value = keywords.iter().map(|name| (*name, json!({"type": "keyword"}))).collect();
        for (name, kind) in
            [("@timestamp", "date"), ("source.ip", "ip"), ("message", "text"), ("transaction.duration.us", "long")]
        {
            properties[name] = json!({"type": kind});
        }
        let documents = events.iter().cloned().map(|(age, mut event)| {
            event["_id"] = age.to_string().into();
            event["@timestamp"] = (Timestamp::now() - SignedDuration::from_mins(age)).to_string().into();
            event
        });
        let index = fixtures::index(target, "events", properties, documents);
        Self { session: Session::start(target.url(), &[("ES_SKILLS", "builtin"), JSON]), index }
    }

    fn ask(&mut self, skill: &str, mut arguments: Value) -> Value {
        arguments["index_pattern"] = self.index.as_str().into();
        self.session.json(skill, arguments)
    }
}

#[track_caller]
fn ids(hits: &Value) -> Vec<i64> {
    hits.as_array().unwrap().iter().map(|hit| hit["_id"].as_str().unwrap().parse().unwrap()).collect()
}

#[test]
fn recent_errors_and_their_analysis() {
    let log = |level, service, host| json!({"log": {"level": level}, "service": {"name": service}, "host": {"name": host}, "message": "it broke"});
    let logs = [
        (1, log("info", "cart", "a")),
        (2, log("ERROR", "pay", "b")),
        (3, log("error", "cart", "a")),
        (4, log("fatal", "cart", "a")),
        (90, log("error", "pay", "b")),
        (91, log("error", "pay", "b")),
    ];
    for target in targets() {
        let mut events = Events::load(target, &logs);
        let newest = events.ask("get_recent_errors", json!({"limit": 2}));
        assert_eq!((ids(&newest["hits"]), &newest["total"]), (vec![2, 3], &json!(5)));
        assert_eq!(newest["hits"][0]["_source"]["message"], "it broke");
        assert_eq!(ids(&events.ask("get_recent_errors", json!({"service": "pay"}))["hits"]), [2, 90, 91]);
        assert_has(
            &events.ask("get_recent_errors", json!({"service": "Pay"}))["notices"].to_string(),
            &["case-sensitive"],
        );

        let hour = events.ask("analyze_errors", json!({}));
        assert_eq!(
            hour["errors.service"],
            json!([{"service": "cart", "doc_count": 2}, {"service": "pay", "doc_count": 1}])
        );
        assert_eq!((ids(&hour["worst_service.hits"]), &hour["notices"]), (vec![3, 4], &Value::Null));
        assert_eq!(ids(&events.ask("analyze_errors", json!({"time_range": "2h"}))["worst_service.hits"]), [2, 90, 91]);
        assert_eq!(events.ask("analyze_errors", json!({"service": "pay"}))["errors.total"], 1);
    }
}

#[test]
fn slow_transactions_and_service_health() {
    let apm = |kind, service, micros: u64, outcome| {
        json!({"processor": {"event": kind}, "service": {"name": service}, "event": {"outcome": outcome},
            "transaction": {"duration": {"us": micros}}})
    };
    let traces = [
        (1, apm("transaction", "cart", 100, "success")),
        (2, apm("transaction", "cart", 900, "failure")),
        (3, apm("transaction", "cart", 300, "success")),
        (4, apm("transaction", "pay", 500, "success")),
        (5, apm("metric", "pay", 9000, "failure")),
        (90, apm("transaction", "pay", 8000, "failure")),
    ];
    for target in targets() {
        let mut events = Events::load(target, &traces);
        assert_eq!(ids(&events.ask("get_slow_transactions", json!({}))["hits"]), [2, 4, 3, 1]);
        let slow = events.ask("get_slow_transactions", json!({"service": "cart", "min_duration_us": 200}));
        assert_eq!(ids(&slow["hits"]), [2, 3]);

        let health = events.ask("service_health", json!({}));
        let row = |row: &Value| {
            json!([row["service"], row["doc_count"], row["failed"]["doc_count"], row["latency_us"]["50.0"]])
        };
        let rows: Vec<_> = health["service"].as_array().unwrap().iter().map(row).collect();
        assert_eq!(rows, [json!(["cart", 3, 1, 300.0]), json!(["pay", 1, 0, 500.0])], "{health}");
    }
}

#[test]
fn indicators_and_failed_logins() {
    let login = |outcome, user, ip| {
        json!({"event": {"category": ["authentication"], "outcome": outcome}, "user": {"name": user},
            "source": {"ip": ip}, "host": {"name": "gate"}})
    };
    let security = [
        (1, login("success", "root", "192.0.2.7")),
        (2, login("failure", "root", "192.0.2.7")),
        (3, login("failure", "root", "192.0.2.7")),
        (4, login("failure", "guest", "192.0.2.8")),
        (5, login("success", "guest", "198.51.100.1")),
        (6, json!({"file": {"hash": {"sha256": "9f86d081"}}})),
        (7, json!({"dns": {"question": {"name": "bad.example"}}})),
        (8, json!({"message": "refused bad.example for 192.0.2.8 again"})),
        (9, json!({"url": {"full": "http://x.example/a?b=c"}})),
        (20_000, json!({"destination": {"domain": "bad.example"}})),
    ];
    for target in targets() {
        let mut events = Events::load(target, &security);
        let hunts: [(&str, &[i64]); 5] = [
            ("192.0.2.8", &[4, 8]),
            ("192.0.2.0/24", &[1, 2, 3, 4]),
            ("9f86d081", &[6]),
            ("bad.example", &[7, 8]),
            ("http://x.example/a?b=c", &[9]),
        ];
        for (ioc, found) in hunts {
            assert_eq!(ids(&events.ask("hunt_ioc", json!({"ioc": ioc}))["hits"]), found, "{ioc}");
        }
        assert_eq!(events.ask("hunt_ioc", json!({"ioc": "bad.example", "time_range": "30d"}))["total"], 3);
        assert_eq!(events.ask("hunt_ioc", json!({"ioc": "x OR *"}))["total"], 0);

        let logins = events.ask("failed_logins", json!({}));
        assert_eq!(logins["failed.user"], json!([{"user": "root", "doc_count": 2}, {"user": "guest", "doc_count": 1}]));
        assert_eq!(ids(&logins["succeeded.hits"]), [1]);
        let guest = events.ask("failed_logins", json!({"user": "guest"}));
        assert_eq!((&guest["failed.total"], &guest["succeeded.total"]), (&json!(1), &json!(0)));
    }
}
