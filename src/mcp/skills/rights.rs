//! Which skills a caller may run, as far as the cluster can say. This only tidies the list of
//! tools: the cluster judges every call itself.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Skill;
use super::step::Step;
use super::template::Template;
use crate::api;
use crate::mcp::context::Context;
use crate::mcp::privileges::{self, Granted};

/// What the cluster said of one caller. What it did not say counts as granted.
#[derive(Default)]
pub struct Rights(Granted);

enum Need {
    Cluster(&'static str),
    /// The privilege on any one of the patterns.
    Index(&'static str, Vec<String>),
}

impl Rights {
    pub async fn ask(context: &Context<'_>, skills: &[&Skill]) -> Self {
        let (mut cluster, mut patterns) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for need in skills.iter().flat_map(|skill| needs(skill)) {
            match need {
                Need::Cluster(privilege) => drop(cluster.insert(privilege)),
                Need::Index(privilege, names) => patterns.entry(privilege).or_default().extend(names),
            }
        }
        if cluster.is_empty() && patterns.is_empty() {
            return Self::default();
        }
        let index: Vec<_> =
            patterns.iter().map(|(privilege, names)| json!({"names": names, "privileges": [privilege]})).collect();
        let question = api::security::has_privileges().body(&json!({"cluster": cluster, "index": index}));
        let mut rights: Granted = context.json(question).await.unwrap_or_default();

        // The cluster grants a pattern only whole, and a search is content with some of its indices.
        let partly = rights.index.iter_mut().filter(|(pattern, _)| pattern.contains('*'));
        let unread = partly.filter_map(|(pattern, granted)| Some((pattern, granted.get_mut("read")?)));
        let probes = unread.filter(|(_, may_read)| !**may_read).map(|(pattern, may_read)| async move {
            *may_read = match context.fields_now(pattern, "_id").await {
                Ok(fields) => !fields.indices.is_empty(),
                Err(failure) => failure.status() != Some(403),
            };
        });
        join_all(probes).await;
        Self(rights)
    }

    pub fn allow(&self, skill: &Skill) -> bool {
        let is_granted = |granted: Option<&HashMap<_, _>>, privilege: &str| {
            granted.and_then(|granted| granted.get(privilege)) != Some(&false)
        };
        needs(skill).all(|need| match need {
            Need::Cluster(privilege) => is_granted(Some(&self.0.cluster), privilege),
            Need::Index(privilege, names) => names.iter().any(|name| is_granted(self.0.index.get(name), privilege)),
        })
    }
}

fn needs(skill: &Skill) -> impl Iterator<Item = Need> {
    skill.steps.iter().filter_map(|step| match privileges::on_indices(step.endpoint) {
        Some(privilege) => {
            // Only for reading can the cluster say whether there is any index at all.
            let patterns = named_indices(skill, step).or_else(|| (privilege == "read").then(|| vec!["*".to_owned()]));
            Some(Need::Index(privilege, patterns?))
        }
        None => privileges::on_cluster(step.endpoint).map(Need::Cluster),
    })
}

/// The indices that a step can name, unless the caller or an earlier step chooses them freely.
fn named_indices(skill: &Skill, step: &Step) -> Option<Vec<String>> {
    fn choices(skill: &Skill, template: &Template) -> Option<Vec<String>> {
        match template {
            Template::Literal(Value::String(list)) => Some(vec![list.clone()]),
            Template::List(items) => {
                items.iter().map(|item| choices(skill, item)).collect::<Option<Vec<_>>>().map(|all| all.concat())
            }
            Template::Slot(slot) => {
                let param = skill.params.iter().find(|param| slot.source.param() == Some(&param.name))?;
                Some(param.options.clone()).filter(|options| !options.is_empty() && !param.optional)
            }
            _ => None,
        }
    }
    let lists = choices(skill, &step.args.iter().find(|(name, _)| *name == "index")?.1)?;
    let names = lists.iter().flat_map(|list| list.split(',')).filter(|name| !name.starts_with('-'));
    // The cluster's answer does not cover date math, remote clusters or `_all`.
    let is_plain = |name: &str| !name.contains(['<', ':']) && name != "_all";
    names
        .map(|name| is_plain(name).then(|| name.to_owned()))
        .collect::<Option<Vec<_>>>()
        .filter(|names| !names.is_empty())
}
