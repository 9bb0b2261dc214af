//! The profile's tools for the connection, the indices and the rest of the API.

use std::time::Instant;

use super::{list, picked, rows};
use crate::client::{Backend, ReplyFormat};
use crate::mcp::answer::{Answer, Datum, RESULT, object};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::tools::{Outcome, api, mappings};
use crate::mcp::{partial, query};
use crate::tools::{
    self, OpensearchApiInput, OpensearchGetMappingInput, OpensearchIndexSettingsInput,
    OpensearchListIndexPatternsInput, OpensearchListIndicesInput, OpensearchTestInput,
};

const SAVED_OBJECTS: &str = "/api/saved_objects/_find";
const DATA_VIEWS: &str = "/api/data_views";
const DASHBOARDS_ROUTES: [&str; 3] = ["/api/status", SAVED_OBJECTS, DATA_VIEWS];
const PAGE: usize = 200;
/// Dashboards itself pages no deeper than 10,000 objects.
const MOST_PAGES: usize = 50;

pub async fn test(context: &Context<'_>, _: OpensearchTestInput) -> Outcome {
    let started = Instant::now();
    let probe = context.probe().await?;
    Ok(Answer::new().facts(object([
        ("ok", Datum::from(true)),
        ("backend", if probe.backend == Backend::Dashboards { "dashboards" } else { "opensearch" }.into()),
        ("version", probe.version.into()),
        ("url", probe.url.into()),
        ("username", context.logs.user.as_deref().into()),
        ("latency_ms", (started.elapsed().as_millis() as u64).into()),
    ])))
}

pub async fn list_indices(context: &Context<'_>, input: OpensearchListIndicesInput) -> Outcome {
    let reply = context.datum(input.request()).await?;
    Ok(list(rows(&reply, &tools::OPENSEARCH_LIST_INDICES_SHAPE))
        .after_cut("opensearch_api takes a pattern, as in /_cat/indices/logs-*."))
}

pub async fn list_index_patterns(context: &Context<'_>, _: OpensearchListIndexPatternsInput) -> Outcome {
    let shape = &tools::OPENSEARCH_LIST_INDEX_PATTERNS_SHAPE;
    let mut patterns = Vec::new();
    let mut total = 0;
    for page in 1..=MOST_PAGES {
        let (page, size) = (page.to_string(), PAGE.to_string());
        let fields = [("type", "index-pattern"), ("fields", "title"), ("fields", "timeFieldName")];
        let query = [&fields[..], &[("per_page", &size), ("page", &page)]].concat();
        let reply = match context.dashboards(SAVED_OBJECTS, &query).await {
            Err(failure) if failure.status() == Some(404) && patterns.is_empty() => {
                let mut views = context.dashboards(DATA_VIEWS, &[]).await?;
                return Ok(list(rows(&object([("saved_objects", views.remove("data_view"))]), shape)));
            }
            reply => reply?,
        };
        let found = rows(&reply, shape);
        total = reply.at("total").count().unwrap_or(0) as usize;
        let is_last = found.is_empty() || patterns.len() + found.len() >= total;
        patterns.extend(found);
        if is_last {
            break;
        }
    }
    let partial = (patterns.len() < total).then(|| format!("Partial: Dashboards gave {} of {total}.", patterns.len()));
    Ok(list(patterns).notices(partial))
}

pub async fn get_mapping(context: &Context<'_>, input: OpensearchGetMappingInput) -> Outcome {
    let fields = |index: &Datum| {
        let mut fields = Vec::new();
        mappings::visit(index.at("mappings"), &mut String::new(), &mut |path, kind| {
            fields.push((path.to_owned(), if kind.is_empty() { "object" } else { kind }.to_owned()));
        });
        object(fields)
    };
    by_index(context, &input.index, context.datum(input.request()).await?, fields).await
}

pub async fn index_settings(context: &Context<'_>, input: OpensearchIndexSettingsInput) -> Outcome {
    let settings = |index: &Datum| {
        let settings = picked(index.at("settings.index"), tools::OPENSEARCH_INDEX_SETTINGS_SHAPE.fields);
        object(settings.into_members().into_iter().map(|(name, value)| match value {
            Datum::Null if name == "refresh_interval" => (name, "1s".into()),
            value => (name, value),
        }))
    };
    by_index(context, &input.index, context.datum(input.request()).await?, settings).await
}

async fn by_index(context: &Context<'_>, pattern: &str, reply: Datum, describe: impl Fn(&Datum) -> Datum) -> Outcome {
    if reply.members().is_empty() {
        return Ok(Answer::new().notice(query::no_index(context, pattern).await));
    }
    let indices = object(reply.members().iter().map(|(index, about)| (index, describe(about))));
    Ok(Answer::new().facts(indices).after_cut("Name fewer indices."))
}

pub async fn api(context: &Context<'_>, input: OpensearchApiInput) -> Outcome {
    let (route, query) = input.path.split_once('?').unwrap_or((&input.path, ""));
    let reply = if DASHBOARDS_ROUTES.contains(&route) {
        let pairs = api::query_pairs(query)?;
        context.dashboards(route, &Vec::from_iter(pairs.iter().map(|(name, value)| (&**name, &**value)))).await?
    } else {
        read(context, &input.path).await?
    };
    let answer = Answer::new().notices(partial::notices(&reply)).after_cut("Add filter_path to the path's query.");
    Ok(if matches!(reply, Datum::Object(_)) { answer.facts(reply) } else { answer.fact(RESULT, reply) })
}

async fn read(context: &Context<'_>, path: &str) -> Result<Datum, Failure> {
    if !path.starts_with('/') {
        refuse!("`path` starts with a slash, as in /_cat/nodes.");
    }
    let request = api::read_by_path(path)?;
    if request.endpoint().reply == ReplyFormat::Json && request.argument("help") != Some("true") {
        return context.datum(request).await;
    }
    Ok(context.send(request).await?.text().as_ref().into())
}
