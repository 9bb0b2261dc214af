use serde_json::Value;
use testbed::data::{Logs, Products};

fn leaves(value: &Value) -> usize {
    value.as_object().map_or(1, |fields| fields.values().map(leaves).sum())
}

#[test]
fn logs_have_twenty_fields_and_run_in_order_within_their_day() {
    let (mut count, mut latest) = (0, String::new());
    for (index, documents) in Logs::new(1000).daily("logs") {
        for document in documents {
            let time = document["@timestamp"].as_str().unwrap().to_owned();
            assert_eq!(index, format!("logs-{}", time[..10].replace('-', ".")));
            assert!(time >= latest, "{time} follows {latest}");
            assert_eq!(leaves(&document), 20);
            (count, latest) = (count + 1, time);
        }
    }
    assert_eq!(count, 1000);
}

#[test]
fn the_seed_decides_the_documents() {
    let logs = |seed| Logs { seed, ..Logs::new(20) }.documents();
    assert!(logs(1).eq(logs(1)) && logs(1).ne(logs(2)));
    let products = |seed| Products { seed, count: 20 }.documents();
    assert!(products(1).eq(products(1)) && products(1).ne(products(2)));
}
