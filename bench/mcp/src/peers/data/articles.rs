//! Short help articles, for full-text search.

use fastrand::Rng;
use serde_json::{Value, json};

use super::pick;

const SUBJECTS: &str =
    "the backup|a snapshot|the cluster|each replica|the disk|an upgrade|the certificate|your password";
const PREDICATES: &str = "should be checked before|can fail during|is copied to another zone after|needs more time than|\
    is reported together with|must be renewed ahead of|slows down while waiting for";
const ENDINGS: &str = "on busy days|unless an operator steps in|in most small installations|as the audit log shows|\
    when memory is short|so plan a quiet hour for it";

pub fn mapping() -> Value {
    let (text, keyword) = (json!({"type": "text"}), json!({"type": "keyword"}));
    json!({"properties": {"title": text, "body": text, "section": keyword, "updated": {"type": "date"}}})
}

pub fn article(random: &mut Rng) -> Value {
    let sentences = (0..random.u8(3..7)).map(|_| {
        let sentence = [SUBJECTS, PREDICATES, SUBJECTS, ENDINGS].map(|part| pick(random, part)).join(" ");
        format!("{}{}.", sentence[..1].to_uppercase(), &sentence[1..])
    });
    let body = sentences.collect::<Vec<_>>().join(" ");
    json!({
        "title": format!("{} {}", pick(random, "How to restore|When to replace|Monitoring|Moving"), pick(random, SUBJECTS)),
        "body": body,
        "section": pick(random, "operations security storage"),
        "updated": format!("2025-{:02}-{:02}", random.u8(1..=12), random.u8(1..=28)),
    })
}
