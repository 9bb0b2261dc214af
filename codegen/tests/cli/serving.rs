//! A tool that exists only as a curation entry, built into the server and called on a real node.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;
use std::process::Command;

use testbed::Server;
use toml::toml;

use crate::checkout::{Checkout, REPOSITORY, assert_has, printed};
use crate::curation::NEW_TOOL;
use crate::tree;

#[test]
fn a_tool_from_an_entry_alone_answers_from_a_real_node() {
    let checkout = Checkout::new();
    tree::copy(Path::new(REPOSITORY), &checkout.path("."), &tree::is_not_source).unwrap();
    checkout.append("codegen/curation.toml", NEW_TOOL);
    checkout.codegen(&[]);

    // Built as an example of the whole workspace, the server gets the features that `cargo test` gave
    // its dependencies, and reuses them. Its own version and name keep it off the checkout's artifacts.
    let mut manifest: toml::Table = checkout.read("Cargo.toml").parse().unwrap();
    manifest["package"]["version"] = "0.0.0-scratch".into();
    manifest["dev-dependencies"].as_table_mut().unwrap().remove("testbed");
    manifest.remove("bin");
    manifest.extend(toml! { example = [{ name = "scratch-server", path = "src/bin/es7-mcp.rs" }] });
    checkout.write("Cargo.toml", &manifest.to_string());
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut cargo = crate::cargo::command();
    cargo.args(["build", "--workspace", "--example", "scratch-server", "--target-dir"]).arg(target);
    printed(&cargo.env("CARGO_INCREMENTAL", "0").current_dir(checkout.path(".")).output().unwrap(), true);

    let mut server = Command::new(target.join(format!("debug/examples/scratch-server{EXE_SUFFIX}")));
    server.env_clear().env("ES_HOST", testbed::shared(Server::Es7_17).url());
    let answer =
        printed(&server.args(["call", "list_thread_pools", r#"{"pools": "search,write"}"#]).output().unwrap(), true);
    assert_has(&answer, &["search", "write", "rejected"]);
    assert!(!answer.contains("snapshot"), "the argument did not reach the path:\n{answer}");
}
