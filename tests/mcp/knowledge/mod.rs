//! Knowledge search, from files on disk to cited passages.

mod existing;
mod format;
mod ingest;
#[cfg(feature = "local-embeddings")]
mod local;
mod models;
mod reading;
mod search;

use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;
use testbed::Target;
use testbed::mock::{Mock, Reply, Request};

use crate::session::{JSON, Session, Variables, run};

/// A folder of documents, and an index for it.
struct Library {
    target: &'static Target,
    index: String,
    folder: TempDir,
    variables: Vec<(String, String)>,
}

impl Library {
    fn new(target: &'static Target) -> Self {
        let (index, folder) = (target.name("kb"), tempfile::tempdir().unwrap());
        let mut library = Self { target, index: index.clone(), folder, variables: Vec::new() };
        library.set(&[("ES_HOST", target.url()), ("ES_KNOWLEDGE_INDEX", &index), ("ES_EMBEDDING_MODEL", "none")]);
        library
    }

    /// The last value of a name wins.
    fn set(&mut self, variables: Variables<'_>) {
        self.variables.extend(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    }

    fn use_model(&mut self, endpoint: &Mock) {
        self.set(&[("ES_EMBEDDING_URL", endpoint.url()), ("ES_EMBEDDING_MODEL", "topics")]);
    }

    fn variables(&self) -> Vec<(&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    fn write_records(&self, name: &str, records: impl IntoIterator<Item = Value>) {
        self.write(name, records.into_iter().map(|record| format!("{record}\n")).collect::<String>());
    }

    /// Ingests a path in the folder, and returns all that was printed.
    #[track_caller]
    fn ingest_expecting(&self, code: i32, name: &str, options: &[&str]) -> String {
        let path = self.path(name);
        let (exit, out, errors) = run(&self.variables(), &[&["ingest", path.to_str().unwrap()], options].concat());
        assert_eq!(exit, code, "{errors}{out}");
        errors + &out
    }

    #[track_caller]
    fn ingest(&self) -> String {
        self.ingest_expecting(0, "", &[])
    }

    fn session(&self) -> Session {
        Session::with_variables(&[&self.variables()[..], &[JSON]].concat())
    }

    /// The stored passages, by document and position.
    fn stored(&self) -> Vec<Value> {
        let body = json!({"size": 1000, "sort": ["doc_id", "position"]});
        let mut reply = self.target.ok("POST", &format!("/{}/_search", self.index), body);
        serde_json::from_value(reply["hits"]["hits"].take()).unwrap()
    }

    fn stored_texts(&self, field: &str) -> Vec<String> {
        self.stored().iter().map(|hit| hit["_source"][field].as_str().unwrap().to_owned()).collect()
    }
}

/// The documents that a search finds, in order.
#[track_caller]
fn found(session: &mut Session, arguments: Value) -> Vec<String> {
    column(&session.json("search_knowledge", arguments)["results"], "doc_id")
}

fn column(rows: &Value, name: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[name].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn notices(session: &mut Session, arguments: Value) -> String {
    let answer = session.json("search_knowledge", arguments);
    answer["notices"].as_array().into_iter().flatten().map(|notice| notice.as_str().unwrap()).collect()
}

/// A stand-in for a model: a dimension for each of three topics.
fn topic_vector(text: &str) -> Vec<f32> {
    let topics = [["car", "automobile"], ["dog", "puppy"], ["bread", "loaf"]];
    let count =
        |topic: &[&str; 2]| text.split(|c: char| !c.is_alphabetic()).filter(|word| topic.contains(word)).count();
    topics.iter().map(|topic| count(topic) as f32).chain([-0.25]).collect()
}

fn texts(request: &Request) -> Vec<String> {
    serde_json::from_value(request.json()["input"].take()).unwrap()
}

/// In reverse, since only `index` says which text an embedding is for.
fn embeddings(request: &Request) -> Reply {
    let item = |(index, text): (usize, &String)| json!({"index": index, "embedding": topic_vector(text)});
    Reply::ok(json!({"data": texts(request).iter().enumerate().rev().map(item).collect::<Vec<_>>()}))
}

fn topics() -> [Value; 3] {
    [
        json!({"id": "garage", "text": "Service the car yearly.", "source": "manual"}),
        json!({"id": "kennel", "text": "Walk the dog daily.", "source": "forum"}),
        json!({"id": "bakery", "text": "Bake the bread slowly.", "source": "forum"}),
    ]
}
