//! The write set adds, and by default never overwrites or deletes a document.

use serde_json::json;
use testbed::{Server, Version, shared, targets};

use crate::fixtures;
use crate::session::{DESTRUCTIVE, Session, assert_has, fact};

#[test]
fn indices_and_fields_are_created() {
    for target in targets() {
        let (index, other) = (target.name("made"), target.name("made"));
        let mut session = Session::start(target.url(), &[]);
        let mappings = json!({"properties": {"tag": {"type": "keyword"}}});
        let create = json!({"index": index, "settings": {"number_of_replicas": 0}, "mappings": mappings});
        assert_eq!(fact(&session.ok("create_index", create.clone()), "created"), index);
        assert_has(&session.error("create_index", create), &["already exists", "create_mapping"]);

        let more =
            session.ok("create_mapping", json!({"index": index, "mappings": {"properties": {"n": {"type": "long"}}}}));
        assert_has(&more, &["result: updated", "n long\ntag keyword"]);
        assert_has(
            &session.ok("create_mapping", json!({"index": other, "mappings": mappings})),
            &["result: created", "tag"],
        );
        assert_has(
            &session
                .error("create_mapping", json!({"index": index, "mappings": {"properties": {"n": {"type": "text"}}}})),
            &["reindex"],
        );
        assert_eq!(target.get(&format!("/{index}/_mapping"))[&index]["mappings"]["properties"]["n"]["type"], "long");
    }
}

#[test]
fn adding_to_a_mapping_drops_nothing_from_it() {
    for target in targets() {
        let (index, mut session) = (target.name("meta"), Session::start(target.url(), &[]));
        let rule = |name: &str| json!({name: {"match": format!("{name}*"), "mapping": {"type": "keyword"}}});
        for name in ["old", "new"] {
            session.ok(
                "create_mapping",
                json!({"index": index, "mappings": {"_meta": {name: 1}, "dynamic_templates": [rule(name)]}}),
            );
        }
        let mappings = target.get(&format!("/{index}/_mapping"))[&index]["mappings"].take();
        assert_eq!(mappings, json!({"_meta": {"old": 1, "new": 1}, "dynamic_templates": [rule("old"), rule("new")]}));
    }
}

#[test]
fn bulk_creates_only_and_reports_each_document() {
    for target in targets() {
        let index = fixtures::index(target, "bulk", json!({"n": {"type": "long"}}), [json!({"_id": "1", "n": 1})]);
        let stored = || target.get(&format!("/{index}/_doc/1"))["_source"]["n"].clone();
        let documents =
            json!([{"key": {"id": 1}, "n": 10}, {"key": {"id": 2}, "n": 2}, {"key": {"id": 3}, "n": "many"}, {"n": 4}]);
        let arguments = json!({"index": index, "idField": "key.id", "documents": documents});

        let mut session = Session::start(target.url(), &[]);
        let answer = session.ok("bulk", arguments.clone());
        assert_has(
            &answer,
            &[
                "1 of 4 documents failed",
                "ES_ALLOW_DESTRUCTIVE=true",
                r#"already_existed: ["1"]"#,
                "created: 2",
                "had no `key.id`",
            ],
        );
        assert_has(&answer, &[r#"documents=[3] ids=["3"]"#, "[n] of type [long]", "many"]);
        assert_eq!((stored(), target.get(&format!("/{index}/_count"))["count"].clone()), (json!(1), json!(3)));
        let too_long =
            json!({"index": index, "documents": r#"[{"a": 6.02e23}, {"b": [123456789012345678901234567890]}]"#});
        assert_has(&session.error("bulk", too_long), &["document 2", "beyond 64 bits"]);
        for raw in [json!([{"index": {"_id": "9"}}, {"n": 9}]), json!([{"_id": "9"}])] {
            assert_has(&session.error("bulk", json!({"index": index, "documents": raw})), &["`idField`"]);
        }
        assert_has(
            &session.ok("bulk", json!({"index": target.name("typo"), "documents": [{"n": 1}]})),
            &["did not exist, and was created"],
        );
        let unusable = json!({"index": index, "idField": "key", "documents": [{"key": "fine"}, {"key": {}}]});
        assert_has(&session.error("bulk", unusable), &["document 2", "Nothing was changed"]);

        assert_has(&Session::start(target.url(), &[DESTRUCTIVE]).ok("bulk", arguments), &["overwritten: 2"]);
        assert_eq!(stored(), 10);
    }
}

#[test]
fn reindex_creates_only_and_its_task_tells_what_happened() {
    for target in targets() {
        let documents = ["1", "2", "x"].map(|n| json!({"_id": n, "n": n}));
        let source = fixtures::index(target, "from", json!({"n": {"type": "keyword"}}), documents);
        let dest = fixtures::index(target, "to", json!({"n": {"type": "long"}}), [json!({"_id": "1", "n": 100})]);
        let stored = || target.get(&format!("/{dest}/_doc/1"))["_source"]["n"].clone();
        let digits = json!({"sourceIndex": source, "destIndex": dest, "query": {"terms": {"n": ["1", "2"]}}});

        let mut session = Session::start(target.url(), &[]);
        let started = session.ok("reindex", digits.clone());
        assert_eq!(fact(&started, "matching"), "2");
        let progress = r#"progress: {"total":2,"percent":100,"created":1,"version_conflicts":1}"#;
        assert_has(
            &session.finish_task(&started),
            &["state: done", "1 document already existed", "ES_ALLOW_DESTRUCTIVE", progress],
        );
        assert_eq!(stored(), 100);

        let started = session.ok("reindex", json!({"sourceIndex": source, "destIndex": dest}));
        assert_has(
            &session.finish_task(&started),
            &["state: failed", "stopped at 1 failure", "[n] of type [long]", r#"failed_ids: ["x"]"#],
        );
        assert_has(&session.error("get_task", json!({"taskId": "nowhere:1"})), &["no task `nowhere:1`"]);

        let mut session = Session::start(target.url(), &[DESTRUCTIVE]);
        let started = session.ok("reindex", digits);
        assert_has(&session.finish_task(&started), &[r#""updated":2"#]);
        assert_eq!(stored(), "1");
    }
}

#[test]
fn a_reindex_script_may_touch_the_source_alone() {
    let target = shared(Server::Es7_10);
    let source = fixtures::index(target, "scripted", json!({}), [json!({"_id": "1", "n": 2})]);
    let dest = target.name("scripted");
    let mut session = Session::start(target.url(), &[]);
    let with_script =
        |text: &str| json!({"sourceIndex": source, "destIndex": dest, "script": {"source": text, "params": {"by": 3}}});

    for text in
        ["ctx.op = 'delete'", "ctx._index = 'other'", "def all = ctx; all.op = 'delete'", "params.ctx.op = 'delete'"]
    {
        assert_has(&session.error("reindex", with_script(text)), &["not ctx._source", "ES_ALLOW_DESTRUCTIVE"]);
    }
    assert!(!fixtures::exists(target, &dest));
    let started = session.ok("reindex", with_script("ctx._source.n *= params.by"));
    assert_has(&started, &["does not get the source's mappings"]);
    assert_eq!(fact(&session.finish_task(&started), "state"), "done");
    assert_eq!(target.get(&format!("/{dest}/_doc/1"))["_source"], json!({"n": 6}));
}

#[test]
fn a_write_takes_one_name_and_no_system_index() {
    for target in targets() {
        let base = target.name("named");
        let source = fixtures::products(target);
        let mut session = Session::start(target.url(), &[]);
        for name in [
            format!("{base}*"),
            format!("{base},{base}2"),
            "_all".to_owned(),
            format!("<{base}-{{now/d}}>"),
            format!(".{base}"),
            format!("far:{base}"),
        ] {
            for (tool, arguments) in [
                ("create_index", json!({"index": name})),
                ("create_mapping", json!({"index": name, "mappings": {"properties": {}}})),
                ("bulk", json!({"index": name, "documents": [{}]})),
                ("reindex", json!({"sourceIndex": source, "destIndex": name})),
            ] {
                assert_has(&session.error(tool, arguments), &[&format!("`{name}`"), "changed"]);
            }
        }
        assert_eq!(target.get(&format!("/*{base}*,.{base}*")), json!({}));
    }
}

fn templates_are_saved_replaced_and_deleted(target: &testbed::Target) {
    let name = target.name("template");
    let template = |replicas| json!({"name": name, "indexPatterns": [format!("{name}-*")], "priority": 5, "template": {"settings": {"number_of_replicas": replicas}}});
    let mut session = Session::start(target.url(), &[]);
    assert_has(
        &session.ok("get_index_template", json!({"name": name})),
        &["No index template matches", "found: false"],
    );

    let created = session.ok("create_index_template", template(7));
    assert_eq!(
        (fact(&created, "created"), created.contains("legacy")),
        (name.as_str(), target.version() < Version(7, 8, 0) && target.product() == testbed::Product::Elasticsearch)
    );
    assert_has(fact(&session.ok("create_index_template", template(0)), "replaced"), &[r#""number_of_replicas":"7""#]);
    assert_has(&session.ok("get_index_template", json!({"name": name})), &[r#""number_of_replicas":"0""#, ": 5"]);
    assert_has(&session.ok("get_index_template", json!({})), &[&name]);
    let mut cramped = Session::start(target.url(), &[("ES_MAX_RESULT_BYTES", "450")]);
    assert_has(&cramped.error("create_index_template", template(1)), &["too large to return whole"]);
    let expiring = json!({"name": name, "indexPatterns": [format!("{name}-*")], "template": {"settings": {"index": {"lifecycle.name": "purge"}}}});
    assert_has(&session.error("create_index_template", expiring), &["lifecycle policy", "ES_ALLOW_DESTRUCTIVE"]);

    let mut session = Session::start(target.url(), &[DESTRUCTIVE]);
    for wide in [format!("{name}*"), format!("{name},other"), "_all".to_owned()] {
        assert_has(&session.error("delete_index_template", json!({"name": wide})), &["one exact name"]);
    }
    assert_has(
        fact(&session.ok("delete_index_template", json!({"name": name})), "deleted"),
        &[r#""number_of_replicas":"0""#],
    );
    assert_has(&session.error("delete_index_template", json!({"name": name})), &["Nothing was changed"]);
}

#[test]
fn replacing_or_deleting_a_template_returns_it() {
    targets().into_iter().for_each(templates_are_saved_replaced_and_deleted);
}

#[test]
fn a_cluster_before_7_8_gets_legacy_templates() {
    templates_are_saved_replaced_and_deleted(shared(Server::Es7_6));
}
