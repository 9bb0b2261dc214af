//! From an `Authorization` header to the caller that it stands for.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderValue, header};
use serde::Deserialize;

use crate::mcp::caller::Caller;
use crate::mcp::names;
use crate::{Client, api};

/// After this the cluster is asked again who a header stands for. It checks every request anyway.
const LIFETIME: Duration = Duration::from_secs(60);
/// For a cluster that was too busy to say. Asking it at every call would make it busier.
const DOUBTFUL_LIFETIME: Duration = Duration::from_secs(10);
const MOST_REMEMBERED: usize = 4096;
/// A cluster that is slow to say must not hold up what needs no cluster.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Callers {
    /// Carries no credentials.
    client: Client,
    anonymous: Option<Arc<Caller>>,
    /// Each caller with the time until which they are kept.
    known: Mutex<HashMap<HeaderValue, (Instant, Arc<Caller>)>>,
}

/// A request that gets 401.
pub struct Stranger {
    pub name: String,
    pub reason: &'static str,
}

#[derive(Deserialize)]
struct Identity {
    username: String,
}

/// What a header says of its holder, without the secret.
enum Claim {
    User(String),
    Key(String),
    Opaque,
}

impl Callers {
    pub fn new(operator: &Client, address: IpAddr) -> Self {
        let client = operator.with_authorization(None);
        let admits_anonymous = address.is_loopback() && !operator.has_credentials();
        let anonymous = admits_anonymous.then(|| Caller::new("anonymous", client.clone()).into());
        Self { client, anonymous, known: Mutex::default() }
    }

    pub async fn identify(&self, headers: &HeaderMap) -> Result<Arc<Caller>, Stranger> {
        let anonymous = |reason| Stranger { name: "anonymous".to_owned(), reason };
        let mut given = headers.get_all(header::AUTHORIZATION).iter();
        let header = match (given.next(), given.next()) {
            (Some(header), None) => header,
            (None, _) => {
                let reason = "Send your own credentials for the cluster in an Authorization header.";
                return self.anonymous.clone().ok_or_else(|| anonymous(reason));
            }
            _ => return Err(anonymous("Send one Authorization header, not several.")),
        };
        if let Some((_, caller)) = self.lock().get(header).filter(|(until, _)| Instant::now() < *until) {
            return Ok(caller.clone());
        }
        let claim = Claim::read(header).ok_or_else(|| {
            anonymous("The Authorization header takes Basic, ApiKey or Bearer, and then credentials.")
        })?;
        // The given value shares its connection's whole read buffer.
        let mut header = HeaderValue::from_bytes(header.as_bytes()).unwrap_or_else(|_| header.clone());
        header.set_sensitive(true);

        let client = self.client.with_authorization(Some(header.clone()));
        let (name, is_settled) = match tokio::time::timeout(PATIENCE, client.send(api::security::authenticate().into()))
            .await
        {
            Ok(Ok(reply)) => (claim.name(reply.json().ok()), true),
            Ok(Err(error)) => match error.api().map(|error| error.status) {
                Some(401) => {
                    return Err(Stranger { name: claim.name(None), reason: "The cluster refused these credentials." });
                }
                Some(429 | 502..=504) => (claim.name(None), false),
                // It has no security, or none of this make.
                status => (claim.name(None), status.is_some() || matches!(error, crate::Error::MissingEndpoint { .. })),
            },
            Err(_) => (claim.name(None), false),
        };
        let caller = Arc::new(Caller::new(name, client));
        let mut known = self.lock();
        let now = Instant::now();
        known.retain(|_, (until, _)| now < *until);
        if known.len() < MOST_REMEMBERED {
            known.insert(header, (now + if is_settled { LIFETIME } else { DOUBTFUL_LIFETIME }, caller.clone()));
        }
        Ok(caller)
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<HeaderValue, (Instant, Arc<Caller>)>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Claim {
    fn read(header: &HeaderValue) -> Option<Self> {
        let (scheme, credentials) = header.to_str().ok()?.trim().split_once(' ')?;
        // With no secret after it, what looks like a name may be the secret.
        let pair = BASE64_STANDARD.decode(credentials.trim()).ok().and_then(|pair| String::from_utf8(pair).ok());
        let name = pair.as_deref().and_then(|pair| pair.split_once(':')).filter(|(_, secret)| !secret.is_empty());
        let name = name.map(|(name, _)| names::short(name));
        match scheme.to_ascii_lowercase().as_str() {
            "basic" => Some(name.map_or(Self::Opaque, Self::User)),
            "apikey" => Some(name.map_or(Self::Opaque, Self::Key)),
            "bearer" => Some(Self::Opaque),
            _ => None,
        }
    }

    /// The caller's name in the audit log.
    fn name(&self, confirmed: Option<Identity>) -> String {
        match (confirmed, self) {
            (Some(Identity { username }), Self::Key(id)) => format!("{username} key:{id}"),
            (Some(Identity { username }), _) => username,
            (None, Self::User(name)) => format!("unverified:{name}"),
            (None, Self::Key(id)) => format!("unverified:key:{id}"),
            (None, Self::Opaque) => "unverified:token".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tests through the binary listen on loopback only, so this case is here.
    #[tokio::test]
    async fn beyond_loopback_no_one_is_anonymous() {
        let without_credentials = Client::new("http://127.0.0.1:9200").unwrap();
        for (address, is_admitted) in
            [("127.0.0.1", true), ("::1", true), ("0.0.0.0", false), ("::", false), ("192.0.2.1", false)]
        {
            let callers = Callers::new(&without_credentials, address.parse().unwrap());
            assert_eq!(callers.identify(&HeaderMap::new()).await.is_ok(), is_admitted, "{address}");
        }
    }
}
