//! A client's settings.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Url;

use super::{Client, Error, Result, Variables};

/// The settings from which a [`Client`] is built.
#[must_use]
pub struct ClientBuilder {
    pub(super) url: Url,
    pub(super) authorization: Option<String>,
    pub(super) timeout: Duration,
    pub(super) max_reply_bytes: usize,
}

impl ClientBuilder {
    /// Reads the `ES_` variables that describe a connection.
    pub fn from_variables(variables: &Variables) -> Result<Self> {
        let host = variables.get("ES_HOST")?.ok_or_else(|| {
            Error::config("ES_HOST", "not set; give the cluster's URL, such as http://localhost:9200")
        })?;
        let url = Url::parse(&host.value).map_err(|error| host.invalid(error))?;
        let basic = variables.get("ES_USERNAME")?.zip(variables.get("ES_PASSWORD")?);
        let authorization = match (variables.get("ES_API_KEY")?, basic) {
            (Some(key), _) => Some(format!("ApiKey {}", key.value)),
            (None, Some((user, password))) => {
                Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{}", user.value, password.value))))
            }
            (None, None) => None,
        };
        let timeout = Duration::from_millis(variables.number("ES_REQUEST_TIMEOUT", 1)?.unwrap_or(30_000));
        Ok(Self { url, authorization, timeout, max_reply_bytes: usize::MAX })
    }

    /// Refuses replies that are larger than this, without holding them.
    pub fn max_reply_bytes(mut self, limit: usize) -> Self {
        self.max_reply_bytes = limit;
        self
    }

    /// Builds the client. Nothing is contacted.
    pub fn build(self) -> Result<Client> {
        Client::with_settings(self)
    }
}
