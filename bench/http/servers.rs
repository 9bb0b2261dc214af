//! Starting the servers on loopback, and reading what they use.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const PEER: &str = "elasticsearch-mcp-server-es7";
const PEER_VERSION: &str = "2.1.6";
/// The unit of times in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;

pub struct Server {
    pub name: String,
    pub port: u16,
    child: Child,
}

impl Server {
    pub fn ours(program: &Path, cluster: &str, audit: &Path) -> Self {
        let (mut command, port) = (Command::new(program), free_port());
        command.env_clear().env("ES_HOST", cluster).env("ES_AUDIT_LOG", audit);
        Self::start("es7-mcp".to_owned(), port, command.args(["http", "--listen", &format!("127.0.0.1:{port}")]))
    }

    /// Installs it under Cargo's target folder on first use.
    pub fn peer(cluster: &str, authorization: &str) -> Self {
        let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{PEER}-{PEER_VERSION}"));
        let program = home.join("bin").join(PEER);
        if !program.exists() {
            let succeeds = |command: &mut Command| assert!(command.status().unwrap().success(), "{command:?}");
            succeeds(Command::new("python3").args(["-m", "venv"]).arg(&home));
            succeeds(Command::new(home.join("bin/pip")).args([
                "install",
                "--quiet",
                &format!("{PEER}=={PEER_VERSION}"),
            ]));
        }
        let (mut command, port) = (Command::new(program), free_port());
        command.env_clear().current_dir(&home).env("HOME", &home).env("FASTMCP_CHECK_FOR_UPDATES", "off");
        command
            .env("ELASTICSEARCH_HOSTS", cluster)
            .env("ELASTICSEARCH_API_KEY", authorization.trim_start_matches("ApiKey "));
        command.args(["--transport", "streamable-http", "--host", "127.0.0.1", "--port", &port.to_string()]);
        Self::start(format!("{PEER} {PEER_VERSION}"), port, &mut command)
    }

    fn start(name: String, port: u16, command: &mut Command) -> Self {
        let mut server =
            Self { name, port, child: command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap() };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(server.child.try_wait().unwrap().is_none(), "{command:?} ended");
            std::thread::sleep(Duration::from_millis(50));
        }
        server
    }

    pub fn cpu_seconds(&self) -> f64 {
        let stat = self.proc_file("stat");
        let user_and_system = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
        user_and_system.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / TICKS_PER_SECOND
    }

    /// Resident memory.
    pub fn megabytes(&self) -> f64 {
        let status = self.proc_file("status");
        let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
        kilobytes.unwrap().trim().parse::<f64>().unwrap() / 1024.0
    }

    fn proc_file(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.child.id())).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
