//! Ranking the catalog against a question: BM25 over the stems of each endpoint's name, paths and summary.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use crate::catalog::ENDPOINTS;
use crate::client::{Effect, Endpoint};

/// How often a word of the name counts, beside one of the summary.
const NAME_WEIGHT: f64 = 2.0;
const PATH_WEIGHT: f64 = 0.5;
/// What a synonym is worth, beside the word that was asked.
const SYNONYM_WEIGHT: f64 = 0.7;
/// Most questions ask to see something, and only reads can be called.
const CHANGE_WEIGHT: f64 = 0.8;
/// BM25's usual constants: how soon repeats stop counting, and how much length does.
const K1: f64 = 1.2;
const B: f64 = 0.75;

/// Built by the first question.
static INDEX: LazyLock<Index> = LazyLock::new(Index::new);

struct Index {
    /// For each stem, its score in each endpoint that has it, by position in the catalog.
    scores: HashMap<String, Vec<(usize, f64)>>,
    synonyms: HashMap<String, Vec<String>>,
}

/// The endpoints that share a word with the question, best first.
pub fn rank(question: &str) -> Vec<&'static Endpoint> {
    let mut totals = vec![0.0; ENDPOINTS.len()];
    for stem in stems(question).collect::<BTreeSet<_>>() {
        let synonyms = INDEX.synonyms.get(&stem).into_iter().flatten().map(|synonym| (synonym, SYNONYM_WEIGHT));
        // A word counts once, in its best form.
        let mut best = vec![0.0_f64; ENDPOINTS.len()];
        for (form, weight) in synonyms.chain([(&stem, 1.0)]) {
            for (position, score) in INDEX.scores.get(form).into_iter().flatten() {
                best[*position] = best[*position].max(weight * score);
            }
        }
        totals.iter_mut().zip(best).for_each(|(total, score)| *total += score);
    }
    let weight = |endpoint: &Endpoint| if endpoint.effect == Effect::Read { 1.0 } else { CHANGE_WEIGHT };
    let mut ranked: Vec<_> =
        ENDPOINTS.iter().zip(totals).map(|(endpoint, total)| (*endpoint, total * weight(endpoint))).collect();
    ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    ranked.into_iter().take_while(|(_, score)| *score > 0.0).map(|(endpoint, _)| endpoint).collect()
}

impl Index {
    fn new() -> Self {
        let counts: Vec<_> = ENDPOINTS.iter().map(|endpoint| weighted_stems(endpoint)).collect();
        let average_length = counts.iter().map(HashMap::len).sum::<usize>() as f64 / counts.len() as f64;
        let mut scores: HashMap<_, Vec<_>> = HashMap::new();
        for (position, counts) in counts.into_iter().enumerate() {
            let damping = K1 * (1.0 - B + B * counts.len() as f64 / average_length);
            for (stem, count) in counts {
                scores.entry(stem).or_default().push((position, count / (count + damping)));
            }
        }
        for holders in scores.values_mut() {
            let rarity = (ENDPOINTS.len() as f64 / holders.len() as f64).ln_1p();
            holders.iter_mut().for_each(|(_, score)| *score *= rarity);
        }

        let mut synonyms: HashMap<_, Vec<_>> = HashMap::new();
        for (asked, meant) in entries(include_str!("synonyms.txt")).filter_map(|line| line.split_once("=>")) {
            stems(asked).for_each(|stem| synonyms.entry(stem).or_default().extend(stems(meant)));
        }
        Self { scores, synonyms }
    }
}

fn weighted_stems(endpoint: &Endpoint) -> HashMap<String, f64> {
    let segments = endpoint.routes.iter().flat_map(|route| route.template.split('/'));
    let path_words: BTreeSet<_> = segments.filter(|segment| !segment.starts_with('{')).collect();
    let texts = [(endpoint.name, NAME_WEIGHT), (endpoint.summary, 1.0)];
    let mut counts = HashMap::new();
    for (text, weight) in texts.into_iter().chain(path_words.into_iter().map(|word| (word, PATH_WEIGHT))) {
        stems(text).for_each(|stem| *counts.entry(stem).or_default() += weight);
    }
    counts
}

fn stems(text: &str) -> impl Iterator<Item = String> {
    static STOP_WORDS: LazyLock<BTreeSet<&str>> =
        LazyLock::new(|| entries(include_str!("stop_words.txt")).flat_map(str::split_whitespace).collect());
    let stemmer = Stemmer::create(Algorithm::English);
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1).map(str::to_lowercase);
    words.filter(|word| !STOP_WORDS.contains(word.as_str())).map(move |word| match word.as_str() {
        // The plurals that no stemmer knows.
        "indices" => "index".to_owned(),
        "aliases" => "alias".to_owned(),
        word => stemmer.stem(word).into_owned(),
    })
}

fn entries(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| !line.starts_with('#'))
}
