//! Events that follow no schema, with the types that the cluster gives them.

use serde_json::json;
use testbed::Target;

use super::{notices, session};
use crate::fixtures;
use crate::session::{DESTRUCTIVE, Session, assert_has};

fn chargers(target: &Target) -> String {
    let event = |n: u32| {
        json!({"when": format!("2024-03-01T10:{n:02}:00Z"), "charger": format!("CH-0{}", n % 4), "code": 200 + n % 2 * 300,
            "depot": "Bergen", "site": "a.example.org", "what": format!("Cable locked after {n} tries")})
    };
    fixtures::index(target, "chargers", json!({}), (0..12).map(event))
}

#[test]
fn a_slip_in_lucene_is_said_first_and_stops_a_deletion() {
    for target in testbed::targets() {
        let (index, mut session) = (chargers(target), session(target));
        let mut top =
            |query| session.json("top_values", json!({"index": index, "field": "charger", "query_string": query}));
        for (query, advice) in [
            ("charger:CH-03", r#"`charger.keyword:"CH-03"`"#),
            ("charger:(CH-03 OR CH-02)", r#"`charger:"CH-03"`"#),
            ("CH-03", r#"`"CH-03"`"#),
            ("code:500 and depot:Bergen", "Write AND"),
            ("code >= 500", "`code:>=500`"),
        ] {
            assert_has(top(query)["notices"][0].as_str().unwrap(), &[advice]);
        }
        let sound = top(r#"charger:"CH-03" AND site:a.example.org"#);
        assert_eq!(sound["total"], 3);
        assert!(!notices(&sound).contains("Write") && !notices(&sound).contains("@timestamp"), "{sound}");

        let deletion = json!({"index": index, "query": {"query_string": {"query": "charger:CH-03"}}});
        let refusal = Session::start(target.url(), &[DESTRUCTIVE]).error("delete_by_query", deletion);
        assert_has(&refusal, &["more than is meant", "Nothing was changed"]);
    }
}

#[test]
fn fields_may_be_a_comma_list_and_the_message_is_found_by_its_words() {
    for target in testbed::targets() {
        let (index, mut session) = (chargers(target), session(target));
        let answer = session.json("top_values", json!({"index": index, "fields": "code, depot"}));
        assert_eq!((&answer["top.code"][0]["count"], &answer["top.depot"][0]["count"]), (&json!(6), &json!(12)));
        assert_eq!(answer.get("fields"), None);
        let answer = session.json("search_logs", json!({"index": index, "source_fields": "code,depot"}));
        assert_eq!(answer["hits"][0]["_source"], json!({"code": 500, "depot": "Bergen"}));

        let answer = session.json("log_patterns", json!({"index": index}));
        assert_eq!(answer["patterns"][0]["pattern"], "Cable locked after <*> tries");
        assert_has(&notices(&answer), &["read from `what`"]);
    }
}

#[test]
fn events_without_a_date_or_prose_say_so() {
    for target in testbed::targets() {
        let index = fixtures::index(target, "timeless", json!({}), [json!({"depot": "Bergen", "state": "idle"})]);
        let mut session = session(target);
        assert_has(&notices(&session.json("search_logs", json!({"index": index}))), &["no order of time"]);
        assert_has(&session.error("log_patterns", json!({"index": index})), &["one of: depot, state."]);
    }
}
