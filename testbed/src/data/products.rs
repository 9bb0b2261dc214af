//! A shop's catalogue, with reviews as nested documents.

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::date;
use serde_json::{Value, json};

use super::pick;

/// Category, item, what it is for, and a usual price in cents.
const ITEMS: &[(&str, &str, &str, u32)] = &[
    ("outdoor", "tent", "keeps two people dry in wind and rain", 18_000),
    ("outdoor", "backpack", "carries a weekend's gear on long hikes", 9_000),
    ("outdoor", "sleeping bag", "stays warm on freezing nights", 12_000),
    ("kitchen", "kettle", "boils water for tea in two minutes", 4_000),
    ("kitchen", "frying pan", "spreads heat evenly on any stove", 3_500),
    ("kitchen", "coffee grinder", "grinds beans for espresso or filter", 6_000),
    ("electronics", "headset", "blocks noise on calls and flights", 11_000),
    ("electronics", "keyboard", "types quietly and pairs with three devices", 7_000),
    ("electronics", "speaker", "plays music for twenty hours on a charge", 8_000),
    ("clothing", "rain jacket", "keeps out showers and packs into its pocket", 10_000),
    ("clothing", "running shoe", "cushions long runs on road and trail", 9_500),
    ("office", "desk lamp", "lights a desk for reading without glare", 3_000),
    ("office", "chair", "supports the back through a working day", 22_000),
];
const STYLES: &[&str] = &["Compact", "Classic", "Lightweight", "Rugged", "Premium", "Everyday"];
const COLOURS: &[&str] = &["black", "white", "red", "blue", "green", "grey"];
const PROMISES: &[&str] = &[
    "It comes with a two-year warranty.",
    "It is easy to clean and to repair.",
    "It is made partly of recycled materials.",
    "Spare parts are sold separately.",
];
const TAGS: &[&str] = &["bestseller", "eco", "gift", "new", "sale"];
/// One for each number of stars.
const VERDICTS: [&[&str]; 5] = [
    &["Broke within a week.", "Arrived damaged, so I asked for a refund."],
    &["Feels cheap for the price.", "Smaller than the pictures suggest."],
    &["Does the job, nothing more.", "Fine, but delivery was slow."],
    &["Good value and well made.", "Works well after months of use."],
    &["Excellent, I would buy it again.", "The best one that I have owned."],
];

/// Products with a text name and description, a category, a price, tags and nested reviews.
#[derive(Clone, Copy, Debug)]
pub struct Products {
    pub count: usize,
    pub seed: u64,
}

impl Products {
    pub fn new(count: usize) -> Self {
        Self { count, seed: 7 }
    }

    /// The value of `mappings` for an index of these products.
    pub fn mapping() -> Value {
        json!({"properties": {
            "sku": {"type": "keyword"},
            "name": {"type": "text", "fields": {"keyword": {"type": "keyword"}}},
            "description": {"type": "text"},
            "category": {"type": "keyword"},
            "price": {"type": "double"},
            "in_stock": {"type": "boolean"},
            "tags": {"type": "keyword"},
            "reviews": {"type": "nested", "properties": {
                "author": {"type": "keyword"},
                "stars": {"type": "integer"},
                "text": {"type": "text"},
                "date": {"type": "date"},
            }},
        }})
    }

    /// The `sku` values run from `P00001` upwards.
    pub fn documents(self) -> impl Iterator<Item = Value> {
        let mut random = Rng::with_seed(self.seed);
        (1..=self.count).map(move |number| product(&mut random, number))
    }
}

fn product(random: &mut Rng, number: usize) -> Value {
    let (category, item, purpose, cents) = pick(random, ITEMS);
    let (style, colour) = (pick(random, STYLES), pick(random, COLOURS));
    let tags = Vec::from_iter(TAGS.iter().filter(|_| random.u32(..10) < 3));
    let reviews = Vec::from_iter((0..random.u32(..5)).map(|_| review(random)));
    json!({
        "sku": format!("P{number:05}"),
        "name": format!("{style} {colour} {item}"),
        "description": format!("This {colour} {item} {purpose}. {}", pick(random, PROMISES)),
        "category": category,
        "price": f64::from(random.u32(cents / 2..cents * 2)) / 100.0,
        "in_stock": random.u32(..10) > 0,
        "tags": tags,
        "reviews": reviews,
    })
}

fn review(random: &mut Rng) -> Value {
    let stars = pick(random, &[1, 2, 3, 3, 4, 4, 4, 5, 5, 5]);
    json!({
        "author": format!("u{:05}", random.u32(1..2000)),
        "stars": stars,
        "text": pick(random, VERDICTS[stars - 1]),
        "date": (date(2023, 1, 1) + random.i32(0..365).days()).to_string(),
    })
}
