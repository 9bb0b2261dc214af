//! Which tools are on, and the worst that any call may do.

use super::skills::{Library, Skill};
use super::{names, profile};
use crate::Result;
use crate::client::{Effect, Variables};
use crate::curated::{Set, Tool};
use crate::tools::{SETS, TOOLS};

pub struct Gates {
    read_only: bool,
    switched_on: Vec<&'static str>,
    disabled_tools: Vec<String>,
    /// What the logs set reads when a call names no index.
    pub log_index: Option<String>,
    /// What the user says a set's data is about, by the set's name.
    subjects: Vec<(&'static str, String)>,
}

impl Gates {
    pub fn read(variables: &Variables, library: &Library) -> Result<Self> {
        // Ignoring a misspelling of this one would leave writes on.
        let is_misspelt = |name: &&str| {
            name.len() > 9
                && name.starts_with(['E', 'e'])
                && (1..=2).contains(&strsim::damerau_levenshtein(name, "ES_READ_ONLY"))
        };
        if let Some(name) = variables.names().find(is_misspelt) {
            return Err(crate::Error::config(name, "no such variable; did you mean ES_READ_ONLY?"));
        }
        // A switch that can't be read stays off, which is safe. For ES_READ_ONLY it would not be.
        let is_on = |switch: &&str| {
            variables
                .switch(switch)
                .inspect_err(|error| tracing::warn!("{error}, so it is off"))
                .is_ok_and(|on| on == Some(true))
        };
        let known = || TOOLS.iter().map(|tool| tool.name).chain(library.skills.iter().map(|skill| skill.name.as_str()));
        let mut disabled_tools = Vec::new();
        if let Some(list) = variables.get("ES_DISABLE_TOOLS")? {
            for name in list.value.split(',').map(str::trim).filter(|name| !name.is_empty()) {
                if !known().any(|known| known == name) {
                    return Err(
                        list.invalid(format!("no tool is named `{name}`.{}", names::did_you_mean(name, known())))
                    );
                }
                disabled_tools.push(name.to_owned());
            }
        }
        let on = SETS.iter().filter(|set| !set.takes_value && set.switch.iter().chain(&set.other_switch).any(is_on));
        let mut switched_on: Vec<_> = on.filter_map(|set| set.switch).collect();
        switched_on.extend(profile::is_on(variables)?.then_some(profile::SWITCH));
        let (value, mut subjects) =
            (|name: Option<&str>| name.map_or(Ok(None), |name| variables.get(name)), Vec::new());
        for set in SETS {
            switched_on.extend(value(set.switch.filter(|_| set.takes_value))?.and(set.switch));
            subjects.extend(value(set.subject)?.map(|subject| (set.name, subject.value.trim().to_owned())));
        }
        Ok(Self {
            read_only: variables.switch("ES_READ_ONLY")?.unwrap_or(false),
            switched_on,
            log_index: variables.get("ES_ECS_INDEX_PATTERN")?.map(|pattern| pattern.value.trim().to_owned()),
            disabled_tools,
            subjects,
        })
    }

    /// The worst effect of any set that is on.
    pub fn ceiling(&self) -> Effect {
        SETS.iter().filter(|set| self.why_set_is_off(set).is_none()).map(|set| set.effect).max().unwrap_or(Effect::Read)
    }

    pub fn why_set_is_off(&self, set: &Set) -> Option<String> {
        if self.read_only && set.effect > Effect::Read {
            return Some("ES_READ_ONLY is set".to_owned());
        }
        if let Some(other) = self.replacement(set) {
            return Some(format!("the {} set replaces it", other.name));
        }
        let switch = set.switch.filter(|switch| !self.switched_on.contains(switch))?;
        Some(format!("it needs {switch}{}", if set.takes_value || switch.contains('=') { "" } else { "=true" }))
    }

    /// What the user says a tool's data is about. Only a set's first tool repeats it.
    pub fn subject(&self, tool: &Tool) -> Option<&str> {
        let (set, subject) = self.subjects.iter().find(|(set, _)| *set == tool.set.name)?;
        (TOOLS.iter().find(|first| first.set.name == *set)?.name == tool.name).then_some(subject)
    }

    /// The set that is on in place of this one.
    pub fn replacement(&self, set: &Set) -> Option<&'static Set> {
        SETS.iter().copied().find(|other| other.replaces.contains(&set.name) && self.why_set_is_off(other).is_none())
    }

    pub fn why_tool_is_off(&self, tool: &Tool) -> Option<String> {
        self.why_set_is_off(tool.set).or_else(|| self.why_disabled(tool.name))
    }

    /// A skill needs a set that is on and may do as much.
    pub fn why_skill_is_off(&self, skill: &Skill) -> Option<String> {
        if skill.effect <= self.ceiling() {
            return self.why_disabled(&skill.name);
        }
        let reason = SETS.iter().filter(|set| set.effect >= skill.effect).find_map(|set| self.why_set_is_off(set));
        Some(reason.unwrap_or_else(|| "no set that is on may do as much".to_owned()))
    }

    fn why_disabled(&self, name: &str) -> Option<String> {
        self.disabled_tools.iter().any(|disabled| disabled == name).then(|| "ES_DISABLE_TOOLS names it".to_owned())
    }
}
