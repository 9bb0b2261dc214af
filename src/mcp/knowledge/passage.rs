//! `fetch_passage`.

use serde_json::json;

use super::collection::{Collection, Found, Passage};
use super::fields::Role;
use crate::mcp::answer::{Answer, Part, record};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names;
use crate::mcp::tools::Outcome;
use crate::tools::FetchPassageInput;

/// About 3,000 tokens.
const PAGE: usize = 8;

pub async fn fetch(context: &Context<'_>, input: FetchPassageInput) -> Outcome {
    let collection = Collection::open(context).await?;
    let (mut found, is_whole) = match (&input.chunk_id, &input.doc_id) {
        (Some(id), _) => (collection.read(&[id]).await?, input.whole || input.offset > 0),
        (None, Some(id)) => (by_document(&collection, id).await?, true),
        (None, None) => refuse!("give a chunk_id from search_knowledge, or a doc_id."),
    };
    let Some(anchor) = found.passages.pop() else {
        let id = names::short(input.chunk_id.as_deref().or(input.doc_id.as_deref()).unwrap_or_default());
        refuse!(
            "nothing has the id {id:?}. A chunk_id ends when its passage is edited, so search again. {}",
            found.notices.join(" ")
        )
    };
    let answer = Answer::new().notices(found.notices).facts(anchor.citation());
    let answer = answer.after_cut(format!("get_document on `{}` with field reads a text whole.", collection.index));
    let (Some(doc_field), Some(position_field), Some(position)) =
        (collection.exact(Role::DocId), collection.exact(Role::Position), position(&anchor))
    else {
        let notice = "This collection records no order of passages, so this one comes alone.";
        return Ok(answer.notices(collection.fields.get(Role::DocId).map(|_| notice)).part(table(&[anchor])));
    };

    let range = match is_whole {
        true => json!({"gte": input.offset.min(i32::MAX.into())}),
        false => json!({"gte": position - input.neighbours, "lte": position + input.neighbours}),
    };
    let size = if is_whole { PAGE } else { 2 * input.neighbours as usize + 1 };
    let body = json!({
        "query": {"term": {doc_field: anchor.doc_id()}},
        "post_filter": {"range": {position_field: range}},
        "aggs": {"all": {"value_count": {"field": position_field}}},
        "sort": [{position_field: "asc"}],
        "size": size + 1,
    });
    let mut page = collection.search(body, &[Role::Position, Role::Heading, Role::Text]).await?;
    let positions: Vec<_> = page.passages.iter().filter_map(self::position).collect();
    page.passages.truncate(size + usize::from(!is_whole));
    let rows = table(&page.passages).sequel(move |shown| {
        Answer::new().notices(match positions.get(shown) {
            Some(next) => Some(format!("The document goes on: call again with offset={next}.")),
            None => positions.is_empty().then(|| "`offset` is past the document's end.".to_owned()),
        })
    });
    let count = page.reply.at("aggregations.all.value").count();
    Ok(answer.notices(page.notices).fact("passages_in_document", count).part(rows))
}

/// Any one passage of the document.
async fn by_document(collection: &Collection<'_>, doc_id: &str) -> Result<Found, Failure> {
    let Some(field) = collection.exact(Role::DocId) else { return collection.read(&[doc_id]).await };
    let found = collection.search(json!({"query": {"term": {field: doc_id}}, "size": 1}), &[]).await?;
    match found.passages.first() {
        Some(passage) => collection.read(&[&passage.id]).await,
        None => Ok(found),
    }
}

fn position(passage: &Passage) -> Option<i64> {
    passage.list(Role::Position).next()?.parse::<i32>().ok().map(i64::from)
}

fn table(passages: &[Passage]) -> Part {
    let row = |passage: &Passage| {
        record! {
            "position" => position(passage),
            "chunk_id" => &passage.id,
            "section" => passage.joined(Role::Heading, " > "),
            "text" => passage.text(),
        }
    };
    Part::table("passages", passages.iter().map(row))
}
