//! Ready-made investigations. Their words are in `prompts.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::answer::Datum;
use super::failure::{Failure, refuse};
use super::menu::Menu;
use super::names;
use crate::client::Variables;
use crate::curated::Object;

type Words = BTreeMap<String, String>;

static BOOK: LazyLock<Book> =
    LazyLock::new(|| toml::from_str(include_str!("prompts.toml")).expect("the tests read the same text"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Book {
    /// For each schema, the field that plays each part.
    fields: BTreeMap<String, Words>,
    severe: Words,
    /// What each argument means.
    arguments: Words,
    prompts: Vec<Prompt>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prompt {
    pub name: String,
    pub title: String,
    pub description: String,
    arguments: Vec<String>,
    opening: String,
    closing: String,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    tools: Vec<String>,
    text: String,
}

/// The prompts of one server, with the field names that it was given.
pub struct Prompts {
    schema: &'static str,
    own_fields: Words,
}

impl Prompts {
    pub fn read(variables: &Variables, is_profile: bool) -> crate::Result<Self> {
        let mut prompts = Self { schema: if is_profile { "wazuh" } else { "ecs" }, own_fields: Words::new() };
        let Some(list) = variables.get("ES_PROMPT_FIELDS")? else { return Ok(prompts) };
        let known = prompts.fields();
        for pair in list.value.split(',').filter(|pair| !pair.trim().is_empty()) {
            match pair.split_once('=').map(|(part, field)| (part.trim().to_lowercase(), field.trim())) {
                Some((part, field)) if known.contains_key(&part) && !field.is_empty() => {
                    prompts.own_fields.insert(part, field.to_owned());
                }
                _ => {
                    let parts = known.into_keys().collect::<Vec<_>>().join(", ");
                    return Err(list.invalid(format!("{:?} is not PART=FIELD with one of {parts}", pair.trim())));
                }
            }
        }
        Ok(prompts)
    }

    /// Those that have a step whose tool is on.
    pub fn offered(&self, menu: &Menu) -> impl Iterator<Item = &'static Prompt> {
        BOOK.prompts.iter().filter(|prompt| prompt.steps.iter().any(|step| step.tool(menu).is_some()))
    }

    pub fn text(&self, menu: &Menu, name: &str, given: &Object) -> Result<String, Failure> {
        let Some(prompt) = self.offered(menu).find(|prompt| prompt.name == name) else {
            let hint = names::did_you_mean(name, self.offered(menu).map(|prompt| prompt.name.as_str()));
            refuse!("no prompt is named `{}`.{hint}", names::short(name))
        };
        let mut words = self.fields();
        for argument in &prompt.arguments {
            let value = given.iter().find(|(name, _)| names::same_but_for_case(name, argument));
            match value.map(|(_, value)| Datum::from(value)).unwrap_or_default().text().trim() {
                "" => refuse!("`{argument}` is required. The arguments are: {}.", prompt.arguments.join(", ")),
                // These quotes suit both JSON and Lucene.
                value => words.insert(argument.clone(), Value::from(value).to_string()),
            };
        }
        let mut text = fill(&prompt.opening, &words) + "\n";
        for (number, (step, tool)) in (1..).zip(prompt.steps.iter().filter_map(|step| Some((step, step.tool(menu)?)))) {
            words.insert("tool".to_owned(), tool.to_owned());
            text += &format!("\n{number}. {}", fill(&step.text, &words));
        }
        Ok(format!("{text}\n\n{}", prompt.closing))
    }

    fn fields(&self) -> Words {
        let mut fields = BOOK.fields[self.schema].clone();
        fields.insert("severe".to_owned(), BOOK.severe[self.schema].clone());
        fields.extend(self.own_fields.clone());
        fields
    }
}

impl Prompt {
    /// Each argument with its meaning. All are required.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, &str)> {
        self.arguments.iter().map(|name| (name.as_str(), BOOK.arguments[name].as_str()))
    }
}

impl Step {
    fn tool(&self, menu: &Menu) -> Option<&str> {
        self.tools.iter().map(String::as_str).find(|tool| menu.entries().iter().any(|entry| entry.name == *tool))
    }
}

/// One pass, so that braces in a value stay as they are.
fn fill(template: &str, words: &Words) -> String {
    let pieces = template.split(['{', '}']).enumerate();
    pieces.map(|(at, piece)| if at % 2 == 0 { piece } else { &words[piece] }).collect()
}

#[cfg(test)]
mod tests {
    use super::BOOK;
    use crate::tools::TOOLS;

    #[test]
    fn every_step_names_tools_that_exist() {
        for name in BOOK.prompts.iter().flat_map(|prompt| &prompt.steps).flat_map(|step| &step.tools) {
            assert!(TOOLS.iter().any(|tool| tool.name == name), "{name}");
        }
    }
}
