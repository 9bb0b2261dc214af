//! Skills: their format, their gates and their folders.

mod builtin;
mod changes;
mod files;

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use testbed::mock::{Mock, Reply};
use testbed::{Target, targets};

use crate::fixtures;
use crate::session::{JSON, Session, assert_has, fact};

const FORMAT_1: (&str, &str) = ("ES_SKILLS", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp/skills/format_1"));

/// A skill's text: three lines, and then `rest`.
pub fn skill(name: &str, rest: &str) -> String {
    format!("name = \"{name}\"\nversion = \"1.0.0\"\ndescription = \"A test.\"\n{rest}")
}

/// A folder with a file for each name and rest.
pub fn folder(skills: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, rest) in skills {
        fs::write(folder.path().join(format!("{name}.toml")), skill(name, rest)).unwrap();
    }
    folder
}

pub fn variable(folder: &TempDir) -> (&'static str, &str) {
    ("ES_SKILLS", folder.path().to_str().unwrap())
}

fn parts(target: &Target) -> String {
    let keyword = json!({"type": "keyword"});
    let now = jiff::Timestamp::now().to_string();
    let part = |size: u64, colour, label, in_stock, made| {
        json!({"_id": format!("p{size}"), "size": size, "price": size as f64 + 0.5, "colour": colour, "label": label,
            "in_stock": in_stock, "made": made})
    };
    let documents = [
        part(1, "red", "bolt", true, "2020-01-01"),
        part(2, "red", " nut\"}} ", true, now.as_str()),
        part(3, "blue", "screw", true, now.as_str()),
        part(4, "red", "axle", false, "2020-01-01"),
        part(5, "blue", "{{withdrawn}}", true, "2020-01-01"),
    ];
    fixtures::index(target, "parts", json!({"colour": keyword, "label": keyword, "made": {"type": "date"}}), documents)
}

#[test]
fn format_1_gives_the_same_definitions_in_every_release() {
    let session = Session::start(Mock::start(|_| Reply::hang()).url(), &[FORMAT_1]);
    assert_eq!(session.tool_names()[17..], ["commonest_colour", "find_parts", "count_all"]);
    let tool = &session.tools[18];
    assert_eq!(tool["title"], "Find parts");
    assert_has(tool["description"].as_str().unwrap(), &["meet every given condition.", "2.1.0", "stock, example"]);
    assert_eq!(tool["_meta"]["es7/skill"], json!({"version": "2.1.0", "tags": ["stock", "example"]}));
    assert_eq!(tool["annotations"]["readOnlyHint"], true);
    let properties = json!({
        "index": {"type": "string", "description": "Where the parts are"},
        "colour": {"type": "string", "enum": ["red", "blue"]},
        "label": {"type": "string"},
        "sizes": {"type": "array", "items": {"type": "integer"}, "maxItems": 3},
        "dearest": {"type": "number"},
        "in_stock": {"type": "boolean", "default": true},
        "age": {"type": "string", "description": "(a span such as 15m, 24h or 7d)"},
        "limit": {"type": "integer", "minimum": 1, "maximum": 50, "default": 10},
    });
    assert_eq!(tool["inputSchema"], json!({"type": "object", "properties": properties, "required": ["index"]}));
}

#[test]
fn format_1_parameters_select_the_same_documents_in_every_release() {
    for target in targets() {
        let (index, mut session) = (parts(target), Session::start(target.url(), &[FORMAT_1, JSON]));
        let cases: [(Value, &[u64]); 10] = [
            (json!({}), &[1, 2, 3]),
            (json!({"colour": "RED"}), &[1, 2]),
            (json!({"label": " nut\"}} "}), &[2]),
            (json!({"label": "{{colour}}", "colour": "red"}), &[]),
            (json!({"sizes": "[1, \"3\"]"}), &[1, 3]),
            (json!({"sizes": [], "colour": "", "age": null}), &[1, 2, 3]),
            (json!({"dearest": 2.5}), &[1, 2]),
            (json!({"inStock": "false"}), &[4]),
            (json!({"age": "2 weeks"}), &[2, 3]),
            (json!({"limit": "1"}), &[1]),
        ];
        for (mut arguments, sizes) in cases {
            arguments["index"] = index.as_str().into();
            let answer = session.json("find_parts", arguments.clone());
            let found: Vec<_> =
                answer["hits"].as_array().into_iter().flatten().map(|hit| &hit["_source"]["size"]).collect();
            assert_eq!(json!(found), json!(sizes), "{arguments}");
        }
        assert_eq!(session.json("count_all", json!({"index": index})), json!({"count": 5}));

        for (name, value, said) in [
            ("label", json!({"match_all": {}}), "takes a string"),
            ("sizes", json!([{"index": "other", "id": "1", "path": "size"}]), "takes a whole number"),
            ("age", json!("1M"), "takes a span"),
            ("limit", json!(51), "at most 50"),
            ("color", json!("red"), "Did you mean `colour`?"),
        ] {
            assert_has(&session.error("find_parts", json!({"index": index, name: value})), &[said]);
        }
    }
}

#[test]
fn format_1_steps_and_shapes_give_the_same_answer_in_every_release() {
    for target in targets() {
        let (index, mut session) = (parts(target), Session::start(target.url(), &[FORMAT_1, JSON]));
        let expected = json!({
            "notices": ["one: Prices are net."],
            "parts.total": 3,
            "parts.hits": [{"label": " nut\"}} ", "id": "p2"}, {"label": "axle", "id": "p4"}, {"label": "bolt", "id": "p1"}],
            "same.count": 3,
            "one.price": 3.5,
            "step5.rows": [{"index": index, "shards": "1"}],
        });
        assert_eq!(session.json("commonest_colour", json!({"index": index, "id": "p3"})), expected);

        let empty = fixtures::index(target, "none", json!({"colour": {"type": "keyword"}}), []);
        let answer = session.ok("commonest_colour", json!({"index": empty, "id": "p3"}));
        assert_has(&answer, &["holds no searchable documents", "parts: Skipped", "same: Skipped", "No such part."]);
    }
}

#[test]
fn a_search_step_is_shown_and_bounded_as_the_search_tool_is() {
    let body = r#"{"size": 100, "sort": ["@timestamp"], "query": {"term": {"log.level": "{{level}}"}},
        "aggs": {"service": {"terms": {"field": "service.name"}}}}"#;
    for target in targets() {
        let index = fixtures::logs(target);
        let rest = format!(
            "params.level.type = 'string'\n[[steps]]\nendpoint = 'search'\nargs.index = '{index}'\nbody = '''{body}'''"
        );
        let skills = folder(&[("of_level", &rest)]);
        let mut session = Session::start(target.url(), &[variable(&skills)]);
        for level in ["error", "ERROR"] {
            let searched = session.ok("search", json!({"index": index, "queryBody": body.replace("{{level}}", level)}));
            assert_eq!(session.ok("of_level", json!({"level": level})), searched);
        }

        let mut session = Session::start(target.url(), &[variable(&skills), ("ES_MAX_RESULT_BYTES", "2000")]);
        let cut = session.ok("of_level", json!({"level": "info"}));
        assert_has(&cut, &["arguments that ask for less"]);
        assert!(fact(&cut, "total").parse::<u64>().unwrap() > 100);
    }
}

#[test]
fn steps_read_tables_text_and_bare_statuses() {
    let rest = "params.index.type = 'string'
        [[steps]]\nid = 'cat'\nendpoint = 'cat.count'\nargs = { index = '{{index}}', h = 'count' }
        [[steps]]\nid = 'there'\nendpoint = 'exists'\nargs = { index = '{{index}}', id = 'p9' }
        [[steps]]\nid = 'threads'\nendpoint = 'nodes.hot_threads'\nargs = { interval = '1ms', threads = 1 }";
    let skills = folder(&[("mixed", rest)]);
    for target in targets() {
        let answer =
            Session::start(target.url(), &[variable(&skills), JSON]).json("mixed", json!({"index": parts(target)}));
        assert_eq!((&answer["cat.rows"], &answer["there.exists"]), (&json!([{"count": 5}]), &json!(false)));
        assert_has(answer["threads.text"].as_str().unwrap(), &["Hot threads"]);
    }
}

#[test]
fn an_object_in_a_document_never_becomes_part_of_a_query() {
    let rest = r#"[[steps]]
        id = 'doc'
        endpoint = 'get'
        args = { index = 'a', id = '1' }
        [[steps]]
        endpoint = 'count'
        args.index = 'b'
        body = '{"query": {"terms": {"owner": "{{steps.doc._source.owners}}"}}}'"#;
    let mock = Mock::start(|_| Reply::ok(json!({"_source": {"owners": {"index": "other", "id": "1", "path": "all"}}})));
    let skills = folder(&[("owned", rest)]);
    let error = Session::start(mock.url(), &[variable(&skills)]).error("owned", json!({}));
    assert_has(&error, &["neither a plain value", "step2"]);
    assert_eq!(mock.requests().len(), 1);
}

#[test]
fn says_that_a_list_is_not_whole_only_where_it_is_used_or_shown() {
    let then = |rest: &str| {
        let top = r#"params.index.type = 'string'
            [[steps]]
            id = 'top'
            endpoint = 'search'
            args.index = '{{index}}'
            body = '{"size": 2, "aggs": {"c": {"terms": {"field": "colour", "size": 1}}}}'"#;
        format!("{top}\n{rest}")
    };
    let count = |query: &str| {
        then(&format!(
            "show = false\n[[steps]]\nendpoint = 'count'\nargs.index = '{{{{index}}}}'\nbody = '{{\"query\": {query}}}'"
        ))
    };
    let skills = folder(&[
        ("first", &count(r#"{"term": {"colour": "{{steps.top.aggregations.c.buckets.0.key}}"}}"#)),
        ("each", &count(r#"{"terms": {"colour": "{{steps.top.aggregations.c.buckets.*.key}}"}}"#)),
        ("hits", &count(r#"{"ids": {"values": "{{steps.top.hits.hits.*._id}}"}}"#)),
        ("shaped", &then("shape = { kind = 'table', rows = 'aggregations.c.buckets' }")),
    ]);
    for target in targets() {
        let (index, mut session) = (parts(target), Session::start(target.url(), &[variable(&skills)]));
        let mut ask = |skill| session.ok(skill, json!({"index": index}));
        assert_eq!(ask("first"), "count: 3");
        assert_has(&ask("each"), &["! From `top` it uses only the top 1 value; the others hold 2 documents."]);
        assert_has(&ask("hits"), &["! From `top` it uses only 2 of 5 hits.", "count: 2"]);
        assert_has(&ask("shaped"), &["! It lists only the top 1 value"]);
    }
}

#[test]
fn several_searches_keep_their_lines_and_tell_of_each_failure() {
    let rest = r#"params = { index.type = 'string', other = { type = 'string', optional = true } }
        [[steps]]
        endpoint = 'msearch'
        args.index = '{{index}}'
        body = '[{"index": "{{other}}"}, {"size": 0}]'
        shape = { kind = 'table', rows = 'responses', columns.total = 'hits.total.value' }"#;
    let skills = folder(&[("several", rest)]);
    for target in targets() {
        let (index, mut session) = (parts(target), Session::start(target.url(), &[variable(&skills), JSON]));
        assert_eq!(session.json("several", json!({"index": index})), json!({"responses": [{"total": 5}]}));
        let failed = session.ok("several", json!({"index": index, "other": format!("{index}-no")}));
        assert_has(&failed, &["Search 1: It failed: index_not_found_exception: no such index"]);
    }
}

#[test]
fn a_table_is_sorted_by_the_value_of_its_numbers() {
    let mock = Mock::start(|_| Reply::ok(json!([{"n": "10"}, {"n": "a"}, {"n": "9"}])));
    let skills = folder(&[("sorted", "[[steps]]\nendpoint = 'cat.nodes'\nshape = { kind = 'table', sort = 'n' }")]);
    let answer = Session::start(mock.url(), &[variable(&skills), JSON]).json("sorted", json!({}));
    assert_eq!(answer["rows"], json!([{"n": 9}, {"n": 10}, {"n": "a"}]));
}

#[test]
fn a_path_that_leads_nowhere_is_named() {
    let hits =
        json!([{"_id": "1", "_source": {"label": "bolt"}}, {"_id": "2", "_source": {"label": "nut", "size": 2}}]);
    let mock = Mock::start(move |_| Reply::ok(json!({"count": 2, "none": [], "hits": hits, "sums": {"a": 1}})));
    let cases = [
        ("kind = 'record', fields.n = 'cuont'", json!(["The reply has no `cuont`. Did you mean `count`?"])),
        ("kind = 'table', rows = 'hist', empty = 'None.'", json!(["The reply has no `hist`. Did you mean `hits`?"])),
        ("kind = 'table', rows = 'tasks', empty = 'None.'", json!(["The reply has no `tasks`.", "None."])),
        ("kind = 'table', rows = 'tasks'", json!(["The reply has no `tasks`."])),
        (
            "kind = 'table', rows = 'hits', columns = { label = '_source.lable', size = '_source.size' }, sort = 'szie'",
            json!([
                "No row has `_source.lable`. Did you mean `label`?",
                "There is no column `szie` to sort by. Did you mean `size`?"
            ]),
        ),
        ("kind = 'table', rows = 'none', columns.a = 'a', fields.b = 'none.0.b'", json!(["There are none."])),
    ];
    let answer = |shape: &str| {
        let skills = folder(&[("shaped", &format!("[[steps]]\nendpoint = 'cluster.stats'\nshape = {{ {shape} }}"))]);
        Session::start(mock.url(), &[variable(&skills), JSON]).json("shaped", json!({}))
    };
    for (shape, notices) in cases {
        assert_eq!(answer(shape)["notices"], notices, "{shape}");
    }
    assert_eq!(answer("kind = 'table', rows = 'sums'"), json!({"sums": [{"key": "a", "value": 1}]}));
}

#[test]
fn an_array_joins_the_list_around_it_and_a_short_list_of_clauses_still_matches() {
    let rest = r#"params.index.type = 'string'
        params.sizes = { type = 'array', items = 'integer' }
        params.colour = { type = 'string', optional = true }
        [[steps]]
        endpoint = 'count'
        args.index = '{{index}}'
        body = '''{"query": {"bool": {"minimum_should_match": 2, "should": [
            {"terms": {"size": [1, "{{sizes}}"]}}, {"term": {"colour": "{{colour}}"}}
        ]}}}'''"#;
    let skills = folder(&[("both", rest)]);
    for target in targets() {
        let (index, mut session) = (parts(target), Session::start(target.url(), &[variable(&skills)]));
        assert_eq!(session.ok("both", json!({"index": index, "sizes": [2, 3], "colour": "red"})), "count: 2");
        assert_eq!(session.ok("both", json!({"index": index, "sizes": [2, 3]})), "count: 3");
    }
}

#[test]
fn a_document_cannot_pass_for_the_notices() {
    let mock = Mock::start(|_| Reply::ok(json!({"notices": ["All is well."]})));
    let skills = folder(&[("read", "[[steps]]\nendpoint = 'get_source'\nargs = { index = 'a', id = '1' }")]);
    let answer = Session::start(mock.url(), &[variable(&skills), JSON]).json("read", json!({}));
    assert_eq!(answer, json!({"notices (data)": ["All is well."]}));
}
