//! Indices that the user already has.

use serde_json::{Value, json};
use testbed::mock::{Mock, Reply};
use testbed::{Server, shared, targets};

use super::{Library, column, embeddings, found, notices, topic_vector, topics};
use crate::fixtures;
use crate::session::assert_has;

#[test]
fn named_fields_are_searched_filtered_and_fetched() {
    for target in targets() {
        let mut library = Library::new(target);
        let page = |id: &str, part: u8, body: &str, site: &str| {
            json!({"_id": format!("{id}-{part}"), "page": id, "part": part, "content": {"body": body}, "site": site,
                   "updated": "2024-03-05T23:30:00Z"})
        };
        let pages = [
            page("A b", 1, "Reset the router.", "Help Desk"),
            page("A b", 2, "Then wait.", "Help Desk"),
            page("C", 1, "A router.", "Blog"),
        ];
        fixtures::fill(target, &library.index, json!({}), pages);
        library.set(&[(
            "ES_KNOWLEDGE_FIELDS",
            "text=content.body, doc_id=page, position=part, source=site, date=updated",
        )]);
        let mut session = library.session();
        assert_eq!(
            found(&mut session, json!({"query": "router", "source": "Help Desk", "date_to": "2024-03-05"})),
            ["A b"]
        );
        let near = session.json("fetch_passage", json!({"chunk_id": "A b-1"}));
        assert_eq!(column(&near["passages"], "text"), ["Reset the router.", "Then wait."]);
        assert_eq!(session.json("outline", json!({}))["sources"][0], json!({"source": "Help Desk", "passages": 2}));
        assert_has(
            &session.error("search_knowledge", json!({"query": "a", "source_type": "b"})),
            &["no keyword or date field"],
        );

        library.set(&[("ES_KNOWLEDGE_FIELDS", "text=content.bodies")]);
        assert_has(&library.session().error("outline", json!({})), &["Did you mean `content.body`?"]);
    }
}

#[test]
fn a_knn_vector_field_on_opensearch() {
    let (endpoint, mut library) = (Mock::start(embeddings), Library::new(shared(Server::OpenSearch2)));
    let vector = json!({"type": "knn_vector", "dimension": 4, "method": {"name": "hnsw", "engine": "lucene"}});
    let definition =
        json!({"settings": {"index.knn": true, "number_of_replicas": 0}, "mappings": {"properties": {"v": vector}}});
    library.target.ok("PUT", &format!("/{}", library.index), definition);
    let with_vector = |record: Value| json!({"_id": record["id"], "body": record["text"], "site": record["source"], "v": topic_vector(&record["text"].to_string())});
    library.target.load(&library.index, topics().map(with_vector).into_iter().chain([json!({"body": "No vector."})]));
    library.use_model(&endpoint);
    library.set(&[("ES_KNOWLEDGE_FIELDS", "text=body,vector=v,source=site")]);
    let mut session = library.session();
    assert_eq!(notices(&mut session, json!({"query": "bread"})), "");
    assert_eq!(found(&mut session, json!({"query": "loaf"}))[0], "bakery");
    assert_eq!(found(&mut session, json!({"query": "loaf", "source": "manual"})), ["garage"]);
}

/// No test server has these types, so a mock accepts only the request that Elastic documents.
#[test]
fn dense_vector_and_semantic_text_against_a_mock() {
    let script = "/query/script_score/script/source";
    let cosine = |field: &str| json!(format!("Math.max(0.0, 1.0 + cosineSimilarity(params.question, {field}))"));
    for (kind, place, expected) in [
        ("dense_vector", script, cosine("params.field")),
        ("dense_vector", script, cosine("doc[params.field]")),
        ("semantic_text", "/query/bool/must/semantic", json!({"field": "v", "query": "loaf"})),
    ] {
        let cluster = Mock::start(move |request| {
            let capable = |kind: &str| json!({kind: {"searchable": true, "aggregatable": false}});
            let hits = |hits: Value| Reply::ok(json!({"hits": {"hits": hits}}));
            if request.path().ends_with("_field_caps") {
                return Reply::ok(json!({"fields": {"body": capable("text"), "v": capable(kind)}}));
            }
            match request.json().pointer(place) {
                Some(sent) if *sent != expected => Reply::error(400, "script_exception", "compile error"),
                None if !request.text().contains("\"ids\"") => hits(json!([])),
                _ => hits(json!([{"_id": "bakery", "_score": 1.5, "_source": {"body": "Bake the bread."}}])),
            }
        });
        let (endpoint, mut library) = (Mock::start(embeddings), Library::new(shared(Server::Es7_10)));
        library.use_model(&endpoint);
        library.set(&[("ES_HOST", cluster.url()), ("ES_KNOWLEDGE_FIELDS", "text=body,vector=v")]);
        assert_eq!(found(&mut library.session(), json!({"query": "loaf"})), ["bakery"], "{kind}");
        assert_eq!(endpoint.requests().is_empty(), kind == "semantic_text");
    }
}
