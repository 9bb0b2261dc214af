//! Starts or fetches test servers from the command line.

use std::process::ExitCode;
use std::{env, thread};

use anyhow::{Result, bail};
use testbed::{Cluster, Server};

const USAGE: &str = "\
Usage: cargo run -p testbed -- COMMAND [SERVER...]

  up      Start a node of each server, print the URLs and run until ended
  fetch   Put each server in the cache and print its folder

A SERVER is a version such as 7.10 or opensearch-2, or `all`. The default is 7.17 and 7.10.";

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    match run(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("testbed: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[String]) -> Result<()> {
    let Some((command, names)) = arguments.split_first() else {
        bail!("a command is needed\n\n{USAGE}");
    };
    if arguments.iter().any(|word| ["-h", "--help", "help"].contains(&word.as_str())) {
        println!("{USAGE}");
        return Ok(());
    }
    let servers = match names {
        [] => Server::USUAL.into(),
        _ => Server::parse_list(&names.join(","))?,
    };
    match command.as_str() {
        "up" => up(&servers),
        "fetch" => {
            for home in in_parallel(&servers, testbed::fetch)? {
                println!("{}", home.display());
            }
            Ok(())
        }
        _ => bail!("there is no command {command:?}\n\n{USAGE}"),
    }
}

fn up(servers: &[Server]) -> Result<()> {
    let clusters = in_parallel(servers, |server| Cluster::builder(server).start())?;
    for (server, cluster) in servers.iter().zip(&clusters) {
        eprintln!("{server:22}{}  log: {}", cluster.url(), cluster.log(0).display());
    }
    let urls: Vec<_> = clusters.iter().map(|cluster| cluster.url()).collect();
    println!("export ES_TEST_URL={}", urls.join(","));
    loop {
        thread::park();
    }
}

fn in_parallel<T: Send>(servers: &[Server], job: fn(Server) -> Result<T>) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let jobs: Vec<_> = servers.iter().map(|&server| scope.spawn(move || job(server))).collect();
        jobs.into_iter().map(|job| job.join().expect("a job panicked")).collect()
    })
}
