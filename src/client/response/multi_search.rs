//! The reply to several searches at once.

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Search;
use crate::client::{ApiError, Error};

/// The reply to `msearch`.
#[derive(Clone, Debug, Deserialize)]
#[serde(bound = "T: DeserializeOwned")]
#[non_exhaustive]
pub struct MultiSearch<T = Value> {
    /// The milliseconds that the cluster took.
    #[serde(default)]
    pub took: u64,
    /// The result of each search, in the order asked.
    #[serde(deserialize_with = "searches")]
    pub responses: Vec<Result<Search<T>, SearchFailure<T>>>,
}

/// Why one search of a [`MultiSearch`] has no whole result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SearchFailure<T = Value> {
    /// The cluster refused it.
    #[error(transparent)]
    Refused(Box<ApiError>),
    /// Shards are missing or time ran out. This is what there is.
    #[error("{}", Error::Incomplete(.0.shortfall().unwrap_or_default()))]
    Incomplete(Box<Search<T>>),
}

impl<T> From<SearchFailure<T>> for Error {
    fn from(failure: SearchFailure<T>) -> Self {
        match failure {
            SearchFailure::Refused(error) => Self::Api(error),
            SearchFailure::Incomplete(page) => Self::Incomplete(page.shortfall().unwrap_or_default()),
        }
    }
}

type Outcome<T> = Result<Search<T>, SearchFailure<T>>;

fn searches<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<Outcome<T>>, D::Error> {
    let replies = Vec::<Box<RawValue>>::deserialize(deserializer)?;
    replies.iter().map(|reply| search(reply.get()).map_err(de::Error::custom)).collect()
}

fn search<T: DeserializeOwned>(json: &str) -> serde_json::Result<Outcome<T>> {
    #[derive(Deserialize)]
    struct Verdict {
        error: Option<de::IgnoredAny>,
        status: Option<u16>,
    }
    if let Verdict { error: Some(_), status } = serde_json::from_str(json)? {
        let error = ApiError::new(status.unwrap_or(500), json.to_owned().into());
        return Ok(Err(SearchFailure::Refused(error.into())));
    }
    let page: Search<T> = serde_json::from_str(json)?;
    Ok(if page.shortfall().is_some() { Err(SearchFailure::Incomplete(page.into())) } else { Ok(page) })
}
