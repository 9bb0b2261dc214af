//! The stored format, version 1.
//!
//! Users keep these indices, so every later release must open them. A field may be added. Anything else,
//! the ids and the vector's encoding included, needs a new version beside this one.

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::curated::Object;
use crate::mcp::failure::{Failure, refuse};

const VERSION: u64 = 1;
/// The manifest's key in the mapping's `_meta`.
const MANIFEST: &str = "es7_knowledge";
/// The analyser for a cluster that has none for the language.
pub const PLAIN_ANALYZER: &str = "es7_plain";
/// A passage's text with its title, headings and name parts, scored as one field.
pub const ALL_WORDS: &str = "words";
/// Only a chunk with a vector has this field.
pub const VECTOR_SCALE: &str = "vector_scale";

/// What an index records about itself.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u64,
    pub analyzer: String,
    pub embedding: Option<Embedding>,
}

#[derive(Serialize, Deserialize)]
pub struct Embedding {
    pub model: String,
    pub dimensions: usize,
}

/// The reply of `get_mapping`.
#[derive(Deserialize)]
pub struct Mappings(BTreeMap<String, Value>);

/// What all chunks of a document share. Absent values are stored as null, so that an update clears them.
#[derive(Clone, Default, Serialize)]
pub struct About {
    pub doc_id: String,
    pub title: Option<String>,
    pub url: Option<String>,
    pub date: Option<String>,
    pub versions: Vec<String>,
    pub source: Option<String>,
    pub source_type: Option<String>,
    pub flags: Vec<String>,
    /// The file that it came from.
    pub origin: String,
    /// The path given to `ingest`, where that leads through a link, which may later point elsewhere.
    pub link: Option<String>,
}

/// One passage, which is one document of the index.
#[derive(Serialize)]
pub struct Chunk {
    #[serde(flatten)]
    pub about: About,
    pub position: usize,
    pub heading: Option<String>,
    pub text: String,
    /// The pieces of names such as `java.io.IOException`, which analysers keep whole.
    pub name_parts: String,
    /// Of the fields above.
    pub digest: String,
    #[serde(flatten)]
    pub vector: Option<Vector>,
}

/// A signed byte for each dimension. Times the scale, it has length 1.
#[derive(Serialize)]
pub struct Vector {
    vector: String,
    vector_scale: f32,
}

impl Manifest {
    pub fn new(analyzer: &str, embedding: Option<Embedding>) -> Self {
        Self { format: VERSION, analyzer: analyzer.to_owned(), embedding }
    }

    /// The body that creates the index.
    pub fn definition(&self) -> Value {
        let (prose, keyword) = (json!({"type": "text", "analyzer": self.analyzer}), json!({"type": "keyword"}));
        let copied = json!({"type": "text", "analyzer": self.analyzer, "copy_to": ALL_WORDS});
        let unsearched = json!({"type": "keyword", "index": false, "doc_values": false});
        json!({
            "settings": {
                // Scores from several shards do not compare.
                "number_of_shards": 1,
                "auto_expand_replicas": "0-1",
                "analysis": {"analyzer": {PLAIN_ANALYZER: {"type": "standard", "stopwords": "_english_"}}},
            },
            "mappings": {
                "_meta": {MANIFEST: self},
                "dynamic": false,
                "properties": {
                    "doc_id": keyword, "position": {"type": "integer"},
                    "title": copied, "heading": copied, "text": copied, ALL_WORDS: prose,
                    "name_parts": {"type": "text", "index": false, "copy_to": ALL_WORDS},
                    "url": unsearched, "date": {"type": "date"},
                    "versions": keyword, "source": keyword, "source_type": keyword, "flags": keyword,
                    "origin": keyword, "digest": unsearched,
                    "vector": {"type": "binary", "doc_values": true}, VECTOR_SCALE: {"type": "float"},
                },
            },
        })
    }
}

impl Embedding {
    /// Vectors of two models can't be compared. Providers differ in the prefix of a model's name.
    pub fn check_model(&self, model: &str) -> Result<(), Failure> {
        let short = |name: &str| name.rsplit('/').next().unwrap_or_default().to_lowercase();
        if short(model) != short(&self.model) {
            refuse!(
                "the index was embedded with the model `{}`, but `{model}` is configured. \
                 Configure the index's model, or ingest into a new index.",
                self.model
            );
        }
        Ok(())
    }

    pub fn check_vector(&self, vector: &[f32]) -> Result<(), Failure> {
        if vector.len() != self.dimensions {
            refuse!(
                "the index's model `{}` has {} dimensions, but the configured one gave {}, so it is another model.",
                self.model,
                self.dimensions,
                vector.len()
            );
        }
        Ok(())
    }
}

impl Mappings {
    fn meta(&self) -> Option<&Object> {
        self.0.values().next().filter(|_| self.0.len() == 1)?["mappings"]["_meta"].as_object()
    }

    /// None for an index that `ingest` did not create.
    pub fn manifest(&self) -> Result<Option<Manifest>, Failure> {
        let Some(manifest) = self.meta().and_then(|meta| meta.get(MANIFEST)) else { return Ok(None) };
        if manifest["format"] != VERSION {
            refuse!(
                "the index has format {}, and this release knows format {VERSION}. Upgrade es7-mcp.",
                manifest["format"]
            );
        }
        let read = Manifest::deserialize(manifest);
        read.map(Some).map_err(|error| Failure::new(format!("`_meta.{MANIFEST}` of the index is damaged: {error}.")))
    }

    /// The body that records a model. `_meta` is replaced whole, so it carries all else that is there.
    pub fn with_embedding(&self, embedding: &Embedding) -> Value {
        let mut meta = Value::from(self.meta().cloned().unwrap_or_default());
        meta[MANIFEST]["embedding"] = json!(embedding);
        json!({"_meta": meta})
    }
}

impl Chunk {
    pub fn new(about: About, position: usize, heading: Option<String>, text: String) -> Self {
        let named = [about.title.as_deref(), heading.as_deref(), Some(&text)];
        let name_parts = named.into_iter().flatten().flat_map(name_parts).collect::<Vec<_>>().join(" ");
        let mut chunk = Self { about, position, heading, text, name_parts, digest: String::new(), vector: None };
        chunk.digest = short_hash(&json!(chunk));
        chunk
    }

    /// Made of all that is embedded, so an edit elsewhere in the document keeps the id and the vector.
    /// `repeat` tells equal passages of one document apart.
    pub fn id(&self, repeat: usize) -> String {
        format!("c{}", short_hash(&json!([self.about.doc_id, self.about.title, self.heading, self.text, repeat])))
    }

    /// The passage under its title and headings.
    pub fn text_to_embed(&self) -> String {
        let opening = self.text.trim_start_matches(['#', ' ']);
        let above = [&self.about.title, &self.heading].into_iter().flatten();
        let lines: Vec<_> = above.map(String::as_str).filter(|line| !opening.starts_with(line)).collect();
        [lines.as_slice(), &[&self.text]].concat().join("\n")
    }
}

impl Vector {
    pub fn new(values: &[f32]) -> Self {
        let (bytes, scale) = quantize(values, i8::MAX.into());
        let bytes: Vec<_> = bytes.into_iter().map(|value| value as u8).collect();
        Self { vector: BASE64_STANDARD.encode(bytes), vector_scale: scale }
    }

    /// A stored vector at length 1. It is empty where there is none.
    pub fn decode(stored: &str) -> Vec<f32> {
        let steps: Vec<_> =
            BASE64_STANDARD.decode(stored).unwrap_or_default().into_iter().map(|byte| f32::from(byte as i8)).collect();
        let length = steps.iter().map(|step| step * step).sum::<f32>().sqrt().max(1.0);
        steps.into_iter().map(|step| step / length).collect()
    }
}

/// The script that scores a chunk by 1 plus its cosine to this vector.
pub fn similarity_script(values: &[f32]) -> Value {
    // The question travels as a string, since Painless reads a list through boxed numbers.
    const SOURCE: &str = "def stored = doc['vector'].value; byte[] bytes = stored.bytes; int start = stored.offset; \
        String question = params.question; int length = question.length(); int sum = 0; \
        for (int i = 0; i < length; i++) { sum += (question.charAt(i) - 1024) * bytes[start + i]; } \
        return Math.max(0.0, 1.0 + sum * (double) params.scale * doc['vector_scale'].value);";
    let (steps, scale) = quantize(values, 511.0);
    let question: String = steps.into_iter().filter_map(|step| char::from_u32((step + 1024) as u32)).collect();
    json!({"source": SOURCE, "params": {"question": question, "scale": scale}})
}

/// Whole numbers up to `limit` in the same direction, and the factor that gives them length 1.
fn quantize(values: &[f32], limit: f32) -> (Vec<i32>, f32) {
    let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    let steps: Vec<_> = values.iter().map(|value| (value / largest * limit).round() as i32).collect();
    let length = steps.iter().map(|step| f64::from(step * step)).sum::<f64>().sqrt();
    (steps, length.max(1.0).recip() as f32)
}

pub fn name_parts(text: &str) -> impl Iterator<Item = &str> {
    const JOINTS: [char; 3] = ['.', '_', ':'];
    let words = text.split(|c: char| !c.is_alphanumeric() && !JOINTS.contains(&c));
    let names = words.map(|word| word.trim_matches(JOINTS)).filter(|word| word.contains(JOINTS));
    names.flat_map(|name| name.split(JOINTS)).filter(|part| part.len() > 1 && part.contains(char::is_alphabetic))
}

pub fn sha256(bytes: &[u8]) -> String {
    digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn short_hash(value: &Value) -> String {
    sha256(value.to_string().as_bytes())[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::mcp::seeded())]

        #[test]
        fn bytes_keep_a_vectors_direction(values in prop::collection::vec(-9.0_f32..9.0, 1..400)) {
            let stored = Vector::decode(&Vector::new(&values).vector);
            let length = values.iter().map(|value| value * value).sum::<f32>().sqrt();
            let dot: f32 = stored.iter().zip(&values).map(|(a, b)| a * b).sum();
            prop_assert!((dot / length - 1.0).abs() < 0.001);
        }
    }
}
