//! What every log tool starts from: the indices, the filter, the time field and the window.

use std::sync::Arc;

use serde_json::{Value, json};

use super::time::{Millis, Window};
use super::{Findings, capped, doc_count};
use crate::api;
use crate::curated::Object;
use crate::mcp::answer::{Answer, Datum};
use crate::mcp::context::Context;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::fields::{Field, Fields};
use crate::mcp::query::{self, Inspection};
use crate::mcp::{hits, names, partial};

pub const WHOLE_HISTORY: &str = "No time range was given, so this read the whole history.";

/// The arguments that the tools share.
pub struct Selection<'a> {
    pub index: &'a str,
    pub query_string: &'a str,
    pub ts_field: &'a str,
    pub window: Window,
    /// The answer has times or their order in it, so it needs the time field even with no window.
    pub shows_times: bool,
}

/// Opens the scope that a tool's input describes.
macro_rules! open {
    ($context:expr, $input:expr) => {
        $crate::mcp::logs::scope::open!($context, $input, shows_times: true)
    };
    ($context:expr, $input:expr, shows_times: $shows_times:expr) => {{
        let (from, to) = (("from_ts", $input.from_ts.as_deref()), ("to_ts", $input.to_ts.as_deref()));
        let selection = $crate::mcp::logs::scope::Selection {
            index: &$input.index,
            query_string: &$input.query_string,
            ts_field: &$input.ts_field,
            window: $crate::mcp::logs::time::Window::read(from, to)?,
            shows_times: $shows_times,
        };
        $crate::mcp::logs::scope::Scope::open($context, selection).await?
    }};
}
pub(super) use open;

pub struct Scope<'a> {
    pub context: &'a Context<'a>,
    pub index: &'a str,
    pub fields: Arc<Fields>,
    pub time_field: Option<String>,
    pub window: Window,
    /// What an event must meet, whatever its time.
    pub conditions: Vec<Value>,
    notices: Vec<String>,
}

impl<'a> Scope<'a> {
    pub async fn open(context: &'a Context<'a>, selection: Selection<'a>) -> Result<Self, Failure> {
        let Selection { index, query_string, ts_field, window, shows_times } = selection;
        let conditions = Vec::from_iter(lucene(query_string));
        let fields = context.all_fields(index).await?;
        let mut scope = Self { context, index, fields, time_field: None, window, conditions, notices: Vec::new() };
        if shows_times || !window.is_open() {
            scope.time_field = scope.find_time_field(ts_field).await?;
        }
        match (&scope.time_field, window.is_open()) {
            (_, true) => scope.note(WHOLE_HISTORY),
            (Some(_), false) => scope.note_indices_without_time().await,
            (None, false) if scope.has_no_fields() => {}
            (None, false) => drop(scope.time_field()?),
        }
        Ok(scope)
    }

    pub fn note(&mut self, notice: impl Into<String>) {
        self.notices.push(notice.into());
    }

    /// For a tool that reads one event, however long the history.
    pub fn forget_whole_history(&mut self) {
        self.notices.retain(|notice| notice != WHOLE_HISTORY);
    }

    pub fn capped(&mut self, name: &str, asked: i64, limit: usize) -> usize {
        let (size, notice) = capped(name, asked, limit);
        self.notices.extend(notice);
        size
    }

    pub fn has_no_fields(&self) -> bool {
        self.fields.leaves().next().is_none()
    }

    /// For the tools that can't do without one.
    pub fn time_field(&self) -> Result<String, Failure> {
        match &self.time_field {
            Some(field) => Ok(field.clone()),
            None if self.has_no_fields() => Err(self.nothing_there()),
            None => refuse!("`{}` has no date field, so it has no times to go by.", names::short(self.index)),
        }
    }

    pub fn nothing_there(&self) -> Failure {
        Failure::new(format!("no index that you may read matches `{}` and has any field.", names::short(self.index)))
    }

    /// A field that the caller named. One that seems absent is looked up afresh.
    pub async fn field(&mut self, name: &str) -> Result<&Field, Failure> {
        if self.fields.get(name).is_none() {
            self.fields = self.context.fields_now(self.index, "*").await?.into();
        }
        match self.fields.get(name) {
            Some(field) if field.is_parent() => refuse!("`{name}` is an object: name one of the fields inside it."),
            Some(field) => Ok(field),
            None if self.fields.indices.is_empty() => refuse!("{}", query::no_index(self.context, self.index).await),
            None if self.fields.lacks(name)
                && let Some(notice) = query::only_stored(self.context, self.index, name).await =>
            {
                refuse!("{notice}")
            }
            None => refuse!(
                "the field `{}` does not exist.{} discover_fields lists those that do.",
                names::short(name),
                names::did_you_mean(name, self.fields.names())
            ),
        }
    }

    /// The names in a list whose items may be comma lists themselves.
    pub fn field_names(&self, list: &[String]) -> Vec<String> {
        let split = |item: &String| match self.fields.get(item) {
            Some(_) => vec![item.clone()],
            None => item.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect(),
        };
        list.iter().flat_map(split).collect()
    }

    /// The query for the events in scope.
    pub fn query(&self) -> Value {
        self.query_in(self.window)
    }

    pub fn query_in(&self, window: Window) -> Value {
        all_of(self.conditions.iter().cloned().chain(self.during(window)))
    }

    pub fn during(&self, window: Window) -> Option<Value> {
        self.time_field.as_ref().filter(|_| !window.is_open()).map(|field| window.on(field))
    }

    /// Runs a search, and notes what is partial about it.
    pub async fn search(&mut self, body: Value) -> Result<Datum, Failure> {
        self.search_in(self.index, body).await
    }

    pub async fn search_in(&mut self, index: &str, mut body: Value) -> Result<Datum, Failure> {
        body["track_total_hits"] = true.into();
        let reply = self.context.datum(api::search().index(index).preference(hits::PREFERENCE).body(&body)).await?;
        reply.find("hits").ok_or_else(|| Failure::lacking("hits"))?;
        self.notices.extend(partial::notices(&reply));
        Ok(reply)
    }

    /// Notes the query's unusable fields, and why it matched nothing if that is so.
    pub async fn explain(&mut self, query: Value, reply: &Datum) {
        let mut inspection = Inspection::new(self.context, self.index, &Object::from_iter([("query".into(), query)]));
        if total(reply) > 0 {
            // What there is to say of the time field has been said.
            inspection.clauses.retain(|clause| Some(&clause.field) != self.time_field.as_ref());
        }
        // A fault of the query matters more than how a field was read.
        self.notices.splice(..0, inspection.notices(reply, total(reply)).await);
    }

    /// The first and the last time of the events that match.
    pub async fn extent(&mut self, query: Value) -> Result<Option<(Millis, Millis)>, Failure> {
        let field = json!({"field": self.time_field()?});
        let aggs = json!({"first": {"min": field}, "last": {"max": field}});
        let reply = self.search(json!({"size": 0, "query": query, "aggs": aggs})).await?;
        let time = |path| reply.at(path).number().map(super::time::of_number);
        Ok(time("aggregations.first.value").zip(time("aggregations.last.value")))
    }

    /// How many of the events that match the query meet each filter.
    pub async fn count_each(&mut self, query: Value, filters: Vec<Value>) -> Result<Vec<u64>, Failure> {
        let wanted = filters.len();
        if wanted == 0 {
            return Ok(Vec::new());
        }
        let aggs = json!({"each": {"filters": {"filters": filters}}});
        let reply = self.search(json!({"size": 0, "query": query, "aggs": aggs})).await?;
        let counts = reply.at("aggregations.each.buckets").items().iter().map(doc_count);
        Ok(counts.chain(std::iter::repeat(0)).take(wanted).collect())
    }

    pub fn answer(self) -> Answer {
        let (partial, others): (Vec<_>, Vec<_>) =
            self.notices.into_iter().partition(|notice| notice.starts_with("Partial"));
        Answer::new().notices(partial).notices(others)
    }

    pub(super) fn conclude(self, findings: impl Findings) -> Answer {
        let form = if self.context.logs.is_profile { findings.keyed() } else { findings.lean() };
        self.answer().and(form)
    }
}

/// The query for a Lucene string, unless it lets everything through.
pub fn lucene(text: &str) -> Option<Value> {
    (text != "*").then(|| json!({"query_string": {"query": text, "analyze_wildcard": true}}))
}

pub fn all_of(conditions: impl IntoIterator<Item = Value>) -> Value {
    match Vec::from_iter(conditions) {
        conditions if conditions.is_empty() => json!({"match_all": {}}),
        conditions => json!({"bool": {"filter": conditions}}),
    }
}

pub fn any_of(conditions: impl IntoIterator<Item = Value>) -> Value {
    json!({"bool": {"should": Vec::from_iter(conditions), "minimum_should_match": 1}})
}

pub fn total(reply: &Datum) -> u64 {
    hits::total(reply).unwrap_or(0)
}
