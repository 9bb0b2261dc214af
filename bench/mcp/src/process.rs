//! A child process, and what the kernel has counted for it.

use std::fs;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::signal;
use nix::time::ClockId;
use nix::unistd::Pid;

/// Is killed when it is dropped.
pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        Ok(Self(command.spawn().with_context(|| format!("{:?} can't start", command.get_program()))?))
    }

    /// User and system time, over all threads.
    pub fn cpu(&self) -> Result<Duration> {
        Ok(ClockId::pid_cpu_clock_id(self.pid()?)?.now()?.into())
    }

    /// The resident memory now.
    pub fn megabytes(&self) -> Result<f64> {
        self.memory("VmRSS")
    }

    /// The part that is no file's pages, which other processes share and the kernel can drop.
    pub fn own_megabytes(&self) -> Result<f64> {
        self.memory("RssAnon")
    }

    pub fn peak_megabytes(&self) -> Result<f64> {
        self.memory("VmHWM")
    }

    /// Sockets, pipes and files.
    pub fn descriptors(&self) -> Result<usize> {
        Ok(fs::read_dir(format!("/proc/{}/fd", self.0.id()))?.count())
    }

    pub fn kill(&self) -> Result<()> {
        Ok(signal::kill(self.pid()?, signal::SIGKILL)?)
    }

    fn pid(&self) -> Result<Pid> {
        Ok(Pid::from_raw(self.0.id().try_into()?))
    }

    fn memory(&self, measure: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let line = status.lines().find(|line| line.starts_with(measure));
        let kibibytes: f64 =
            line.and_then(|line| line.split_whitespace().nth(1)).context("the process has ended")?.parse()?;
        Ok(kibibytes * 1024.0 / 1e6)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// Takes the memory after each quarter of a run. Buffers and pools may fill in the first half.
pub fn check_flat(megabytes: &[f64]) -> Result<()> {
    const MOST_GROWTH: f64 = 1.1;
    let is_flat = matches!(megabytes, [_, half, _, end] if *end <= half * MOST_GROWTH);
    ensure!(is_flat, "memory grew: {} MB", listed(megabytes));
    Ok(())
}

pub fn listed(megabytes: &[f64]) -> String {
    Vec::from_iter(megabytes.iter().map(|megabytes| format!("{megabytes:.1}"))).join(", ")
}
