//! Skills that write or delete.

use serde_json::json;
use testbed::mock::{Mock, Reply};
use testbed::targets;

use super::{folder, parts, variable};
use crate::fixtures;
use crate::session::{DESTRUCTIVE, Session, assert_has, run};

const ADD: &str = r#"
    params = { index.type = 'string', id.type = 'string', note = { type = 'string', optional = true } }
    [[steps]]
    endpoint = 'bulk'
    args = { index = '{{index}}', refresh = true }
    body = '[{"create": {"_id": "{{id}}"}}, {"label": "new"}]'
    [[steps]]
    endpoint = 'create'
    args = { index = '{{index}}', id = 'noted' }
    body = '{"label": "note", "query": {"note": "{{note}}"}}'"#;

const PURGE: &str = r#"
    params = { index.type = 'string', colour.type = 'string' }
    [[steps]]
    id = 'found'
    endpoint = 'search'
    show = false
    args.index = '{{index}}'
    body = '{"query": {"term": {"colour": "{{colour}}"}}}'
    [[steps]]
    endpoint = 'delete_by_query'
    args = { index = '{{index}}', refresh = true }
    body = '{"query": {"ids": {"values": "{{steps.found.hits.hits.*._id}}"}}}'"#;

#[test]
fn a_skill_is_on_only_with_a_set_that_may_do_as_much() {
    let (mock, skills) = (Mock::start(|_| Reply::hang()), folder(&[("add", ADD), ("purge", PURGE)]));
    let start = |more: &[(&str, &str)]| Session::start(mock.url(), &[&[variable(&skills)], more].concat());
    let hints = |session: &Session| -> Vec<_> {
        let skills = session.tools.iter().filter(|tool| tool["_meta"]["es7/skill"].is_object());
        skills.map(|tool| json!([tool["name"], tool["annotations"]["destructiveHint"]])).collect()
    };
    assert_eq!(hints(&start(&[DESTRUCTIVE])), [json!(["add", false]), json!(["purge", true])]);

    let mut session = start(&[]);
    assert_eq!(hints(&session), [json!(["add", false])]);
    assert_has(&session.error("purge", json!({"index": "a", "colour": "red"})), &["ES_ALLOW_DESTRUCTIVE=true"]);
    let mut session = start(&[DESTRUCTIVE, ("ES_READ_ONLY", "true")]);
    assert!(hints(&session).is_empty());
    assert_has(&session.error("add", json!({"index": "a", "id": "1"})), &["ES_READ_ONLY"]);
    let mut session = start(&[("ES_DISABLE_TOOLS", "add")]);
    assert_has(&session.error("add", json!({"index": "a", "id": "1"})), &["ES_DISABLE_TOOLS"]);
    assert_eq!(mock.connections(), 0);
}

#[test]
fn a_failed_step_stops_the_skill_and_says_what_stands() {
    let skills = folder(&[("add", ADD)]);
    for target in targets() {
        let (index, mut session) = (parts(target), Session::start(target.url(), &[variable(&skills)]));
        assert_has(&session.error("add", json!({"index": index, "id": "p1"})), &["already exists", "`step1`"]);
        assert_eq!(fixtures::count(target, &index), 5);
        session.ok("add", json!({"index": index, "id": "p6"}));
        assert_eq!(target.get(&format!("/{index}/_doc/noted"))["_source"], json!({"label": "note"}));
        let error = session.error("add", json!({"index": index, "id": "p7"}));
        assert_has(&error, &["stopped at the step `step2`", "changes of `step1` stand"]);
    }
}

#[test]
fn a_deletion_meets_the_guards_and_never_widens() {
    let skills = folder(&[("purge", PURGE)]);
    for target in targets() {
        let (index, mut session) = (parts(target), Session::start(target.url(), &[variable(&skills), DESTRUCTIVE]));
        assert_has(&session.error("purge", json!({"index": format!("{index}*"), "colour": "red"})), &["wildcard"]);
        assert_has(&session.error("purge", json!({"index": index, "colour": " "})), &["`colour` is empty"]);
        assert_has(&session.ok("purge", json!({"index": index, "colour": "green"})), &["Skipped"]);
        assert_eq!(fixtures::count(target, &index), 5);
        assert_has(&session.ok("purge", json!({"index": index, "colour": "red"})), &["deleted: 3"]);
        assert_eq!(fixtures::count(target, &index), 2);
    }
}

#[test]
fn a_change_is_not_built_on_a_partial_result() {
    let hits = json!({"total": {"value": 1}, "hits": [{"_id": "1"}]});
    let mock = Mock::start(move |_| Reply::ok(json!({"timed_out": true, "hits": hits})));
    let skills = folder(&[("purge", PURGE)]);
    let mut session = Session::start(mock.url(), &[variable(&skills), DESTRUCTIVE]);
    assert_has(&session.error("purge", json!({"index": "a", "colour": "red"})), &["partial"]);
    assert!(mock.requests().iter().all(|request| !request.path().contains("delete")));
}

#[test]
fn a_change_is_not_built_on_several_searches_of_which_one_failed() {
    let rest = r#"[[steps]]
        endpoint = 'msearch'
        body = '[{"index": "a"}, {}, {"index": "b"}, {}]'
        [[steps]]
        endpoint = 'delete'
        args = { index = 'a', id = '{{steps.step1.responses.0.hits.hits.0._id}}' }"#;
    let responses = json!([{"hits": {"hits": [{"_id": "1"}]}}, {"error": {"reason": "it broke"}}]);
    let (mock, skills) = (Mock::start(move |_| Reply::ok(json!({"responses": responses}))), folder(&[("drop", rest)]));
    let mut session = Session::start(mock.url(), &[variable(&skills), DESTRUCTIVE]);
    assert_has(&session.error("drop", json!({})), &["partial"]);
}

#[test]
fn an_exclusion_that_would_spare_nothing_stops_a_deletion() {
    let rest = r#"params = { index.type = 'string', colour.type = 'string' }
        [[steps]]
        endpoint = 'delete_by_query'
        args = { index = '{{index}}', refresh = true }
        body = '{"query": {"bool": {"must_not": {"term": {"colour": "{{colour}}"}}}}}'"#;
    let skills = folder(&[("keep", rest)]);
    for target in targets() {
        let (index, mut session) = (parts(target), Session::start(target.url(), &[variable(&skills), DESTRUCTIVE]));
        assert_has(&session.error("keep", json!({"index": index, "colour": "Red"})), &["would spare no document"]);
        assert_eq!(fixtures::count(target, &index), 5);
        assert_has(&session.ok("keep", json!({"index": index, "colour": "red"})), &["deleted: 2"]);
    }
}

#[test]
fn an_exclusion_that_would_spare_nothing_stops_the_deletion_that_its_search_feeds() {
    let query = r#"{"query": {"bool": {"must_not": {"term": {"FIELD": "{{colour}}"}}}}}"#;
    let purge = |field: &str, endpoint: &str, body: &str, hits: &str| {
        let body = body.replace("FIELD", field);
        format!(
            r#"params = {{ index.type = 'string', colour.type = 'string' }}
            [[steps]]
            id = 'others'
            endpoint = '{endpoint}'
            args.index = '{{{{index}}}}'
            body = '{body}'
            [[steps]]
            id = 'again'
            endpoint = 'search'
            args.index = '{{{{index}}}}'
            body = '{{"query": {{"ids": {{"values": "{{{{steps.others.{hits}.*._id}}}}"}}}}}}'
            [[steps]]
            endpoint = 'delete_by_query'
            args = {{ index = '{{{{index}}}}', refresh = true }}
            body = '{{"query": {{"ids": {{"values": "{{{{steps.again.hits.hits.*._id}}}}"}}}}}}'"#
        )
    };
    let written = query.replace("{{colour}}", "{{{{kept}}");
    let template = format!(r#"{{"source": {written}, "params": {{"kept": "{{{{colour}}}}"}}}}"#);
    let skills = folder(&[
        ("template", &purge("colour", "search_template", &template, "hits.hits")),
        ("keep", &purge("colour", "search", query, "hits.hits")),
        ("misspelt", &purge("color", "search", query, "hits.hits")),
        ("several", &purge("colour", "msearch", &format!("[{{}}, {query}]"), "responses.0.hits.hits")),
    ]);
    for target in targets() {
        let (index, mut session) = (parts(target), Session::start(target.url(), &[variable(&skills), DESTRUCTIVE]));
        for (skill, colour) in [("keep", "Red"), ("misspelt", "red"), ("several", "Red"), ("template", "Red")] {
            let error = session.error(skill, json!({"index": index, "colour": colour}));
            assert_has(&error, &["would spare no document", "in the step `others`"]);
        }
        assert_eq!(fixtures::count(target, &index), 5);
        assert_has(&session.ok("keep", json!({"index": index, "colour": "red"})), &["deleted: 2"]);
    }
}

#[test]
fn a_search_that_feeds_a_deletion_cannot_lose_its_clauses() {
    let optional = PURGE.replace("colour.type = 'string'", "colour = { type = 'string', optional = true }");
    let skills = folder(&[("purge", &optional)]);
    let (code, _, errors) = run(&[], &["skills", "check", variable(&skills).1]);
    assert_eq!(code, 1);
    assert_has(&errors, &["could change more"]);
}
