//! `sql`, in the dialect of whichever product answers.

use serde_json::json;

use super::capped;
use crate::api;
use crate::mcp::answer::{Answer, Datum, Part, object};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::guard;
use crate::mcp::tools::Outcome;
use crate::tools::SqlInput;

pub async fn run(context: &Context<'_>, input: SqlInput) -> Outcome {
    let statement = input.query.trim_end_matches([';', ' ', '\n', '\r', '\t']);
    // The guards would judge the request too, but not in words that suit a tool that never writes.
    if let Err(problem) = guard::sql::only_reads(statement) {
        refuse!("{problem}, and this tool only reads: it takes one SELECT, SHOW, DESCRIBE or EXPLAIN.");
    }
    let (limit, notice) = capped("limit", input.limit, context.logs.most_values);
    let reply = send(context, statement, limit).await?;
    let [columns, rows] = [["columns", "schema"], ["rows", "datarows"]]
        .map(|[elastic, opensearch]| reply.find(elastic).unwrap_or(reply.at(opensearch)).items());
    let mut names: Vec<String> = Vec::new();
    for (position, column) in columns.iter().enumerate() {
        let name = column.find("alias").unwrap_or(column.at("name")).text();
        names.push(if names.iter().any(|known| known == name) {
            format!("{name}#{}", position + 1)
        } else {
            name.into()
        });
    }
    if names.is_empty() {
        return Ok(Answer::new().facts(reply));
    }
    let table = rows.iter().take(limit).map(|row| object(names.iter().zip(row.items())));
    let is_plugin = reply.find("datarows").is_some();
    let may_be_capped = is_plugin && rows.len() == 200 && !statement.to_lowercase().contains("limit");
    Ok(Answer::new()
        .notices(notice)
        .notices(reply.at("is_partial").is_true().then_some("Partial: the cluster did not finish."))
        .notices(
            (rows.len() > limit).then(|| format!("There are more than these {limit} rows. Raise limit, or aggregate.")),
        )
        .notices(may_be_capped.then_some("OpenSearch may stop at 200 rows where a statement has no LIMIT."))
        .notices(rows.is_empty().then_some("The statement yields no rows."))
        .part(Part::table("rows", table))
        .after_cut("Select fewer columns or rows."))
}

async fn send(context: &Context<'_>, statement: &str, limit: usize) -> Result<Datum, Failure> {
    // Asking which product this is would need a privilege that a reader lacks.
    let elastic = api::sql::query().format("json").body(&json!({"query": statement, "fetch_size": limit + 1}));
    let first = match context.datum(elastic).await {
        Ok(reply) => {
            if let Some(cursor) = reply.find("cursor") {
                // A cursor that stays open expires by itself.
                let _ = context.send(api::sql::clear_cursor().body(&json!({"cursor": cursor.text()}))).await;
            }
            return Ok(reply);
        }
        Err(failure) if failure.is_missing_endpoint() => failure,
        Err(failure) => return Err(failure),
    };
    match context.datum(api::opensearch::sql().body(&json!({"query": statement}))).await {
        Err(second) if second.is_missing_endpoint() => refuse!(
            "this cluster{} has no SQL, which needs Elasticsearch's default distribution or OpenSearch's SQL plugin. \
             Use search_logs, top_values or field_stats instead.",
            first.cluster().map(|cluster| format!(" ({cluster})")).unwrap_or_default()
        ),
        reply => reply,
    }
}
