//! Ends a cluster's processes and deletes its folder however this process ends.
//!
//! Two small shells each wait for the end of a pipe, which the kernel brings about even after
//! SIGKILL. The *killer* leads the nodes' process group and kills it when our pipe to it closes.
//! The *sweeper* deletes the folder when we and every node have closed our pipe to it.

use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

pub struct Watchdog {
    /// The killer, then the sweeper.
    shells: [Child; 2],
    /// Our pipes to the shells, in the same order. Empty once the nodes are released.
    pipes: Vec<PipeWriter>,
}

fn on_end_of_pipe(script: &str, folder: &Path) -> io::Result<(Child, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    let shell = Command::new("/bin/sh")
        .arg("-c")
        .arg(format!("trap '' HUP INT TERM; read -r line; {script}"))
        .arg("testbed-watchdog")
        .arg(folder)
        .current_dir("/")
        // Out of reach of a signal to our own group, such as Ctrl-C.
        .process_group(0)
        .stdin(reader)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    Ok((shell, writer))
}

impl Watchdog {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let (killer, to_killer) = on_end_of_pipe("kill -s KILL 0", folder)?;
        let (sweeper, to_sweeper) = on_end_of_pipe(r#"rm -rf -- "$1""#, folder)?;
        Ok(Self { shells: [killer, sweeper], pipes: vec![to_killer, to_sweeper] })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        // A node never uses its standard input, which so holds the sweeper's pipe open.
        command.process_group(self.shells[0].id() as i32).stdin(self.pipes[1].try_clone()?).spawn()
    }

    /// Lets the nodes outlive this process. The folder still goes when the last of them ends.
    pub fn release(&mut self) -> io::Result<()> {
        self.shells[0].kill()?;
        self.shells[0].wait()?;
        self.pipes.clear();
        Ok(())
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if !self.pipes.is_empty() {
            self.pipes.clear();
            for shell in &mut self.shells {
                let _ = shell.wait();
            }
        }
    }
}
