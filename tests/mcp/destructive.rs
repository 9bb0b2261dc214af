//! The destructive set changes exactly what was named.

use serde_json::json;
use testbed::targets;
use testbed::{Product, Version};

use crate::fixtures;
use crate::session::{ADMIN, DESTRUCTIVE, Session, assert_has, eventually, fact};

#[test]
fn anything_wider_than_one_index_is_refused() {
    for target in targets() {
        let base = target.name("spared");
        let (first, second) = (format!("{base}-1"), format!("{base}-2"));
        for index in [&first, &second] {
            fixtures::fill(target, index, json!({}), [json!({"_id": "1", "n": 1})]);
            target.ok("PUT", &format!("/{index}/_alias/{base}"), json!({"is_write_index": *index == second}));
        }
        let mut session = Session::start(target.url(), &[DESTRUCTIVE]);
        let wide = [
            format!("{base}-*"),
            format!("{base}-?"),
            format!("{first},{second}"),
            format!("<{first}>"),
            format!(".{base}"),
            base.clone(),
        ];
        for name in wide {
            for (tool, arguments) in [
                ("delete_index", json!({"index": name})),
                ("delete_document", json!({"index": name, "id": "1"})),
                ("delete_by_query", json!({"index": name, "query": {"match_all": {}}})),
                ("update_document", json!({"index": name, "id": "1", "doc": {"n": 2}})),
                ("update_aliases", json!({"actions": [{"remove_index": {"index": name}}]})),
                ("update_aliases", json!({"actions": [{"remove_index": {"indices": [name]}}]})),
            ] {
                assert_has(&session.error(tool, arguments), &[&format!("`{name}`"), "changed"]);
            }
        }
        assert_has(
            &session.error("update_aliases", json!({"actions": [{"remove_index": {"indices": [first, second]}}]})),
            &["exactly one index"],
        );
        for id in ["..", ".", ""] {
            assert_has(&session.error("delete_document", json!({"index": first, "id": id})), &["`id` is"]);
        }
        for query in [
            json!({}),
            json!({"query": {}}),
            json!({"bool": {"filter": []}}),
            json!(null),
            json!({"query": {"match_all": {}}, "size": 1}),
        ] {
            assert_has(&session.error("delete_by_query", json!({"index": first, "query": query})), &["`query`"]);
        }
        let misspelt = json!({"bool": {"must_not": {"term": {"m": 1}}}});
        assert_has(
            &session.error("delete_by_query", json!({"index": first, "query": misspelt})),
            &["would spare no document"],
        );
        assert_eq!(target.get(&format!("/{base}/_count?q=n:1"))["count"], 2);
    }
}

#[test]
fn an_exclusion_that_would_spare_nothing_is_refused() {
    let properties = json!({"items": {"type": "nested", "properties": {"tag": {"type": "keyword"}}}, "title": {"type": "text"}, "state": {"type": "keyword"}});
    for target in targets() {
        let index = fixtures::index(
            target,
            "kept",
            properties.clone(),
            [json!({"items": [{"tag": "keep"}], "title": "Keep", "state": "keep"})],
        );
        let mut session = Session::start(target.url(), &[DESTRUCTIVE]);
        let all_but = |term| json!({"index": index, "query": {"bool": {"must_not": {"term": term}}}});
        for (term, cause) in [
            (json!({"items.tag": "keep"}), "nested"),
            (json!({"title": "Keep"}), "analysed"),
            (json!({"state": "KEEP"}), "case"),
        ] {
            assert_has(&session.error("delete_by_query", all_but(term)), &["would spare no document", cause]);
        }
        for (clause, cause) in
            [(json!({"exists": {"field": "items"}}), "nested"), (json!({"terms": {"state": ["keep", "Keep"]}}), "case")]
        {
            let arguments = json!({"index": index, "query": {"bool": {"must_not": clause}}});
            assert_has(&session.error("delete_by_query", arguments), &["would spare no document", cause]);
        }
        assert_has(&session.ok("delete_by_query", all_but(json!({"state": "keep"}))), &["matching: 0"]);
        assert_eq!(fixtures::count(target, &index), 1);
    }
}

/// On a mock, because a mistake here would empty a real cluster.
#[test]
fn all_is_refused_with_no_request() {
    let mock = testbed::mock::Mock::start(|_| testbed::mock::Reply::status(500));
    let mut session = Session::start(mock.url(), &[DESTRUCTIVE]);
    for name in ["_all", "*"] {
        assert_has(&session.error("delete_index", json!({"index": name})), &["one exact name"]);
        assert_has(
            &session.error("delete_by_query", json!({"index": name, "query": {"match_all": {}}})),
            &["one exact name"],
        );
        assert_has(&session.error("cancel_task", json!({"taskId": name})), &["one exact name"]);
        assert_has(
            &session.error("update_aliases", json!({"actions": [{"remove_index": {"index": name}}]})),
            &["one exact name"],
        );
    }
    assert_eq!(mock.connections(), 0);
}

#[test]
fn documents_are_updated_and_deleted() {
    for target in targets() {
        let index = fixtures::index(
            target,
            "doomed",
            json!({}),
            (0..10).map(|n| json!({"_id": n.to_string(), "n": n, "kept": true})),
        );
        let mut session = Session::start(target.url(), &[DESTRUCTIVE]);
        assert_has(
            &session.ok("update_document", json!({"index": index, "id": "0", "doc": {"n": -1}})),
            &["result: updated", "version: 2"],
        );
        assert_eq!(target.get(&format!("/{index}/_doc/0"))["_source"], json!({"n": -1, "kept": true}));
        assert_has(
            &session.error("update_document", json!({"index": index, "id": "no", "doc": {}})),
            &["document missing"],
        );
        assert_has(&session.ok("delete_document", json!({"index": index, "id": "0"})), &["result: deleted"]);
        assert_has(&session.ok("delete_document", json!({"index": index, "id": "0"})), &["nothing was deleted"]);

        let query = json!({"range": {"n": {"gte": 6}}});
        assert_has(
            &session.ok("delete_by_query", json!({"index": index, "query": query, "dryRun": true})),
            &["matching: 4", "Nothing was deleted"],
        );
        assert_eq!(fixtures::count(target, &index), 9);
        let started = session.ok("delete_by_query", json!({"index": index, "query": query}));
        assert_eq!(fact(&started, "matching"), "4");
        assert_has(&session.finish_task(&started), &["state: done", r#""deleted":4"#]);
        assert_eq!(fixtures::count(target, &index), 5);

        assert_eq!(session.ok("delete_index", json!({"index": index})), "deleted: true");
        for (tool, arguments) in [
            ("delete_document", json!({"index": index, "id": "1"})),
            ("update_document", json!({"index": index, "id": "1", "doc": {}})),
        ] {
            assert_has(&session.error(tool, arguments), &["No index that you may read"]);
        }
        assert!(!fixtures::exists(target, &index));
    }
}

#[test]
fn an_alias_moves_in_one_step() {
    for target in targets() {
        let (old, new) = (
            fixtures::index(target, "old", json!({}), []),
            fixtures::index(target, "new", json!({}), [json!({"n": 1})]),
        );
        let actions = json!([{"add": {"index": new, "alias": old, "filter": {"term": {"n": 1}}}}, {"remove_index": {"index": old}}]);
        let mut session = Session::start(target.url(), &[DESTRUCTIVE]);
        assert_eq!(session.ok("update_aliases", json!({"actions": actions})), "acknowledged: true");
        assert_has(
            &session.ok("get_aliases", json!({"index": old})),
            &[&format!("alias={old} indices={new}"), r#"{"term":{"n":1}}"#],
        );
    }
}

#[test]
fn a_running_task_is_listed_followed_and_cancelled() {
    for target in targets() {
        let (source, dest) = (fixtures::products(target), target.name("slow"));
        let copy = json!({"source": {"index": source, "size": 6}, "dest": {"index": dest}});
        let id = target.ok("POST", "/_reindex?wait_for_completion=false&requests_per_second=0.02", copy)["task"].take();
        let (id, mut session) = (id.as_str().unwrap(), Session::start(target.url(), &[DESTRUCTIVE, ADMIN]));

        let running = eventually(|| {
            Some(session.ok("get_task", json!({"taskId": id}))).filter(|task| task.contains(r#""created":6"#))
        });
        assert_has(&running, &["state: running", r#"progress: {"total":60,"percent":10,"created":6}"#]);
        assert_has(&session.ok("list_tasks", json!({"actions": "*reindex"})), &[id, &dest]);
        assert_has(&session.ok("list_tasks", json!({"actions": "none*"})), &["No such task"]);
        assert_has(&session.ok("cancel_task", json!({"taskId": id})), &["get_task"]);
        assert_eq!(fact(&session.finish_task(&format!("taskId: {id}")), "state"), "cancelled");
        let again = eventually(|| {
            Some(session.call("cancel_task", json!({"taskId": id}))).filter(|result| result["isError"] == true)
        });
        // The first minors have one error for a task that has ended and one that can't be cancelled.
        let is_old = target.product() == Product::Elasticsearch && target.version() < Version(7, 7, 0);
        assert_has(&again.to_string(), &[if is_old { "doesn't support cancellation" } else { "is not found" }]);
    }
}
