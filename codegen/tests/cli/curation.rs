use crate::checkout::{Checkout, assert_has};

const FILE: &str = "codegen/curation.toml";

pub const NEW_TOOL: &str = r#"
[tools.list_thread_pools]
set = "read"
title = "Thread pools"
description = "Queued and rejected work of each thread pool."
endpoint = "cat.thread_pool"
args.pools = { from = "thread_pool_patterns", description = "Names or patterns" }
fixed = { format = "json", h = "name,queue,rejected" }
shape = { kind = "table", sort = "name" }
"#;

/// Adds the tool with `right` replaced by `wrong`, and expects one error, on the last line that holds `at`.
#[track_caller]
fn assert_refused(right: &str, wrong: &str, at: &str, message: &[&str]) {
    let checkout = Checkout::new();
    assert!(NEW_TOOL.contains(right));
    checkout.append(FILE, &NEW_TOOL.replace(right, wrong));
    let error = checkout.refusal(&[]);
    assert!(error.starts_with(&format!("error: {}: ", checkout.place_of(FILE, at))), "{error}");
    assert_eq!(error.lines().count(), 1, "{error}");
    assert_has(&error, message);
    assert!(!checkout.path("generated").exists());
}

#[test]
fn an_entry_alone_adds_a_tool() {
    let checkout = Checkout::new();
    checkout.append(FILE, NEW_TOOL);
    checkout.codegen(&[]);
    let registry = checkout.read("generated/tools.rs");
    let expected = [
        r#"name: "list_thread_pools""#,
        "pub struct ListThreadPoolsInput",
        "Binding::new(&catalog::CAT_THREAD_POOL)",
        r#".param("thread_pool_patterns", json!(self.pools))"#,
        "&LIST_THREAD_POOLS_SHAPE",
    ];
    assert_has(&registry, &expected);
    assert!(!registry.contains("fn list_thread_pools"), "a plain tool needs no handler");
    assert_has(
        &checkout.read("docs/tools.md"),
        &["### `list_thread_pools`", "| `pools` | string |  | Names or patterns |"],
    );
}

#[test]
fn an_unknown_key_is_refused_with_the_nearest() {
    assert_refused("title", "titel", "titel", &["unknown field `titel`", "did you mean `title`?"]);
    assert_refused("sort =", "srot =", "srot", &["unknown field `srot`", "did you mean `sort`?"]);
    assert_refused("\"table\"", "\"tabel\"", "tabel", &["did you mean `table`?"]);
}

#[test]
fn an_unknown_endpoint_is_refused_with_the_nearest() {
    let message = "unknown endpoint `cat.threadpool`; did you mean `cat.thread_pool`?";
    assert_refused("cat.thread_pool", "cat.threadpool", "cat.threadpool", &[message]);
    assert_refused("title", "uses = ['serach']\ntitle", "serach", &["did you mean `search`?"]);
}

#[test]
fn an_unknown_parameter_or_option_is_refused_with_the_nearest() {
    assert_refused("_patterns", "_pattern", "_pattern", &["did you mean `thread_pool_patterns`?"]);
    assert_refused("format", "fromat", "fromat", &["parameter `fromat`; did you mean `format`?"]);
    assert_refused("format = \"json\"", "size = 'kk'", "'kk'", &["unknown option `kk`; did you mean `k`?"]);
}

#[test]
fn an_unknown_set_or_guard_is_refused_with_the_nearest() {
    assert_refused("\"read\"", "'raed'", "raed", &["unknown set `raed`; did you mean `read`?"]);
    assert_refused("title", "guard = 'only_create'\ntitle", "'only_create'", &["did you mean `only_creates`?"]);
}

#[test]
fn a_malformed_tool_is_refused() {
    assert_refused("list_thread_pools", "\"List Pools\"", "List Pools", &["lower-case letters"]);
    assert_refused("shape =", "# shape =", "[tools.list_thread_pools]", &["either a `handler`, or"]);
    assert_refused("\"table\"", "'record'", "[tools.list_thread_pools]", &["only a table has"]);
    assert_refused("fixed", "args.h = {}\nfixed", "[tools.list_thread_pools]", &["override the argument `h`"]);
    assert_refused("args.pools", "args.2", "args.2", &["starts with a letter"]);
    assert_refused("from =", "default = 3, from =", "args.pools", &["default of the type string"]);
    assert_refused("title", "handler = '9 lives'\ntitle", "9 lives", &["`handler`"]);
}

fn tool(name: &str, set: &str, rest: &str) -> String {
    format!("[tools.{name}]\nset = '{set}'\ntitle = ''\ndescription = ''\nshape.kind = 'record'\n{rest}\n")
}

#[test]
fn unbound_inputs_and_weak_sets_are_refused_all_at_once() {
    let checkout = Checkout::new();
    checkout.append(FILE, &tool("no_id", "read", "endpoint = 'get'\nargs.index.required = true\nargs.id = {}"));
    checkout.append(FILE, &tool("no_body", "read", "endpoint = 'mget'"));
    checkout.append(FILE, &tool("refresh", "read", "endpoint = 'indices.refresh'"));
    checkout.append(FILE, &tool("wrong_guard", "write", "endpoint = 'tasks.cancel'\nguard = 'only_creates'"));
    let at = |text, message| format!("error: {}: {message}", checkout.place_of(FILE, text));
    let expected = [
        at("[tools.no_id]", "`get` needs `id`"),
        at("[tools.no_body]", "`mget` needs `body`"),
        at("indices.refresh", "the effect of `indices.refresh` is write, which the set `read` does not allow"),
        at("tasks.cancel", "the effect of `tasks.cancel` is destructive, which the set `write` does not allow"),
    ];
    assert_has(&checkout.refusal(&[]), &expected.each_ref().map(String::as_str));
}

#[test]
fn a_guard_admits_a_tool_to_a_read_set_only_if_it_lowers_that_far() {
    let checkout = Checkout::new();
    checkout.append(FILE, &tool("dry_reroute", "read", "endpoint = 'cluster.reroute'\nguard = 'dry_run'"));
    checkout.append(FILE, "[guards.dry_run]\nendpoints = ['cluster.reroute']\ndescription = 'It is a dry run.'");
    assert_has(&checkout.refusal(&[]), &["the effect of `cluster.reroute` is write"]);
    checkout.append(FILE, "lowers_to = 'read'");
    checkout.codegen(&[]);
}

#[test]
fn a_tool_like_another_uses_its_handler_and_can_only_narrow_its_arguments() {
    let twin = |name: &str, rest: &str| {
        format!("[tools.{name}]\nset = 'read'\ntitle = ''\ndescription = ''\nlike = 'search_logs'\n{rest}\n")
    };
    let checkout = Checkout::new();
    checkout.append(FILE, &twin("newest", "without = ['offset']\nargs.limit.default = 3"));
    checkout.codegen(&[]);
    let registry = checkout.read("generated/tools.rs");
    assert!(registry.contains("pub struct NewestInput") && registry.matches("fn search_logs").count() == 1);

    checkout.append(FILE, &twin("wider", "args.colour.description = ''"));
    checkout.append(FILE, &twin("blind", "without = ['index']"));
    checkout.append(FILE, &twin("typo", "without = ['limt']"));
    assert_has(&checkout.refusal(&[]), &["takes only its own arguments", "needs `index`", "`limt`"]);
}

#[test]
fn a_group_names_only_endpoints_that_some_minor_has() {
    for pattern in ["cat.thread_pol", "cats.*"] {
        let group = format!("[groups.pools]\ndescription = \"Pools.\"\nendpoints = [\"{pattern}\"]\n[tools.");
        assert_refused("[tools.", &group, pattern, &[&format!("unknown endpoint `{pattern}`")]);
    }
}
