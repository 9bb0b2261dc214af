//! One node: its folder, its ports and its process.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, chown};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Context, Result, bail};

use super::port::Port;
use super::watchdog::Watchdog;
use crate::Server;
use crate::install::cache;

/// Everything goes to the standard output, which is the node's log file.
const LOGGING: &str = "\
status = error
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%-5p][%c{1.}] %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
";

/// From 7.10 on it is the logging that puts deprecation warnings in a reply's headers.
const WARNING_HEADERS: &str = "\
appender.headers.type = HeaderWarningAppender
appender.headers.name = headers
logger.deprecation.level = info
logger.deprecation.appenderRef.headers.ref = headers
logger.deprecation.additivity = false
";

/// The name and content of a server's logging configuration.
pub fn logging(server: Server) -> (String, String) {
    let content = match server {
        Server::Es7_3 | Server::Es7_6 => LOGGING.to_owned(),
        _ => format!("{LOGGING}{WARNING_HEADERS}logger.deprecation.name = org.{}.deprecation\n", server.product()),
    };
    ("log4j2.properties".to_owned(), content)
}

pub struct Node {
    pub name: String,
    pub folder: PathBuf,
    pub http: Port,
    pub transport: Port,
    process: Option<Child>,
}

fn hand_over(path: &Path) -> Result<()> {
    Ok(chown(path, cache::server_user(), cache::server_user())?)
}

/// Makes a folder that belongs to the servers' user.
pub fn create_owned(path: &Path) -> Result<()> {
    DirBuilder::new().mode(0o700).create(path)?;
    hand_over(path)
}

impl Node {
    pub fn new(cluster_folder: &Path, number: usize) -> Result<Self> {
        let name = format!("node-{number}");
        Ok(Self {
            folder: cluster_folder.join(&name),
            name,
            http: Port::claim()?,
            transport: Port::claim()?,
            process: None,
        })
    }

    /// Makes the node's folder, with these files in `config/`.
    pub fn configure(&self, files: Vec<(String, String)>) -> Result<()> {
        DirBuilder::new().mode(0o700).create(&self.folder)?;
        for name in ["config", "data", "logs", "tmp"] {
            create_owned(&self.folder.join(name))?;
        }
        for (name, content) in files {
            let path = self.folder.join("config").join(name);
            fs::write(&path, content)?;
            hand_over(&path)?;
        }
        // Last, so that no other user can reach the folder while root writes in it.
        hand_over(&self.folder)
    }

    pub fn log(&self) -> PathBuf {
        self.folder.with_extension("log")
    }

    pub fn spawn(&mut self, mut command: Command, watchdog: &Watchdog) -> Result<()> {
        let log = File::options().append(true).create(true).open(self.log())?;
        command.stdout(log.try_clone()?).stderr(log);
        self.process = Some(watchdog.spawn(&mut command).context("cannot run Java")?);
        Ok(())
    }

    pub fn pid(&self) -> Option<u32> {
        self.process.as_ref().map(Child::id)
    }

    /// Fails if the process ended by itself.
    pub fn check_alive(&mut self) -> Result<()> {
        if let Some(process) = &mut self.process
            && let Some(status) = process.try_wait()?
        {
            bail!("{} ended ({status}):\n{}", self.name, self.log_tail());
        }
        Ok(())
    }

    pub fn log_tail(&self) -> String {
        cache::tail(&fs::read(self.log()).unwrap_or_default())
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = (process.kill(), process.wait());
        }
    }

    /// Gives up the process, which is then not killed with this value.
    pub fn release(&mut self) -> Option<u32> {
        self.process.take().map(|process| process.id())
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.kill();
    }
}
