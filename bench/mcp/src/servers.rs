//! The servers that are measured: how each is installed and started.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Node,
    PythonEs7,
    PythonOpenSearch,
    Ours,
}

pub struct Server {
    pub kind: Kind,
    pub name: String,
    pub program: PathBuf,
    /// An empty home and working folder, so that no file of the user's configures it.
    home: PathBuf,
}

pub struct Peer(Kind, &'static str, &'static str);

pub const PYTHON_ES7: Peer = Peer(Kind::PythonEs7, "elasticsearch-mcp-server-es7", "2.1.6");
pub const PEERS: [Peer; 3] = [
    Peer(Kind::Node, "@awesome-ai/elasticsearch-mcp", "1.0.7"),
    PYTHON_ES7,
    Peer(Kind::PythonOpenSearch, "mcp-opensearch", "0.3.3"),
];

/// Where peers, recordings and answers are kept.
pub fn cache() -> Result<PathBuf> {
    let caches = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache = caches.context("neither XDG_CACHE_HOME nor HOME is set")?.join("es7-bench");
    fs::create_dir_all(&cache)?;
    Ok(cache)
}

impl Peer {
    /// Installs it, unless the cache has it.
    pub fn install(&self) -> Result<Server> {
        let &Self(kind, package, version) = self;
        let folder = cache()?.join(format!("{}-{version}", package.trim_start_matches('@').replace('/', "-")));
        let mark = folder.join("installed");
        if !mark.exists() {
            eprintln!("Installing {package} {version}");
            if kind == Kind::Node {
                let install = ["install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix"];
                run(Command::new("npm").args(install).arg(&folder).arg(format!("{package}@{version}")))?;
            } else {
                run(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
                let install = ["install", "--quiet", "--disable-pip-version-check"];
                run(Command::new(folder.join("bin/pip")).args(install).arg(format!("{package}=={version}")))?;
            }
            fs::write(mark, "")?;
        }
        let program = match kind {
            Kind::Node => folder.join("node_modules").join(package).join("dist/index.js"),
            _ => folder.join("bin").join(package),
        };
        Server::new(kind, format!("{package} {version}"), program)
    }
}

impl Server {
    /// Builds `es7-mcp`, unless a built one is given.
    pub fn ours(built: Option<PathBuf>) -> Result<Self> {
        let program = match built {
            Some(path) => path.canonicalize().with_context(|| format!("{} can't be found", path.display()))?,
            None => {
                let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
                let build = ["build", "--release", "--bin", "es7-mcp", "--target-dir", "target"];
                run(Command::new(env!("CARGO")).args(build).current_dir(&root))?;
                root.join("target/release/es7-mcp")
            }
        };
        Self::new(Kind::Ours, "es7-mcp".to_owned(), program)
    }

    fn new(kind: Kind, name: String, program: PathBuf) -> Result<Self> {
        let home = cache()?.join("home");
        fs::create_dir_all(&home)?;
        Ok(Self { kind, name, program, home })
    }

    /// The server with its default settings, but for the cluster's address and the set that has `list_shards`.
    pub fn command(&self, url: &str) -> Command {
        let mut command = Command::new(if self.kind == Kind::Node { Path::new("node") } else { &self.program });
        command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path))).stderr(Stdio::null());
        command.env("HOME", &self.home).current_dir(&self.home).env("FASTMCP_CHECK_FOR_UPDATES", "off");
        match self.kind {
            Kind::Node => command.arg(&self.program).env("ES_HOST", url),
            Kind::PythonEs7 => command.env("ELASTICSEARCH_HOSTS", url),
            Kind::PythonOpenSearch => command.env("OPENSEARCH_URL", url),
            Kind::Ours => command.env("ES_HOST", url).env("ES_ADMIN_TOOLS", "true"),
        };
        command
    }
}

pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_owned();
    let status = command.stdout(std::io::stderr()).status().with_context(|| format!("{program:?} can't start"))?;
    ensure!(status.success(), "{program:?} failed");
    Ok(())
}
