//! Assembles Elasticsearch from its bare test distribution and module jars.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::cache::{self, Entry};
use super::maven::{Artifact, Downloads};
use super::{Installation, tools};
use crate::Server::{self, Es7_3, Es7_6, Es7_10, Es7_17};

const ELASTIC: &str = "org.elasticsearch.plugin";
/// Elastic publishes no jars of Painless and the analysers; CodeLibs does, up to 7.10.2.
const CODELIBS: &str = "org.codelibs.elasticsearch.module";
const UP_TO_7_10: &[Server] = &[Es7_3, Es7_6, Es7_10];
const EVERY: &[Server] = &[Es7_3, Es7_6, Es7_10, Es7_17];

struct Module {
    group: &'static str,
    artifact: &'static str,
    /// Under `org.elasticsearch`.
    class: &'static str,
    servers: &'static [Server],
    extends: Option<&'static str>,
    needs_permissions: bool,
}

const fn module(
    group: &'static str,
    artifact: &'static str,
    class: &'static str,
    servers: &'static [Server],
) -> Module {
    Module { group, artifact, class, servers, extends: None, needs_permissions: false }
}

/// A module comes after the one that it extends.
#[rustfmt::skip]
const MODULES: &[Module] = &[
    module(ELASTIC, "reindex-client", "reindex.ReindexPlugin", &[Es7_17]),
    module(ELASTIC, "reindex-client", "index.reindex.ReindexPlugin", UP_TO_7_10),
    module(ELASTIC, "lang-mustache-client", "script.mustache.MustachePlugin", EVERY),
    module(ELASTIC, "parent-join-client", "join.ParentJoinPlugin", EVERY),
    module(ELASTIC, "mapper-extras-client", "index.mapper.MapperExtrasPlugin", &[Es7_6, Es7_10, Es7_17]),
    module(CODELIBS, "lang-painless", "painless.PainlessPlugin", UP_TO_7_10).privileged(),
    module(CODELIBS, "analysis-common", "analysis.common.CommonAnalysisPlugin", UP_TO_7_10).extending("lang-painless"),
    module(ELASTIC, "x-pack-core", "xpack.core.XPackPlugin", &[Es7_10]).privileged(),
    module(ELASTIC, "x-pack-security", "xpack.security.Security", &[Es7_10]).privileged().extending("x-pack-core"),
];

impl Module {
    const fn privileged(self) -> Self {
        Self { needs_permissions: true, ..self }
    }

    const fn extending(self, parent: &'static str) -> Self {
        Self { extends: Some(parent), ..self }
    }

    /// Moves a folder of jars into the server and makes a module of it.
    fn add(&self, server: Server, jars: &Path, home: &Path) -> Result<()> {
        let name = self.artifact.trim_end_matches("-client");
        let folder = home.join("modules").join(name);
        fs::rename(jars, &folder)?;

        // The server refuses a class that it can load from two jars.
        let mut held = libraries(&home.join("lib"))?;
        if let Some(parent) = self.extends {
            held.extend(libraries(&home.join("modules").join(parent))?);
        }
        for jar in fs::read_dir(&folder)? {
            let jar = jar?;
            if held.contains(library(&jar.file_name().to_string_lossy())) {
                fs::remove_file(jar.path())?;
            }
        }

        let version = server.version();
        let descriptor = format!(
            "name={name}\ndescription={name}\nversion={version}\nelasticsearch.version={version}\n\
             java.version=1.8\nclassname=org.elasticsearch.{}\nextended.plugins={}\n",
            self.class,
            self.extends.unwrap_or_default(),
        );
        fs::write(folder.join("plugin-descriptor.properties"), descriptor)?;
        if self.needs_permissions {
            let policy = "grant { permission java.security.AllPermission; };\n";
            fs::write(folder.join("plugin-security.policy"), policy)?;
        }
        Ok(())
    }
}

/// A jar's name without its version.
fn library(file: &str) -> &str {
    file.rsplit_once('-').map_or(file, |(name, _)| name)
}

fn libraries(folder: &Path) -> Result<HashSet<String>> {
    fs::read_dir(folder)?.map(|file| Ok(library(&file?.file_name().to_string_lossy()).to_owned())).collect()
}

pub fn install(server: Server) -> Result<Installation> {
    let java = tools::java()?;
    let name = server.to_string();
    let entry = cache::entry(&name, |entry| assemble(server, entry))?;
    Ok(Installation { home: entry.join(name), java })
}

fn assemble(server: Server, entry: &Entry) -> Result<()> {
    let version = server.version();
    let distribution =
        Artifact::parse(&format!("org.elasticsearch.distribution.integ-test-zip:elasticsearch:{version}:zip"))?;
    let mut modules = Vec::new();
    for module in MODULES.iter().filter(|module| module.servers.contains(&server)) {
        let artifact = Artifact::parse(&format!("{}:{}:{version}", module.group, module.artifact))?;
        modules.push((module, artifact.with_dependencies()));
    }
    let artifacts = modules.iter().map(|(_, artifact)| artifact);
    let downloads = Downloads::get(entry, artifacts.chain([&distribution]))?;

    downloads.unzip(&distribution, &entry.path)?;
    let home = entry.path.join(server.to_string());
    for (module, artifact) in &modules {
        module.add(server, &downloads.folder(artifact), &home)?;
    }
    Ok(())
}
