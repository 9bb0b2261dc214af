//! Indices that tests share and never change, and a quick way to make one's own.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use serde_json::{Value, json};
use testbed::Target;
use testbed::data::{Logs, Products};

/// A pattern for 600 events in three daily indices, from 1 March 2024.
pub fn logs(target: &Target) -> String {
    once(target, "logs", |base| drop(Logs::new(600).load_daily(target, base))) + "-*"
}

/// An index of 60 products with nested reviews.
pub fn products(target: &Target) -> String {
    once(target, "products", |index| {
        target.create(index, Products::mapping());
        let with_id = |mut product: Value| {
            product["_id"] = product["sku"].clone();
            product
        };
        target.load(index, Products::new(60).documents().map(with_id));
    })
}

/// A new index with these properties and documents.
pub fn index(target: &Target, label: &str, properties: Value, documents: impl IntoIterator<Item = Value>) -> String {
    let index = target.name(label);
    fill(target, &index, properties, documents);
    index
}

pub fn fill(target: &Target, index: &str, properties: Value, documents: impl IntoIterator<Item = Value>) {
    target.create(index, json!({"properties": properties}));
    target.load(index, documents);
}

pub fn count(target: &Target, index: &str) -> u64 {
    target.ok("POST", &format!("/{index}/_refresh"), None);
    target.get(&format!("/{index}/_count"))["count"].as_u64().unwrap()
}

pub fn exists(target: &Target, index: &str) -> bool {
    target.request("GET", &format!("/{index}"), None).0 == 200
}

fn once(target: &Target, label: &'static str, load: impl FnOnce(&str)) -> String {
    static NAMES: LazyLock<Mutex<HashMap<(String, &str), String>>> = LazyLock::new(Mutex::default);
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = names.entry((target.url().to_owned(), label)).or_insert_with(|| {
        let name = target.name(label);
        load(&name);
        name
    });
    name.clone()
}
