//! The node's content: 371 indices with 736 shards, of which 365 replicas have nowhere to go.

mod articles;
mod logs;
mod mappings;

use fastrand::Rng;
use serde_json::{Value, json};
use testbed::Target;
use testbed::data::{Logs, date};

pub const ECS_LOGS: &str = "shop-logs";
pub const CONTAINER_LOGS: &str = "containers";
pub const ACCESS_LOGS: &str = "access";
pub const NESTED_FIELDS: &str = "metrics";
pub const FLAT_FIELDS: &str = "crm";
pub const ARTICLES: &str = "articles";

pub fn load(node: &Target) {
    let fill = |index, mapping: Value, documents: Vec<Value>| {
        // Objects count towards the limit on fields too.
        let settings = json!({"number_of_replicas": 0, "mapping.total_fields.limit": 2000});
        node.ok("PUT", index, json!({"settings": settings, "mappings": mapping}));
        node.load(index, documents);
    };
    let random = &mut Rng::with_seed(7);
    fill(ECS_LOGS, Logs::mapping(), Logs { days: 1, ..Logs::new(5_000) }.documents().collect());
    fill(CONTAINER_LOGS, json!({}), (0..500).map(|nth| logs::container(random, nth)).collect());
    fill(ACCESS_LOGS, json!({}), (0..500).map(|nth| logs::access(random, nth)).collect());
    fill(ARTICLES, articles::mapping(), (0..200).map(|_| articles::article(random)).collect());
    fill(NESTED_FIELDS, mappings::nested(random), Vec::new());
    fill(FLAT_FIELDS, mappings::flat(random), Vec::new());

    // The default of one replica leaves each of these yellow.
    let year = Logs { first_day: date(2025, 1, 1), days: 365, ..Logs::new(365 * 4) };
    for (index, events) in year.daily("events") {
        node.load(&index, events.take(random.usize(1..=4)).map(|event| json!({"message": event["message"]})));
    }
}

fn pick<'a>(random: &mut Rng, words: &'a str) -> &'a str {
    let separator = if words.contains('|') { '|' } else { ' ' };
    random.choice(words.split(separator).collect::<Vec<_>>()).unwrap_or_default()
}
