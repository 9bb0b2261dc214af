//! Signing requests for Amazon OpenSearch Service.

use std::time::{Duration, SystemTime};

use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_sigv4::http_request::{PayloadChecksumKind, SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use http::HeaderName;
use tokio::sync::Mutex;

use crate::client::network::innermost;

/// Credentials are renewed this long before they expire.
const MARGIN: Duration = Duration::from_secs(60);
/// Credentials with no stated end are read again after this long, in case their source has changed.
const LONGEST_USE: Duration = Duration::from_secs(15 * 60);

/// How to sign requests with AWS Signature Version 4.
#[must_use]
pub struct AwsSigV4 {
    region: String,
    service: &'static str,
    source: Mutex<Source>,
}

#[derive(Default)]
struct Source {
    provider: Option<SharedCredentialsProvider>,
    cached: Option<(Credentials, SystemTime)>,
}

impl AwsSigV4 {
    /// Signs for a domain in this region. On first use the credentials come from AWS's default chain:
    /// its environment variables, profiles, web identity, and container or instance role.
    pub fn new(region: impl Into<String>) -> Self {
        Self { region: region.into(), service: "es", source: Mutex::default() }
    }

    /// Signs for a serverless collection (`aoss`) in place of a domain (`es`).
    pub fn serverless(self) -> Self {
        Self { service: "aoss", ..self }
    }

    /// Takes the credentials from this provider in place of the default chain.
    pub fn credentials(self, provider: impl ProvideCredentials + 'static) -> Self {
        let provider = Some(SharedCredentialsProvider::new(provider));
        Self { source: Mutex::new(Source { provider, cached: None }), ..self }
    }

    /// Signs the host, the date and the body's hash. A proxy may rewrite any other header.
    pub(super) async fn sign(&self, request: &mut reqwest::Request) -> Result<(), String> {
        let identity = self.current().await?.into();
        let unsigned = |error: &dyn std::error::Error| format!("the request cannot be signed for AWS: {error}");
        let mut settings = SigningSettings::default();
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        let params = SigningParams::builder().identity(&identity).region(&self.region).name(self.service);
        let params = params.time(SystemTime::now()).settings(settings).build().map_err(|error| unsigned(&error))?;
        let body = SignableBody::Bytes(request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default());
        let signed = SignableRequest::new(request.method().as_str(), request.url().as_str(), std::iter::empty(), body)
            .and_then(|signable| sign(signable, &params.into()))
            .map_err(|error| unsigned(&error))?;
        for (name, value) in signed.output().headers() {
            let name = HeaderName::try_from(name).map_err(|error| unsigned(&error))?;
            request.headers_mut().insert(name, super::secret_header(value)?);
        }
        Ok(())
    }

    async fn current(&self) -> Result<Credentials, String> {
        let mut source = self.source.lock().await;
        let now = SystemTime::now();
        if let Some((credentials, _)) = source.cached.as_ref().filter(|(_, until)| now + MARGIN < *until) {
            return Ok(credentials.clone());
        }
        let provider = match source.provider.clone() {
            Some(provider) => provider,
            None => {
                let chain = DefaultCredentialsChain::builder().region(aws_config::Region::new(self.region.clone()));
                source.provider.insert(SharedCredentialsProvider::new(chain.build().await)).clone()
            }
        };
        let credentials = provider.provide_credentials().await;
        let credentials = credentials.map_err(|error| format!("no AWS credentials: {}", innermost(&error)))?;
        source.cached = Some((credentials.clone(), credentials.expiry().unwrap_or(now + LONGEST_USE)));
        Ok(credentials)
    }
}
