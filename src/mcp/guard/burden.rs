//! A read neither waits long nor leaves a context open for long.

use std::time::Duration;

use super::body;
use crate::Request;
use crate::client::{BodyFormat, Effect};
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names::short;

const LONGEST_WAIT: &str = "1m";
const LONGEST_LIFE: &str = "10m";

pub fn bound(request: Request) -> Result<Request, Failure> {
    let endpoint = request.endpoint();
    if endpoint.effect != Effect::Read {
        return Ok(request);
    }
    let waits = request.arguments().any(|(name, _)| name.starts_with("wait_for_"));
    for (name, value) in request.arguments() {
        match name {
            "scroll" | "keep_alive" => check(name, value, LONGEST_LIFE)?,
            "interval" => check(name, value, LONGEST_WAIT)?,
            _ if waits && name.ends_with("timeout") => check(name, value, LONGEST_WAIT)?,
            _ => {}
        }
    }
    if endpoint.body == Some(BodyFormat::Json) {
        let body = body::json(&request)?;
        for pointer in ["/scroll", "/keep_alive", "/pit/keep_alive"] {
            if let Some(value) = body.pointer(pointer).and_then(|value| value.as_str()) {
                check(&pointer[1..], value, LONGEST_LIFE)?;
            }
        }
    }
    // Left alone, a search that runs in the background keeps its result for five days.
    let is_kept = endpoint.param("keep_on_completion").is_some() && request.argument("keep_alive").is_none();
    Ok(if is_kept { request.with("keep_alive", LONGEST_LIFE) } else { request })
}

fn check(name: &str, value: &str, limit: &str) -> Result<(), Failure> {
    if value != "0" && span(value).is_none_or(|given| Some(given) > span(limit)) {
        refuse!("`{name}` takes a span of at most {limit}, such as 30s, not `{}`.", short(value));
    }
    Ok(())
}

fn span(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let unit = match unit {
        "nanos" => Duration::from_nanos(1),
        "micros" => Duration::from_micros(1),
        "ms" => Duration::from_millis(1),
        "s" => Duration::from_secs(1),
        "m" => Duration::from_secs(60),
        _ => return None,
    };
    unit.checked_mul(number.parse().ok()?)
}
