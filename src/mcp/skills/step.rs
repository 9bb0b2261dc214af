//! One request of a skill, checked against the catalog.

use serde_json::Value;

use super::fill::Filler;
use super::format::{self, Mistake, Shape, Text};
use super::scope::Scope;
use super::shape;
use super::template::{Slot, Source, Template};
use crate::client::{Effect, Endpoint, ReplyFormat, Secrets};
use crate::curated::Object;
use crate::mcp::{guard, names};
use crate::tools::groups;
use crate::{Request, catalog};

pub struct Step {
    pub id: String,
    pub endpoint: &'static Endpoint,
    pub args: Vec<(&'static str, Template)>,
    pub body: Option<Template>,
    pub shape: Option<Shape>,
    pub show: bool,
    /// The worst that it does. The guards hold each call to that.
    pub effect: Effect,
}

pub fn endpoint(name: &Text) -> Result<&'static Endpoint, Mistake> {
    catalog::find(name.get_ref()).ok_or_else(|| {
        let hint = names::did_you_mean(name.get_ref(), catalog::ENDPOINTS.iter().map(|endpoint| endpoint.name));
        Mistake::at(name, format!("no endpoint is named `{}`.{hint}", names::short(name.get_ref())))
    })
}

impl Step {
    pub fn new(written: format::Step, scope: &Scope<'_>) -> Result<Self, Mistake> {
        let endpoint = endpoint(&written.endpoint)?;
        let mistake = |message: String| Mistake::at(&written.endpoint, message);
        written.id.iter().try_for_each(format::check_identifier)?;
        let id = written.id.map_or_else(|| format!("step{}", scope.earlier.len() + 1), Text::into_inner);
        if scope.earlier.iter().any(|step| step.id == id) {
            return Err(mistake(format!("an earlier step has the id `{id}`")));
        }
        if endpoint.reply == ReplyFormat::Binary {
            return Err(mistake(format!("`{}` answers with bytes, which a tool cannot show", endpoint.name)));
        }
        if endpoint.secrets == Secrets::Returned {
            return Err(mistake(format!("`{}` returns credentials, and is never called", endpoint.name)));
        }
        if endpoint.body_required && written.body.is_none() {
            return Err(mistake(format!("`{}` needs a body", endpoint.name)));
        }
        let args = written.args.0.iter().map(|(name, value)| scope.argument(endpoint, name, &format::json(value)));
        let step = Self {
            id,
            endpoint,
            args: args.collect::<Result<_, _>>()?,
            body: written.body.map(|body| scope.body(endpoint, &body)).transpose()?,
            shape: written.shape.map(shape::check).transpose()?,
            show: written.show.unwrap_or(true),
            effect: endpoint.effect,
        };
        // The request with the least that a caller can give.
        let is_optional = |slot: &Slot| scope.param(slot).is_some_and(|param| param.optional);
        let least = step.request(&Filler(&|slot| (!is_optional(slot)).then(|| "x".into()))).0;
        if let Some(param) = endpoint.params.iter().find(|param| param.required && least.argument(param.name).is_none())
        {
            return Err(mistake(format!("`{}` always needs `{}` in args", endpoint.name, param.name)));
        }
        least.prepare().map_err(|error| mistake(error.to_string()))?;
        Ok(Self { effect: guard::needed_ceiling(&least), ..step })
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        let templates = self.args.iter().map(|(_, template)| template).chain(&self.body);
        templates.flat_map(Template::slots).map(|(_, slot)| slot)
    }

    /// The ids of the earlier steps whose replies it uses.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.slots().filter_map(|slot| match &slot.source {
            Source::Step { id, .. } => Some(id.as_str()),
            Source::Param(_) | Source::Ago(_) => None,
        })
    }

    /// The request, and its body where that is one object.
    pub fn request(&self, filler: &Filler<'_>) -> (Request, Object) {
        let mut request = Request::new(self.endpoint);
        for (name, template) in &self.args {
            request = request.with_value(*name, &filler.plain(template).unwrap_or_default());
        }
        if groups::CAT.has(self.endpoint) && self.endpoint.param("format").is_some() {
            request = request.with("format", "json");
        }
        let holds_document = groups::ONE_DOCUMENT.has(self.endpoint);
        let fill =
            |template: &Template| match if holds_document { filler.plain(template) } else { filler.body(template) } {
                Some(Value::Object(members)) => members,
                _ => Object::new(),
            };
        match &self.body {
            None => (request, Object::new()),
            // A line that loses every key stays, since the cluster pairs lines by their position.
            Some(Template::List(lines)) => (request.with_lines(lines.iter().map(fill)), Object::new()),
            Some(template) => {
                let mut body = fill(template);
                if self.endpoint.name == "search" {
                    body.entry("track_total_hits").or_insert(true.into());
                }
                (request.with_json(&body), body)
            }
        }
    }
}
