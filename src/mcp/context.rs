//! The one way from a tool to the cluster.

use serde::de::DeserializeOwned;

use super::answer::Datum;
use super::audit::Record;
use super::caller::Caller;
use super::failure::{Failure, refuse};
use super::fields::FieldCache;
use super::knowledge::Knowledge;
use super::{guard, logs, partial, secrets};
use crate::client::{Effect, Probe};
use crate::{Client, Error, Reply, Request};

/// What one call may do and knows. Dropping the call's future cancels its requests.
pub struct Context<'a> {
    client: &'a Client,
    record: &'a Record<'a>,
    /// What is known of fields, for this caller.
    pub field_cache: &'a FieldCache,
    /// The worst that this call may do.
    pub ceiling: Effect,
    /// The most bytes that its answer may take.
    pub budget: usize,
    pub logs: logs::Settings,
    pub knowledge: Option<&'a Knowledge>,
}

impl<'a> Context<'a> {
    pub fn new(caller: &'a Caller, record: &'a Record<'a>, ceiling: Effect, budget: usize) -> Self {
        Self {
            client: &caller.client,
            record,
            field_cache: &caller.fields,
            ceiling,
            budget,
            logs: logs::Settings::default(),
            knowledge: None,
        }
    }

    pub fn may_overwrite(&self) -> bool {
        self.ceiling == Effect::Destructive
    }

    /// Sends a request, if the guards admit it as it now stands.
    pub async fn send(&self, request: impl Into<Request>) -> Result<Reply, Failure> {
        let request = request.into();
        self.record.note(&request);
        let request = guard::admit(self, request).await?;
        if guard::effect(&request) == Effect::Read {
            return Ok(self.client.send(request).await?);
        }
        guard::admit_change(self, &request).await?;
        let reply = self.client.send(request).await;
        self.field_cache.clear();
        Ok(reply?)
    }

    /// Tries each way to the cluster anew.
    pub async fn probe(&self) -> Result<Probe, Failure> {
        Ok(self.client.probe().await?)
    }

    /// Reads one of Dashboards' own routes.
    pub async fn dashboards(&self, route: &str, query: &[(&str, &str)]) -> Result<Datum, Failure> {
        let mut datum: Datum = match self.client.get_from_dashboards(route, query).await {
            Err(Error::Config { .. }) => {
                refuse!(
                    "this is kept in Dashboards, so it needs OPENSEARCH_DASHBOARDS_URL. list_indices works without."
                )
            }
            reply => reply?.json()?,
        };
        secrets::mask(&mut datum);
        Ok(datum)
    }

    /// Sends a request and reads its reply into a type.
    pub async fn json<T: DeserializeOwned>(&self, request: impl Into<Request>) -> Result<T, Failure> {
        Ok(self.send(request).await?.json()?)
    }

    /// Sends a request whose reply has no fixed shape, or holds the user's documents. Secrets in settings are masked.
    pub async fn datum(&self, request: impl Into<Request>) -> Result<Datum, Failure> {
        let request = request.into();
        let (endpoint, runs_to_its_end) = (request.endpoint(), partial::runs_to_its_end(&request));
        let mut datum = Datum::parse(&self.send(request).await?.body)
            .map_err(|problem| Failure::new(format!("the reply cannot be read as JSON: {problem}.")))?;
        if endpoint.name != "get_source" {
            guard::check_reply(&datum)?;
        }
        if runs_to_its_end {
            partial::drop_early_end(&mut datum);
        }
        secrets::mask_reply_of(endpoint, &mut datum);
        Ok(datum)
    }
}
