//! Loading files, and loading them again.

use serde_json::json;
use testbed::{Server, shared, targets};

use super::{Library, found};
use crate::fixtures;
use crate::session::assert_has;

const GUIDE: &str = "---\ntitle: Backups\nversions: [11.10, v12]\ndate: 2024-03-05\nflags: official\ntags: {a: [b]}\n---\n\
    # Backups\n\n## Taking one\n\nRun the snapshot command.\n\n```sh\n# not a heading\n```\n\n## Restoring\n\nStop the service first.\n";

#[test]
fn reads_every_kind_of_file() {
    for target in targets() {
        let library = Library::new(target);
        library.write("guide/backups.md", GUIDE);
        library.write("notes.TXT", "# plain words");
        library.write(
            "page.html",
            "<title>Limits &amp; quotas</title><link rel=canonical href='https://example.com/limits'><nav>Menu</nav>\
             <script>track()</script><h2>Size</h2><p>Raise max_upload_size.<img alt=Chart src='data:image/png;base64,AAAA'>",
        );
        library.write(
            "posts.jsonl",
            r#"{"id": 7, "text": "Posted.", "Version": 11.10, "sourceType": "forum", "flags": {"Top voted": true}}"#,
        );
        library.write(".git/notes.md", "hidden");
        library.write("logo.png", "image");
        assert_has(&library.ingest(), &["4 documents", "5 written", "Skipped 1 file", "logo.png"]);

        let stored: Vec<_> = library.stored().into_iter().map(|mut hit| hit["_source"].take()).collect();
        let of = |at: usize, fields: &[&str]| json!(fields.iter().map(|field| &stored[at][field]).collect::<Vec<_>>());
        assert_eq!(
            of(0, &["doc_id", "versions", "source_type", "flags"]),
            json!(["7", ["11.10"], "forum", ["top_voted"]])
        );
        assert_eq!(
            of(1, &["doc_id", "title", "heading", "versions", "date", "flags"]),
            json!(["guide/backups.md", "Backups", "Taking one", ["11.10", "12"], "2024-03-05", ["official"]])
        );
        assert_eq!(of(2, &["heading", "text"]), json!(["Restoring", "## Restoring\n\nStop the service first."]));
        assert_eq!(of(3, &["title", "heading", "text"]), json!(["notes", null, "# plain words"]));
        assert_eq!(
            of(4, &["title", "url", "text"]),
            json!(["Limits & quotas", "https://example.com/limits", "## Size\n\nRaise max_upload_size.Chart"])
        );
    }
}

#[test]
fn a_file_saved_on_windows_is_the_same_file() {
    let library = Library::new(shared(Server::Es7_10));
    let files = [
        ("guide.md", GUIDE),
        ("posts.jsonl", "{\"id\": \"a\", \"text\": \"one\"}\n{\"id\": \"b\", \"text\": \"two\"}"),
    ];
    files.iter().for_each(|(name, text)| library.write(name, text));
    library.ingest();
    files.iter().for_each(|(name, text)| library.write(name, format!("\u{feff}\n{text}\n\n").replace('\n', "\r\n")));
    assert_has(&library.ingest(), &["0 written", "4 unchanged", "0 removed"]);
}

#[test]
fn a_second_run_writes_what_changed_and_leaves_nothing_stale() {
    for target in targets() {
        let library = Library::new(target);
        library.write("guide.md", GUIDE);
        library.write("gone.md", "Soon deleted.");
        library.write_records("posts.jsonl", [json!({"id": "a", "text": "one"}), json!({"id": "b", "text": "two"})]);
        library.ingest();
        assert_has(&library.ingest(), &["0 written", "5 unchanged", "0 removed"]);

        library.write("guide.md", GUIDE.replace("Stop the service", "Drain the queue"));
        library.write_records("posts.jsonl", [json!({"id": "a", "text": "one"})]);
        std::fs::remove_file(library.path("gone.md")).unwrap();
        assert_has(&library.ingest(), &["1 written", "2 unchanged", "3 removed"]);
        assert_eq!(library.stored_texts("doc_id"), ["a", "guide.md", "guide.md"]);
        assert!(found(&mut library.session(), json!({"query": "service"})).is_empty());

        library.write("posts.jsonl", "");
        assert_has(&library.ingest(), &["it has no records", "0 removed"]);
        assert_has(&library.ingest_expecting(0, "", &["--prune"]), &["1 removed"]);
    }
}

#[test]
fn a_bad_record_is_named_and_costs_nothing_else() {
    let library = Library::new(shared(Server::Es7_10));
    library.write("guide.md", GUIDE);
    library.write_records("posts.jsonl", ["a", "b", "c"].map(|id| json!({"id": id, "text": format!("old {id}")})));
    library.ingest();

    library.write("guide.md", GUIDE.replace("2024-03-05", "03/05/2024"));
    library.write("latin.txt", b"fine\ncaf\xe9");
    library.write("deep.html", "<div>".repeat(300));
    library.write("yaml.md", "---\ntitle: a: b\n---\ntext");
    let lines = [
        r#"{"id": "a", "text": "new a"}"#,
        r#"{"id": "b", "text": "cut of"#,
        "",
        r#"{"id": "c", "text": 5}"#,
        r#"{"text": "no id"}"#,
        r#"{"id": "a", "text": "again"}"#,
        r#"{"id": "d", "text": "new d"}"#,
    ];
    library.write("posts.jsonl", lines.join("\n"));
    assert_has(
        &library.ingest_expecting(1, "", &[]),
        &[
            "guide.md:4: `date` is \"03/05/2024\"",
            "latin.txt:2: this is not UTF-8",
            "deep.html:1: ",
            "yaml.md:2: the front matter is not valid YAML",
            "posts.jsonl:2: expected one JSON object",
            "posts.jsonl:4: `text` is not a string",
            "posts.jsonl:5: `id` is missing",
            "posts.jsonl:6: the id \"a\" is already used at",
            "8 bad records",
        ],
    );
    let texts = library.stored_texts("text");
    assert_eq!((&texts[..4], texts.len()), (&["new a", "old b", "old c", "new d"].map(String::from)[..], 6));
}

#[test]
fn one_path_does_not_overwrite_or_remove_anothers_documents() {
    let library = Library::new(shared(Server::Es7_10));
    for version in ["v1", "v2"] {
        library.write(&format!("{version}/index.md"), format!("About {version}."));
        library.write_records(&format!("{version}/posts.jsonl"), [json!({"id": 1, "title": version, "text": version})]);
    }
    library.ingest_expecting(0, "v1", &[]);
    assert_has(&library.ingest_expecting(1, "v2", &[]), &["posts.jsonl:1: the id \"1\" belongs to another document"]);
    assert_eq!(library.stored_texts("doc_id"), ["1", "index.md", "v2/index.md"]);
    assert_has(&library.ingest_expecting(0, "v2/index.md", &[]), &["0 written", "0 removed"]);

    library.ingest_expecting(0, "v2", &["--replace"]);
    assert_eq!(library.stored_texts("text"), ["v2", "About v1.", "About v2."]);
    std::fs::create_dir(library.path("empty")).unwrap();
    assert_has(&library.ingest_expecting(2, "empty", &[]), &["has no file that ends in"]);
    library.ingest_expecting(0, "v2", &["--prune"]);
    assert_eq!(library.stored_texts("text"), ["v2", "About v2."]);
}

#[test]
fn it_never_writes_into_an_index_that_it_did_not_create() {
    for target in targets() {
        let mut library = Library::new(target);
        library.write("guide.md", GUIDE);
        fixtures::fill(target, &library.index, json!({"text": {"type": "text"}}), [json!({"text": "mine"})]);
        assert_has(&library.ingest_expecting(2, "", &["--prune"]), &["ingest did not create it"]);
        assert_eq!(fixtures::count(target, &library.index), 1);
        assert_has(&library.session().error("outline", json!({})), &["ES_KNOWLEDGE_FIELDS"]);

        let index = target.name("kb");
        library.set(&[("ES_KNOWLEDGE_INDEX", &index), ("ES_READ_ONLY", "true")]);
        assert_has(&library.ingest_expecting(2, "", &[]), &["ES_READ_ONLY"]);
        assert_has(&library.session().error("outline", json!({})), &["does not exist", "es7-mcp ingest"]);
    }
}

#[test]
fn an_id_passes_to_another_path_only_for_the_same_document() {
    let library = Library::new(shared(Server::Es7_10));
    for (folder, version) in [("old", 1), ("new", 2)] {
        library.write(&format!("{folder}/intro.md"), format!("---\nid: intro\ntitle: Intro\n---\n{folder}"));
        library.write_records(
            &format!("{folder}/posts.jsonl"),
            [
                json!({"id": "bare", "text": folder}),
                json!({"id": "kind", "text": folder, "source": "site", "source_type": folder}),
                json!({"id": "release", "text": folder, "source": "site", "versions": [version]}),
                json!({"id": "update", "text": folder, "source": "site", "versions": [1, version]}),
            ],
        );
    }
    library.ingest_expecting(0, "old", &[]);
    assert_has(&library.ingest_expecting(1, "new", &[]), &["belongs to another document", "4 bad records"]);
    assert_eq!(library.stored_texts("text"), ["old", "old", "old", "old", "new"]);
}

#[test]
fn a_folder_that_is_gone_keeps_its_documents_and_is_named() {
    let library = Library::new(shared(Server::Es7_10));
    let load = |folder: &str, version: u8| {
        library.write(&format!("{folder}/setup.md"), format!("---\nsource: docs\nversion: {version}\n---\nSteps."));
        let printed = library.ingest_expecting(0, folder, &[]);
        std::fs::remove_dir_all(library.path(folder)).unwrap();
        printed
    };
    load("v7", 7);
    assert_has(&load("moved", 7), &["0 removed"]);
    assert_has(&load("v8", 8), &["0 removed", "1 file that can't be found", "moved"]);
    assert_eq!(library.stored_texts("doc_id"), ["setup.md", "v8/setup.md"]);
}

#[test]
fn a_folder_does_not_remove_the_documents_that_it_skips() {
    let library = Library::new(shared(Server::Es7_10));
    for name in ["guide.md", ".internal/runbook.md", "node_modules/tool/readme.md"] {
        library.write(name, "Words.");
        library.ingest_expecting(0, name, &[]);
    }
    assert_has(&library.ingest_expecting(0, ".internal/..", &[]), &["0 removed"]);
    assert_eq!(library.stored().len(), 3);
}

#[cfg(unix)]
#[test]
fn a_link_that_points_elsewhere_leaves_nothing_stale() {
    let library = Library::new(shared(Server::Es7_10));
    for (name, text) in [("r1/page.md", "one"), ("r1/gone.md", "gone"), ("r2/page.md", "two"), ("r3/page.md", "three")]
    {
        library.write(name, text);
    }
    let publish = |release: &str, code| {
        let _ = std::fs::remove_file(library.path("current"));
        std::os::unix::fs::symlink(release, library.path("current")).unwrap();
        library.ingest_expecting(code, "current", &[]);
    };
    publish("r1", 0);
    library.write("broken/page.md", b"\xff");
    publish("broken", 1);
    assert_eq!(library.stored().len(), 2);
    publish("r2", 0);
    assert_eq!([library.stored_texts("doc_id"), library.stored_texts("text")], [["page.md"], ["two"]]);
    assert_has(&library.ingest_expecting(0, "r1/../current/", &[]), &["0 written"]);

    // Loaded by its own name, a release no longer depends on the link.
    library.ingest_expecting(0, "r2", &[]);
    publish("r3", 0);
    assert_eq!(library.stored_texts("text"), ["two", "three"]);
}

#[test]
fn loads_the_cluster_that_the_opensearch_profile_names() {
    for target in targets() {
        let mut library = Library::new(target);
        library.set(&[("ES_HOST", ""), ("OPENSEARCH_URL", target.url())]);
        library.write("guide.md", GUIDE);
        library.ingest();
        assert_eq!(found(&mut library.session(), json!({"query": "snapshot command"}))[0], "guide.md");
    }
}
