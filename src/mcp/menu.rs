//! The tools that are on.

use std::borrow::Cow;
use std::sync::Arc;

use super::arguments::Signature;
use super::gates::Gates;
use crate::client::Effect;
use crate::curated::{Object, Tool};
use crate::tools::TOOLS;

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
    pub work: Work,
}

/// What runs when a tool is called.
pub enum Work {
    Curated(&'static Tool),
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
            work: Work::Curated(tool),
        };
        Self(TOOLS.iter().filter(|tool| gates.why_tool_is_off(tool).is_none()).map(entry).collect())
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0
    }
}

impl Work {
    /// The worst that it does with every set on.
    pub fn worst_effect(&self) -> Effect {
        match self {
            Self::Curated(tool) => tool.unguarded_effect,
        }
    }
}
