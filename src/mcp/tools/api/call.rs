//! `call_api`: a request built from the catalog, and never from the caller's text.

use serde_json::Value;

use super::{params, path, reply};
use crate::client::{BodyFormat, Effect, Endpoint, ReplyFormat};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names;
use crate::mcp::tools::Outcome;
use crate::tools::CallApiInput;
use crate::{Request, catalog};

pub async fn call(context: &Context<'_>, input: CallApiInput) -> Outcome {
    let (endpoint, mut given) = match (&input.endpoint, &input.path) {
        (Some(name), None) if !name.contains('/') => (by_name(name)?, Vec::new()),
        (Some(path), None) | (None, Some(path)) => path::resolve(path)?,
        _ => refuse!("give either `endpoint` or `path`. find_api finds endpoints."),
    };
    let name = endpoint.name;
    check_readable(endpoint)?;
    given.extend(input.params.unwrap_or_default());
    let request = params::apply(Request::new(endpoint), given)?;

    // Hosts fill in an empty body for a call that has none.
    let body = input.body.filter(|body| !body.is_empty() || endpoint.body_required);
    let request = match (body, input.lines.filter(|lines| !lines.is_empty())) {
        (Some(_), Some(_)) => refuse!("give either `body` or `lines`."),
        (Some(body), None) => request.with_body_value(&Value::Object(body)),
        (None, Some(lines)) if endpoint.body == Some(BodyFormat::Lines) => request.with_lines(lines),
        (None, Some(_)) => refuse!("`{name}` takes no list of lines. Give one object as `body`."),
        (None, None) if endpoint.body_required => refuse!("`{name}` needs a body."),
        (None, None) => request,
    };
    reply::fetch(context, request).await
}

/// The request for a path, for a caller that shows the reply as it came.
pub fn read_by_path(path: &str) -> Result<Request, Failure> {
    let (endpoint, given) = path::resolve(path)?;
    check_readable(endpoint)?;
    if endpoint.body_required {
        refuse!("`{}` needs a body, which a path can't give.", endpoint.name);
    }
    params::apply(Request::new(endpoint), given)
}

fn check_readable(endpoint: &Endpoint) -> Result<(), Failure> {
    let name = endpoint.name;
    if endpoint.effect != Effect::Read {
        refuse!("`{name}` changes the cluster ({}), and this tool only reads. Nothing was sent.", endpoint.effect);
    }
    if endpoint.reply == ReplyFormat::Binary {
        refuse!("`{name}` answers in binary, which can't be shown. Use search.");
    }
    Ok(())
}

fn by_name(name: &str) -> Result<&'static Endpoint, Failure> {
    let all = catalog::ENDPOINTS.iter().copied();
    all.clone().find(|endpoint| names::same_but_for_case(endpoint.name, name)).ok_or_else(|| {
        let hint = names::did_you_mean(name, all.map(|endpoint| endpoint.name));
        Failure::new(format!("no endpoint is named `{}`.{hint} find_api finds them.", names::short(name)))
    })
}
