//! `search_knowledge`.
//!
//! `keyword` and `meaning` each retrieve candidates, `rank` fuses and orders them with `feedback`,
//! and only the passages that are shown are read whole.

mod feedback;
mod filters;
mod keyword;
mod meaning;
mod rank;
mod retrieve;
mod snippet;

use futures_util::future::join;

use super::collection::{Collection, Passage};
use super::fields::Role;
use crate::mcp::answer::{Answer, Datum, Part, record, rounded};
use crate::mcp::context::Context;
use crate::mcp::failure::refuse;
use crate::mcp::tools::Outcome;
use crate::tools::SearchKnowledgeInput;
use filters::Filters;
use keyword::Question;
use rank::{Candidate, Ranking};
use retrieve::Retriever;

pub use rank::QUALITY_FLAGS;

/// A whole stack trace fits.
const MAX_QUERY_BYTES: usize = 32 * 1024;
const BYTES_PER_TOKEN: usize = 4;

pub async fn run(context: &Context<'_>, input: SearchKnowledgeInput) -> Outcome {
    if input.query.len() > MAX_QUERY_BYTES {
        refuse!("`query` is longer than {MAX_QUERY_BYTES} bytes. Ask one question, with the error's own line.");
    }
    let collection = Collection::open(context).await?;
    let (question, filters) = (Question::new(&input.query), Filters::new(&collection, &input)?);
    let retriever = Retriever { collection: &collection, filters: &filters, limit: input.limit as usize };
    let by_words = question.query(&collection);
    let (keyword, meaning) = join(
        retriever.candidates(|filter| retrieve::within(&by_words, filter)),
        meaning::retrieve(&retriever, &question),
    )
    .await;
    let (keyword, meaning) = (keyword?, meaning?);

    let mut answer = Answer::new().notices(keyword.notices).notices(meaning.notices).notices(question.notice());
    if keyword.passages.is_empty() && meaning.passages.is_empty() {
        let notice = filters.explain_empty(&collection, &by_words).await?;
        return Ok(answer.notice(notice).part(Part::table("results", []).json_only()));
    }
    if keyword.passages.is_empty() {
        answer = answer
            .notice("No passage has the question's words. These are the nearest in meaning, and may be unrelated.");
    }
    let mut ranking = Ranking::fuse(keyword.passages, meaning.passages);
    if let Err(failure) = feedback::apply(&collection, &mut ranking).await {
        answer = answer.notice(format!("The ranking lacks its feedback step: {failure}"));
    }
    let chosen = ranking.choose(filters.preferred_version(), retriever.limit);
    if filters.preferred_version().is_some() && chosen.iter().all(|candidate| candidate.shares.version <= 0.0) {
        answer = answer.notice("No result is marked with that version; outline lists the versions.");
    }

    let ids: Vec<_> = chosen.iter().map(|candidate| candidate.passage.id.as_str()).collect();
    let found = collection.read(&ids).await?;
    let rows = chosen.iter().filter_map(|candidate| {
        let passage = found.passages.iter().find(|passage| passage.id == candidate.passage.id)?;
        Some(row(passage, candidate, &question, input.explain))
    });
    Ok(answer.part(Part::table("results", rows)).notices(found.notices).after_cut("Lower `limit`, or add a filter."))
}

fn row(passage: &Passage, candidate: &Candidate, question: &Question, explain: bool) -> Datum {
    let (text, shares) = (passage.text(), &candidate.shares);

    let explanation =
        explain.then(|| Datum::record(shares.named().map(|(name, share)| (name, rounded(share, 3).into()))));
    let rest = record! {
        "score" => rounded(shares.total(), 3),
        "explain" => explanation,
        "tokens" => text.len().div_ceil(BYTES_PER_TOKEN),
        "section" => passage.joined(Role::Heading, " > "),
        "snippet" => snippet::best(&text, question.words()),
    };
    let parts = [record! { "chunk_id" => &passage.id }, passage.citation(), rest];
    Datum::Object(parts.into_iter().flat_map(Datum::into_members).collect())
}
