//! nDCG@10 on a collection with relevance judgements.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use super::program::{Hit, Program, search};

#[derive(Deserialize)]
struct Query {
    query: String,
    relevant: HashSet<String>,
}

pub fn run(program: Program, folder: &Path) -> Result<()> {
    let queries = std::fs::read_to_string(folder.join("queries.jsonl"))?;
    let queries = serde_json::Deserializer::from_str(queries.trim_start_matches('\u{feff}')).into_iter();
    let mut queries: Vec<Query> = queries.collect::<Result<_, _>>()?;
    queries.retain(|query| !query.relevant.is_empty());
    program.ingest(&folder.join("documents.jsonl"))?;

    for (label, program) in [("no model", program.without_model()), ("as configured", program)] {
        let (mut session, mut scores, mut notices) = (program.serve()?, Vec::new(), BTreeSet::new());
        for query in &queries {
            let answer = search(&mut session, &query.query)?;
            scores.push(ndcg(&answer.results, &query.relevant));
            notices.extend(answer.notices);
        }
        let mean = |first, step| {
            let part = scores.iter().skip(first).step_by(step);
            part.clone().sum::<f64>() / part.count() as f64
        };
        let (all, odd, even) = (mean(0, 1), mean(0, 2), mean(1, 2));
        println!("{label}: nDCG@10 {all:.4} on {} queries (odd lines {odd:.4}, even lines {even:.4})", scores.len());
        notices.iter().for_each(|notice| println!("    ! {notice}"));
    }
    Ok(())
}

/// Gains are 0 or 1. A document's second passage takes a place and gains nothing.
fn ndcg(results: &[Hit], relevant: &HashSet<String>) -> f64 {
    let (discount, mut seen) = (|place: usize| (place as f64 + 2.0).log2().recip(), HashSet::new());
    let gains =
        results.iter().enumerate().filter(|(_, hit)| relevant.contains(&hit.doc_id) && seen.insert(&hit.doc_id));
    gains.map(|(place, _)| discount(place)).sum::<f64>() / (0..relevant.len().min(10)).map(discount).sum::<f64>()
}
