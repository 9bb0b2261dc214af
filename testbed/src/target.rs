//! A running cluster as a test sees it.

use std::fmt;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::http::Http;
use crate::{Product, Server, Version};

const BULK_BYTES: usize = 4 << 20;

/// Starts every name that this process makes up.
pub(crate) static PREFIX: LazyLock<String> = LazyLock::new(|| format!("es7test-{}-", random_word()));

pub(crate) fn random_word() -> String {
    // A test may have seeded its own thread's generator; a new thread's is always random.
    let word = std::thread::spawn(|| (0..8).map(|_| fastrand::digit(36)).collect());
    word.join().expect("making a word cannot panic")
}

/// The value, or a panic at the test's own line.
#[track_caller]
pub(crate) fn must<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("testbed: {error:#}"),
    }
}

/// A cluster to run a test on. Its methods panic when the cluster cannot be reached.
#[derive(Clone)]
pub struct Target {
    url: String,
    http: Http,
    product: Product,
    version: Version,
}

impl Target {
    pub(crate) fn detect(url: &str, http: Http) -> Result<Self> {
        let info = http.ok("GET", "/", &Value::Null)?;
        let number = info["version"]["number"].as_str();
        let version = number.with_context(|| format!("{} reports no version", http.base))?.parse()?;
        let product = match info["version"]["distribution"].as_str() {
            Some("opensearch") => Product::OpenSearch,
            _ => Product::Elasticsearch,
        };
        Ok(Self { url: url.trim_end_matches('/').to_owned(), http, product, version })
    }

    /// With no final slash. It holds credentials only if `ES_TEST_URL` gave them.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn product(&self) -> Product {
        self.product
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// Whether the cluster reports this server's product and version.
    pub fn is(&self, server: Server) -> bool {
        (self.product, self.version) == (server.product(), server.version())
    }

    /// What every [`name`](Self::name) starts with, such as `es7test-k3x9a0qz-`.
    pub fn prefix(&self) -> &'static str {
        &PREFIX
    }

    /// A new name for an index, alias or template, such as `es7test-k3x9a0qz-0007-logs`.
    ///
    /// No name is the start of another, so `{name}*` matches only what a test derived from it.
    pub fn name(&self, label: &str) -> String {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        format!("{}{:04}-{label}", *PREFIX, NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// Sends a request and returns the status and answer. The body is a `Value` or `None`.
    #[track_caller]
    pub fn request(&self, method: &str, path: &str, body: impl Into<Option<Value>>) -> (u16, Value) {
        must(self.http.json(method, path, &body.into().unwrap_or_default()))
    }

    /// Like [`request`](Self::request), but panics on any status but 2xx.
    #[track_caller]
    pub fn ok(&self, method: &str, path: &str, body: impl Into<Option<Value>>) -> Value {
        must(self.http.ok(method, path, &body.into().unwrap_or_default()))
    }

    /// Short for `ok("GET", path, None)`.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.ok("GET", path, None)
    }

    /// Creates an index with one shard and no replica.
    #[track_caller]
    pub fn create(&self, index: &str, mappings: Value) {
        let settings = json!({"number_of_shards": 1, "number_of_replicas": 0});
        self.ok("PUT", index, json!({"settings": settings, "mappings": mappings}));
    }

    /// Indexes documents and refreshes. A document's `_id` key, if it has one, becomes its id.
    #[track_caller]
    pub fn load(&self, index: &str, documents: impl IntoIterator<Item = Value>) {
        let mut lines = String::new();
        for mut document in documents {
            if lines.len() > BULK_BYTES {
                must(self.bulk(index, std::mem::take(&mut lines)));
            }
            let action = match document.as_object_mut().and_then(|fields| fields.remove("_id")) {
                Some(id) => json!({"index": {"_id": id}}),
                None => json!({"index": {}}),
            };
            lines += &format!("{action}\n{document}\n");
        }
        if !lines.is_empty() {
            must(self.bulk(index, lines));
            self.ok("POST", &format!("/{index}/_refresh"), None);
        }
    }

    fn bulk(&self, index: &str, lines: String) -> Result<()> {
        let path = format!("/{index}/_bulk?filter_path=error,errors,items.*.error");
        let (status, answer) = self.http.send("POST", &path, "application/x-ndjson", lines)?;
        let cause = answer.pointer("/items/0").unwrap_or(&answer);
        ensure!(answer["errors"] == false, "loading {index} on {self} failed ({status}): {cause}");
        Ok(())
    }

    /// Deletes what this process made under its prefix.
    pub(crate) fn clean_up(&self) -> Result<()> {
        let own = format!("{}*", *PREFIX);
        // A server that lacks one of these kinds, or has none under the prefix, answers 4xx.
        let delete = |path: String| self.http.json("DELETE", &path, &Value::Null);
        if self.product == Product::OpenSearch || self.version >= Version(7, 9, 0) {
            delete(format!("/_data_stream/{own}"))?;
        }
        // By name, since a cluster may refuse to delete indices by a wildcard.
        let listing = format!("/{own}/_settings/index.uuid?expand_wildcards=all");
        let indices = self.http.ok("GET", &listing, &Value::Null)?;
        let names = indices.as_object().into_iter().flat_map(|indices| indices.keys());
        // The wildcard also follows aliases, to indices that may not be ours.
        let names: Vec<_> = names
            .filter(|name| name.starts_with(&*PREFIX))
            .map(|name| percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC).to_string())
            .collect();
        for batch in names.chunks(4) {
            self.http.ok("DELETE", &format!("/{}?ignore_unavailable=true", batch.join(",")), &Value::Null)?;
        }
        for kind in ["_index_template", "_component_template", "_template", "_ingest/pipeline"] {
            delete(format!("/{kind}/{own}"))?;
        }
        Ok(())
    }
}

/// Such as `elasticsearch-7.10.2`, for the messages of assertions.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.product, self.version)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} at {}", self.http.base)
    }
}
