//! The servers that the testbed can run, and the versions that clusters report.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};

/// A server that the testbed can assemble and start. `docs/testing.md` says what each has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Server {
    /// Elasticsearch 7.17.29.
    #[default]
    Es7_17,
    /// Elasticsearch 7.10.2.
    Es7_10,
    /// Elasticsearch 7.6.2.
    Es7_6,
    /// Elasticsearch 7.3.0.
    Es7_3,
    /// OpenSearch 2.19.1, with the k-NN plugin.
    OpenSearch2,
    /// OpenSearch 3.5.0, with the k-NN plugin.
    OpenSearch3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Elasticsearch,
    OpenSearch,
}

/// Major, minor and patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Server {
    pub const ALL: [Self; 6] =
        [Self::Es7_17, Self::Es7_10, Self::Es7_6, Self::Es7_3, Self::OpenSearch2, Self::OpenSearch3];

    /// The servers that tool tests run on unless others are picked.
    pub const USUAL: [Self; 2] = [Self::Es7_17, Self::Es7_10];

    pub fn product(self) -> Product {
        match self {
            Self::OpenSearch2 | Self::OpenSearch3 => Product::OpenSearch,
            _ => Product::Elasticsearch,
        }
    }

    pub fn version(self) -> Version {
        match self {
            Self::Es7_17 => Version(7, 17, 29),
            Self::Es7_10 => Version(7, 10, 2),
            Self::Es7_6 => Version(7, 6, 2),
            Self::Es7_3 => Version(7, 3, 0),
            Self::OpenSearch2 => Version(2, 19, 1),
            Self::OpenSearch3 => Version(3, 5, 0),
        }
    }

    /// Reads names separated by commas, or `all`. Repeats are dropped.
    pub fn parse_list(list: &str) -> Result<Vec<Self>> {
        if list.trim().eq_ignore_ascii_case("all") {
            return Ok(Self::ALL.into());
        }
        let mut servers = Vec::new();
        for name in list.split(',').filter(|name| !name.trim().is_empty()) {
            let server = name.parse()?;
            if !servers.contains(&server) {
                servers.push(server);
            }
        }
        ensure!(!servers.is_empty(), "{list:?} names no server");
        Ok(servers)
    }

    pub(crate) fn has_security(self) -> bool {
        matches!(self, Self::Es7_17 | Self::Es7_10)
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}-{}", self.product(), self.version()))
    }
}

/// Takes `elasticsearch-7.10.2`, `7.10.2`, `7.10` or `opensearch-2`: any start of one version.
impl FromStr for Server {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let wanted = format!("{}.", name.trim().to_ascii_lowercase());
        let mut found = Self::ALL.into_iter().filter(|server| {
            [format!("{server}."), format!("{}.", server.version())]
                .iter()
                .any(|spelling| spelling.starts_with(&wanted))
        });
        found.next().filter(|_| found.next().is_none()).with_context(|| {
            let known = Self::ALL.map(|server| server.to_string()).join(", ");
            format!("{name:?} does not name one server; choose from {known}")
        })
    }
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Elasticsearch => "elasticsearch",
            Self::OpenSearch => "opensearch",
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// Ignores a suffix such as `-SNAPSHOT`.
impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.split(['.', '-']).map(str::parse);
        let mut next = || {
            let part = parts.next().and_then(Result::ok);
            part.with_context(|| format!("{text:?} is not a version"))
        };
        Ok(Self(next()?, next()?, next()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_named_in_full_or_by_a_start_that_only_it_has() {
        for server in Server::ALL {
            assert_eq!(server.to_string().parse::<Server>().unwrap(), server);
        }
        assert_eq!(Server::parse_list("7.10, OpenSearch-2,7.10.2,").unwrap(), [Server::Es7_10, Server::OpenSearch2]);
        assert_eq!(Server::parse_list("ALL").unwrap(), Server::ALL);
        for wrong in ["7", "7.1", "8.0.0", ","] {
            assert!(Server::parse_list(wrong).is_err(), "{wrong}");
        }
    }
}
