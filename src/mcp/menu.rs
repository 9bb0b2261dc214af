//! The tools that are on.

use std::borrow::Cow;
use std::sync::Arc;

use super::arguments::Signature;
use super::gates::Gates;
use super::skills::{Library, Skill};
use crate::client::Effect;
use crate::curated::{Object, Tool};
use crate::tools::{LOGS, TOOLS};

pub struct Menu {
    entries: Vec<Entry>,
    /// Every skill, whether it is on or not.
    skills: Vec<Arc<Skill>>,
}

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
    /// Its answers are always JSON, with their notices joined under this key.
    pub warning_key: Option<&'static str>,
    pub work: Work,
}

/// What runs when a tool is called.
pub enum Work {
    Curated(&'static Tool),
    Skill(Arc<Skill>),
}

impl Menu {
    pub fn new(gates: &Gates, library: &Library) -> Self {
        let may_destroy = gates.ceiling() == Effect::Destructive;
        let entry = |tool: &'static Tool| Entry {
            name: tool.name.into(),
            title: tool.title.into(),
            description: match gates.subject(tool) {
                Some(subject) => format!("{} It holds: {subject}", tool.description).into(),
                None => tool.description.into(),
            },
            signature: Signature::new(input_schema(tool, gates)),
            output_schema: tool.output_schema.and_then(|schema| serde_json::from_str(schema).ok()).map(Arc::new),
            effect: if may_destroy || tool.replaces { tool.unguarded_effect } else { tool.effect },
            idempotent: tool.idempotent,
            warning_key: tool.warning_key,
            work: Work::Curated(tool),
        };
        let tools = TOOLS.iter().filter(|tool| gates.why_tool_is_off(tool).is_none()).map(entry);
        let skills = library.skills.iter().filter(|skill| gates.why_skill_is_off(skill).is_none()).map(Entry::of_skill);
        Self { entries: tools.chain(skills).collect(), skills: library.skills.clone() }
    }

    /// Why a tool or skill that exists is not on the menu.
    pub fn why_off(&self, name: &str, gates: &Gates) -> Option<String> {
        match self.skills.iter().find(|skill| skill.name == name) {
            Some(skill) => gates.why_skill_is_off(skill),
            None => gates.why_tool_is_off(TOOLS.iter().find(|tool| tool.name == name)?),
        }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }
}

impl Entry {
    fn of_skill(skill: &Arc<Skill>) -> Self {
        Self {
            name: skill.name.clone().into(),
            title: skill.title.clone().into(),
            description: skill.full_description().into(),
            signature: Signature::new(skill.input_schema()),
            output_schema: None,
            effect: skill.effect,
            idempotent: skill.effect == Effect::Read,
            warning_key: None,
            work: Work::Skill(skill.clone()),
        }
    }

    pub fn skill(&self) -> Option<&Skill> {
        if let Work::Skill(skill) = &self.work { Some(skill) } else { None }
    }
}

fn input_schema(tool: &Tool, gates: &Gates) -> serde_json::Value {
    let mut schema = (tool.input_schema)();
    if let Some(pattern) = gates.log_index.as_deref().filter(|_| tool.set.name == LOGS.name)
        && let Some(index) = schema.pointer_mut("/properties/index")
    {
        index["default"] = pattern.into();
    }
    schema
}

impl Work {
    /// The worst that it does with every set on.
    pub fn worst_effect(&self) -> Effect {
        match self {
            Self::Curated(tool) => tool.unguarded_effect,
            Self::Skill(skill) => skill.effect,
        }
    }
}
