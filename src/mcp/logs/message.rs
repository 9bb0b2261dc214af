//! Which field holds the message: the one that was named, one of a usual name, or the wordiest.

use std::collections::BTreeMap;

use serde_json::json;

use super::roles;
use super::sample::leaves;
use super::scope::Scope;
use crate::mcp::failure::Failure;
use crate::mcp::names;

const SAMPLE: usize = 50;
/// Values with fewer words than this on average are names, and not prose.
const LEAST_WORDS: usize = 3;

impl Scope<'_> {
    /// Where the documents hold the message. A sub-field is not in them, so it stands for its parent.
    pub async fn message_field(&mut self, asked: Option<&str>) -> Result<Option<String>, Failure> {
        let Some(name) = asked else {
            return match roles::message(&self.fields) {
                Some(usual) => Ok(Some(usual.to_owned())),
                None => self.wordiest_field().await,
            };
        };
        self.field(name).await?;
        Ok(Some(self.fields.owner_of(name).unwrap_or(name).to_owned()))
    }

    async fn wordiest_field(&mut self) -> Result<Option<String>, Failure> {
        let reply = self.search(json!({"size": SAMPLE})).await?;
        let mut tally: BTreeMap<String, (usize, usize)> = BTreeMap::new();
        for (path, value) in reply.at("hits.hits").items().iter().flat_map(|hit| leaves(hit.at("_source"))) {
            let (values, words) = tally.entry(path).or_default();
            *values += 1;
            *words += value.text().split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count();
        }
        let mut prose: Vec<_> =
            tally.into_iter().filter(|(_, (values, words))| *words >= values * LEAST_WORDS).collect();
        prose.sort_by_key(|(_, (_, words))| std::cmp::Reverse(*words));
        let prose: Vec<_> = prose.into_iter().map(|(name, _)| name).collect();
        let Some((wordiest, others)) = prose.split_first() else { return Ok(None) };
        let others = match others {
            [] => String::new(),
            others => format!(" `field` picks another: {}.", names::short(&others.join(", "))),
        };
        self.note(format!("Messages are read from `{}`, which has the most words.{others}", names::short(wordiest)));
        Ok(Some(wordiest.clone()))
    }
}
