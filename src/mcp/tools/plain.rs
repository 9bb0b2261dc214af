//! Tools that are one request and a declared shape.

use std::cmp::Ordering;

use super::Outcome;
use crate::Request;
use crate::client::{Effect, Endpoint};
use crate::curated::{Picks, Rows, Shape};
use crate::mcp::answer::{Answer, Datum, Part};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::{partial, query};
use crate::tools::groups;

pub async fn run(context: &Context<'_>, request: Request, shape: &Shape<'_>) -> Outcome {
    let (endpoint, index) = (request.endpoint(), request.argument("index").map(str::to_owned));
    let reply = match context.datum(request).await {
        Err(failure) => return not_found(&failure, shape.not_found).ok_or(failure),
        Ok(reply) => reply,
    };
    show(context, endpoint, index.as_deref(), reply, shape).await
}

/// The answer in place of an error, where the thing asked for does not exist and a shape has words for that.
pub fn not_found(failure: &Failure, words: Option<&str>) -> Option<Answer> {
    let words = words.filter(|_| failure.status() == Some(404) && failure.missing_index().is_none())?;
    Some(Answer::new().notice(words).fact("found", false))
}

pub async fn show(
    context: &Context<'_>,
    endpoint: &Endpoint,
    index: Option<&str>,
    mut reply: Datum,
    shape: &Shape<'_>,
) -> Outcome {
    if let Some(reasons) = partial::failed_nodes(&reply).filter(|_| endpoint.effect != Effect::Read) {
        refuse!("{reasons}.");
    }
    if groups::CAT.has(endpoint) {
        type_cells(&mut reply);
    }

    let mut answer = Answer::new().notices(partial::notices(&reply)).notices(shape.note);
    answer = answer.notices(query::no_index_reached(context, index, &reply).await);
    if let Some(narrow) = shape.narrow {
        answer = answer.after_cut(narrow);
    }
    Ok(match &shape.rows {
        None if shape.fields.is_empty() && matches!(reply, Datum::List(_)) => {
            answer.and(table(&reply, &Rows::default()))
        }
        None if shape.fields.is_empty() => answer.facts(reply),
        None => answer.facts(pick(&reply, shape.fields)),
        Some(rows) => answer.facts(pick(&reply, shape.fields)).and(table(&reply, rows)),
    })
}

fn pick(datum: &Datum, picks: Picks) -> Datum {
    Datum::record(picks.iter().map(|(name, path)| (*name, datum.at(path).clone())))
}

/// The `cat` endpoints send every number as a string.
pub fn type_cells(datum: &mut Datum) {
    match datum {
        Datum::List(rows) => rows.iter_mut().for_each(type_cells),
        Datum::Object(cells) => cells.iter_mut().for_each(|(_, cell)| type_cells(cell)),
        Datum::Text(text) => *datum = Datum::from_cell(text),
        _ => {}
    }
}

fn table(reply: &Datum, shape: &Rows) -> Answer {
    let source = shape.path.map_or(reply, |path| reply.at(path));
    let cells = |row: &Datum| if shape.columns.is_empty() { row.clone() } else { pick(row, shape.columns) };
    let keyed = source.members().iter().map(|(key, row)| {
        let key = (shape.key.unwrap_or("key").into(), key.into());
        let cells = match cells(row) {
            Datum::Object(cells) => cells,
            value => vec![("value".into(), value)],
        };
        Datum::Object([key].into_iter().chain(cells).collect())
    });
    let mut rows: Vec<_> = source.items().iter().map(cells).chain(keyed).collect();
    if let Some(column) = shape.sort {
        rows.sort_by(|a, b| order(a.at(column), b.at(column)));
    }
    let name = shape.path.and_then(|path| path.rsplit('.').next()).unwrap_or("rows");
    Answer::new()
        .notices(rows.is_empty().then(|| shape.empty.unwrap_or("There are none.")))
        .part(Part::table(name, rows))
}

/// Numbers by their value, and then the rest as text.
fn order(a: &Datum, b: &Datum) -> Ordering {
    let value = |cell: &Datum| match cell {
        Datum::Number(digits) => digits.parse().unwrap_or(f64::INFINITY),
        _ => f64::INFINITY,
    };
    value(a).total_cmp(&value(b)).then_with(|| a.text().cmp(b.text()))
}
