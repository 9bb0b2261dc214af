//! `find_api`. Each line of a `.tsv` file here is a question, a tab, and the endpoints that answer it.

use es7::catalog::{self, ENDPOINTS};
use serde_json::{Value, json};
use testbed::mock::{Mock, Reply};

use crate::session::{ADMIN, JSON, Session, assert_has};

fn with_session(test: impl FnOnce(&mut Session)) {
    let mock = Mock::sequence([Reply::status(500)]);
    test(&mut Session::start(mock.url(), &[ADMIN, JSON]));
    assert_eq!(mock.requests().len(), 0);
}

fn find(session: &mut Session, query: &str) -> Value {
    session.json("find_api", json!({"query": query}))
}

/// For how many questions a right endpoint is among the first three. It prints the others.
fn score(session: &mut Session, questions: &str) -> usize {
    let mut is_answered = |line: &str| {
        let (question, right) = line.split_once('\t').unwrap();
        assert!(right.split(' ').all(|name| catalog::find(name).is_some()), "{line}");
        let answer = find(session, question);
        let rows = ["endpoints", "others"].iter().filter_map(|table| answer[table].as_array()).flatten();
        let found: Vec<_> = rows.take(3).map(|row| row["endpoint"].as_str().unwrap()).collect();
        let is_answered = right.split(' ').any(|name| found.contains(&name));
        if !is_answered {
            println!("missed {line}: {found:?}");
        }
        is_answered
    };
    let answered = questions.lines().filter(|line| is_answered(line)).count();
    println!("answered {answered} of {}", questions.lines().count());
    answered
}

#[test]
fn answers_nine_in_ten_questions() {
    with_session(|session| assert!(score(session, include_str!("questions.tsv")) >= 36));
}

/// No word of the ranking was chosen with these in view. Keep it so.
#[test]
fn answers_most_held_out_questions() {
    with_session(|session| assert!(score(session, include_str!("held_out.tsv")) >= 14));
}

#[test]
fn finds_each_endpoint_by_its_name_and_describes_it() {
    with_session(|session| {
        for endpoint in ENDPOINTS {
            assert_eq!(find(session, endpoint.name)["endpoints"][0]["endpoint"], endpoint.name);
        }
        let described = find(session, "POST /logs/_pit")["endpoints"].to_string();
        assert_has(&described, &["open_point_in_time", "read", "\"7.10\"", "keep_alive:time(required)", "https://"]);
        assert_has(&find(session, "Indices.Delete")["notices"].to_string(), &["call_api refuses", "indices.delete"]);
        assert_has(&find(session, "mserch")["notices"].to_string(), &["No endpoint matches", "`msearch`"]);
    });
}
