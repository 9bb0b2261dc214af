//! Free loopback ports that stay free while a node starts or is down.

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;

use anyhow::{Result, bail};

use crate::install::cache;

/// Below the ports that the kernel hands to outgoing connections and to port 0.
const PORTS: Range<u16> = 21200..22200;

pub struct Port {
    pub number: u16,
    /// Keeps other testbeds off the port.
    _claim: File,
}

impl Port {
    pub fn claim() -> Result<Self> {
        // A random order, so that a stale URL seldom leads to somebody else's node.
        let mut numbers: Vec<_> = PORTS.collect();
        fastrand::shuffle(&mut numbers);
        for number in numbers {
            let claim = cache::lock_file(&format!("port-{number}"))?;
            if claim.try_lock().is_ok() && TcpListener::bind((Ipv4Addr::LOCALHOST, number)).is_ok() {
                return Ok(Self { number, _claim: claim });
            }
        }
        bail!("no port in {PORTS:?} is free")
    }
}
