//! The real model, in process. The first run downloads it.

use serde_json::json;
use testbed::{Server, shared};

use super::{Library, column, found};
use crate::session::{assert_has, eventually};

#[test]
fn a_question_that_shares_no_word_with_its_answer_finds_it() {
    let mut library = Library::new(shared(Server::Es7_10));
    // The download needs this machine's certificates, proxy and cache.
    let is_needed = |name: &str| {
        ["HOME", "XDG_", "HF_", "SSL_", "HTTPS_PROXY"].iter().any(|start| name.to_uppercase().starts_with(start))
    };
    library.variables.extend(std::env::vars().filter(|(name, _)| is_needed(name)));
    library.set(&[("ES_EMBEDDING_MODEL", "")]);
    let records = [
        ("billing", "Invoices are sent monthly."),
        ("login", "Reset a forgotten password from the sign-in page."),
        ("printer", "Clear paper jams by opening the rear tray."),
    ];
    library.write_records("help.jsonl", records.map(|(id, text)| json!({"id": id, "text": text})));
    assert_has(&library.ingest(), &["3 embedded"]);
    let mapping = library.target.get(&format!("/{}/_mapping", library.index));
    let model = &mapping[&library.index]["mappings"]["_meta"]["es7_knowledge"]["embedding"];
    assert_eq!(*model, json!({"model": "all-MiniLM-L6-v2", "dimensions": 384}));

    let questions = [("locked out, cannot remember my credentials", "login"), ("when will I be charged", "billing")];
    let mut session = library.session();
    for (query, answer) in questions {
        // Until an unoptimised build has loaded the model, search is by keyword.
        let ask = || {
            column(&session.json("search_knowledge", json!({"query": query}))["results"], "doc_id").into_iter().next()
        };
        assert_eq!(eventually(ask), answer);
    }
    library.set(&[("ES_EMBEDDING_MODEL", "none")]);
    for (query, _) in questions {
        assert!(found(&mut library.session(), json!({"query": query})).is_empty());
    }
}
