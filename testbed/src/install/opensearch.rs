//! Assembles OpenSearch from conda-forge's package and the k-NN plugin.

use std::fs;

use anyhow::Result;

use super::maven::{Artifact, Downloads};
use super::tools::{self, CONDA_PREFIX};
use super::{Installation, cache};
use crate::Server;

const HOME: &str = "libexec/opensearch";

pub fn install(server: Server) -> Result<Installation> {
    let version = server.version();
    let entry = cache::entry(&server.to_string(), |entry| {
        let advice = "install micromamba, which gets OpenSearch from conda-forge";
        tools::conda_install(entry, &format!("opensearch={version}"), advice)?;
        let plugin = entry.path.join(CONDA_PREFIX).join(HOME).join("plugins/opensearch-knn");
        fs::create_dir_all(&plugin)?;
        let knn = Artifact::parse(&format!("org.opensearch.plugin:opensearch-knn:{version}.0:zip"))?;
        Downloads::get(entry, [&knn])?.unzip(&knn, &plugin)
    })?;
    let prefix = entry.join(CONDA_PREFIX);
    let java = match server {
        // The package brings a Java that is too new for this server.
        Server::OpenSearch2 => tools::java()?,
        _ => prefix.join("lib/jvm/bin/java"),
    };
    Ok(Installation { home: prefix.join(HOME), java })
}
