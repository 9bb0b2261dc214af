//! The change report that `import` and `diff` print.

use std::collections::{BTreeMap, BTreeSet};

use super::changes::{self, Change, What};
use crate::curation::Need;
use crate::model::{Api, Endpoint};

pub fn text(old: &Api, new: &Api, needs: &[Need]) -> String {
    let changes = changes::between(old, new);
    let mut text = if changes.is_empty() { "No endpoint or parameter differs.\n\n".to_owned() } else { String::new() };
    let mut sections: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for change in &changes {
        sections.entry(heading_of(change)).or_default().push(line(change));
    }
    text.extend(sections.iter().map(|(heading, lines)| section(heading, lines)));
    let breaking = changes.iter().filter(|change| change.breaks).count();
    if breaking > 0 {
        text += &format!("Changes that break Rust callers, marked ! above: {breaking}\n\n");
    }
    let tools: Vec<_> = absent_tools(new, needs).into_iter().chain(changed_tools(&changes, needs)).collect();
    text += &section("Curated tools affected", &tools);

    let gaps = |api: &Api| api.endpoints.iter().flat_map(Endpoint::gaps).collect::<BTreeSet<_>>();
    text + &section("To write", &gaps(new).difference(&gaps(old)).cloned().collect::<Vec<_>>())
}

pub fn section(heading: &str, lines: &[String]) -> String {
    if lines.is_empty() { String::new() } else { format!("{heading} ({}):\n  {}\n\n", lines.len(), lines.join("\n  ")) }
}

pub fn absent_tools(api: &Api, needs: &[Need]) -> Vec<String> {
    let absent = needs.iter().filter(|need| api.endpoint(&need.endpoint).is_none());
    absent.map(|need| format!("{} needs {}, which this minor lacks", need.user, need.endpoint)).collect()
}

fn changed_tools(changes: &[Change], needs: &[Need]) -> Vec<String> {
    let line = |need: &Need| {
        let matters = |change: &&Change| match (&change.param, &change.what) {
            (_, What::Added) | (None, What::Removed | What::Rerouted(_)) => false,
            (None, _) => true,
            (Some(param), _) => need.params.contains(param) || need.has_handler && change.breaks,
        };
        let changes = changes.iter().filter(|change| change.endpoint == need.endpoint).filter(matters);
        let changes: Vec<_> = changes.map(Change::to_string).collect();
        let verb = if need.has_handler { "may be affected by" } else { "is affected by" };
        (!changes.is_empty()).then(|| format!("{} {verb} {}", need.user, changes.join("; ")))
    };
    needs.iter().filter_map(line).collect()
}

fn heading_of(change: &Change) -> &'static str {
    match (change.param.is_some(), &change.what) {
        (false, What::Added) => "Endpoints added",
        (false, What::Removed) => "Endpoints removed",
        (false, What::Deprecated) => "Endpoints deprecated",
        (false, _) => "Endpoints changed",
        (true, What::Added) => "Parameters added",
        (true, What::Removed) => "Parameters removed",
        (true, What::Deprecated) => "Parameters deprecated",
        (true, What::Retyped(_)) => "Parameters retyped",
        (true, _) => "Parameters with other options",
    }
}

fn line(change: &Change) -> String {
    format!("{change}{}", if change.breaks { " !" } else { "" })
}
