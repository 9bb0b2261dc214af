use serde_json::json;

use crate::checkout::{Checkout, assert_has, printed};

const FIXUPS: &str = "codegen/fixups.toml";

#[test]
fn a_fresh_run_gives_the_committed_files_and_has_nothing_to_note() {
    let checkout = Checkout::new();
    // A missing glossary line or effect would be a note.
    assert_eq!(checkout.codegen(&[]), "");
    checkout.copy_in("generated", "committed");
    assert!(checkout.files("generated") == checkout.files("committed"), "run `cargo codegen`");
}

#[test]
fn inputs_saved_with_a_bom_and_crlf_give_the_same_code() {
    let checkout = Checkout::new();
    checkout.copy_in("generated", "committed");
    for file in ["codegen/curation.toml", FIXUPS, "rest-api-spec/first-minor.tsv", "rest-api-spec/api/search.json"] {
        checkout.write(file, &format!("\u{feff}{}", checkout.read(file).replace('\n', "\r\n")));
    }
    checkout.codegen(&[]);
    assert!(checkout.files("generated") == checkout.files("committed"));
}

#[test]
fn check_names_stale_missing_and_orphaned_files_and_writes_nothing() {
    let checkout = Checkout::new();
    checkout.codegen(&[]);
    checkout.append("generated/catalog.rs", "// An edit.");
    checkout.append("docs/tools.md", "An edit.");
    checkout.remove("generated/api/cat.rs");
    checkout.write("generated/api/left_over.rs", "");
    let before = checkout.files(".");

    let expected = [
        "run `cargo codegen`",
        "stale: generated/catalog.rs",
        "stale: docs/tools.md",
        "missing: generated/api/cat.rs",
        "orphaned: generated/api/left_over.rs",
    ];
    assert_has(&checkout.refusal(&["--check"]).replace('\\', "/"), &expected);
    assert!(checkout.files(".") == before);

    checkout.codegen(&[]);
    checkout.codegen(&["--check"]);
}

#[test]
fn the_build_stops_on_a_changed_input_and_names_the_command() {
    let checkout = Checkout::new();
    checkout.copy_in("build", "build");
    checkout.write("src/lib.rs", "");
    checkout.write("Cargo.toml", "[package]\nname = 'probe'\nedition = '2024'\nbuild = 'build/main.rs'\n[workspace]");
    let build = |should_succeed| {
        let mut cargo = crate::cargo::command();
        cargo.args(["build", "--offline", "--target-dir", "target"]).current_dir(checkout.path("."));
        printed(&cargo.output().unwrap(), should_succeed)
    };
    checkout.codegen(&[]);
    build(true);

    checkout.append("codegen/curation.toml", "# An edit.");
    assert_has(&build(false), &["codegen/curation.toml has changed", "run `cargo codegen`"]);
    checkout.codegen(&[]);
    build(true);

    checkout.edit_endpoint("rest-api-spec/api", "ping", |ping| ping["params"]["local"] = json!({"type": "boolean"}));
    assert_has(&build(false), &["rest-api-spec has changed", "run `cargo codegen`"]);
}

#[test]
fn idle_and_mistaken_entries_of_every_file_are_refused_at_once() {
    let checkout = Checkout::new();
    checkout.append(FIXUPS, "[[endpoint]]\nreason = ''\neffect = 'read'\nendpoints = ['ping',\n'cat.helth']");
    checkout.append(FIXUPS, "[[parameter]]\nreason = ''\nname = 'min_score'\ntype = 'double'");
    checkout.append("codegen/replies.toml", "Mine = ['pong']");
    checkout.append("codegen/pins.toml", "count = ['rooting']");
    let at = |file, text, message| format!("error: {}: {message}\n", checkout.place_of(file, text));
    let expected = [
        at(FIXUPS, "'ping'", "this entry no longer changes `ping`; remove it"),
        at(FIXUPS, "cat.helth", "unknown endpoint `cat.helth`; did you mean `cat.health`?"),
        at(FIXUPS, "min_score", "this entry no longer changes `min_score`; remove it"),
        at("codegen/replies.toml", "pong", "unknown endpoint `pong`; did you mean `ping`?"),
        at("codegen/pins.toml", "rooting", "unknown parameter `rooting`; did you mean `routing`?"),
    ];
    assert_has(&checkout.refusal(&[]), &expected.each_ref().map(String::as_str));
}

#[test]
fn rustdoc_names_the_first_minor_or_opensearch() {
    let checkout = Checkout::new();
    checkout.codegen(&[]);
    let doc_above = |file: &str, item: &str| {
        let text = checkout.read(file);
        text[..text.find(item).unwrap()].rsplit("\n\n").next().unwrap().to_owned()
    };
    assert_has(&doc_above("generated/api/mod.rs", "pub fn open_point_in_time("), &["Listed since 7.10."]);
    assert_has(&doc_above("generated/api/mod.rs", "pub fn require_alias("), &["Listed since 7.10."]);
    assert_has(&doc_above("generated/api/opensearch.rs", "pub fn sql("), &["Effect: destructive. Only OpenSearch"]);
    assert!(!checkout.read("generated/api/opensearch.rs").contains("Listed since"));
}
