//! Indices, aliases, fields, shards and settings: folded when many, and whole in pages.

use serde_json::{Value, json};
use testbed::{Server, shared, targets};

use crate::fixtures;
use crate::session::{ADMIN, Session, assert_has, text};

/// One column of the structured rows of every page.
fn paged(session: &mut Session, tool: &str, index: &str, (array, column): (&str, &str)) -> Vec<String> {
    let mut cells = Vec::new();
    for pages in 1.. {
        let result = session.call(tool, json!({"index": index, "verbose": true, "offset": cells.len()}));
        let page = &result["structuredContent"];
        let rows = page[array].as_array().unwrap();
        assert_eq!(
            (&page["returned"], page["omitted"].as_u64().unwrap() + rows.len() as u64),
            (&json!(rows.len()), page["total"].as_u64().unwrap())
        );
        cells.extend(rows.iter().map(|row| row[column].as_str().unwrap().to_owned()));
        if page["total"] == cells.len() {
            assert!(pages > 1, "the budget should have cut it");
            break;
        }
        let hint = format!("offset={}", cells.len());
        [text(&result), &page["notices"].to_string()].into_iter().for_each(|form| assert_has(form, &[&hint]));
    }
    cells
}

#[test]
fn many_indices_fold_and_verbose_lists_them_all() {
    for target in targets() {
        let base = target.name("daily");
        let names: Vec<_> = (1..=22).map(|day| format!("{base}-2024.01.{day:02}")).collect();
        for name in &names {
            target.ok(
                "PUT",
                &format!("/{name}"),
                json!({"settings": {"number_of_replicas": 0}, "aliases": {&base: {}}}),
            );
        }
        target.load(&names[0], [json!({"n": 1})]);
        target.ok("PUT", &format!("/{}/_settings", names[21]), json!({"refresh_interval": "9s"}));
        let (pattern, series) = (format!("{base}-*"), format!("{base}-{{2024.01.01..2024.01.22}}"));
        let mut session = Session::start(target.url(), &[ADMIN]);

        for (tool, pieces) in
            [("list_indices", ["indices=22", "docs=1"]), ("list_shards", ["shards=22", "state=STARTED"])]
        {
            let result = session.call(tool, json!({"index": pattern}));
            let structured = &result["structuredContent"];
            assert_eq!(
                (&structured["total"], &structured["returned"], &structured["omitted"]),
                (&json!(22), &json!(3), &json!(19))
            );
            [text(&result), &structured["folded"].to_string()]
                .into_iter()
                .for_each(|form| assert_has(form, &[&series, pieces[0], pieces[1]]));
        }
        for tool in ["list_indices", "get_aliases"] {
            assert_has(&session.ok(tool, json!({"index": pattern})), &[&format!("alias={base} indices={series}")]);
        }
        let settings = session.call("get_index_settings", json!({"index": base}))["structuredContent"].take();
        assert_eq!(settings["settings"]["index.number_of_replicas"], "0");
        assert_eq!(
            settings["differing"],
            json!([{"setting": "index.refresh_interval", "value": "9s", "indices": names[21]}])
        );

        let mut session = Session::start(target.url(), &[ADMIN, ("ES_MAX_RESULT_BYTES", "2500")]);
        assert_eq!(paged(&mut session, "list_indices", &pattern, ("indices", "index")), names);
        assert_eq!(paged(&mut session, "list_shards", &pattern, ("shards", "index")), names);
        names.iter().for_each(|name| drop(target.ok("DELETE", &format!("/{name}"), None)));
    }
}

#[test]
fn mappings_merge_fold_filter_and_page() {
    let group =
        |kind| json!({"properties": (0..40).map(|n| (format!("f{n:02}"), json!({"type": kind}))).collect::<Value>()});
    for target in targets() {
        let base = target.name("wide");
        fixtures::fill(target, &format!("{base}-1"), json!({"a": group("long"), "clash": {"type": "keyword"}}), []);
        let later = json!({"b": group("keyword"), "clash": {"properties": {"x": {"type": "long"}}}, "when": {"type": "date", "format": "yyyy"}});
        fixtures::fill(target, &format!("{base}-2"), later, []);
        let pattern = format!("{base}-*");
        let mut session = Session::start(target.url(), &[]);

        let all = session.ok("get_mappings", json!({"index": pattern}));
        assert_has(
            &all,
            &["total: 83", &format!("object in {base}-2; keyword in {base}-1"), "a.{f00 f01", "f39} clash.x", "b.{f00"],
        );
        assert!(all.ends_with(r#"mapping: {"properties":{"when":{"type":"date","format":"yyyy"}}}"#), "{all}");
        let filtered =
            session.call("get_mappings", json!({"index": pattern, "fields": "b.*9, F00"}))["structuredContent"].take();
        let paths: Vec<_> =
            filtered["fields"].as_array().unwrap().iter().map(|field| field["path"].as_str().unwrap()).collect();
        assert_eq!(paths, ["a.f00", "b.f00", "b.f09", "b.f19", "b.f29", "b.f39"]);

        let mut session = Session::start(target.url(), &[("ES_MAX_RESULT_BYTES", "2500")]);
        assert_eq!(paged(&mut session, "get_mappings", &pattern, ("fields", "path")).len(), 83);
        assert_eq!(
            session.call("get_mappings", json!({"index": format!("{base}-3")}))["structuredContent"]["found"],
            false
        );
    }
}

#[test]
fn a_data_stream_is_a_name_to_query_and_add_to() {
    let target = shared(Server::OpenSearch2);
    let stream = target.name("stream");
    target.ok("PUT", &format!("/_index_template/{stream}"), json!({"index_patterns": [stream], "data_stream": {}}));
    let mut session = Session::start(target.url(), &[crate::session::DESTRUCTIVE]);
    for _ in 0..2 {
        assert_has(
            &session.ok("bulk", json!({"index": stream, "documents": [{"@timestamp": "2024-01-01"}]})),
            &["created: 1"],
        );
        target.ok("POST", &format!("/{stream}/_rollover"), None);
    }
    for pattern in ["*", &stream] {
        assert_has(&session.ok("list_indices", json!({"pattern": pattern})), &["dataStreams", &stream]);
    }
    assert_eq!(session.ok("count", json!({"index": stream})), "count: 2");
    assert_has(
        &session.error("delete_by_query", json!({"index": stream, "query": {"match_all": {}}})),
        &["spans 3 indices"],
    );
    assert_eq!(fixtures::count(target, &stream), 2);
}
