//! What differs between two APIs. They are compared after the fix-ups, as Rust callers see them.

use std::collections::BTreeSet;
use std::fmt;

use crate::model::{Api, Endpoint, Kind, Param, Route};

pub struct Change {
    pub endpoint: String,
    /// `None` for a change to the endpoint itself.
    pub param: Option<String>,
    pub what: What,
    /// Whether Rust code that compiled before can stop compiling.
    pub breaks: bool,
}

pub enum What {
    Added,
    Removed,
    Deprecated,
    /// With the old and the new type.
    Retyped(String),
    Options {
        how: String,
        loses: bool,
    },
    /// Paths or methods came, went or were deprecated. The client picks among them itself.
    Rerouted(String),
    /// Anything else about an endpoint, in words.
    Altered(String),
}

impl What {
    pub fn loses_options(&self) -> bool {
        matches!(self, Self::Options { loses: true, .. })
    }
}

impl Change {
    pub fn subject(&self) -> String {
        self.param.as_ref().map_or(self.endpoint.clone(), |param| format!("{}({param})", self.endpoint))
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.what {
            What::Retyped(how) | What::Rerouted(how) | What::Options { how, .. } | What::Altered(how) => {
                write!(f, "{}: {how}", self.subject())
            }
            What::Added | What::Removed | What::Deprecated => f.write_str(&self.subject()),
        }
    }
}

/// Each difference, and whether it breaks callers.
type Differences = Vec<(What, bool)>;

pub fn between(old: &Api, new: &Api) -> Vec<Change> {
    let mut changes = Vec::new();
    let names: BTreeSet<_> = old.endpoints.iter().chain(&new.endpoints).map(|endpoint| &endpoint.name).collect();
    for name in names {
        let mut add = |param: Option<&String>, differences: Differences| {
            let change = |(what, breaks)| Change { endpoint: name.clone(), param: param.cloned(), what, breaks };
            changes.extend(differences.into_iter().map(change));
        };
        let (before, after) = (old.endpoint(name), new.endpoint(name));
        add(None, compare(before, after, of_endpoint));
        let Some((before, after)) = before.zip(after) else { continue };
        for name in before.params.iter().chain(&after.params).map(|param| &param.name).collect::<BTreeSet<_>>() {
            add(Some(name), compare(before.param(name), after.param(name), |a, b| of_param(a, b, new)));
        }
    }
    changes
}

fn compare<T>(old: Option<&T>, new: Option<&T>, both: impl Fn(&T, &T) -> Differences) -> Differences {
    match (old, new) {
        (Some(old), Some(new)) => both(old, new),
        (None, _) => vec![(What::Added, false)],
        (_, None) => vec![(What::Removed, true)],
    }
}

fn of_endpoint(old: &Endpoint, new: &Endpoint) -> Differences {
    let mut found = Vec::new();
    if new.is_deprecated() && !old.is_deprecated() {
        found.push((What::Deprecated, false));
    }
    let mut alter = |aspect: &str, describe: fn(&Endpoint) -> String, breaks: bool| {
        let (before, after) = (describe(old), describe(new));
        if before != after {
            found.push((What::Altered(format!("{aspect} {before} -> {after}")), breaks));
        }
    };
    alter("arguments", arguments, true);
    alter("body", |e| e.body.map_or("none".into(), |format| format!("{format:?}").to_lowercase()), old.body.is_some());
    alter("reply", |e| e.reply.clone(), true);
    alter("effect", |e| e.effect().word().into(), false);
    let (before, after) = (calls(old, |_| true), calls(new, |_| true));
    found.extend(difference("paths", &before, &after).map(|how| (What::Rerouted(how), false)));
    let advised = calls(old, |route| !route.deprecated);
    let mut deprecated = calls(new, |route| route.deprecated);
    deprecated.retain(|call| advised.contains(call));
    if !deprecated.is_empty() && !new.is_deprecated() {
        found.push((What::Rerouted(format!("deprecates {}", deprecated.join(", "))), false));
    }
    found
}

fn arguments(endpoint: &Endpoint) -> String {
    let names: Vec<_> = endpoint.params.iter().filter(|param| param.required).map(|param| &*param.name).collect();
    format!("({})", names.join(", "))
}

fn calls(endpoint: &Endpoint, wanted: fn(&&Route) -> bool) -> Vec<String> {
    let call = |route: &Route, method| format!("{} {}", format!("{method:?}").to_uppercase(), route.template);
    let routes = endpoint.routes.iter().filter(wanted);
    routes.flat_map(|route| route.methods.iter().map(move |method| call(route, *method))).collect()
}

fn of_param(old: &Param, new: &Param, api: &Api) -> Differences {
    let mut found = Vec::new();
    if new.deprecated && !old.deprecated {
        found.push((What::Deprecated, false));
    }
    if old.kind != new.kind {
        found.push((What::Retyped(format!("{} -> {}", old.kind.word(), new.kind.word())), !new.kind.takes(old.kind)));
    } else if matches!(new.kind, Kind::Choice | Kind::Choices)
        && let Some(how) = difference("options", &old.options, &new.options)
    {
        // An enum is shared, so a variant lasts while any parameter has it.
        let sharers = || api.params().filter(|param| param.enum_name == old.enum_name);
        let lost: Vec<_> = old.options.iter().filter(|option| !new.options.contains(option)).collect();
        let breaks = lost.iter().any(|option| !sharers().any(|param| param.options.contains(option)));
        found.push((What::Options { how, loses: !lost.is_empty() }, breaks));
    }
    found
}

fn difference(what: &str, old: &[String], new: &[String]) -> Option<String> {
    let gained = new.iter().filter(|item| !old.contains(item)).map(|item| format!("+{item}"));
    let lost = old.iter().filter(|item| !new.contains(item)).map(|item| format!("-{item}"));
    let items: Vec<_> = gained.chain(lost).collect();
    (!items.is_empty()).then(|| format!("{what} {}", items.join(", ")))
}
