//! Ranking and filtering, by keyword.

use serde_json::{Value, json};
use testbed::{Server, shared, targets};

use super::{Library, column, found, notices};
use crate::session::{Session, assert_has};

/// The same text under other facts, so that only the facts order it.
fn twins(library: &Library) {
    let records = [
        json!({"id": "plain", "versions": ["110"], "date": "2022-12-31", "source": "forum", "source_type": "post"}),
        json!({"id": "expert", "versions": ["11.2"], "date": "2023-01-01", "source": "forum", "flags": ["expert"]}),
        json!({"id": "official", "versions": ["12.x"], "date": "2024-02-29", "source": "manual", "source_type": "guide",
               "flags": ["official"], "url": "https://example.com/tls"}),
    ];
    let with_text = |mut record: Value| {
        (record["title"], record["text"]) = ("Certificates".into(), "Renew the certificate before it expires.".into());
        record
    };
    library.write_records("twins.jsonl", records.map(with_text));
    library.write("other.md", "It throws java.net.SocketTimeoutException when idle.");
    library.ingest();
}

#[test]
fn the_tools_are_on_only_with_an_index() {
    let tools = ["search_knowledge", "fetch_passage", "outline"];
    let mut off = Session::start("http://127.0.0.1:1", &[]);
    assert!(tools.iter().all(|tool| !off.tool_names().contains(tool)));
    assert_has(&off.error("outline", json!({})), &["it needs ES_KNOWLEDGE_INDEX."]);

    let variables =
        [("ES_KNOWLEDGE_INDEX", "kb"), ("ES_KNOWLEDGE_DESCRIPTION", "Printer manuals"), ("ES_READ_ONLY", "1")];
    let on = Session::start("http://127.0.0.1:1", &variables);
    assert!(tools.iter().all(|tool| on.tool_names().contains(tool)));
    let search = on.tools.iter().find(|tool| tool["name"] == tools[0]).unwrap();
    assert_has(search["description"].as_str().unwrap(), &["one specific question", "It holds: Printer manuals"]);
}

#[test]
fn flags_and_version_order_equal_passages() {
    for target in targets() {
        let library = Library::new(target);
        twins(&library);
        let mut session = library.session();
        let query = "How do I renew a certificate?";
        assert_eq!(found(&mut session, json!({"query": query})), ["official", "expert", "plain"]);
        assert_eq!(found(&mut session, json!({"query": query, "version": "11"})), ["expert", "official", "plain"]);
        assert_has(
            &notices(&mut session, json!({"query": query, "version": "9"})),
            &["keyword only", "No result is marked"],
        );
        assert_eq!(found(&mut session, json!({"query": "SocketTimeoutException"})), ["other.md"]);

        let mut first = session.json("search_knowledge", json!({"query": query, "explain": true}))["results"][0].take();
        let first = first.as_object_mut().unwrap();
        let (shares, score) = (first.remove("explain").unwrap(), first.remove("score").unwrap());
        let sum: f64 = shares.as_object().unwrap().values().map(|share| share.as_f64().unwrap()).sum();
        assert!((sum - score.as_f64().unwrap()).abs() < 0.005 && shares["flags"].as_f64() > Some(0.0), "{shares}");
        assert!(first.remove("chunk_id").is_some());
        assert_eq!(
            json!(first),
            json!({"doc_id": "official", "title": "Certificates", "date": "2024-02-29", "versions": ["12.x"],
                   "source": "manual", "source_type": "guide", "flags": ["official"], "url": "https://example.com/tls",
                   "tokens": 10, "snippet": "Renew the certificate before it expires."})
        );
    }
}

#[test]
fn filters_narrow_and_an_empty_result_says_why() {
    for target in targets() {
        let library = Library::new(target);
        twins(&library);
        let mut session = library.session();
        for (mut arguments, expected) in [
            (json!({"version": 11, "version_mode": "filter"}), &["expert"][..]),
            (json!({"version": "v12.3", "version_mode": "filter"}), &["official"]),
            (json!({"version": "11.20", "version_mode": "filter"}), &[]),
            (json!({"date_from": "2023"}), &["official", "expert"]),
            (json!({"date_from": "2023-01-02", "date_to": "2024-02"}), &["official"]),
            (json!({"date_to": "2022-12-31"}), &["plain"]),
            (json!({"source": "forum", "source_type": "post"}), &["plain"]),
        ] {
            arguments["query"] = "certificate".into();
            assert_eq!(found(&mut session, arguments.clone()), expected, "{arguments}");
        }
        assert_has(
            &notices(&mut session, json!({"query": "certificate", "source": "Forum"})),
            &["the filters emptied it", "in 3 passages", "source=\"Forum\" keeps 0 of 4", "\"forum\", \"manual\""],
        );
        let unknown = json!({"query": "zeppelin", "source": "forum"});
        assert_has(&notices(&mut session, unknown), &["with or without the filters"]);
        assert_has(&session.error("search_knowledge", json!({"query": "a", "date_to": "1/2/2024"})), &["not a date"]);
        assert_has(&session.error("search_knowledge", json!({"query": "a", "limit": 51})), &["50"]);
    }
}

#[test]
fn one_document_does_not_fill_the_list() {
    let library = Library::new(shared(Server::Es7_10));
    library.write("manual.md", (0..150).map(|part| format!("## Proxy {part}\n\nproxy proxy\n\n")).collect::<String>());
    library.write_records(
        "posts.jsonl",
        (0..3).map(|id| json!({"id": id, "text": "A long post that names a proxy once."})),
    );
    library.ingest();
    let mut documents = found(&mut library.session(), json!({"query": "proxy", "limit": 10}));
    documents.sort();
    assert_eq!(documents, ["0", "1", "2", "manual.md", "manual.md", "manual.md"]);
}

#[test]
fn a_pasted_error_finds_the_passage_that_quotes_it() {
    let library = Library::new(shared(Server::Es7_10));
    let chatter = |id| json!({"id": id, "text": format!("Writing a lock file to a local disk failed for user {id}; obtain a new disk.")});
    library.write_records("posts.jsonl", (0..20).map(chatter));
    library.write("answer.md", "If it says `failed to obtain lock file`, stop the other process.");
    library.ingest();
    let mut session = library.session();
    assert_eq!(found(&mut session, json!({"query": "failed to obtain lock file"}))[0], "answer.md");

    let trace = "\"}] at com.example.Main.run(Main.java:77) AND *:* 日本語\n".repeat(400);
    let answer = session.json("search_knowledge", json!({"query": format!("other process {trace}")}));
    assert_eq!(column(&answer["results"], "doc_id")[0], "answer.md");
    assert_has(&answer["notices"].to_string(), &["first 150 words"]);
}

#[test]
fn a_snippet_finds_the_words_in_text_without_spaces() {
    let library = Library::new(shared(Server::Es7_10));
    let filler = "这是一些无关的内容。".repeat(30);
    library.write("guide.md", format!("{filler}证书续期需要重启。{filler}"));
    library.ingest();
    let answer = library.session().json("search_knowledge", json!({"query": "证书续期"}));
    assert_has(&column(&answer["results"], "snippet")[0], &["…证书续期需要重启。"]);
}
