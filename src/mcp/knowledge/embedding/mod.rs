//! Turning text into vectors.

#[cfg(feature = "local-embeddings")]
mod download;
mod endpoint;
#[cfg(feature = "local-embeddings")]
mod local;

use crate::client::Variables;
use endpoint::Endpoint;

pub const HOW_TO_CONFIGURE: &str = match cfg!(feature = "local-embeddings") {
    true => "unset ES_EMBEDDING_MODEL, or set it with ES_EMBEDDING_URL",
    false => "set ES_EMBEDDING_URL and ES_EMBEDDING_MODEL, or build with the local-embeddings feature",
};

pub enum Embedder {
    Endpoint(Box<Endpoint>),
    #[cfg(feature = "local-embeddings")]
    Local(local::Local),
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// Another text may do.
    #[error("{0}")]
    BadInput(String),
    /// Another try may do.
    #[error("{0}")]
    Busy(String),
    #[error("{0}")]
    Broken(String),
}

impl Embedder {
    pub fn read(variables: &Variables) -> crate::Result<Option<Self>> {
        let (model, folder) = (variables.get("ES_EMBEDDING_MODEL")?, variables.get("ES_EMBEDDING_DIR")?);
        match (variables.get("ES_EMBEDDING_URL")?, model, folder) {
            (_, Some(model), _) if model.value.trim().eq_ignore_ascii_case("none") => Ok(None),
            (Some(_), _, Some(folder)) => Err(folder.invalid("ES_EMBEDDING_URL is set too; keep one of them")),
            (Some(url), None, _) => Err(url.invalid("it needs ES_EMBEDDING_MODEL, the model's name there")),
            (Some(url), Some(model), _) => {
                let endpoint = Endpoint::new(&url, &model, variables.get("ES_EMBEDDING_API_KEY")?)?;
                Ok(Some(Self::Endpoint(endpoint.into())))
            }
            #[cfg(feature = "local-embeddings")]
            (None, Some(model), _) if !model.value.trim().ends_with(download::MODEL) => {
                Err(model.invalid("it needs ES_EMBEDDING_URL; for a model in a folder set ES_EMBEDDING_DIR alone"))
            }
            #[cfg(feature = "local-embeddings")]
            (None, _, folder) => Ok(Some(Self::Local(local::Local::new(folder, variables)?))),
            #[cfg(not(feature = "local-embeddings"))]
            (None, model, folder) => match folder.or(model) {
                Some(set) => Err(set.invalid(format!("this build embeds no text itself: {HOW_TO_CONFIGURE}"))),
                None => Ok(None),
            },
        }
    }

    /// The name that an index records.
    pub async fn model(&self) -> Result<&str, Fault> {
        match self {
            Self::Endpoint(endpoint) => Ok(&endpoint.model),
            #[cfg(feature = "local-embeddings")]
            Self::Local(local) => local.name().await,
        }
    }

    /// A vector for each text, in their order.
    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, Fault> {
        let vectors = match self {
            Self::Endpoint(endpoint) => endpoint.embed(texts).await?,
            #[cfg(feature = "local-embeddings")]
            Self::Local(local) => local.embed(texts).await?,
        };
        let is_usable = |vector: &Vec<f32>| !vector.is_empty() && vector.iter().all(|value| value.is_finite());
        if vectors.len() != texts.len() || !vectors.iter().all(is_usable) {
            return Err(Fault::Broken("the model did not give one usable vector for each text".to_owned()));
        }
        Ok(vectors)
    }
}

/// The innermost reason, which never holds the address and its secrets.
fn reason(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
