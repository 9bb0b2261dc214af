//! Search by meaning on real nodes, with a mock for the embedding endpoint.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use testbed::mock::{Mock, Reply};
use testbed::{Server, shared, targets};

use super::{Library, embeddings, found, notices, texts, topics};
use crate::fixtures;
use crate::session::{assert_has, command};

fn embedded(endpoint: &Mock) -> Library {
    let mut library = Library::new(shared(Server::Es7_10));
    library.use_model(endpoint);
    library.write_records("topics.jsonl", topics());
    library.ingest();
    library
}

#[test]
fn meaning_finds_what_shares_no_word_where_the_cluster_has_scripts() {
    for target in targets() {
        let (endpoint, mut library) = (Mock::start(embeddings), Library::new(target));
        library.use_model(&endpoint);
        library.set(&[("ES_EMBEDDING_API_KEY", "sesame")]);
        library.write_records("topics.jsonl", topics());
        library.ingest();
        let request = &endpoint.requests()[0];
        assert_eq!((request.path(), request.header("authorization")), ("/v1/embeddings", Some("Bearer sesame")));

        let mut session = library.session();
        let script = json!({"script_fields": {"one": {"script": "1"}}});
        if target.request("POST", &format!("/{}/_search", library.index), script).0 == 200 {
            assert_eq!(found(&mut session, json!({"query": "puppy"}))[0], "kennel");
            assert_has(&notices(&mut session, json!({"query": "puppy"})), &["nearest in meaning"]);
            assert_eq!(notices(&mut session, json!({"query": "dog"})), "");
            assert_eq!(found(&mut session, json!({"query": "puppy", "source": "manual"})), ["garage"]);
        } else {
            assert_eq!(found(&mut session, json!({"query": "dog"})), ["kennel"]);
            assert_has(&notices(&mut session, json!({"query": "dog"})), &["keyword only", "could not score vectors"]);
        }
    }
}

#[test]
fn with_the_endpoint_down_search_is_by_keyword_and_says_so() {
    let mut library = embedded(&Mock::start(embeddings));
    for (reply, cause) in [
        (Reply::hang_up(), "did not answer"),
        (Reply::json(503, json!({"error": {"message": "no slot for sesame"}})), "HTTP 503: no slot for (masked)"),
        (Reply::json(401, json!({"error": {"message": "wrong key sesame"}})), "check ES_EMBEDDING_API_KEY"),
        (Reply::text(200, "<html>"), "holds no embeddings"),
        (Reply::ok(json!({"data": []})), "one usable vector"),
    ] {
        let endpoint = Mock::sequence([reply]);
        library.use_model(&endpoint);
        library.set(&[("ES_EMBEDDING_API_KEY", "sesame")]);
        let answer = library.session().ok("search_knowledge", json!({"query": "dog"}));
        assert_has(&answer, &["keyword only", cause, "kennel"]);
        assert!(!answer.contains("sesame"));
    }
}

#[test]
fn another_model_is_refused() {
    let endpoint = Mock::start(embeddings);
    let mut library = embedded(&endpoint);
    library.write("new.md", "A new page.");
    let wider = Mock::sequence([Reply::ok(json!({"data": [{"embedding": [1, 2, 3, 4, 5]}]}))]);
    for (variables, causes) in [
        ([("ES_EMBEDDING_URL", endpoint.url()), ("ES_EMBEDDING_MODEL", "other")], ["`topics`", "`other`"]),
        ([("ES_EMBEDDING_URL", wider.url()), ("ES_EMBEDDING_MODEL", "topics")], ["4 dimensions", "gave 5"]),
    ] {
        library.set(&variables);
        assert_has(&library.ingest_expecting(2, "", &[]), &causes);
        assert_has(&library.session().error("search_knowledge", json!({"query": "dog"})), &causes);
    }
    library.set(&[("ES_EMBEDDING_MODEL", "none")]);
    assert_has(&library.ingest_expecting(2, "", &[]), &["`topics`, and none is configured"]);
    assert_eq!(library.stored().len(), 3);
}

#[test]
fn only_new_text_is_embedded() {
    let (endpoint, mut library) = (Mock::start(embeddings), Library::new(shared(Server::Es7_10)));
    library.write("a.md", "---\nsource: old\n---\n## Pets\n\nFeed the dog.\n");
    library.write("b.md", "Slice the bread.");
    library.ingest();
    library.use_model(&endpoint);
    assert_has(&library.ingest_expecting(0, "a.md", &[]), &["1 embedded"]);
    assert_has(&notices(&mut library.session(), json!({"query": "dog"})), &["1 passage with no vector"]);
    assert_has(&library.ingest(), &["1 embedded", "1 unchanged"]);

    let (id, before) = (library.stored()[0]["_id"].take(), endpoint.requests().len());
    library.write("a.md", "## Travel\n\nPark the car.\n\n## Pets\n\nFeed the dog.\n");
    assert_has(&library.ingest(), &["2 written", "1 embedded"]);
    assert_eq!(
        endpoint.requests()[before..].iter().flat_map(texts).collect::<Vec<_>>(),
        ["a\n## Travel\n\nPark the car."]
    );
    let best = library.session().json("search_knowledge", json!({"query": "puppy"}))["results"][0].take();
    assert_eq!((&best["chunk_id"], best.get("source")), (&id, None));
}

#[test]
fn a_text_that_the_endpoint_refuses_is_one_bad_record() {
    let endpoint = Mock::start(|request| match request.text().contains("poison") {
        true => Reply::json(400, json!({"error": "too long"})),
        false => embeddings(request),
    });
    let library = embedded(&endpoint);
    let records = [("garage", "new car"), ("kennel", "poison"), ("bakery", "new bread")];
    library.write_records("topics.jsonl", records.map(|(id, text)| json!({"id": id, "text": text})));
    assert_has(
        &library.ingest_expecting(1, "", &[]),
        &["topics.jsonl:2: the embedding endpoint answered HTTP 400: too long"],
    );
    assert_eq!(library.stored_texts("text"), ["new bread", "new car", "Walk the dog daily."]);
}

#[test]
fn a_killed_run_loses_nothing_and_the_next_goes_on() {
    let stalls = Arc::new(AtomicBool::new(true));
    let is_stalling = Arc::clone(&stalls);
    let endpoint =
        Mock::start(move |request| match is_stalling.load(Ordering::SeqCst) && request.text().contains("new 256") {
            true => Reply::hang(),
            false => embeddings(request),
        });
    let library = embedded(&endpoint);
    let new = (0..300)
        .map(|id| json!({"id": if id == 0 { json!("kennel") } else { json!(id) }, "text": format!("new {id}")}));
    library.write_records("topics.jsonl", new);
    let before = endpoint.requests().len();
    let mut run =
        command(&library.variables()).arg("ingest").arg(library.path("")).stderr(Stdio::null()).spawn().unwrap();
    endpoint.wait_for_requests(before + 256 / 32 + 1);
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(fixtures::count(library.target, &library.index), 3 + 256);

    stalls.store(false, Ordering::SeqCst);
    assert_has(&library.ingest(), &["44 embedded", "256 unchanged", "3 removed"]);
    assert_eq!(library.stored().len(), 300);
}
