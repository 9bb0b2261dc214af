//! Two mappings of 960 fields each.

use fastrand::Rng;
use serde_json::{Value, json};

use super::pick;

const FIELDS: usize = 960;
const NOUNS: &str = "account address amount batch buffer bytes cache channel city client code connection count \
    country currency cursor depth device domain duration email error event file group hash host id invoice key label \
    latency level limit lock memory message method name offset order owner packet path phase policy port price queue \
    rate reason region request retry role score session size source state status tag target thread token type url \
    user version zone";
const QUALIFIERS: &str =
    "active average billing current failed first idle last local max min next open parent pending primary remote total";

/// As metric shippers have them: three levels, with up to 12 fields of mixed types in each object.
pub fn nested(random: &mut Rng) -> Value {
    let modules = "apache aws consul docker etcd haproxy kafka mongodb mysql nginx postgresql rabbitmq redis system";
    let (mut mapping, mut count) = (json!({}), 0);
    while count < FIELDS {
        let object = &mut mapping["properties"][pick(random, modules)]["properties"][pick(random, NOUNS)]["properties"];
        for _ in 0..random.usize(1..=12).min(FIELDS - count) {
            let noun = pick(random, NOUNS);
            let name = if random.bool() { noun.to_owned() } else { format!("{}_{noun}", pick(random, QUALIFIERS)) };
            count += usize::from(object.get(&name).is_none());
            object[name] =
                json!({"type": pick(random, "keyword keyword keyword long long long double date boolean ip text")});
        }
    }
    mapping
}

/// As dynamic mapping makes them of a wide record: no objects, and each string a text with a keyword.
pub fn flat(random: &mut Rng) -> Value {
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    let (mut fields, mut count) = (json!({}), 0);
    while count < FIELDS {
        let name =
            [pick(random, QUALIFIERS), &capitalised(pick(random, NOUNS)), &capitalised(pick(random, NOUNS))].concat();
        if fields.get(&name).is_some() {
            continue;
        }
        let is_string = random.bool() && count + 2 <= FIELDS;
        count += 1 + usize::from(is_string);
        fields[name] = match is_string {
            true => json!({"type": "text", "fields": {"keyword": {"type": "keyword", "ignore_above": 256}}}),
            false => json!({"type": pick(random, "long long float date boolean")}),
        };
    }
    json!({"properties": fields})
}
