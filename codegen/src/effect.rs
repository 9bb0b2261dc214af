//! The rules that give an endpoint its effect. `fixups.toml` holds the exceptions.

use serde::Deserialize;

use crate::spec::{Endpoint, Method};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Read,
    Write,
    Destructive,
}

impl Effect {
    pub fn word(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Destructive => "destructive",
        }
    }
}

/// A POST or PUT says nothing by itself, so those endpoints need an entry in `fixups.toml`.
pub fn by_rule(name: &str, endpoint: &Endpoint) -> Option<Effect> {
    let offers = |method| endpoint.url.paths.iter().any(|route| route.methods.contains(&method));
    let verb = name.rsplit('.').next().unwrap_or(name);
    if offers(Method::Get) || offers(Method::Head) {
        Some(Effect::Read)
    } else if offers(Method::Delete) || verb.starts_with("put_") || verb.starts_with("update") {
        Some(Effect::Destructive)
    } else {
        None
    }
}
