//! Every variable of the server, and how it is carried into an assistant's file.
//!
//! Other programs use the `ES_` prefix too, so the names are listed. A test holds the list to the code and the docs.

use std::path::Path;

use crate::Result;
use crate::client::Variables;
use crate::mcp::audit::AuditLog;

const PLAIN: &[&str] = &[
    "ES_ADMIN_TOOLS",
    "ES_ALLOW_DESTRUCTIVE",
    "ES_AWS_REGION",
    "ES_AWS_SERVICE",
    "ES_CA_FINGERPRINT",
    "ES_CLOUD_ID",
    "ES_DISABLE_TOOLS",
    "ES_ECS_INDEX_PATTERN",
    "ES_ECS_TOOLS",
    "ES_EMBEDDING_MODEL",
    "ES_GZIP",
    "ES_INSTANCE_LABEL",
    "ES_KNOWLEDGE_DESCRIPTION",
    "ES_KNOWLEDGE_FIELDS",
    "ES_KNOWLEDGE_INDEX",
    "ES_LOG_LEVEL",
    "ES_LOG_TOOLS",
    "ES_MAX_REPLY_BYTES",
    "ES_MAX_RESULT_BYTES",
    "ES_MAX_RETRIES",
    "ES_OAUTH_AUDIENCE",
    "ES_OAUTH_AUTH_STYLE",
    "ES_OAUTH_CLIENT_ID",
    "ES_OAUTH_SCOPE",
    "ES_OUTPUT",
    "ES_PROFILE",
    "ES_PROMPT_FIELDS",
    "ES_READ_ONLY",
    "ES_REQUEST_TIMEOUT",
    "ES_SNIFF_INTERVAL",
    "ES_SSL_SKIP_VERIFY",
    "ES_USERNAME",
    "OPENSEARCH_ALLOW_INSECURE_CONFIG",
    "OPENSEARCH_LOG_LEVEL",
    "OPENSEARCH_MAX_AGGREGATIONS",
    "OPENSEARCH_MAX_HISTOGRAM_BUCKETS",
    "OPENSEARCH_MAX_SEARCH_LIMIT",
    "OPENSEARCH_MAX_TERMS_SIZE",
    "OPENSEARCH_TIMEOUT",
    "OPENSEARCH_USERNAME",
    "OPENSEARCH_VERIFY_SSL",
];
const SECRETS: &[&str] = &[
    "ES_API_KEY",
    "ES_BEARER_TOKEN",
    "ES_EMBEDDING_API_KEY",
    "ES_OAUTH_CLIENT_SECRET",
    "ES_PASSWORD",
    "OPENSEARCH_PASSWORD",
];
/// Secret where they hold credentials.
const URLS: &[&str] =
    &["ES_HOST", "ES_EMBEDDING_URL", "ES_OAUTH_TOKEN_URL", "ES_PROXY", "OPENSEARCH_DASHBOARDS_URL", "OPENSEARCH_URL"];
/// The assistant starts the server in a folder of its own choice.
const PATHS: &[&str] = &[
    "ES_AUDIT_LOG",
    "ES_CA_CERT",
    "ES_CLIENT_CERT",
    "ES_CLIENT_KEY",
    "ES_EMBEDDING_DIR",
    "ES_OAUTH_CLIENT_SECRET_FILE",
    "ES_SKILLS",
];
/// Each stands for one of the above.
const OTHER_NAMES: &[&str] = &["ES_URL", "HOST", "API_KEY", "USERNAME", "PASSWORD", "CA_CERT"];

pub struct Setting {
    pub name: &'static str,
    pub value: String,
    pub is_secret: bool,
}

/// The variables that are set, each under its own name.
pub fn present(variables: &Variables) -> Result<Vec<Setting>> {
    let mut settings = Vec::new();
    for name in [URLS, SECRETS, PATHS, PLAIN].concat() {
        let Some(variable) = variables.get(name)? else { continue };
        let is_secret = SECRETS.contains(&name) || (URLS.contains(&name) && variable.value.contains(['@', '?']));
        let value = if PATHS.contains(&name) { absolute(name, &variable.value) } else { variable.value };
        settings.push(Setting { name, value, is_secret });
    }
    Ok(settings)
}

pub fn is_read(name: &str) -> bool {
    [URLS, SECRETS, PATHS, PLAIN, OTHER_NAMES].iter().any(|names| names.contains(&name))
}

/// The variables that a file names less often after a change than before it.
pub fn dropped(before: &str, after: &str) -> Vec<&'static str> {
    let count = |text: &str, name: &str| {
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| *word == name).count()
    };
    let all = [URLS, SECRETS, PATHS, PLAIN, OTHER_NAMES].concat();
    all.into_iter().filter(|name| count(after, name) < count(before, name)).collect()
}

/// An entry that names no file, such as `builtin`, stays as it is.
fn absolute(name: &str, list: &str) -> String {
    let is_file_to_come = name == "ES_AUDIT_LOG" && AuditLog::is_file(list);
    let entries = list.split(',').map(|entry| match std::path::absolute(Path::new(entry.trim())) {
        Ok(path) if is_file_to_come || path.exists() => path.display().to_string(),
        _ => entry.to_owned(),
    });
    entries.collect::<Vec<_>>().join(",")
}

#[test]
fn a_dropped_variable_is_named_under_any_of_its_names() {
    assert_eq!(dropped(r#"{"ES_HOST":"a","PASSWORD":"b"}"#, r#"{"ES_HOST":"c","ES_PASSWORD":"d"}"#), ["PASSWORD"]);
}
