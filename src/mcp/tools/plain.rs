//! Tools that are one request and a declared shape.

use super::Outcome;
use crate::Request;
use crate::client::Effect;
use crate::curated::{Picks, Rows, Shape};
use crate::mcp::answer::{Answer, Datum, Part};
use crate::mcp::context::Context;
use crate::mcp::failure::refuse;
use crate::mcp::{partial, query, secrets};

pub async fn run(context: &Context<'_>, request: Request, shape: &Shape) -> Outcome {
    let is_cat = request.endpoint().name.starts_with("cat.");
    let is_change = request.endpoint().effect != Effect::Read;
    let index = request.argument("index").map(str::to_owned);
    let mut reply = match (context.datum(request).await, shape.not_found) {
        (Err(failure), Some(not_found)) if failure.status() == Some(404) && failure.missing_index().is_none() => {
            return Ok(Answer::new().notice(not_found).fact("found", false));
        }
        (reply, _) => reply?,
    };
    if let Some(reasons) = partial::failed_nodes(&reply).filter(|_| is_change) {
        refuse!("{reasons}.");
    }
    if shape.mask_secrets {
        secrets::mask(&mut reply);
    }
    if is_cat {
        type_cells(&mut reply);
    }

    let mut answer = Answer::new().notices(partial::notices(&reply)).notices(shape.note);
    if let Some(index) = index.filter(|_| reply.at("_shards.total").count() == Some(0) && reply.find("_id").is_none()) {
        answer = answer.notice(query::no_index(context, &index).await);
    }
    if let Some(narrow) = shape.narrow {
        answer = answer.after_cut(narrow);
    }
    Ok(match &shape.rows {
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
        Datum::Object([key].into_iter().chain(cells(row).into_members()).collect())
    });
    let mut rows: Vec<_> = source.items().iter().map(cells).chain(keyed).collect();
    if let Some(column) = shape.sort {
        rows.sort_by(|a, b| a.at(column).text().cmp(b.at(column).text()));
    }
    let name = shape.path.and_then(|path| path.rsplit('.').next()).unwrap_or("rows");
    Answer::new()
        .notices(rows.is_empty().then(|| shape.empty.unwrap_or("There are none.")))
        .part(Part::table(name, rows))
}
