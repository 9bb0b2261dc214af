use std::time::Instant;

use serde_json::{Value, json};
use testbed::data::{Fault, Incident, Logs, date, with_daily_rhythm};
use testbed::{Cluster, Server, Target};

use super::{LOGS, column, session};
use crate::session::{Session, assert_has, fact};

const ERRORS: &str = "log.level:error";

fn day(index: &str, query: &str) -> Value {
    json!({"index": index, "query_string": query, "from_ts": "2024-03-02", "to_ts": "2024-03-02"})
}

fn incident(fault: Fault, (hour, minute): (i8, i8), minutes: u32, count: usize) -> Incident {
    Incident { fault, start: date(2024, 3, 2).at(hour, minute, 0, 0), minutes, count }
}

fn index(target: &Target, documents: impl IntoIterator<Item = Value>) -> String {
    let index = target.name("spike");
    target.create(&index, Logs::mapping());
    target.load(&index, documents);
    index
}

/// Asserts that a time on 2 March is within some minutes of the expected one.
#[track_caller]
fn assert_near(answer: &str, name: &str, expected: u32, slack: u32) {
    let time = fact(answer, name);
    let part = |at: usize| time[at..at + 2].parse::<u32>().unwrap();
    let minute = (part(8) - 2) * 1440 + part(11) * 60 + part(14);
    assert!(minute.abs_diff(expected) <= slack, "{name} should be minute {expected}:\n{answer}");
}

#[test]
fn names_the_window_and_the_cause_of_each_kind_of_incident() {
    let cases: [(_, _, _, &[&str]); 7] = [
        (
            Incident::new(300),
            ERRORS,
            1,
            &[
                "service.name checkout",
                "host.name checkout-03",
                "service.version 5.3.0",
                "Cannot price order <*>: tax table <*> is not loaded",
            ],
        ),
        (
            incident(Fault::LostDependency, (3, 10), 4, 120),
            ERRORS,
            1,
            &["service.name cart", "service.name accounts", "Redis at 10.0.9.4:6379"],
        ),
        (
            incident(Fault::SlowRegion, (9, 0), 180, 200),
            ERRORS,
            10,
            &["cloud.region eu-west-1", "status_code 504", "Timeout after <*> ms"],
        ),
        (
            incident(Fault::PasswordGuessing, (23, 30), 30, 500),
            "*",
            1,
            &["client.ip 203.0.113.77", "Wrong password for user", "lasts_to_end_of_range: true"],
        ),
        (
            incident(Fault::MemoryLeak, (17, 0), 90, 300),
            ERRORS,
            25,
            &["host.name search-02", "OutOfMemoryError: Java heap space"],
        ),
        (incident(Fault::Flapping, (6, 0), 60, 300), ERRORS, 3, &["host.name cart-01", "read-only file system"]),
        (incident(Fault::Crowd, (20, 0), 20, 600), "*", 1, &["more of the same"]),
    ];
    for target in testbed::targets() {
        let steady = index(target, with_daily_rhythm(Logs { days: 2, ..Logs::new(16_000) }.documents()));
        let mut session = Session::start(target.url(), &[LOGS]);
        for query in [ERRORS, "*"] {
            assert_eq!(fact(&session.ok("explain_spike", day(&steady, query)), "spike"), "false");
        }
        for (incident, query, slack, expected) in cases {
            let arguments = day(&format!("{steady},{}", index(target, incident.documents())), query);
            let answer = session.ok("explain_spike", arguments.clone());
            println!("{answer}\n");
            let start = incident.start.hour() as u32 * 60 + incident.start.minute() as u32;
            assert_near(&answer, "start", start, slack);
            assert_near(&answer, "end", start + incident.minutes, slack);
            assert_has(&answer, expected);
            assert!(answer.len() < 2000 && super::session(target).ok("explain_spike", arguments).len() < 2000);
        }
    }
}

#[test]
fn the_rhythm_of_a_single_day_and_a_nightly_job_are_no_spikes() {
    for target in testbed::targets() {
        let mut session = session(target);
        let one_day = Logs { first_day: date(2024, 3, 2), days: 1, ..Logs::new(8_000) };
        let rhythm = index(target, with_daily_rhythm(one_day.documents()));
        for query in ["*", ERRORS] {
            assert_eq!(session.json("explain_spike", day(&rhythm, query))["spike"], false, "{query}");
        }
        let before_the_data = json!({"index": rhythm, "to_ts": "2024-02-01"});
        for (arguments, cause) in [(day(&rhythm, "level:error"), "`log.level`"), (before_the_data, "run from")] {
            let answer = session.json("explain_spike", arguments);
            assert_eq!(answer.get("spike"), None);
            assert_has(&answer.to_string(), &["Nothing to judge", cause]);
        }

        let shift = incident(Fault::Crowd, (9, 0), 480, 2000).documents();
        let office = index(target, Logs { count: 1000, ..one_day }.documents().chain(shift));
        let answer = session.json("explain_spike", day(&office, "*"));
        assert!(answer["spike"] == false && answer["busy_hours"].is_object(), "{answer}");

        let job =
            |day| Incident { start: date(2024, 3, day).at(2, 0, 0, 0), ..incident(Fault::Crowd, (0, 0), 20, 400) };
        let nightly = index(target, Logs::new(3000).documents().chain((1..=3).flat_map(|day| job(day).documents())));
        let answer = session.json("explain_spike", day(&nightly, "*"));
        assert_eq!((&answer["spike"], &answer["daily_rise"]["start"]), (&json!(false), &json!("2024-03-02T02:00:00Z")));

        // Smaller incidents are found beside the job, the larger first.
        let two = Incident::new(150).documents().chain(incident(Fault::LostDependency, (19, 0), 5, 40).documents());
        let answer = session.json("explain_spike", day(&format!("{nightly},{}", index(target, two)), "*"));
        assert_eq!(answer["start"], "2024-03-02T14:05:00Z", "{answer}");
        assert_eq!(column(&answer["other_spikes"], "start"), json!(["2024-03-02T19:00:00Z"]));
    }
}

#[test]
fn a_filter_that_matches_only_the_spike_is_compared_with_all_events() {
    for target in testbed::targets() {
        let index = index(target, Logs::new(1500).documents().chain(Incident::new(200).documents()));
        let mut session = Session::start(target.url(), &[LOGS]);
        let answer = session.ok("explain_spike", day(&index, "message:tax"));
        assert_has(&answer, &["all events around it", "host.name checkout-03"]);
        // A range that lies wholly inside the incident still has its start.
        let inside = json!({"index": index, "from_ts": "2024-03-02T14:15", "to_ts": "2024-03-02T14:30"});
        assert_near(&session.ok("explain_spike", inside), "start", 14 * 60 + 5, 1);
    }
}

#[test]
#[ignore = "loads two million events into a node of its own"]
fn two_million_events() {
    let cluster = Cluster::builder(Server::Es7_17).normal_jvm().start().unwrap();
    Logs::new(2_000_000).load_daily(&cluster, "logs");
    Incident::new(3000).load_daily(&cluster, "logs");
    let mut session = Session::start(cluster.url(), &[LOGS]);
    let other_day = json!({"index": "logs-*", "query_string": ERRORS, "from_ts": "2024-03-03", "to_ts": "2024-03-03"});
    for (arguments, expected) in [
        (day("logs-*", ERRORS), &["T14:05:00Z", "T14:32:00Z", "checkout-03", "5.3.0", "Cannot price order"][..]),
        (json!({"index": "logs-*", "query_string": ERRORS}), &["checkout-03", "5.3.0"]),
        (other_day, &["spike: false"]),
    ] {
        let started = Instant::now();
        let answer = session.ok("explain_spike", arguments.clone());
        println!("{arguments}\n{answer}\n{} bytes in {:.1?}\n", answer.len(), started.elapsed());
        assert_has(&answer, expected);
    }
    let started = Instant::now();
    let answer = session.ok("log_patterns", json!({"index": "logs-*", "size": 3}));
    println!("{answer}\nin {:.1?}", started.elapsed());
}

#[test]
fn a_service_that_falls_silent_may_be_no_spike() {
    for target in testbed::targets() {
        let cart = (0..1200).map(|event| (event / 10, json!({"service": "cart"})));
        let others = (0..240).map(|minute| (minute, json!({"service": "web"})));
        let index = super::events(target, "silent", cart.chain(others));
        let answer = session(target).json("explain_spike", json!({"index": index, "query_string": "service:cart"}));
        assert_has(&super::notices(&answer), &["may be the usual rate, and its end a drop"]);
    }
}
