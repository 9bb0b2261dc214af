//! `explain_match`: why one event does or does not match.

use serde_json::json;

use super::Findings;
use super::scope::{Scope, all_of, open};
use crate::api;
use crate::mcp::answer::{Answer, Datum, Part, record};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names;
use crate::mcp::query::Inspection;
use crate::mcp::tools::Outcome;
use crate::tools::ExplainMatchInput;

const MOST_CONDITIONS: usize = 30;

struct Explanation {
    /// The cluster's own account.
    reply: Datum,
    conditions: Vec<Datum>,
}

pub async fn run(context: &Context<'_>, input: ExplainMatchInput) -> Outcome {
    let mut scope = open!(context, input, shows_times: false);
    scope.forget_whole_history();
    let by_id = json!({"ids": {"values": [input.doc_id]}});
    let found = scope.search(json!({"size": 2, "query": by_id})).await?;
    let hit = match found.at("hits.hits").items() {
        [] if scope.has_no_fields() => return Err(scope.nothing_there()),
        [] => refuse!("no document in `{}` has the id `{}`.", names::short(&input.index), names::short(&input.doc_id)),
        [hit] => hit,
        [first, second, ..] => refuse!(
            "several documents have that id, in `{}` and `{}`. Name one index.",
            first.at("_index").text(),
            second.at("_index").text()
        ),
    };
    let query = match (scope.conditions.as_slice(), scope.during(scope.window)) {
        ([only], None) => only.clone(),
        (conditions, during) => all_of(conditions.iter().cloned().chain(during)),
    };
    let mut request = api::explain(hit.at("_index").text(), input.doc_id.as_str()).body(&json!({"query": query}));
    if let Some(routing) = hit.find("_routing") {
        request = request.routing(routing.text());
    }
    let reply = context.datum(request).await?;
    let conditions = match context.logs.is_profile {
        true => Vec::new(),
        false => conditions(&mut scope, &query, by_id, hit.at("_source")).await?,
    };
    Ok(scope.conclude(Explanation { reply, conditions }))
}

/// Each condition on its own, beside what the event holds in that field.
async fn conditions(
    scope: &mut Scope<'_>,
    query: &serde_json::Value,
    by_id: serde_json::Value,
    source: &Datum,
) -> Result<Vec<Datum>, Failure> {
    let body = [("query".to_owned(), query.clone())].into_iter().collect();
    let inspection = Inspection::new(scope.context, scope.index, &body);
    inspection.slips().await.into_iter().for_each(|slip| scope.note(slip));
    let mut clauses = inspection.clauses;
    clauses.retain(|clause| !clause.query.is_null() && clause.field != "*");
    clauses.truncate(MOST_CONDITIONS);
    let counts = scope.count_each(by_id, clauses.iter().map(|clause| clause.query.clone()).collect()).await?;
    let rows = clauses.iter().zip(counts).map(|(clause, count)| {
        let parent = clause.field.rsplit_once('.').map(|(parent, _)| source.at(parent));
        let value = source.find(&clause.field).or(parent.filter(|value| value.members().is_empty()));
        record! {
            "condition" => clause.query["query_string"]["query"].as_str().unwrap_or("the time range"),
            "holds" => count > 0,
            "negated" => clause.negated.then_some(true),
            "type" => scope.fields.get(&clause.field).map_or("no such field".to_owned(), super::column::types),
            "value" => value,
        }
    });
    Ok(rows.collect())
}

/// The cluster's tree as rows, without the arithmetic of each term's score.
fn flatten(node: &Datum, depth: usize, rows: &mut Vec<Datum>) {
    let description = node.at("description").text();
    rows.push(record! {"depth" => depth, "score" => node.at("value").number(), "reason" => description});
    if !description.starts_with("weight(") {
        node.at("details").items().iter().for_each(|detail| flatten(detail, depth + 1, rows));
    }
}

impl Findings for Explanation {
    fn lean(self) -> Answer {
        let mut reasons = Vec::new();
        flatten(self.reply.at("explanation"), 0, &mut reasons);
        Answer::new()
            .fact("matched", self.reply.at("matched"))
            .fact("index", self.reply.at("_index"))
            .table("conditions", self.conditions)
            .part(Part::table("explanation", reasons).expendable())
    }

    fn keyed(self) -> Answer {
        Answer::new().facts(self.reply)
    }
}
