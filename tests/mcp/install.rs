//! `es7-mcp install`, in a home folder of its own. The paths are those of Linux.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};
use testbed::mock::{Mock, Reply};

use crate::session::{Session, Variables, assert_has, command, run};

const CLUSTER: Variables<'_> =
    &[("ES_HOST", "https://es.example.test"), ("ES_API_KEY", "c2VjcmV0"), ("ES_JAVA_OPTS", "-Xmx1g")];

/// Whether it succeeded, and all that it printed.
fn install(home: &Path, variables: Variables<'_>, arguments: &[&str]) -> (bool, String) {
    let output =
        command(variables).env("HOME", home).current_dir(home).arg("install").args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_written_entry_starts_a_working_server() {
    let (home, mock) = (tempfile::tempdir().unwrap(), Mock::start(|_| Reply::info(testbed::Server::Es7_17)));
    let files = [
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", "mcpServers"),
        ("claude-code", ".claude.json", "mcpServers"),
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("vscode", ".config/Code/User/mcp.json", "servers"),
    ];
    for (host, file, key) in files {
        for label in ["Prod EU", "staging"] {
            assert!(
                install(
                    home.path(),
                    &[("HOST", mock.url()), ("API_KEY", "a2V5"), ("ES_INSTANCE_LABEL", label)],
                    &[host, "--write"]
                )
                .0
            );
        }
        let file = home.path().join(file);
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o077, 0);
        let servers = serde_json::from_str::<Value>(&fs::read_to_string(file).unwrap()).unwrap()[key].take();
        assert_eq!(
            servers.as_object().unwrap().keys().collect::<Vec<_>>(),
            ["elasticsearch-prod-eu", "elasticsearch-staging"]
        );

        let entry = &servers["elasticsearch-staging"];
        assert_eq!(entry["command"], env!("CARGO_BIN_EXE_es7-mcp"));
        let variables: Vec<_> = entry["env"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str().unwrap()))
            .collect();
        assert_has(&Session::with_variables(&variables).ok("cluster_info", json!({})), &["7.17.29"]);
    }
    assert!(mock.requests().iter().all(|request| request.header("authorization") == Some("ApiKey a2V5")));
}

#[test]
fn all_else_in_the_file_is_kept_and_so_is_a_backup() {
    let json =
        "\u{feff}{\r\n  // mine\r\n  \"n\": 1.10,\r\n  \"mcpServers\": {\"other\": {\"command\": \"x\"},},\r\n}\r\n";
    let toml = "# mine\nn = 1.10\n\n[mcp_servers.other]\ncommand = \"x\"\n";
    for (host, file, before) in [("cursor", ".cursor/mcp.json", json), ("codex", ".codex/config.toml", toml)] {
        let home = tempfile::tempdir().unwrap();
        let (link, real) = (home.path().join(file), home.path().join("dotfile"));
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        fs::write(&real, before).unwrap();
        symlink(&real, &link).unwrap();

        assert!(install(home.path(), CLUSTER, &[host, "--write"]).0);
        let after = fs::read_to_string(&real).unwrap();
        assert_has(&after, &["mine", "1.10", "other", "c2VjcmV0"]);
        assert!(link.is_symlink() && after.starts_with(&before[..9]) && !after.contains("ES_JAVA_OPTS"), "{after}");
        assert_eq!(fs::read_to_string(home.path().join("dotfile.1.bak")).unwrap(), before);

        assert!(install(home.path(), CLUSTER, &[host, "--write"]).0);
        assert_eq!(fs::read_to_string(&real).unwrap(), after);

        assert_has(&install(home.path(), &CLUSTER[..1], &[host, "--write"]).1, &["also had ES_API_KEY"]);

        fs::write(&real, "[broken").unwrap();
        let (succeeded, message) = install(home.path(), CLUSTER, &[host, "--write"]);
        assert!(!succeeded && message.contains("left as it is"), "{message}");
        assert_eq!(fs::read_to_string(&real).unwrap(), "[broken");
    }
}

#[test]
fn no_secret_is_printed_or_put_in_a_project() {
    let project = tempfile::tempdir().unwrap();
    let with_password = &[("ES_HOST", "https://kim:c2VjcmV0@es.example.test")];
    for (host, file, reference) in [
        ("claude-code", ".mcp.json", "${ES_API_KEY}"),
        ("cursor", ".cursor/mcp.json", "${env:ES_API_KEY}"),
        ("vscode", ".vscode/mcp.json", "${env:ES_API_KEY}"),
        ("codex", ".codex/config.toml", r#"env_vars = ["ES_API_KEY"]"#),
    ] {
        let written = |variables| {
            let (succeeded, printed) = install(project.path(), variables, &[host]);
            assert!(succeeded && printed.contains("fill in") && !printed.contains("c2VjcmV0"), "{printed}");
            assert!(install(project.path(), variables, &[host, "--project", "--write"]).0);
            fs::read_to_string(project.path().join(file)).unwrap()
        };
        assert!(!written(with_password).contains("c2VjcmV0"));
        let text = written(CLUSTER);
        assert!(
            text.contains(reference) && text.contains("https://es.example.test") && !text.contains("c2VjcmV0"),
            "{text}"
        );
    }
    assert_has(&install(project.path(), &[], &["cursor"]).1, &["ES_HOST"]);
}

#[test]
fn help_version_and_completions_are_printed() {
    assert_has(&run(&[], &["--help"]).1, &["Examples:", "install"]);
    assert_has(&run(&[], &["--version"]).1, &[env!("CARGO_PKG_VERSION")]);
    assert_has(&run(&[], &["completions", "bash"]).1, &["complete", "claude-desktop"]);
}

/// A home folder with one file in it.
fn home_with(file: &str, text: &str) -> (tempfile::TempDir, std::path::PathBuf) {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    (home, path)
}

#[test]
fn what_the_user_added_to_the_entry_is_kept() {
    let json = r#"{"mcpServers": {"elasticsearch": {"command": "npx", "args": ["stale"],
        "disabled_tools": ["bulk"], // mine
        "env": {"ES_URL": "stale", "ES_READ_ONLY": "stale", "AWS_PROFILE": "p"}}}}"#;
    let tables = "# mine\r\n[mcp_servers.elasticsearch]\r\ncommand = \"stale\"\r\ndisabled_tools = [\"bulk\"]\r\n\
        env_vars = [\"AWS_PROFILE\", \"ES_PASSWORD\"]\r\n[mcp_servers.elasticsearch.env]\r\nHOST = \"stale\"\r\n";
    let inline = "[mcp_servers]\nelasticsearch = { url = \"stale\", disabled_tools = [\"AWS_PROFILE\"] } # mine\n";
    for (host, file, before) in [
        ("cursor", ".cursor/mcp.json", json),
        ("codex", ".codex/config.toml", tables),
        ("codex", ".codex/config.toml", inline),
    ] {
        let (home, file) = home_with(file, before);
        let written = || {
            assert!(install(home.path(), CLUSTER, &[host, "--write"]).0);
            fs::read_to_string(&file).unwrap()
        };
        let after = written();
        assert_has(&after, &["mine", "disabled_tools", "AWS_PROFILE", "es7-mcp", "c2VjcmV0"]);
        assert!(!after.contains("stale") && !after.contains("ES_PASSWORD"), "{after}");
        assert_eq!(after.replace("\r\n", "").contains('\n'), !before.contains('\r'), "{after:?}");
        assert_eq!(written(), after);
    }
}

#[test]
fn a_file_that_is_broken_or_not_to_be_changed_is_left_alone() {
    let refused = |home: &Path, problem| {
        let (succeeded, message) = install(home, CLUSTER, &["cursor", "--write"]);
        assert!(!succeeded, "{message}");
        assert_has(&message, &["mcp.json", problem, "left as it is"]);
    };
    for broken in [r#"{"mcpServers": {"a": {} "b": {}}}"#, "{'mcpServers': {}}", "{mcpServers: {}}"] {
        refused(home_with(".cursor/mcp.json", broken).0.path(), "line 1");
    }
    let (home, file) = home_with(".cursor/mcp.json", "{}");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
    refused(home.path(), "read-only");
    assert_eq!(fs::read_to_string(&file).unwrap(), "{}");

    fs::remove_file(&file).unwrap();
    symlink("absent", &file).unwrap();
    refused(home.path(), "a link");
    assert!(file.is_symlink());
}

#[test]
fn a_project_is_warned_of_a_shared_secret_and_of_its_backup() {
    for host in ["claude-code", "codex"] {
        let project = tempfile::tempdir().unwrap();
        let add = |label| {
            let variables = [CLUSTER, &[("ES_INSTANCE_LABEL", label)]].concat();
            install(project.path(), &variables, &[host, "--project", "--write"]).1
        };
        assert!(!add("prod").contains("Another entry") && !add("prod").contains("Another entry"));
        assert_has(&add("staging"), &["Another entry reads ES_API_KEY too", "out of version control"]);
    }
}

#[test]
fn an_audit_log_that_is_yet_to_be_made_gets_its_whole_path() {
    let home = tempfile::tempdir().unwrap();
    let printed = |place| install(home.path(), &[CLUSTER[0], ("ES_AUDIT_LOG", place)], &["cursor"]).1;
    assert_has(&printed("audit.log"), &["/audit.log\""]);
    assert_has(&printed("stderr"), &["\"stderr\""]);
}
