//! No test server has SQL, so its replies come from a mock, in the shapes that the makers document.

use serde_json::json;
use testbed::Server;
use testbed::mock::{Mock, Reply};

use super::{LOGS, session};
use crate::session::{DESTRUCTIVE, JSON, Session, assert_has};

#[test]
fn a_cluster_without_sql_names_the_alternative() {
    for target in testbed::targets() {
        assert_has(&session(target).error("sql", json!({"query": "SELECT 1"})), &["has no SQL", "top_values"]);
    }
}

#[test]
fn elasticsearch_rows_are_cut_at_the_limit_and_the_cursor_is_closed() {
    let columns = json!([{"name": "n", "type": "long"}, {"name": "n", "type": "long"}]);
    let mock =
        Mock::start(move |_| Reply::ok(json!({"columns": columns, "rows": [[1, null], [2, 3]], "cursor": "c1"})));
    let answer =
        Session::start(mock.url(), &[LOGS, JSON]).json("sql", json!({"query": "SELECT n, n FROM a;", "limit": 1}));
    assert_eq!(answer["rows"], json!([{"n": 1, "n#2": null}]));
    assert_has(&answer["notices"].to_string(), &["more than these 1"]);
    let [query, close] = &mock.requests()[..] else { panic!("two requests") };
    assert_eq!((query.path(), query.json()), ("/_sql", json!({"query": "SELECT n, n FROM a", "fetch_size": 2})));
    assert_eq!((close.path(), close.json()), ("/_sql/close", json!({"cursor": "c1"})));
}

#[test]
fn opensearch_gets_only_statements_that_read_whatever_else_is_on() {
    let mock = Mock::start(|request| match request.path() {
        "/_plugins/_sql" => Reply::ok(json!({"schema": [{"name": "count(*)", "alias": "n"}], "datarows": [[7]]})),
        "/" => Reply::info(Server::OpenSearch2),
        _ => Reply::json(405, json!({"error": "Incorrect HTTP method for uri [/_sql] and method [POST]"})),
    });
    let mut session = Session::start(mock.url(), &[LOGS, JSON, DESTRUCTIVE]);
    assert_has(&session.error("sql", json!({"query": "/* select */ DELETE FROM a"})), &["only reads"]);
    assert!(mock.requests().is_empty());
    assert_eq!(session.json("sql", json!({"query": "SELECT count(*) AS n FROM a"})), json!({"rows": [{"n": 7}]}));
    assert_eq!(session.tools.iter().find(|tool| tool["name"] == "sql").unwrap()["annotations"]["readOnlyHint"], true);
}
