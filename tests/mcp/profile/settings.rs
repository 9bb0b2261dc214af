use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use testbed::Server;
use testbed::mock::{Mock, Reply};

use super::call;
use crate::session::{Session, assert_has, run};

#[test]
fn the_profile_is_on_when_asked_for_or_alone() {
    let url = "http://127.0.0.1:1";
    let is_on = |variables| Session::with_variables(variables).tool_names().contains(&"opensearch_test");
    let cases: [(&[_], _); 4] = [
        (&[("OPENSEARCH_DASHBOARDS_URL", url), ("HOST", "laptop")], true),
        (&[("ES_HOST", url), ("ES_PROFILE", "OpenSearch")], true),
        (&[("ES_HOST", url), ("OPENSEARCH_URL", url)], false),
        (&[("ES_HOST", url)], false),
    ];
    for (variables, expected) in cases {
        assert_eq!(is_on(variables), expected, "{variables:?}");
    }
    for name in [
        "ES_PROFILE",
        "OPENSEARCH_VERIFY_SSL",
        "OPENSEARCH_TIMEOUT",
        "OPENSEARCH_MAX_TERMS_SIZE",
        "OPENSEARCH_LOG_LEVEL",
    ] {
        let (code, _, message) = run(&[("OPENSEARCH_URL", url), (name, "maybe")], &[]);
        assert!(code == 2 && message.contains(name), "{message}");
    }
}

#[test]
fn its_files_are_read_in_order_and_refused_if_others_can_read_them() {
    let (home, mock) = (tempfile::tempdir().unwrap(), Mock::start(|_| Reply::info(Server::OpenSearch2)));
    let folder = home.path().join(".config/mcp-opensearch");
    fs::create_dir_all(&folder).unwrap();
    let write = |name: &str, text: &str, mode| {
        fs::write(folder.join(name), text).unwrap();
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(mode)).unwrap();
    };
    let home = ("HOME", home.path().to_str().unwrap());
    let user = |variables: &[_]| call(&mut Session::with_variables(variables), "test", json!({}))["username"].clone();
    let config = json!({"opensearch_url": mock.url(), "username": "json", "password": "hunter2", "verify_ssl": true,
        "timeout": 2.5, "max_search_limit": 5, "dashboards_url": null});

    write("config.json", &format!("\u{feff}{config}\r\n"), 0o600);
    assert_eq!(user(&[home]), "json");
    assert_eq!(mock.requests()[0].header("authorization"), Some("Basic anNvbjpodW50ZXIy"));
    write(".env", "OPENSEARCH_USERNAME=file\r\n", 0o600);
    assert_eq!(user(&[home]), "file");
    assert_eq!(user(&[home, ("OPENSEARCH_USERNAME", "environment")]), "environment");

    write("config.json", &config.to_string(), 0o640);
    assert_has(&run(&[home], &[]).2, &["config.json", "chmod 600"]);
    assert_eq!(user(&[home, ("OPENSEARCH_ALLOW_INSECURE_CONFIG", "yes")]), "file");
    write("config.json", "\"hunter2\"", 0o600);
    let (code, _, message) = run(&[home], &[]);
    assert!(code == 2 && message.contains("line 1") && !message.contains("hunter2"), "{message}");
}

#[test]
fn a_certificate_is_checked_unless_that_is_turned_off() {
    let url = testbed::shared_tls().url_as(testbed::ADMIN);
    assert_has(&super::start(&url, &[]).error("opensearch_cluster_health", json!({})), &["certificate"]);
    assert_eq!(call(&mut super::start(&url, &[("OPENSEARCH_VERIFY_SSL", "No")]), "test", json!({}))["ok"], true);
}
