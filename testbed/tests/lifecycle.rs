//! What is left after a process ends, seen from outside that process.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::json;
use testbed::{Cluster, Server};

/// Tells a copy of this program to play the child's part of a test.
const CHILD: &str = "TESTBED_CHILD";

fn is_child() -> bool {
    env::var_os(CHILD).is_some()
}

fn this_test() -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).env(CHILD, "1");
    command
}

/// Starts the child, which calls [`report`], and returns its cluster's folder.
fn start_child() -> (Child, PathBuf) {
    let mut child = this_test().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let folder = lines.find_map(|line| Some(PathBuf::from(line.split_once("folder=")?.1)));
    (child, folder.expect("the child started no cluster"))
}

fn report(cluster: &Cluster) {
    println!("folder={}", cluster.log(0).parent().unwrap().display());
}

/// The nodes and watchdogs of a cluster, all of which have its folder among their arguments.
fn processes(folder: &Path) -> Vec<String> {
    let listing = Command::new("ps").args(["-A", "-ww", "-o", "pid=,args="]).output().unwrap().stdout;
    let listing = String::from_utf8_lossy(&listing);
    listing.lines().filter(|line| line.contains(folder.to_str().unwrap())).map(str::to_owned).collect()
}

fn wait_until_gone(folder: &Path) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while folder.exists() || !processes(folder).is_empty() {
        assert!(Instant::now() < deadline, "left behind: {folder:?} or {:?}", processes(folder));
        thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn sigkill_leaves_no_process_and_no_folder() {
    if is_child() {
        // The thread that starts the node ends before the node should.
        let cluster = thread::spawn(|| Cluster::builder(Server::Es7_10).start().unwrap()).join().unwrap();
        cluster.get("/");
        report(&cluster);
        std::io::stdin().lines().next();
        return;
    }
    let (mut child, folder) = start_child();
    assert!(folder.join("node-0/data").is_dir());
    assert_eq!(processes(&folder).len(), 3, "a node and two watchdogs");
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until_gone(&folder);
}

#[test]
fn a_kept_node_runs_until_its_stop_command() {
    if is_child() {
        let cluster = Cluster::builder(Server::Es7_10).start().unwrap();
        report(&cluster);
        let stop = cluster.log(0).with_file_name("stop");
        return fs::write(stop, cluster.keep().unwrap().stop_command()).unwrap();
    }
    let (mut child, folder) = start_child();
    assert!(child.wait().unwrap().success());
    assert_eq!(processes(&folder).len(), 2, "a node and the watchdog of its folder");
    assert!(Command::new("sh").arg(folder.join("stop")).status().unwrap().success());
    wait_until_gone(&folder);
}

#[test]
fn a_listed_cluster_is_reused_and_loses_only_what_the_tests_made() {
    if is_child() {
        let [target] = testbed::targets()[..] else { panic!("one URL was listed") };
        assert_eq!(target.url(), env::var("ES_TEST_URL").unwrap());
        assert_eq!(testbed::shared(Server::Es7_17).url(), target.url());
        target.load(&target.name("logs"), [json!({"n": 1})]);
        target.ok("PUT", &format!("/theirs/_alias/{}", target.name("alias")), None);
        for kind in ["_template", "_index_template"] {
            let name = target.name("template");
            target.ok("PUT", &format!("/{kind}/{name}"), json!({"index_patterns": [name]}));
        }
        return;
    }
    let builder = Cluster::builder(Server::Es7_17).security().setting("action.destructive_requires_name", true);
    let cluster = builder.start().unwrap();
    cluster.load("theirs", [json!({"n": 1})]);
    let mut child = this_test();
    child.env("ES_TEST_URL", cluster.url_as(testbed::ADMIN)).env_remove("ES_TEST_SERVERS");
    let output = child.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"));
    assert_eq!(cluster.get("/_cat/indices?h=index,docs.count"), "theirs 1\n");
    assert_eq!(cluster.get("/_cat/templates/es7test*?format=json"), json!([]));

    let folder = cluster.log(0).parent().unwrap().to_owned();
    drop(cluster);
    assert!(!folder.exists() && processes(&folder).is_empty());
}

#[test]
fn a_cache_that_others_can_write_to_is_refused() {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("open-cache");
    fs::create_dir_all(&cache).unwrap();
    fs::set_permissions(&cache, fs::Permissions::from_mode(0o1777)).unwrap();
    let output =
        Command::new(env!("CARGO_BIN_EXE_testbed")).arg("fetch").env("ES_TEST_CACHE", &cache).output().unwrap();
    fs::remove_dir(&cache).unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("other users can write to"), "{output:?}");
}
