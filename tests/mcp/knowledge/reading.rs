//! `fetch_passage` and `outline`.

use serde_json::json;
use testbed::targets;

use super::{Library, column};
use crate::session::{Session, assert_has};

#[test]
fn a_passage_comes_with_its_neighbours_or_its_document_in_pages() {
    for target in targets() {
        let mut library = Library::new(target);
        let parts: Vec<_> =
            (0..20).map(|part| format!("## Part {part}\n\nword{part} {}end", "filler ".repeat(30))).collect();
        library.write("book.md", parts.join("\n\n"));
        library.ingest();
        let mut session = library.session();
        let id = session.json("search_knowledge", json!({"query": "word11"}))["results"][0]["chunk_id"].take();
        let near = session.json("fetch_passage", json!({"chunk_id": id}));
        assert_eq!(column(&near["passages"], "text"), parts[10..=12]);
        assert_eq!(near["passages_in_document"], 20);
        assert_has(&session.error("fetch_passage", json!({"chunk_id": "c0"})), &["search again"]);
        assert_has(
            &session.ok("fetch_passage", json!({"doc_id": "book.md", "offset": 20})),
            &["past the document's end"],
        );

        for budget in ["32768", "1200"] {
            library.set(&[("ES_MAX_RESULT_BYTES", budget)]);
            let (mut session, mut texts) = (library.session(), Vec::new());
            while texts.len() < parts.len() {
                let page = session.json("fetch_passage", json!({"chunk_id": id, "whole": true, "offset": texts.len()}));
                texts.extend(column(&page["passages"], "text"));
                assert_eq!(page.to_string().contains(&format!("offset={}.", texts.len())), texts.len() < parts.len());
            }
            // The smaller budget clips the texts before it drops rows.
            assert!(texts.iter().zip(&parts).all(|(text, part)| part.starts_with(text.split('…').next().unwrap())));
        }
    }
}

#[test]
fn the_outline_counts_documents() {
    for target in targets() {
        let library = Library::new(target);
        let records = [
            json!({"id": 1, "text": "# A\na\n# B\nb", "source": "manual", "source_type": "guide", "versions": ["11", "12"], "date": "2023-06-01"}),
            json!({"id": 2, "text": "c", "source": "forum", "versions": ["12"], "date": "5 March 2024"}),
            json!({"id": 3, "text": "d", "source": "forum"}),
        ];
        library.write_records("all.jsonl", records);
        library.ingest();
        assert_eq!(
            library.session().json("outline", json!({})),
            json!({
                "documents": 3, "passages": 4,
                "sources": [{"source": "forum", "documents": 2}, {"source": "manual", "documents": 1}],
                "source_types": [{"source_type": "guide", "documents": 1}],
                "versions": [{"version": "12", "documents": 2}, {"version": "11", "documents": 1}],
                "first_date": "2023-06-01", "last_date": "2024-03-05",
                "years": [{"year": "2024", "documents": 1}, {"year": "2023", "documents": 1}, {"year": "none", "documents": 1}],
            })
        );
        let cut = Session::with_variables(&library.variables()).ok("outline", json!({"limit": 1}));
        assert_has(&cut, &["! Only the 1 commonest sources", "documents: 3"]);
    }
}
