//! From a file's text to a skill that is known to be sound.

use super::Skill;
use super::format::{File, Mistake, Text};
use super::params::Param;
use super::scope::Scope;
use super::step::{self, Step};
use crate::client::Effect;
use crate::mcp::names;
use crate::tools::TOOLS;

/// Hosts put the server's name before it, and model APIs take 64 characters.
const LONGEST_NAME: usize = 40;
/// Hosts cut a description here.
const LONGEST_DESCRIPTION: usize = 2048;
const MOST_STEPS: usize = 32;
const MOST_PARAMS: usize = 64;

/// `taken` gives the file of an earlier skill with the same name.
pub fn skill(text: &str, taken: impl Fn(&str) -> Option<String>) -> Result<Skill, Mistake> {
    let file = File::parse(text)?;
    check_head(&file, taken)?;
    let mut changes = false;
    for written in &file.steps {
        changes |= step::endpoint(&written.endpoint)?.effect > Effect::Read;
    }

    let (mut params, mut places) = (Vec::<Param>::new(), Vec::new());
    for (name, written) in file.params.0 {
        if let Some(twin) = params.iter().find(|param| names::same_but_for_case(&param.name, name.get_ref())) {
            return Err(Mistake::at(&name, format!("a caller cannot tell this parameter from `{}`", twin.name)));
        }
        params.push(Param::new(&name, written)?);
        places.push(name);
    }
    let mut steps = Vec::new();
    for written in file.steps {
        let scope = Scope { text, params: &params, earlier: &steps, changes };
        steps.push(Step::new(written, &scope)?);
    }
    let used: Vec<_> = steps.iter().flat_map(Step::slots).filter_map(|slot| slot.source.param()).collect();
    if let Some(unused) = places.iter().find(|name| !used.contains(&name.get_ref().as_str())) {
        return Err(Mistake::at(unused, format!("no step uses the parameter `{}`", unused.get_ref())));
    }
    if !steps.iter().any(|step| step.show) {
        return Err(Mistake::at(&file.name, "every step has show = false, so there would be no answer"));
    }

    let name = file.name.into_inner();
    Ok(Skill {
        title: file.title.filter(|title| !title.trim().is_empty()).unwrap_or_else(|| name.clone()),
        name,
        description: file.description.get_ref().trim().to_owned(),
        version: file.version.into_inner(),
        tags: file.tags,
        effect: steps.iter().map(|step| step.effect).max().unwrap_or(Effect::Read),
        params,
        steps,
    })
}

fn check_head(file: &File, taken: impl Fn(&str) -> Option<String>) -> Result<(), Mistake> {
    let name = file.name.get_ref();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
    let length = |text: &Text| text.get_ref().trim().chars().count();
    let (place, problem) = if !is_plain || !(1..=LONGEST_NAME).contains(&name.len()) {
        (&file.name, format!("a name is 1 to {LONGEST_NAME} letters, digits, _ or -"))
    } else if let Some(tool) = TOOLS.iter().find(|tool| names::same_but_for_case(tool.name, name)) {
        (&file.name, format!("`{}` is the name of a built-in tool", tool.name))
    } else if let Some(other) = taken(name) {
        (&file.name, format!("the name `{name}` is taken by {other}"))
    } else if length(&file.version) == 0 {
        (&file.version, "the version is empty".to_owned())
    } else if !(1..=LONGEST_DESCRIPTION).contains(&length(&file.description)) {
        (&file.description, format!("a description has 1 to {LONGEST_DESCRIPTION} characters"))
    } else if !(1..=MOST_STEPS).contains(&file.steps.len()) || file.params.0.len() > MOST_PARAMS {
        (&file.name, format!("a skill has 1 to {MOST_STEPS} steps, and at most {MOST_PARAMS} parameters"))
    } else {
        return Ok(());
    };
    Err(Mistake::at(place, problem))
}
