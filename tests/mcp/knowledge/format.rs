//! Format 1 is stored user data. `format-1.json` is an index as the first release wrote it: never change
//! that file, and give a new format a file of its own.

use serde_json::{Value, json};
use testbed::mock::Mock;
use testbed::{Server, shared};

use super::{Library, column, embeddings, found};
use crate::session::assert_has;

const PAGE: &str = "---\nid: pets\ntitle: Pets\nurl: https://example.com/pets\ndate: 2024-03-05\nversions: [11.2]\n\
    source: manual\nsource_type: guide\nflags: [official]\n---\n## Walks\n\nWalk the dog with walk_now.\n\n## Travel\n\nTake the car.\n";

fn pinned() -> Value {
    serde_json::from_str(include_str!("format-1.json")).unwrap()
}

fn library(endpoint: &Mock) -> Library {
    let mut library = Library::new(shared(Server::Es7_10));
    library.use_model(endpoint);
    library.write("pets.md", PAGE);
    library
}

fn restore(library: &Library, pinned: &Value) {
    library.target.ok("PUT", &format!("/{}", library.index), pinned["definition"].clone());
    library.target.load(&library.index, pinned["chunks"].as_array().unwrap().clone());
}

#[test]
fn a_format_1_index_is_searched_and_updated_without_embedding_again() {
    let endpoint = Mock::start(embeddings);
    let library = library(&endpoint);
    restore(&library, &pinned());
    let mut session = library.session();
    let arguments = json!({"query": "automobile", "version": "11", "version_mode": "filter", "date_from": "2024"});
    let best = session.json("search_knowledge", arguments)["results"][0].take();
    assert_eq!((&best["chunk_id"], &best["url"]), (&pinned()["chunks"][1]["_id"], &json!("https://example.com/pets")));
    assert_eq!(
        column(&session.json("fetch_passage", json!({"doc_id": "pets"}))["passages"], "section"),
        ["Walks", "Travel"]
    );
    assert_eq!(session.json("outline", json!({}))["documents"], 1);

    assert_has(&library.ingest(), &["0 embedded", "0 removed"]);
    assert_eq!(found(&mut session, json!({"query": "puppy", "limit": 1})), ["pets"]);
}

#[test]
fn ingest_writes_format_1() {
    let endpoint = Mock::start(embeddings);
    let library = library(&endpoint);
    library.ingest();
    let mut index = library.target.get(&format!("/{}", library.index))[&library.index].take();
    let chunk = |mut hit: Value| {
        // These two depend on the folder.
        (hit["_source"]["origin"], hit["_source"]["digest"]) = ("/docs/pets.md".into(), "0123456789abcdef".into());
        // An added field, which depends on it too.
        hit["_source"].as_object_mut().unwrap().remove("link");
        hit["_source"]["_id"] = hit["_id"].take();
        hit["_source"].take()
    };
    let settings = json!({"analysis": index["settings"]["index"]["analysis"]});
    let chunks: Vec<_> = library.stored().into_iter().map(chunk).collect();
    let written = json!({"definition": {"settings": settings, "mappings": index["mappings"].take()}, "chunks": chunks});
    assert!(written == pinned(), "{written:#}");
}

#[test]
fn a_later_format_is_refused() {
    let (endpoint, mut later) = (Mock::start(embeddings), pinned());
    let library = library(&endpoint);
    later["definition"]["mappings"]["_meta"]["es7_knowledge"] = json!({"format": 2});
    restore(&library, &later);
    assert_has(&library.ingest_expecting(2, "", &[]), &["has format 2", "Upgrade"]);
    assert_has(&library.session().error("search_knowledge", json!({"query": "dog"})), &["has format 2"]);
}
