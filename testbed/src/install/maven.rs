//! Gets artifacts through `mvn`, which knows the user's mirrors and proxies.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::cache::{self, Entry};
use super::tools;

const COPY: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies";

pub struct Artifact {
    group: String,
    name: String,
    version: String,
    packaging: String,
    with_dependencies: bool,
}

impl Artifact {
    pub fn parse(coordinates: &str) -> Result<Self> {
        let plain = |c: char| c.is_ascii_alphanumeric() || ":._-".contains(c);
        let parts: Vec<_> = coordinates.split(':').collect();
        let (group, name, version, packaging) = match parts[..] {
            [group, name, version] => (group, name, version, "jar"),
            [group, name, version, packaging] => (group, name, version, packaging),
            _ => bail!("{coordinates:?} is not GROUP:NAME:VERSION[:PACKAGING]"),
        };
        ensure!(
            coordinates.chars().all(plain) && name.starts_with(char::is_alphanumeric),
            "{coordinates:?} has a character that Maven coordinates do not"
        );
        Ok(Self {
            group: group.into(),
            name: name.into(),
            version: version.into(),
            packaging: packaging.into(),
            with_dependencies: false,
        })
    }

    pub fn with_dependencies(self) -> Self {
        Self { with_dependencies: true, ..self }
    }

    fn file_name(&self) -> String {
        format!("{}-{}.{}", self.name, self.version, self.packaging)
    }

    fn pom(&self) -> String {
        let Self { group, name, version, packaging, with_dependencies } = self;
        // The server itself is never wanted as a dependency, and its tree is large.
        let (excluded_group, excluded_name) = match with_dependencies {
            true => ("org.elasticsearch", "elasticsearch"),
            false => ("*", "*"),
        };
        let dependencies = format!(
            "<dependencies><dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>\
             <version>{version}</version><type>{packaging}</type><exclusions><exclusion>\
             <groupId>{excluded_group}</groupId><artifactId>{excluded_name}</artifactId>\
             </exclusion></exclusions></dependency></dependencies>"
        );
        pom(name, &dependencies)
    }
}

fn pom(name: &str, content: &str) -> String {
    format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>testbed</groupId>\
         <artifactId>{name}</artifactId><version>0</version><packaging>pom</packaging>\
         {content}</project>"
    )
}

/// Downloaded artifacts, which are deleted with this value unless they were moved.
pub struct Downloads(PathBuf);

impl Downloads {
    /// Gets all the artifacts in one run of Maven.
    pub fn get<'a>(entry: &Entry, artifacts: impl IntoIterator<Item = &'a Artifact>) -> Result<Self> {
        let project = Self(entry.path.join("maven"));
        let mut modules = String::new();
        for artifact in artifacts {
            let folder = project.0.join(&artifact.name);
            fs::create_dir_all(&folder)?;
            fs::write(folder.join("pom.xml"), artifact.pom())?;
            modules += &format!("<module>{}</module>", artifact.name);
        }
        fs::write(project.0.join("pom.xml"), pom("all", &format!("<modules>{modules}</modules>")))?;

        let mut mvn = tools::mvn()?;
        if std::env::var_os("MAVEN_OPTS").is_none() {
            mvn.env("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        }
        // Maven's local repository is not safe against two runs at once.
        let turn = cache::lock_file("mvn")?;
        turn.lock()?;
        mvn.args(["--batch-mode", "--quiet", COPY, "-DincludeScope=runtime"]);
        entry.run(mvn.current_dir(&project.0))?;
        Ok(project)
    }

    /// The folder that holds an artifact and its dependencies.
    pub fn folder(&self, artifact: &Artifact) -> PathBuf {
        self.0.join(&artifact.name).join("target/dependency")
    }

    fn file(&self, artifact: &Artifact) -> PathBuf {
        self.folder(artifact).join(artifact.file_name())
    }

    pub fn unzip(&self, artifact: &Artifact, into: &Path) -> Result<()> {
        let mut archive = zip::ZipArchive::new(File::open(self.file(artifact))?)?;
        archive.extract(into).with_context(|| format!("cannot unzip {}", artifact.file_name()))
    }
}

impl Drop for Downloads {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// The cached file of the Maven artifact `GROUP:NAME:VERSION[:PACKAGING]`, fetched on first use.
pub fn maven_artifact(coordinates: &str) -> Result<PathBuf> {
    let artifact = Artifact::parse(coordinates)?;
    let file = artifact.file_name();
    let folder = cache::entry(&format!("{}-{file}", artifact.group), |entry| {
        let downloads = Downloads::get(entry, [&artifact])?;
        Ok(fs::rename(downloads.file(&artifact), entry.path.join(&file))?)
    })?;
    Ok(folder.join(file))
}
