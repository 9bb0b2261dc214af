//! The way of one call from its name to its rendered answer.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;

use super::answer::{Answer, Format, clip_to_bytes};
use super::audit::{AuditLog, Outcome, Record};
use super::caller::Caller;
use super::config::Config;
use super::context::Context;
use super::failure::{Failure, refuse};
use super::menu::{Entry, Menu, Work};
use super::prompts::Prompts;
use super::skills::Rights;
use super::{names, profile, query};
use crate::client::Effect;
use crate::curated::Object;
use crate::tools::{self, SETS};

const HOW_TO_READ: &str = "Lines that start with ! are notices: read them before trusting the rest. \
    A table has one header, then a row a line with cells separated by spaces; - is a missing value, \
    `all:` gives what every row shares, and `legend:` the value that a cell such as $1 stands for. \
    a{1..3} stands for a1, a2 and a3, and a.{b c} for a.b and a.c.";

const HOW_TO_READ_PROFILE: &str = "They only read. Read an answer's `warning` or `_warning` before trusting the rest.";

/// Asking works on every kind of file system, where being told does not.
const LOOK_AT_SKILLS_EVERY: Duration = Duration::from_secs(1);
const RIGHTS_PATIENCE: Duration = Duration::from_secs(5);

pub struct Toolbox {
    config: Config,
    menu: watch::Sender<Arc<Menu>>,
    audit: AuditLog,
}

/// A successful call, within the budget.
pub struct Success {
    pub text: String,
    pub structured: Option<Value>,
    bytes: usize,
}

impl Toolbox {
    pub fn new(config: Config, audit: AuditLog) -> Self {
        Self { menu: watch::Sender::new(Menu::new(&config.gates, &config.library).into()), config, audit }
    }

    /// The tools as they are now.
    pub fn menu(&self) -> Arc<Menu> {
        self.menu.borrow().clone()
    }

    pub fn menu_can_change(&self) -> bool {
        self.config.library.can_change()
    }

    pub fn menu_changes(&self) -> watch::Receiver<Arc<Menu>> {
        self.menu.subscribe()
    }

    /// Keeps the menu in step with the folders of skills, if there are any.
    pub fn follow_skills(self: &Arc<Self>) {
        if !self.menu_can_change() {
            return;
        }
        let (toolbox, mut library) = (self.clone(), self.config.library.clone());
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(LOOK_AT_SKILLS_EVERY);
                if library.refresh() {
                    toolbox.menu.send_replace(Menu::new(&toolbox.config.gates, &library).into());
                }
            }
        });
    }

    /// What the cluster says of a caller's right to the skills on a menu.
    pub async fn rights(&self, caller: &Caller, menu: &Menu) -> Rights {
        let skills: Vec<_> = menu.entries().iter().filter_map(Entry::skill).collect();
        let record = AuditLog::Off.begin(&caller.name, None);
        let context = Context::new(caller, &record, Effect::Read, self.config.budget);
        tokio::time::timeout(RIGHTS_PATIENCE, Rights::ask(&context, &skills)).await.unwrap_or_default()
    }

    /// Nothing while no set that they use is on.
    pub fn prompts(&self) -> Option<&Prompts> {
        let is_on = |set| self.config.gates.why_set_is_off(set).is_none();
        (is_on(&tools::LOGS) || is_on(&tools::OPENSEARCH)).then_some(&self.config.prompts)
    }

    pub fn audit(&self) -> &AuditLog {
        &self.audit
    }

    /// Whoever started the server, with the credentials that it was given.
    pub fn operator(&self) -> Caller {
        Caller::new("local", self.config.client.clone())
    }

    pub fn title(&self) -> String {
        let label = self.config.label.as_ref().map(|label| format!(" — {label}"));
        let product = if self.config.logs.is_profile { "OpenSearch" } else { "Elasticsearch 7.x" };
        format!("{product}{}", label.unwrap_or_default())
    }

    pub fn instructions(&self) -> String {
        let how = if self.config.logs.is_profile { HOW_TO_READ_PROFILE } else { HOW_TO_READ };
        let mut text = format!("Tools for one cluster: {}. {how}", self.title());
        for set in SETS.iter().filter(|set| self.config.gates.replacement(set).is_none()) {
            if let Some(reason) = self.config.gates.why_set_is_off(set) {
                text += &format!("\nThe {} set is off ({reason}): {}", set.name, set.description);
            }
        }
        if self.menu().entries().iter().all(|entry| entry.skill().is_none()) && !self.menu_can_change() {
            text += "\nThe skills set is off (it needs ES_SKILLS): Saved questions as tools.";
        }
        text
    }

    /// Runs a tool. A failure is the text to show, which is within the budget too.
    pub async fn call(&self, caller: &Caller, name: &str, arguments: Object) -> Result<Success, String> {
        let (menu, record) = (self.menu(), self.audit.begin(&caller.name, Some(name)));
        let outcome = async {
            let entry = self.find(&menu, name)?;
            self.render(entry, self.run(caller, &record, entry, arguments).await?)
        };
        match outcome.await {
            Ok(success) => {
                record.end(Outcome::Ok, success.bytes);
                Ok(success)
            }
            Err(failure) => {
                let message = format!("Error: {failure}");
                let message = if self.config.logs.is_profile { profile::reword(&message) } else { message };
                let message = clip_to_bytes(message, self.config.budget);
                record.end(Outcome::of(&failure), message.len());
                Err(message)
            }
        }
    }

    fn find<'m>(&self, menu: &'m Menu, name: &str) -> Result<&'m Entry, Failure> {
        if let Some(entry) = menu.entries().iter().find(|entry| entry.name == name) {
            return Ok(entry);
        }
        match menu.why_off(name, &self.config.gates) {
            Some(reason) => refuse!("`{name}` is off on this server: {reason}."),
            None => refuse!(
                "no tool is named `{}`.{}",
                names::short(name),
                names::did_you_mean(name, menu.entries().iter().map(|entry| &*entry.name))
            ),
        }
    }

    async fn run(
        &self,
        caller: &Caller,
        record: &Record<'_>,
        entry: &Entry,
        arguments: Object,
    ) -> Result<Answer, Failure> {
        let arguments = entry.signature.read(arguments)?;
        let mut context = Context::new(
            caller,
            record,
            entry.work.worst_effect().min(self.config.gates.ceiling()),
            self.config.budget,
        );
        context.logs.clone_from(&self.config.logs);
        context.knowledge = self.config.knowledge.as_ref();
        // A skill's author lists patterns for many clusters, and most match nothing on this one.
        let index =
            arguments.get("index").or(arguments.get("sourceIndex")).filter(|_| matches!(entry.work, Work::Curated(_)));
        let index = index.and_then(|index| index.as_str()).unwrap_or_default().to_owned();
        let started = match &entry.work {
            Work::Curated(tool) => {
                tools::start(&context, tool, arguments.into()).map_err(|error| Failure::new(error.to_string()))?
            }
            Work::Skill(skill) => Box::pin(skill.run(&context, arguments)),
        };
        match started.await {
            Err(failure) => match failure.missing_index() {
                Some(index) => refuse!("{}", query::no_index(&context, index).await),
                None => Err(failure),
            },
            Ok(answer) => Ok(answer.notices(query::idle_patterns(&context, &index).await)),
        }
    }

    fn render(&self, entry: &Entry, answer: Answer) -> Result<Success, Failure> {
        let Config { format, budget, .. } = self.config;
        let (format, answer) = match entry.warning_key {
            Some(key) => (Format::Keyed(key), answer.reworded(profile::reword).apart_from(key)),
            None => (format, answer.apart_from("notices")),
        };
        let Some(rendered) = answer.render(format, entry.output_schema.is_some(), budget) else {
            refuse!("the call succeeded, but not even a cut answer fits in ES_MAX_RESULT_BYTES ({budget}).")
        };
        let bytes = rendered.text.len() + rendered.structured.as_ref().map_or(0, String::len);
        let structured = rendered.structured.map(|json| serde_json::from_str(&json)).transpose();
        Ok(Success {
            bytes,
            text: rendered.text,
            structured: structured.map_err(|error| Failure::new(format!("the answer is no valid JSON: {error}")))?,
        })
    }
}
