use std::fs::File;
use std::io::Write;

use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::checkout::{Checkout, assert_has};

const RECORD: &str = "rest-api-spec/first-minor.tsv";

/// A checkout with a copy of the present spec in `folder`, to be edited into another minor.
fn with_spec(folder: &str) -> Checkout {
    let checkout = Checkout::new();
    checkout.copy_in("rest-api-spec/api", folder);
    checkout
}

fn remove_param(endpoint: &mut Value, name: &str) {
    endpoint["params"].as_object_mut().unwrap().remove(name).unwrap();
}

/// A next minor with one change of each kind.
fn next_minor() -> Checkout {
    let checkout = with_spec("7.18");
    let tune = json!({"indices.tune": {
        "url": {"paths": [{"path": "/_tune", "methods": ["POST"]}]},
        "params": {"pitch": {"type": "int"}},
    }});
    checkout.write("7.18/indices.tune.json", &tune.to_string());
    checkout.remove("7.18/cat.master.json");
    checkout.edit_endpoint("7.18", "ping", |ping| ping["url"]["paths"][0]["deprecated"] = json!({"version": "7.18.0"}));
    checkout.edit_endpoint("7.18", "cat.health", |health| {
        remove_param(health, "ts");
        health["params"]["local"] = json!({"type": "boolean"});
        health["params"]["v"]["deprecated"] = json!(true);
        health["params"]["help"]["type"] = json!("string");
    });
    checkout.edit_endpoint("7.18", "cat.count", |count| count["params"]["format"]["required"] = json!(true));
    checkout.edit_endpoint("7.18", "cat.nodes", |nodes| nodes["params"]["h"]["deprecated"] = json!(true));
    checkout
}

#[test]
fn diff_reports_each_kind_of_change_and_writes_nothing() {
    let checkout = next_minor();
    let before = checkout.files(".");
    let expected = [
        "Endpoints added (1):\n  indices.tune\n",
        "Endpoints changed (1):\n  cat.count: arguments () -> (format) !\n",
        "Endpoints deprecated (1):\n  ping\n",
        "Endpoints removed (1):\n  cat.master !\n",
        "Parameters added (1):\n  cat.health(local)\n",
        "Parameters deprecated (2):\n  cat.health(v)\n  cat.nodes(h)\n",
        "Parameters removed (1):\n  cat.health(ts) !\n",
        "Parameters retyped (1):\n  cat.health(help): boolean -> string !\n",
        "break Rust callers, marked ! above: 4\n",
        "affected by cat.nodes(h)\n",
        "no effect for `indices.tune`",
        "no line for the endpoint `indices.tune`",
        "no line for the parameter `pitch`",
    ];
    assert_has(&checkout.codegen(&["diff", "rest-api-spec", "7.18"]), &expected);
    assert_eq!(checkout.codegen(&["diff", "7.18", "7.18"]).trim(), "No endpoint or parameter differs.");
    assert!(checkout.files(".") == before);
}

#[test]
fn importing_a_newer_minor_and_generating_is_the_whole_upgrade() {
    let checkout = next_minor();
    let (report, opensearch) =
        (checkout.codegen(&["diff", "rest-api-spec", "7.18"]), checkout.files("rest-api-spec/opensearch"));
    assert!(checkout.codegen(&["import", "7.18"]).starts_with(&report));
    assert_has(&checkout.read("rest-api-spec/imported.toml"), &["7.18"]);
    assert_has(&checkout.read(RECORD), &["indices.tune\t\t7.18\n", "cat.health\tlocal\t7.18\n", "cat.master\t\t7.0\n"]);
    assert_eq!(checkout.files("rest-api-spec/opensearch"), opensearch);

    assert_has(&checkout.codegen(&[]), &["no effect for `indices.tune`", "no line for the parameter `pitch`"]);
    let expected =
        ["/// The `indices.tune` endpoint.\n///\n/// Effect: destructive. Listed since 7.18.", "pub fn tune()"];
    assert_has(&checkout.read("generated/api/indices.rs"), &expected);
    assert!(!checkout.read("generated/api/cat.rs").contains("pub fn master("));
}

#[test]
fn what_a_newer_minor_drops_is_named_with_every_line_to_edit() {
    let checkout = with_spec("7.18");
    for name in ["cat.nodes", "indices.analyze", "cat.help", "ilm.retry"] {
        checkout.remove(&format!("7.18/{name}.json"));
    }
    assert_has(&checkout.codegen(&["import", "7.18"]), &["list_nodes needs cat.nodes, which this minor lacks"]);
    let expected = [
        "the tool `list_nodes` needs `cat.nodes`, which the imported 7.18 spec lacks",
        "the tool `analyze` needs `indices.analyze`",
        &format!("{}: this entry no longer changes `cat.help`", checkout.place_of("codegen/replies.toml", "cat.help")),
        &format!("{}: this entry no longer changes `ilm.retry`", checkout.place_of("codegen/fixups.toml", "ilm.retry")),
    ];
    assert_has(&checkout.refusal(&[]), &expected);
}

#[test]
fn a_tool_that_is_like_another_is_reported_too() {
    let checkout = with_spec("7.18");
    checkout.remove("7.18/search.json");
    let report = checkout.codegen(&["diff", "rest-api-spec", "7.18"]);
    assert_has(&report, &["search_logs needs search,", "opensearch_search needs search,"]);
}

#[test]
fn an_older_minor_needs_no_edit_and_the_way_back_loses_nothing() {
    let checkout = with_spec("spec-7.6.0/api");
    let (older, before) = ("spec-7.6.0/api", checkout.files("rest-api-spec"));
    checkout.copy_in("rest-api-spec/api", "present");
    for name in ["open_point_in_time", "indices.get_index_template", "search_mvt", "ilm.retry"] {
        checkout.remove(&format!("{older}/{name}.json"));
    }
    checkout.edit_endpoint(older, "search", |search| remove_param(search, "scroll"));
    checkout.edit_endpoint(older, "cat.health", |health| remove_param(health, "ts"));
    checkout.edit_endpoint(older, "tasks.get", |get| get["params"]["timeout"]["required"] = json!(true));

    let report = checkout.codegen(&["import", older]);
    assert_has(&report, &["get_index_template needs indices.get_index_template, which this minor lacks"]);
    assert_has(&report, &[":\n  indices.get_index_template\n  open_point_in_time\n  search(scroll)\n  tasks.get\n"]);
    let expected = ["open_point_in_time\t\t7.10\n", "terms_enum\t\t7.6\n", "cat.health\tts\t7.0\n"];
    assert_has(&checkout.read(RECORD), &expected);
    assert_has(&checkout.codegen(&[]), &["2 names in fixups.toml and replies.toml do nothing in 7.6"]);
    let root = checkout.read("generated/api/mod.rs");
    assert!(root.contains("pub fn open_point_in_time(") && !root.contains("pub fn search_mvt("));

    checkout.codegen(&["import", "present", "--minor", "7.17"]);
    let mut after = checkout.files("rest-api-spec");
    let record = after.insert("first-minor.tsv".into(), before[std::path::Path::new("first-minor.tsv")].clone());
    assert_has(&record.unwrap(), &expected);
    assert!(after == before);
}

#[test]
fn a_jar_of_an_early_minor_is_read_with_its_drift_and_without_its_prose() {
    let checkout = Checkout::new();
    let uptime = json!({"cat.uptime": {
        "documentation": "https://www.elastic.co/guide/en/elasticsearch/reference/master/cat.html",
        "url": {"paths": [
            {"path": "_cat/uptime/", "methods": ["GET"]},
            {"path": "/_uptime", "methods": ["GET"], "deprecated": {"version": "7.0.0", "description": "PROSE"}},
        ]},
        "params": {
            "time": {"type": "enum", "options": ["d (Days)", ""], "default": null, "description": "PROSE"},
            "local": {"type": "boolean", "requred": false, "defaut_value": true},
        },
        "body": {"description": "PROSE"},
    }});
    let mut jar = ZipWriter::new(File::create(checkout.path("rest-api-spec-7.5.2.jar")).unwrap());
    for (name, text) in [("api/cat.uptime.json", &*uptime.to_string()), ("api/_common.json", "[]"), ("test/a.json", "")]
    {
        jar.start_file(format!("rest-api-spec/{name}"), SimpleFileOptions::default()).unwrap();
        jar.write_all(text.as_bytes()).unwrap();
    }
    jar.finish().unwrap();

    assert_has(&checkout.codegen(&["import", "rest-api-spec-7.5.2.jar"]), &["Imported 1 endpoints of 7.5."]);
    let imported = checkout.read("rest-api-spec/api/cat.uptime.json");
    assert!(imported.contains("reference/7.5/cat.html") && !imported.contains("PROSE"), "{imported}");
    checkout.codegen(&[]);
    let expected = [r#"Route::new("/_cat/uptime", &[Get])"#, r#"Param::new("time", Query, Kind::Choice(&["d"]))"#];
    assert_has(&checkout.read("generated/catalog.rs"), &expected);
}

#[test]
fn a_bad_source_is_refused_and_leaves_the_checkout_as_it_was() {
    let checkout = with_spec("unnamed");
    let endpoint = |name: &str, kind: &str| {
        let paths = json!([{"path": "/", "methods": ["GET"]}]);
        json!({name: {"url": {"paths": paths}, "params": {"p": {"type": kind}}}}).to_string()
    };
    checkout.write("cut-7.9/a.json", "{");
    checkout.write("type-7.9/a.json", &endpoint("a", "tensor"));
    checkout.write("name-7.9/a.json", &endpoint("../a", "int"));
    checkout.write("long-7.9/a.json", &endpoint(&"z".repeat(300), "int"));
    checkout.write("empty-7.9/notes.txt", "");
    checkout.write("7.9.zip", "no archive");
    let before = checkout.files(".");
    for (source, cause) in [
        ("cut-7.9", "a.json: EOF"),
        ("type-7.9", "`p` has the unknown type `tensor`"),
        ("name-7.9", "\"../a\" is not made of letters"),
        // This one fails only once files are being written.
        ("long-7.9", "zzz.json"),
        ("empty-7.9", "holds no endpoint files"),
        ("7.9.zip", "cannot read 7.9.zip"),
        ("unnamed", "add `--minor 7.N`"),
        ("8.1.0", "is no 7.x version"),
        ("7.9", "a whole version"),
        ("nowhere", "is no folder, archive or version"),
    ] {
        assert_has(&checkout.refusal(&["import", source]), &[cause]);
    }
    assert!(checkout.files(".") == before);
}
