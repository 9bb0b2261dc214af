//! Bad arguments and broken replies, made from good ones.

use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use testbed::mock::Reply;

use crate::replay::Recorded;

/// Changes one value, at any depth, to something that its reader does not expect.
pub fn mutate(value: &mut Value, random: &mut Rng) {
    let goes_deeper = random.u8(..8) > 0;
    match value {
        Value::Object(fields) if goes_deeper && !fields.is_empty() => {
            let key = fields.keys().nth(random.usize(..fields.len())).cloned().unwrap_or_default();
            match random.u8(..16) {
                0 => _ = fields.shift_remove(&key),
                1 => _ = fields.insert(format!("{key}_"), fields[&key].clone()),
                _ => mutate(&mut fields[&key], random),
            }
        }
        Value::Array(items) if goes_deeper && !items.is_empty() => {
            let position = random.usize(..items.len());
            mutate(&mut items[position], random);
        }
        _ => *value = oddity(random),
    }
}

fn oddity(random: &mut Rng) -> Value {
    let numbers = json!([0, -1, 1, 0.5, 1e308, -1e308, u64::MAX, i64::MAX, i64::MIN, u32::MAX, 100_000]);
    let texts = json!(["", " ", "*", "..", "a,,b", "é\u{0}\n\"", "now-9999y", "-1", "NaN", "((", "x".repeat(5000)]);
    let others = json!([null, true, [], {}, [null], [[]], [{}], {"": null}, {"value": null}, {"buckets": 1}]);
    let kind = random.choice([numbers, texts, others]).unwrap_or_default();
    kind.as_array().and_then(|values| random.choice(values)).cloned().unwrap_or_default()
}

/// `too_long` is more than the server waits.
pub fn broken(mut good: Recorded, too_long: Duration, random: &mut Rng) -> Reply {
    let some_bytes = random.usize(..=good.body.len().saturating_sub(1));
    match random.u8(..200) {
        0 => Reply::hang(),
        1 => good.reply().stall(some_bytes),
        2 => good.reply().after(too_long),
        3 => good.reply().endless(),
        4..20 => good.reply().after(Duration::from_millis(random.u64(..200))),
        20..30 => good.reply().cut_off(some_bytes),
        30..35 => Reply::hang_up(),
        35..45 => good.reply().body(&good.body.as_bytes()[..some_bytes]),
        45..55 => good.reply().body(Vec::from_iter((0..some_bytes).map(|_| random.u8(..)))),
        55..58 => good.reply().body("[".repeat(100_000)),
        58..60 => good.reply().header("content-encoding", "gzip"),
        60..65 => Reply::text(502, "<html><h1>Bad Gateway</h1></html>"),
        65..75 => {
            Recorded { status: random.choice([204, 301, 400, 401, 403, 404, 429, 500, 503]).unwrap_or(500), ..good }
                .reply()
        }
        _ => {
            if let Ok(mut body) = good.body.parse::<Value>() {
                (0..random.u8(1..6)).for_each(|_| mutate(&mut body, random));
                good.body = body.to_string();
            }
            good.reply()
        }
    }
}
