//! From the signals to one order. A score is the sum of their shares.

use std::collections::HashMap;

use super::retrieve::POOL;
use crate::mcp::knowledge::collection::Passage;
use crate::mcp::knowledge::fields::Role;
use crate::mcp::knowledge::version::Version;

/// What each flag adds, as a part of the passage's relevance. They reorder near ties and rescue nothing.
pub const QUALITY_FLAGS: [(&str, f64); 5] =
    [("official", 0.15), ("accepted", 0.15), ("vendor_staff", 0.1), ("top_voted", 0.1), ("expert", 0.05)];
const MOST_FROM_FLAGS: f64 = 0.3;
const FROM_VERSION: f64 = 0.4;
const MEANING_WEIGHT: f64 = 0.4;
const FEEDBACK_WEIGHT: f64 = 0.65;
/// What each further passage of a document keeps of its score.
const REPEAT_FACTOR: f64 = 0.5;
const MOST_PER_DOCUMENT: usize = 3;

#[derive(Default)]
pub struct Shares {
    keyword: f64,
    meaning: f64,
    feedback: f64,
    flags: f64,
    pub version: f64,
    repeat: f64,
}

pub struct Candidate {
    pub passage: Passage,
    pub shares: Shares,
}

/// Candidates, best first.
pub struct Ranking(Vec<Candidate>);

impl Shares {
    pub fn named(&self) -> [(&'static str, f64); 6] {
        let Self { keyword, meaning, feedback, flags, version, repeat } = *self;
        [
            ("keyword", keyword),
            ("meaning", meaning),
            ("feedback", feedback),
            ("flags", flags),
            ("version", version),
            ("repeat", repeat),
        ]
    }

    pub fn total(&self) -> f64 {
        self.named().iter().map(|(_, share)| share).sum()
    }
}

impl Ranking {
    /// Fuses by score and not by rank, so that a clear winner on one side stays one.
    pub fn fuse(by_keyword: Vec<Passage>, by_meaning: Vec<Passage>) -> Self {
        let meaning_weight = match (by_keyword.is_empty(), by_meaning.is_empty()) {
            (true, _) => 1.0,
            (_, true) => 0.0,
            _ => MEANING_WEIGHT,
        };
        // No passage scores 0 by meaning, so there the worst one marks what unrelated looks like.
        let keyword_floor = if by_keyword.len() < POOL { 0.0 } else { lowest(&by_keyword) };
        let meaning_floor = lowest(&by_meaning);
        let mut candidates = Vec::new();
        for (passage, score) in scaled(by_keyword, keyword_floor) {
            candidates.push(Candidate {
                passage,
                shares: Shares { keyword: score * (1.0 - meaning_weight), ..Shares::default() },
            });
        }
        for (passage, score) in scaled(by_meaning, meaning_floor) {
            let meaning = score * meaning_weight;
            match candidates.iter_mut().find(|known| known.passage.id == passage.id) {
                Some(known) => known.shares.meaning = meaning,
                None => candidates.push(Candidate { passage, shares: Shares { meaning, ..Shares::default() } }),
            }
        }
        let mut ranking = Self(candidates);
        ranking.sort();
        ranking
    }

    pub fn candidates(&self) -> &[Candidate] {
        &self.0
    }

    pub fn has_meaning(&self) -> bool {
        self.0.iter().any(|candidate| candidate.shares.meaning > 0.0)
    }

    pub fn add_feedback(&mut self, by_words: Vec<Passage>, by_vectors: Vec<Passage>) {
        let kinds = if by_vectors.is_empty() { 1.0 } else { 2.0 };
        let (floor, mut likeness) = (lowest(&by_vectors), HashMap::<String, f64>::new());
        for (passage, score) in scaled(by_words, 0.0).chain(scaled(by_vectors, floor)) {
            *likeness.entry(passage.id).or_default() += score / kinds;
        }
        let leader = self.0.first().map_or(0.0, |first| first.shares.total());
        for (place, Candidate { passage, shares }) in self.0.iter_mut().enumerate() {
            // The best passage counts as fully like itself, however short it is, so feedback never unseats it.
            let likeness = if place == 0 { 1.0 } else { likeness.get(&passage.id).copied().unwrap_or(0.0) };
            shares.keyword *= 1.0 - FEEDBACK_WEIGHT;
            shares.meaning *= 1.0 - FEEDBACK_WEIGHT;
            shares.feedback = FEEDBACK_WEIGHT * leader * likeness;
        }
    }

    /// Weighs quality and version, and takes the best from many documents.
    pub fn choose(mut self, version: Option<&Version>, limit: usize) -> Vec<Candidate> {
        for Candidate { passage, shares } in &mut self.0 {
            let relevance = shares.total();
            let has = |flag: &str| passage.list(Role::Flags).any(|own| own.eq_ignore_ascii_case(flag));
            let quality: f64 = QUALITY_FLAGS.iter().filter(|(flag, _)| has(flag)).map(|(_, weight)| weight).sum();
            shares.flags = relevance * quality.min(MOST_FROM_FLAGS);
            if version.is_some_and(|version| passage.list(Role::Versions).any(|own| version.matches(own))) {
                shares.version = relevance * FROM_VERSION;
            }
        }
        self.sort();
        let mut taken: HashMap<String, usize> = HashMap::new();
        self.0.retain_mut(|Candidate { passage, shares }| {
            let earlier = taken.entry(passage.doc_id().to_owned()).or_default();
            shares.repeat = shares.total() * (REPEAT_FACTOR.powi(*earlier as i32) - 1.0);
            *earlier += 1;
            *earlier <= limit.div_ceil(2).min(MOST_PER_DOCUMENT)
        });
        self.sort();
        self.0.truncate(limit);
        self.0
    }

    fn sort(&mut self) {
        self.0.sort_by(|a, b| {
            b.shares.total().total_cmp(&a.shares.total()).then_with(|| a.passage.id.cmp(&b.passage.id))
        });
    }
}

fn lowest(passages: &[Passage]) -> f64 {
    passages.iter().map(|passage| passage.score).fold(f64::INFINITY, f64::min)
}

fn highest(passages: &[Passage]) -> f64 {
    passages.iter().map(|passage| passage.score).fold(0.0, f64::max)
}

/// Scores from just above 0 at the floor to 1. The margin keeps a tiny spread from being blown up.
fn scaled(passages: Vec<Passage>, floor: f64) -> impl Iterator<Item = (Passage, f64)> {
    let best = highest(&passages);
    let floor = (floor - 0.01 * best).max(0.0);
    passages.into_iter().map(move |passage| {
        let score = if best > floor { (passage.score - floor) / (best - floor) } else { 1.0 };
        (passage, score)
    })
}
