//! No request returns credentials: not by its endpoint, its index, or an index that its body names.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::Value;

use super::body::{self, strings};
use super::credential_indices::{avoid, exclude};
use super::targets::check_behind_aliases;
use crate::client::{BodyFormat, Effect, Secrets};
use crate::curated::{Object, Pending};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::tools::groups;
use crate::{Request, catalog};

/// In base64. Anything shorter is harmless, and may be a `match` on a field named `wrapper`.
const SHORTEST_WRAPPED_LOOKUP: usize = 32;

pub async fn protect(context: &Context<'_>, request: Request) -> Result<Request, Failure> {
    let endpoint = request.endpoint();
    if endpoint.secrets == Secrets::Returned {
        refuse!("`{}` returns credentials, and is never called.", endpoint.name);
    }
    if groups::STATEMENTS.has(endpoint) {
        check_statement(body::json(&request)?["query"].as_str().unwrap_or_default())?;
    } else if groups::JOBS.has(endpoint) && endpoint.body == Some(BodyFormat::Json) {
        check_references(&body::json(&request)?, &["index", "indices", "indexes", "index_pattern"])?;
    }
    if endpoint.effect != Effect::Read {
        return Ok(request);
    }
    if endpoint.body == Some(BodyFormat::Lines) {
        return if groups::SEVERAL_SEARCHES.has(endpoint) {
            protect_searches(context, request).await
        } else {
            Ok(request)
        };
    }

    let body = body::json(&request)?;
    check_references(&body, if groups::BY_ID.has(endpoint) { &["_index"] } else { &[] })?;
    if groups::SEARCH_TEMPLATES.has(endpoint) {
        check_template(context, &body).await?;
    }
    let searches_all = endpoint.param("index").is_some()
        && endpoint.body.is_some()
        && !groups::BY_ID.has(endpoint)
        && !body["pit"].is_object();
    let index = request.argument("index").or(searches_all.then_some("*"));
    // An empty index is a mistake that the client names.
    let Some(index) = index.filter(|index| !index.is_empty() && !groups::ABOUT_INDICES.has(endpoint)) else {
        return Ok(request);
    };
    let narrowed = exclude(index)?;
    // Other replies name each document's index, and are checked when they arrive.
    if endpoint.name == "get_source" || request.argument("filter_path").is_some() {
        check_behind_aliases(context, narrowed.as_deref().unwrap_or(index)).await?;
    }
    Ok(match narrowed {
        Some(index) => request.with("index", index),
        None => request,
    })
}

/// The lines are written anew, so that the cluster pairs headers and searches as they were paired here.
async fn protect_searches(context: &Context<'_>, request: Request) -> Result<Request, Failure> {
    let mut lines = body::lines(&request)?;
    for pair in lines.chunks_mut(2) {
        let [Value::Object(header), search] = pair else {
            refuse!("the lines come in pairs: a header such as {{\"index\":\"logs\"}}, then a search.");
        };
        check_references(search, &[])?;
        if groups::SEARCH_TEMPLATES.has(request.endpoint()) {
            check_template(context, search).await?;
        }
        let mut named: Vec<_> =
            ["index", "indices"].iter().filter_map(|key| header.shift_remove(*key)).flat_map(|v| strings(&v)).collect();
        named.retain(|index| !index.is_empty());
        if named.is_empty() {
            named.extend(request.argument("index").map(str::to_owned));
        }
        if !named.is_empty() || !search["pit"].is_object() {
            let index = named.join(",");
            header.insert("index".to_owned(), exclude(&index)?.unwrap_or(index).into());
        }
    }
    Ok(request.with_lines(lines))
}

/// Finds the documents that a query fetches, as a terms lookup does: an index beside an id.
/// The `keys` name an index wherever they stand.
fn check_references(value: &Value, keys: &[&str]) -> Result<(), Failure> {
    match value {
        Value::Array(items) => items.iter().try_for_each(|item| check_references(item, keys)),
        Value::Object(members) => members.iter().try_for_each(|(key, value)| {
            let has_id = || members.contains_key("id") || members.contains_key("_id");
            if keys.contains(&key.as_str()) || (matches!(key.as_str(), "index" | "_index") && has_id()) {
                strings(value).iter().try_for_each(|index| avoid(index))?;
            }
            if key == "wrapper"
                && let Some(query) = value["query"].as_str().filter(|query| query.len() >= SHORTEST_WRAPPED_LOOKUP)
            {
                let query =
                    BASE64_STANDARD.decode(query).map_err(|_| Failure::new("a `wrapper` query is no base64."))?;
                check_references(&body::parse(&query)?, keys)?;
            }
            check_references(value, keys)
        }),
        _ => Ok(()),
    }
}

/// A template can put a lookup together from its parameters, so the cluster renders it first.
async fn check_template(context: &Context<'_>, template: &Value) -> Result<(), Failure> {
    check_references(&rendered(context, template).await?.into(), &[])
}

/// The search that a template stands for. Boxed, since the guards call it and it passes the guards.
pub fn rendered<'a>(context: &'a Context<'a>, template: &'a Value) -> Pending<'a, Result<Object, Failure>> {
    #[derive(Deserialize)]
    struct Rendered {
        template_output: Object,
    }
    Box::pin(async move {
        let Some(render) = catalog::find("render_search_template") else { refuse!("a template can't be checked.") };
        Ok(context.json::<Rendered>(Request::new(render).with_json(template)).await?.template_output)
    })
}

/// With no parser for SQL or PPL, whatever could be an index counts as one.
fn check_statement(statement: &str) -> Result<(), Failure> {
    statement.split(['"', '`']).filter(|name| !name.is_empty() && !name.contains(' ')).try_for_each(avoid)?;
    let words =
        statement.split(|c: char| c.is_whitespace() || "\"`'()=|;/".contains(c)).filter(|word| !word.is_empty());
    let mut expects_index = false;
    for word in words {
        // A bare star is an index only where one is due. Elsewhere it is every column, or a product.
        if expects_index || word.strip_prefix('.').is_some_and(|name| name.starts_with(char::is_alphabetic)) {
            avoid(word)?;
        }
        let is_keyword = ["from", "source", "index", "join", "lookup"].iter().any(|key| word.eq_ignore_ascii_case(key));
        expects_index = is_keyword || (expects_index && word.ends_with(','));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::check_statement;

    #[test]
    fn tells_indices_from_columns_in_statements() {
        for statement in [r#"SELECT *, count(*), "a" * 2 FROM "logs-*" WHERE a RLIKE '.*'"#, "source=logs-* | fields *"]
        {
            assert!(check_statement(statement).is_ok(), "{statement}");
        }
        for statement in
            [r#"SELECT * FROM /* a */ "*""#, "select a from .security-7", "source = a, * | head", "source=`a,.sec*`"]
        {
            assert!(check_statement(statement).is_err(), "{statement}");
        }
    }
}
