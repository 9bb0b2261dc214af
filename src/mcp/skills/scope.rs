//! Reading a step's arguments and body, and checking that each placeholder may stand where it does.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::body_keys;
use super::format::{Mistake, Text, Type};
use super::params::Param;
use super::step::Step;
use super::template::{Flaw, Slot, Source, Template};
use crate::client::{BodyFormat, Endpoint};
use crate::mcp::answer::Datum;
use crate::mcp::names;
use crate::tools::groups;

/// What a step's placeholders may name.
pub struct Scope<'a> {
    /// The file's text.
    pub text: &'a str,
    pub params: &'a [Param],
    pub earlier: &'a [Step],
    /// Some step of the skill changes the cluster.
    pub changes: bool,
}

/// Where a placeholder stands.
#[derive(Clone, Copy)]
enum Site<'a> {
    Argument(&'a str),
    Body(&'a [&'a str]),
}

impl Scope<'_> {
    pub fn param(&self, slot: &Slot) -> Option<&Param> {
        self.params.iter().find(|param| slot.source.param() == Some(&param.name))
    }

    pub fn argument(
        &self,
        endpoint: &Endpoint,
        name: &Text,
        value: &Value,
    ) -> Result<(&'static str, Template), Mistake> {
        let Some(param) = endpoint.param(name.get_ref()) else {
            let hint = names::did_you_mean(name.get_ref(), endpoint.params.iter().map(|param| param.name));
            let given = names::short(name.get_ref());
            return Err(Mistake::at(name, format!("`{}` has no parameter `{given}`.{hint}", endpoint.name)));
        };
        let locate = |flaw: Flaw| Mistake::at(name, flaw.message);
        let template = Template::parse(&value.into(), true).map_err(locate)?;
        let slots = template.slots();
        slots
            .iter()
            .try_for_each(|(_, slot)| self.check(endpoint, Site::Argument(param.name), slot))
            .map_err(locate)?;
        let sent = Datum::from(value);
        let is_accepted = match &sent {
            Datum::Bool(flag) => param.kind.accepts(&flag.to_string()),
            Datum::Text(text) | Datum::Number(text) => !slots.is_empty() || param.kind.accepts(text),
            Datum::List(items) => !items.is_empty(),
            _ => false,
        };
        if !is_accepted {
            let given = names::short(&value.to_string());
            return Err(Mistake::at(name, format!("`{}` takes {}, not {given}", param.name, param.kind)));
        }
        Ok((param.name, template))
    }

    pub fn body(&self, endpoint: &Endpoint, written: &Text) -> Result<Template, Mistake> {
        let Some(format) = endpoint.body else {
            return Err(Mistake::at(written, format!("`{}` takes no body", endpoint.name)));
        };
        let (start, json) = (written.span().start, written.get_ref());
        let raw = &self.text[written.span()];
        if let Err(error) = serde_json::from_str::<IgnoredAny>(json) {
            // TOML drops a line break right after the opening quotes.
            let lines_before = error.line().saturating_sub(1) + usize::from(raw.get(3..4) == Some("\n"));
            let offset: usize = raw.split_inclusive('\n').take(lines_before).map(str::len).sum();
            let hint = match format {
                BodyFormat::Lines => " Write its lines as one JSON array.",
                BodyFormat::Json if json.matches("{{").count() > json.matches("\"{{").count() => {
                    " A placeholder needs quotes, whatever its type."
                }
                BodyFormat::Json => "",
            };
            let error = error.to_string();
            let problem = error.split(" at line ").next().unwrap_or_default();
            let at = start + offset.min(raw.len() - 1);
            return Err(Mistake { at, message: format!("the body is no valid JSON: {problem}.{hint}") });
        }
        let datum =
            Datum::parse(json.as_bytes()).map_err(|error| Mistake::at(written, format!("the body: {error}")))?;
        match (&datum, format) {
            (Datum::Object(_), BodyFormat::Json) => {}
            (Datum::List(lines), BodyFormat::Lines) if lines.iter().all(|line| matches!(line, Datum::Object(_))) => {}
            (_, BodyFormat::Json) => return Err(Mistake::at(written, "the body is a JSON object")),
            (_, BodyFormat::Lines) => {
                return Err(Mistake::at(written, "the body is a JSON array of objects, one a line"));
            }
        }
        let locate = |flaw: Flaw| Mistake { at: start + raw.find(&flaw.near).unwrap_or(0), message: flaw.message };
        // A document is stored as it is written.
        let stores = groups::ONE_DOCUMENT.has(endpoint) || endpoint.name == "bulk";
        let template = Template::parse(&datum, !stores).map_err(locate)?;
        body_keys::check(endpoint.name, &datum).map_err(locate)?;
        template
            .slots()
            .iter()
            .try_for_each(|(keys, slot)| self.check(endpoint, Site::Body(keys), slot))
            .map_err(locate)?;
        Ok(template)
    }

    fn check(&self, endpoint: &Endpoint, site: Site<'_>, slot: &Slot) -> Result<(), Flaw> {
        let flaw = |problem: &str| Err(Flaw::new(&slot.text, problem));
        let param = self.param(slot);
        let is_duration = param.is_some_and(|param| param.kind == Type::Duration);
        match &slot.source {
            Source::Step { id, .. } if !self.earlier.iter().any(|step| step.id == *id) => {
                let hint = names::did_you_mean(id, self.earlier.iter().map(|step| step.id.as_str()));
                return flaw(&format!("no earlier step has that id.{hint}"));
            }
            Source::Param(name) | Source::Ago(name) if param.is_none() => {
                let hint = names::did_you_mean(name, self.params.iter().map(|param| param.name.as_str()));
                return flaw(&format!("no parameter has that name.{hint}"));
            }
            Source::Ago(_) if !is_duration => return flaw("only a duration has `.ago`"),
            Source::Param(name) if is_duration && matches!(site, Site::Body([.., "gt" | "gte" | "lt" | "lte"])) => {
                return flaw(&format!("a range needs a time, so write {{{{{name}.ago}}}}"));
            }
            Source::Step { path, .. } if self.changes && path.contains('*') && site.is_negated() => {
                return flaw("a reply lists only its first hits or buckets, so sparing those could spare too few");
            }
            _ => {}
        }
        if site.is_in_document(endpoint) {
            return Ok(());
        }
        if self.changes && param.is_some_and(|param| param.optional) {
            return flaw(
                "without this optional parameter the skill could change more. \
                 Require it or give it a default: only a written document's fields may be optional",
            );
        }
        if site.is_code(endpoint) && param.is_none_or(|param| param.is_free_text) {
            return flaw(
                "the cluster reads this text as a query or a script, so a caller could rewrite it. \
                 Use match, simple_query_string or `params`, or list the parameter's `options`",
            );
        }
        Ok(())
    }
}

impl Site<'_> {
    fn is_negated(self) -> bool {
        matches!(self, Self::Body(keys) if keys.contains(&"must_not"))
    }

    fn is_in_document(self, endpoint: &Endpoint) -> bool {
        matches!(
            (endpoint.name, self),
            ("index" | "create", Self::Body(_)) | ("update", Self::Body(["doc" | "upsert", _, ..]))
        )
    }

    /// Whether the cluster parses a text in this place.
    fn is_code(self, endpoint: &Endpoint) -> bool {
        const FIELD_PARENTS: [&str; 7] = ["term", "terms", "match", "match_phrase", "prefix", "wildcard", "params"];
        match self {
            Self::Argument(name) => name == "q",
            // SQL, PPL and EQL.
            Self::Body(["query"]) => true,
            Self::Body(["source" | "id", ..]) if endpoint.name.ends_with("search_template") => true,
            Self::Body([.., "query_string" | "wrapper", "query"]) => true,
            Self::Body([.., "collate", "query"] | [.., "collate", "query", "source" | "inline" | "id"]) => true,
            Self::Body([.., parent, "source" | "inline" | "id"]) => parent.ends_with("script"),
            Self::Body([.., parent, _]) if FIELD_PARENTS.contains(parent) => false,
            Self::Body(keys) => keys.last().is_some_and(|key| key.ends_with("script")),
        }
    }
}
