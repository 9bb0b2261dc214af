//! The tools that are on, and the way of one call from its name to its rendered answer.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use super::answer::{Answer, clip_to_bytes};
use super::arguments::Signature;
use super::config::Config;
use super::context::Context;
use super::failure::{Failure, refuse};
use super::fields::FieldCache;
use super::gates::Gates;
use super::{names, query};
use crate::client::Effect;
use crate::curated::{Object, Tool};
use crate::tools::{self, SETS, TOOLS};

const HOW_TO_READ: &str = "Lines that start with ! are notices: read them before trusting the rest. \
    A table has one header, then a row a line with cells separated by spaces; - is a missing value, \
    and `all:` gives what every row shares. a{1..3} stands for a1, a2 and a3, and a.{b c} for a.b and a.c.";

/// The tools that are on.
pub struct Menu(Vec<Entry>);

/// A tool as an assistant sees it.
pub struct Entry {
    pub name: Cow<'static, str>,
    pub title: Cow<'static, str>,
    pub description: Cow<'static, str>,
    pub signature: Signature,
    pub output_schema: Option<Arc<Object>>,
    /// The worst that it can do under the present gates.
    pub effect: Effect,
    pub idempotent: bool,
    tool: &'static Tool,
}

pub struct Toolbox {
    config: Config,
    menu: Menu,
    fields: FieldCache,
}

/// A successful call, within the budget.
pub struct Success {
    pub text: String,
    pub structured: Option<Value>,
}

impl Menu {
    pub fn new(gates: &Gates) -> Self {
        let may_destroy = gates.ceiling() == Effect::Destructive;
        let entry = |tool: &'static Tool| Entry {
            name: tool.name.into(),
            title: tool.title.into(),
            description: tool.description.into(),
            signature: Signature::new((tool.input_schema)()),
            output_schema: tool.output_schema.and_then(|schema| serde_json::from_str(schema).ok()).map(Arc::new),
            effect: if may_destroy || tool.replaces { tool.unguarded_effect } else { tool.effect },
            idempotent: tool.idempotent,
            tool,
        };
        Self(TOOLS.iter().filter(|tool| gates.why_tool_is_off(tool).is_none()).map(entry).collect())
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0
    }
}

impl Toolbox {
    pub fn new(config: Config) -> Self {
        Self { menu: Menu::new(&config.gates), config, fields: FieldCache::default() }
    }

    pub fn menu(&self) -> &Menu {
        &self.menu
    }

    pub fn title(&self) -> String {
        let label = self.config.label.as_ref().map(|label| format!(" — {label}"));
        format!("Elasticsearch 7.x{}", label.unwrap_or_default())
    }

    pub fn instructions(&self) -> String {
        let mut text = format!("Tools for one cluster: {}. {HOW_TO_READ}", self.title());
        for set in SETS {
            if let Some(reason) = self.config.gates.why_set_is_off(set) {
                text += &format!("\nThe {} set is off ({reason}): {}", set.name, set.description);
            }
        }
        text
    }

    /// Runs a tool. A failure is the text to show, which is within the budget too.
    pub async fn call(&self, name: &str, arguments: Object) -> Result<Success, String> {
        let outcome = async {
            let entry = self.find(name)?;
            self.render(entry, &self.run(entry, arguments).await?)
        };
        outcome.await.map_err(|failure| clip_to_bytes(format!("Error: {failure}"), self.config.budget))
    }

    fn find(&self, name: &str) -> Result<&Entry, Failure> {
        if let Some(entry) = self.menu.0.iter().find(|entry| entry.name == name) {
            return Ok(entry);
        }
        match TOOLS.iter().find(|tool| tool.name == name).and_then(|tool| self.config.gates.why_tool_is_off(tool)) {
            Some(reason) => refuse!("`{name}` is off on this server: {reason}."),
            None => refuse!(
                "no tool is named `{}`.{}",
                names::short(name),
                names::did_you_mean(name, self.menu.0.iter().map(|entry| &*entry.name))
            ),
        }
    }

    async fn run(&self, entry: &Entry, arguments: Object) -> Result<Answer, Failure> {
        let arguments = entry.signature.read(arguments)?;
        let context = Context::new(
            &self.config.client,
            &self.fields,
            entry.tool.unguarded_effect.min(self.config.gates.ceiling()),
        );
        let started =
            tools::start(&context, entry.tool, arguments.into()).map_err(|error| Failure::new(error.to_string()))?;
        match started.await {
            Err(failure) => match failure.missing_index() {
                Some(index) => refuse!("{}", query::no_index(&context, index).await),
                None => Err(failure),
            },
            answer => answer,
        }
    }

    fn render(&self, entry: &Entry, answer: &Answer) -> Result<Success, Failure> {
        let Config { format, budget, .. } = self.config;
        let Some(rendered) = answer.render(format, entry.output_schema.is_some(), budget) else {
            refuse!("the call succeeded, but not even a cut answer fits in ES_MAX_RESULT_BYTES ({budget}).")
        };
        let structured = rendered.structured.map(|json| serde_json::from_str(&json)).transpose();
        Ok(Success {
            text: rendered.text,
            structured: structured.map_err(|error| Failure::new(format!("the answer is no valid JSON: {error}")))?,
        })
    }
}
