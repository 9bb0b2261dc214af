use std::collections::HashMap;

use serde_json::{Value, json};

use super::{LOGS, column, events, notices, session};
use crate::fixtures;
use crate::session::{JSON, Session, assert_has};

#[test]
fn patterns_have_counts_times_an_example_and_top_values() {
    for target in testbed::targets() {
        let slow =
            (0..6).map(|n| (n, json!({"_id": format!("s{n}"), "msg": format!("Query took {n}5 ms on db{}", n / 4)})));
        let others = [(7, json!({"msg": "Disk full\n\tat a.b(C.java:1)"})), (8, json!({"other": 1}))];
        let index = events(target, "kinds", slow.chain(others));
        let mut session = session(target);
        let answer = session.json("log_patterns", json!({"index": index}));
        assert_eq!(column(&answer["patterns"], "pattern"), json!(["Query took <*> ms on <*>", "Disk full"]));
        let first = &answer["patterns"][0];
        assert_eq!((&first["count"], &first["values"][1]), (&json!(6), &json!("db0 ×4, db1 ×2")));
        assert_eq!([&first["first"], &first["last"]], ["2024-03-01T10:00:00Z", "2024-03-01T10:05:00Z"]);
        assert!(first["example_id"].as_str().unwrap().starts_with('s') && answer["sampled"].is_null());
        assert_has(&notices(&answer), &["No text in `msg`: 1 event"]);

        // An index that allows fewer hits than there are events forces a sample.
        let many =
            events(target, "many", (0..900).map(|n| (n / 10, json!({"msg": if n < 600 { "early" } else { "late" }}))));
        target.ok("PUT", &format!("/{many}/_settings"), json!({"max_result_window": 500}));
        let answer = session.json("log_patterns", json!({"index": many, "field": "msg.keyword", "size": 1}));
        assert_has(&notices(&answer), &["Sampled 400 of 900", "Beyond these: 1 pattern"]);
        assert!((540..660).contains(&answer["patterns"][0]["count"].as_u64().unwrap()), "{answer}");
    }
}

/// Prints the grouping accuracy on each file in the folder `LOGHUB`: CSV with `Content` and `EventId` columns.
#[test]
#[ignore = "a measurement, on data that is not in the repository"]
fn grouping_accuracy() {
    let folder = std::env::var("LOGHUB").expect("LOGHUB should name a folder of CSV files");
    let target = testbed::targets()[0];
    let mut files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "csv"));
    files.sort();
    assert!(!files.is_empty());
    let mut sum = 0.0;
    for path in &files {
        let text = std::fs::read_to_string(path).unwrap();
        let header = cells(text.lines().next().unwrap());
        let rows: Vec<HashMap<String, String>> =
            text.lines().skip(1).map(|line| header.iter().cloned().zip(cells(line)).collect()).collect();
        // Each true event gets a second of its own, so a pattern's first and last time show whether it is pure.
        let mut truth: Vec<(&str, u64)> = Vec::new();
        let mut documents = Vec::new();
        for row in &rows {
            let known = truth.iter().position(|(event, _)| *event == row["EventId"]).unwrap_or(truth.len());
            truth.extend((known == truth.len()).then_some((row["EventId"].as_str(), 0)));
            truth[known].1 += 1;
            let id = format!("{known}-{}", documents.len());
            documents.push(json!({"_id": id, "@timestamp": known * 1000, "message": row["Content"]}));
        }
        let index = fixtures::index(target, "loghub", json!({"@timestamp": {"type": "date"}}), documents);
        let mut session = Session::start(target.url(), &[LOGS, JSON, ("ES_MAX_RESULT_BYTES", "9000000")]);
        let answer = session.json("log_patterns", json!({"index": index, "size": 1000}));
        let right = |pattern: &Value| {
            let event: usize = pattern["example_id"].as_str()?.split_once('-')?.0.parse().ok()?;
            pattern["count"].as_u64().filter(|count| *count == truth[event].1 && pattern["first"] == pattern["last"])
        };
        let accuracy =
            answer["patterns"].as_array().unwrap().iter().filter_map(right).sum::<u64>() as f64 / rows.len() as f64;
        println!("{accuracy:.3} {}", path.file_stem().unwrap().display());
        sum += accuracy;
    }
    println!("{:.3} mean", sum / files.len() as f64);
}

/// The cells of a CSV line. Between its quotes a comma is text, and two quotes stand for one.
fn cells(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let cells = line.split(|c| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    });
    cells
        .map(|cell| {
            cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell).replace("\"\"", "\"")
        })
        .collect()
}
