//! Assembles servers in the cache folder.

pub(crate) mod cache;
mod elasticsearch;
mod maven;
mod opensearch;
pub(crate) mod tools;

use std::path::PathBuf;

use anyhow::Result;

use crate::{Product, Server};
pub use maven::maven_artifact;

/// An assembled server.
pub(crate) struct Installation {
    pub home: PathBuf,
    pub java: PathBuf,
}

pub(crate) fn install(server: Server) -> Result<Installation> {
    match server.product() {
        Product::Elasticsearch => elasticsearch::install(server),
        Product::OpenSearch => opensearch::install(server),
    }
}

/// Assembles a server unless the cache has it, and returns its home folder.
pub fn fetch(server: Server) -> Result<PathBuf> {
    Ok(install(server)?.home)
}
