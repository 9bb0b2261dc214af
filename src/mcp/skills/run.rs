//! Running a skill's steps in order, and joining their answers.

use std::collections::HashMap;

use serde_json::Value;

use super::Skill;
use super::fill::Filler;
use super::replies::{first_failure, gather, part_listed};
use super::shape::{self, Gaps};
use super::step::Step;
use super::template::{Slot, Source};
use crate::Request;
use crate::client::{Effect, ReplyFormat};
use crate::curated::{Object, Shape};
use crate::mcp::answer::{Answer, Datum, record};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::query::Inspection;
use crate::mcp::tools::api::{self, gaps, searches};
use crate::mcp::tools::{Outcome, plain, search};
use crate::mcp::{guard, hits};
use crate::tools::groups;

const AFTER_CUT: &str = "Call it with arguments that ask for less.";

struct Run<'a> {
    context: &'a Context<'a>,
    arguments: Object,
    /// The reply of each step that ran, by its id.
    replies: HashMap<&'a str, Datum>,
    /// The steps that ran, and whose queries have not been checked for slips.
    unchecked: HashMap<&'a str, (&'a Step, Request)>,
    /// The steps that have changed the cluster.
    changes: Vec<&'a str>,
    /// A reply so far covered less than was asked for.
    is_partial: bool,
}

impl Skill {
    pub async fn run(&self, context: &Context<'_>, mut given: Object) -> Outcome {
        let mut arguments = Object::new();
        for param in &self.params {
            let value = given.remove(&param.name).map(|value| param.finish(value)).transpose()?.flatten();
            arguments.extend(value.map(|value| (param.name.clone(), value)));
        }
        let mut run = Run {
            context,
            arguments,
            replies: HashMap::new(),
            unchecked: HashMap::new(),
            changes: Vec::new(),
            is_partial: false,
        };
        let shows_several = self.steps.iter().filter(|step| step.show).count() > 1;
        let mut answer = Answer::new();
        for step in &self.steps {
            let said = run.step(step).await.map_err(|failure| run.place(failure, step, self.steps.len()))?;
            answer = answer.and(match step.show {
                true if shows_several => said.under(&step.id),
                true => said,
                false => said.only_notices().under(&step.id),
            });
        }
        Ok(answer.and(Answer::new().after_cut(AFTER_CUT)))
    }
}

impl<'a> Run<'a> {
    async fn step(&mut self, step: &'a Step) -> Outcome {
        let mut values = HashMap::new();
        for slot in step.slots() {
            match (self.value(slot)?, &slot.source) {
                (Some(value), _) => drop(values.insert(&slot.text, value)),
                // Removing the clause would ask about everything, where the earlier step found nothing.
                (None, Source::Step { id, path }) => {
                    return Ok(Answer::new().notice(format!("Skipped, since `{id}` found nothing at {path}.")));
                }
                (None, _) => {}
            }
        }
        let is_change = step.effect > Effect::Read;
        if is_change && self.is_partial && step.sources().next().is_some() {
            refuse!("an earlier step's result is partial, and a change is not built on that.");
        }
        let (request, body) = step.request(&Filler(&|slot| values.get(&slot.text).cloned()));
        if step.effect == Effect::Destructive {
            self.refuse_slips(&request).await?;
            self.refuse_slips_behind(step).await?;
        }
        let not_found = step.shape.as_ref().and_then(|shape| shape.not_found.as_deref());
        let reply = match self.send(request.clone()).await {
            Err(failure) if let Some(answer) = plain::not_found(&failure, not_found) => return Ok(answer),
            reply => reply?,
        };
        self.is_partial |= gaps::is_partial(&reply);
        self.changes.extend(is_change.then_some(step.id.as_str()));
        if is_change && (reply.at("errors").is_true() || !reply.at("failures").items().is_empty()) {
            refuse!("some of its changes failed: {}.", first_failure(&reply));
        }
        self.replies.insert(&step.id, reply.clone());
        let answer = self.present(step, &request, body, reply).await?;
        self.unchecked.extend((!is_change).then_some((step.id.as_str(), (step, request))));
        Ok(answer.notices(step.slots().filter_map(|slot| self.shortfall(slot))))
    }

    async fn refuse_slips(&self, request: &Request) -> Result<(), Failure> {
        for (index, mut body) in searches::of(request) {
            if groups::SEARCH_TEMPLATES.has(request.endpoint()) {
                body = guard::rendered(self.context, &body.into()).await?;
            }
            Inspection::new(self.context, index.as_deref().unwrap_or("*"), &body).refuse_slips().await?;
        }
        Ok(())
    }

    /// A search that chooses what to delete is held to the same rules as the deletion's own query.
    async fn refuse_slips_behind(&mut self, step: &'a Step) -> Result<(), Failure> {
        let mut sources: Vec<_> = step.sources().collect();
        while let Some(id) = sources.pop() {
            if let Some((source, request)) = self.unchecked.remove(id) {
                let checked = self.refuse_slips(&request).await;
                checked.map_err(|failure| failure.noting(format!("That query is in the step `{id}`.")))?;
                sources.extend(source.sources());
            }
        }
        Ok(())
    }

    /// Says so where a list from an earlier step is only the start of what that step found.
    fn shortfall(&self, slot: &Slot) -> Option<String> {
        let Source::Step { id, path } = &slot.source else { return None };
        let part = part_listed(self.replies.get(id.as_str())?, path.split_once(".*")?.0)?;
        Some(format!("From `{id}` it uses {part}."))
    }

    fn value(&self, slot: &Slot) -> Result<Option<Value>, Failure> {
        let (reply, path) = match &slot.source {
            Source::Param(name) => return Ok(self.arguments.get(name).cloned()),
            Source::Ago(name) => {
                return Ok(self.arguments.get(name).and_then(Value::as_str).map(|span| format!("now-{span}").into()));
            }
            Source::Step { id, path } => (self.replies.get(id.as_str()).unwrap_or(&Datum::Null), path),
        };
        // An object from a document could bring clauses of its own.
        let scalar = |datum: &Datum| {
            let problem = || Failure::new(format!("{} is neither a plain value nor a list of them.", slot.text));
            datum.scalar().ok_or_else(problem)
        };
        match gather(reply, path) {
            Datum::Null => Ok(None),
            Datum::List(items) if items.is_empty() => Ok(None),
            Datum::List(items) => items.iter().map(scalar).collect::<Result<_, _>>().map(Some),
            datum => scalar(&datum).map(Some),
        }
    }

    async fn send(&self, request: Request) -> Result<Datum, Failure> {
        match request.endpoint().reply {
            ReplyFormat::Empty => Ok(record! {"exists" => api::exists(self.context, request).await?}),
            ReplyFormat::Text if request.argument("format") != Some("json") => {
                Ok(record! {"text" => &*self.context.send(request).await?.text()})
            }
            _ => self.context.datum(request).await,
        }
    }

    async fn present(&self, step: &Step, request: &Request, mut body: Object, reply: Datum) -> Outcome {
        // A skill lists the fields worth showing in any index, and its caller can't correct the list.
        body.shift_remove("_source");
        let (context, name, index) = (self.context, step.endpoint.name, request.argument("index"));
        let searched = index.unwrap_or("*");
        // What is said of a table would only puzzle a reader who never sees it.
        let is_shown_whole = step.show && step.shape.is_none();
        let answer = Answer::new().notices(match name {
            "search" if is_shown_whole => return search::show(&Inspection::new(context, searched, &body), reply).await,
            "search" | "count" => searches::notices(context, Some(searched), &body, &reply).await,
            _ if is_shown_whole && searches::is_result(name, &reply) => {
                return Ok(searches::answer(context, request, reply).await);
            }
            _ => gaps::notices(context, request, &reply).await,
        });
        let Some(written) = &step.shape else {
            return Ok(match name {
                "count" => answer.fact("count", hits::total(&reply)),
                _ => answer.and(plain::show(context, step.endpoint, index, reply, &Shape::default()).await?),
            });
        };
        let (fields, columns) = (written.fields.picks(), written.columns.picks());
        let mut shape = shape::of(written, &fields, &columns);
        let gaps = if step.show { shape::gaps(&shape, &reply) } else { Gaps::default() };
        if let (Some(rows), Some(notice)) = (&mut shape.rows, &gaps.misspelt_rows) {
            rows.empty = Some(notice);
        }
        Ok(answer.notices(&gaps.notices).and(plain::show(context, step.endpoint, index, reply, &shape).await?))
    }

    /// Says where a skill of several steps stopped, and what it had changed by then.
    fn place(&self, failure: Failure, step: &Step, steps: usize) -> Failure {
        match self.changes.as_slice() {
            _ if steps == 1 => failure,
            [] => failure.noting(format!("It stopped at the step `{}`.", step.id)),
            done => failure.noting(format!(
                "It stopped at the step `{}`, and the changes of `{}` stand.",
                step.id,
                done.join("`, `")
            )),
        }
    }
}
