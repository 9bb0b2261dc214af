//! The `do` step: a call, and what it may fail or warn with.

use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use conformance::{ENDPOINTS, Endpoint, Given};
use es7::client::{BodyFormat, ReplyFormat};
use es7::{Client, Error, Reply, Request, response};
use regex::Regex;
use serde_json::{Value, json};

use crate::Tally;
use crate::check::{State, as_list, as_pattern, as_text};

const OPTIONS: [&str; 5] = ["allowed_warnings", "catch", "headers", "node_selector", "warnings"];
/// The parameters of every endpoint, which the spec lists apart.
const COMMON: [&str; 4] = ["error_trace", "filter_path", "human", "pretty"];
const STATUSES: [(&str, u16); 7] = [
    ("bad_request", 400),
    ("unauthorized", 401),
    ("forbidden", 403),
    ("missing", 404),
    ("request_timeout", 408),
    ("conflict", 409),
    ("unavailable", 503),
];

pub struct Caller<'a> {
    client: Client,
    tally: &'a Mutex<Tally>,
}

impl<'a> Caller<'a> {
    pub fn new(url: &str, tally: &'a Mutex<Tally>) -> Result<Self> {
        Ok(Self { client: Client::builder(url).timeout(Duration::from_secs(120)).max_retries(0).build()?, tally })
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap()
    }

    pub async fn run(&self, step: &Value, state: &mut State) -> Result<()> {
        let step = state.resolve(step);
        let mut keys = step.as_object().into_iter().flatten();
        let (name, arguments) =
            keys.find(|(key, _)| !OPTIONS.contains(&key.as_str())).context("the step calls nothing")?;
        let endpoint = ENDPOINTS.iter().find(|endpoint| endpoint.name == name).context("no such endpoint")?;
        self.call(endpoint, arguments, &step, state).await.with_context(|| format!("do {name}"))
    }

    async fn call(&self, endpoint: &Endpoint, arguments: &Value, step: &Value, state: &mut State) -> Result<()> {
        let catch = step["catch"].as_str();
        let mut request = match self.request(endpoint, arguments) {
            Err(_) if catch == Some("param") => return Ok(()),
            request => request?,
        };
        // es7 asks for JSON, and these tests are about the tables.
        if endpoint.name.starts_with("cat.") {
            request = request.with_header("accept", "text/plain");
        }
        for (name, value) in step["headers"].as_object().into_iter().flatten() {
            request = request.with_header(name, &as_text(value));
        }
        let is_head = request.endpoint().reply == ReplyFormat::Empty;
        self.tally().calls += 1;
        self.tally().endpoints.insert(endpoint.name);
        let refusal = match self.client.send(request).await {
            Ok(reply) => {
                ensure!(catch.is_none(), "it succeeded, and should fail with {catch:?}");
                state.reply = if is_head { json!(true) } else { body(&reply)? };
                let is_whole = reply.body.starts_with(b"{") && arguments.get("filter_path").is_none();
                self.tally().typed_replies += usize::from(is_whole && read_typed(endpoint.name, &reply)?);
                return check_warnings(&reply, step);
            }
            Err(Error::Api(refusal) | Error::MissingEndpoint { reply: refusal, .. }) => *refusal,
            Err(Error::OutcomeUnknown(cause)) => cause.api().cloned().ok_or(cause)?,
            Err(error) => return Err(error.into()),
        };
        state.reply = if is_head { json!(false) } else { serde_json::from_slice(&refusal.body).unwrap_or_default() };
        let named = STATUSES.iter().find(|(_, status)| *status == refusal.status).map(|(name, _)| *name);
        let is_expected = match catch {
            None => {
                (is_head && refusal.is_not_found()) || as_list(&arguments["ignore"]).contains(&json!(refusal.status))
            }
            Some(catch) => match as_pattern(catch) {
                Some(pattern) => Regex::new(pattern)?.is_match(&java_text(&state.reply["error"])),
                None => named.unwrap_or("request") == catch,
            },
        };
        ensure!(is_expected, "expected {catch:?}, got {refusal}: {}", state.reply);
        Ok(())
    }

    /// Fails where a part is missing or a parameter unknown.
    fn request(&self, endpoint: &Endpoint, arguments: &Value) -> Result<Request> {
        let text = |value: &Value| as_list(value).iter().map(as_text).collect::<Vec<_>>().join(",");
        let named = arguments
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| !["body", "ignore"].contains(&name.as_str()));
        // An empty list stands for a part that is left out, which es7 wants said by leaving it out.
        let named = named.filter(|(_, value)| **value != json!([]));
        let mut given = Given {
            arguments: named.map(|(name, value)| (name.clone(), text(value))).collect(),
            body: arguments.get("body").cloned(),
        };
        let mut request = match (endpoint.call)(&mut given) {
            Ok(request) => request,
            // A deprecated path may do without a part that the typed function asks for.
            Err(_) => Request::new(es7::catalog::find(endpoint.name).context("not in the catalog")?),
        };
        for (name, value) in given.arguments {
            if !COMMON.contains(&name.as_str()) {
                ensure!(request.endpoint().param(&name).is_some(), "`{name}` is no parameter");
                self.tally().untyped.insert(format!("{name}={value}"));
            }
            request = request.with(name, value);
        }
        request.prepare()?;
        Ok(match given.body {
            Some(lines) if request.endpoint().body == Some(BodyFormat::Lines) => request.with_bytes(
                as_list(&lines).iter().map(|line| as_text(line).trim_end().to_owned() + "\n").collect::<String>(),
            ),
            Some(body) => request.with_bytes(as_text(&body)),
            None => request,
        })
    }
}

fn body(reply: &Reply) -> Result<Value> {
    let media_type = reply.headers.get("content-type").and_then(|value| value.to_str().ok()).unwrap_or_default();
    Ok(match media_type.split(';').next() {
        _ if reply.body.is_empty() => "".into(),
        Some("application/json") => reply.json()?,
        Some("application/yaml") => serde_norway::from_slice(&reply.body)?,
        _ => reply.text().into(),
    })
}

/// Whether the endpoint has a typed response, which the reply must then fit.
fn read_typed(endpoint: &str, reply: &Reply) -> Result<bool> {
    match endpoint {
        "search" | "scroll" => drop(reply.json::<response::Search>()?),
        "msearch" => drop(reply.json::<response::MultiSearch>()?),
        "get" => drop(reply.json::<response::Document>()?),
        "mget" => drop(reply.json::<response::MultiGet>()?),
        "index" | "create" | "update" | "delete" => drop(reply.json::<response::Written>()?),
        "bulk" => drop(reply.json::<response::Bulk>()?),
        "count" => drop(reply.json::<response::Count>()?),
        "cluster.health" => drop(reply.json::<response::Health>()?),
        "info" => drop(reply.json::<response::Info>()?),
        "indices.create" | "indices.delete" | "indices.open" | "indices.put_mapping" => {
            drop(reply.json::<response::Acknowledged>()?)
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn check_warnings(reply: &Reply, step: &Value) -> Result<()> {
    // The tests leave out where in the body a deprecated field stood, as in `[terms_lookup][1:78] `.
    static POSITION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\[[^\]]*\]\[-?\d+:-?\d+\] ").unwrap());
    let seen: Vec<Value> = reply.warnings().map(|warning| POSITION.replace(&warning, "").into()).collect();
    let (expected, allowed) = (as_list(&step["warnings"]), as_list(&step["allowed_warnings"]));
    if let Some(absent) = expected.iter().find(|warning| !seen.contains(warning)) {
        bail!("the warning {absent} is not among {seen:?}");
    }
    // Elastic's runner of 7.x lets these pass too.
    let is_about_types = |warning: &Value| as_text(warning).starts_with("[types removal]");
    let surplus = seen
        .iter()
        .find(|warning| !expected.contains(warning) && !allowed.contains(warning) && !is_about_types(warning));
    surplus.map_or(Ok(()), |warning| bail!("unexpected warning {warning}"))
}

/// An error as Java prints a map, which is what the tests' patterns are written for.
fn java_text(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let fields: Vec<_> = fields.iter().map(|(name, field)| format!("{name}={}", java_text(field))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        Value::Array(items) => format!("[{}]", items.iter().map(java_text).collect::<Vec<_>>().join(", ")),
        _ => as_text(value),
    }
}
