//! Variables, the env file and the command line.

use serde_json::json;
use testbed::mock::{Mock, Reply};
use testbed::{Server, shared};

use crate::fixtures;
use crate::session::{Variables, assert_has, command, run};

/// The path and `Authorization` header of the request that these settings lead to.
fn request_with(settings: impl FnOnce(&str) -> (i32, String, String)) -> (String, Option<String>) {
    let mock = Mock::start(|_| Reply::info(Server::Es7_17));
    let (code, _, error) = settings(mock.url());
    assert_eq!(code, 0, "{error}");
    let request = mock.requests().remove(0);
    (request.path().to_owned(), request.header("authorization").map(str::to_owned))
}

fn authorization(host_name: &str, others: Variables<'_>) -> Option<String> {
    request_with(|url| run(&[&[(host_name, url)], others].concat(), &["call", "cluster_info"])).1
}

#[test]
fn bare_names_count_only_beside_a_bare_host() {
    let (key, basic) = (Some("ApiKey a2V5".to_owned()), Some("Basic a2ltOnB3".to_owned()));
    assert_eq!(authorization("ES_HOST", &[("ES_API_KEY", "a2V5"), ("ES_USERNAME", "kim"), ("ES_PASSWORD", "pw")]), key);
    assert_eq!(authorization("ES_URL", &[("ES_API_KEY", ""), ("ES_USERNAME", "kim"), ("ES_PASSWORD", "pw")]), basic);
    assert_eq!(authorization("HOST", &[("API_KEY", "a2V5")]), key);
    assert_eq!(authorization("HOST", &[("USERNAME", "kim"), ("PASSWORD", "pw")]), basic);
    assert_eq!(
        authorization(
            "ES_HOST",
            &[("HOST", "laptop"), ("API_KEY", "unrelated"), ("USERNAME", "kim"), ("PASSWORD", "pw")]
        ),
        None
    );
}

#[test]
fn an_env_file_is_read_as_it_was_saved_and_only_when_named() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(".env");
    let sent = request_with(|url| {
        std::fs::write(
            &file,
            format!("\u{feff}# staging\r\n\r\nexport HOST = {url}/es/\r\nusername=kim # me\r\nPASSWORD=\"p$w #\"\r\n"),
        )
        .unwrap();
        run(&[], &["--env-file", file.to_str().unwrap(), "call", "cluster_info"])
    });
    assert_eq!(sent, ("/es/".to_owned(), Some("Basic a2ltOnAkdyAj".to_owned())));

    let unasked = command(&[]).current_dir(folder.path()).args(["call", "cluster_info"]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&unasked.stderr), &["ES_HOST"]);
}

#[test]
fn a_bad_value_stops_the_start_and_names_its_variable() {
    let mock = Mock::start(|_| Reply::status(500));
    for (name, value) in [
        ("ES_HOST", "not a url"),
        ("ES_CA_CERT", "/no/such/file.pem"),
        ("ES_REQUEST_TIMEOUT", "soon"),
        ("ES_REQUEST_TIMEOUT", "0"),
        ("ES_MAX_RETRIES", "-1"),
        ("ES_MAX_RESULT_BYTES", "1.5"),
        ("ES_READ_ONLY", "maybe"),
        ("ES_READONLY", "true"),
        ("ES_OUTPUT", "xml"),
        ("ES_DISABLE_TOOLS", "serch"),
        ("ES_LOG_LEVEL", "loud"),
    ] {
        let (code, output, message) = run(&[("ES_HOST", mock.url()), (name, value)], &[]);
        assert!(code == 2 && output.is_empty() && message.contains(name), "{name}={value}: {message}");
    }
    let (code, output, message) = run(&[("ES_HOST", mock.url()), ("ES_INSTANCE_LABEL", "staging")], &[]);
    assert!(code == 0 && output.is_empty() && message.contains("staging"), "{message}");
}

#[test]
fn a_shell_lists_and_calls_tools() {
    let target = shared(Server::Es7_17);
    assert_has(&run(&[], &["tools"]).1, &["search(index, queryBody?, cursor?)"]);
    assert_eq!(serde_json::from_str::<Vec<serde_json::Value>>(&run(&[], &["tools", "--json"]).1).unwrap().len(), 17);

    let call = |arguments: &str| run(&[("ES_HOST", target.url())], &["call", "count", arguments]);
    assert_eq!(
        call(&json!({"index": fixtures::products(target)}).to_string()),
        (0, "count: 60\n".to_owned(), String::new())
    );
    assert!(matches!(call("{}"), (1, output, message) if output.is_empty() && message.contains("`index` is required")));
    assert!(matches!(call("{"), (2, _, message) if message.contains("no JSON object")));
}

/// The variable names in a text, each between two of the given characters.
fn variables_in(text: &str, quote: char) -> impl Iterator<Item = String> {
    let is_name = |word: &&str| {
        (word.starts_with("ES_") || word.starts_with("OPENSEARCH_"))
            && !word.ends_with('_')
            && word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    };
    text.split(quote).filter(is_name).map(str::to_owned)
}

fn texts_under(folder: &std::path::Path) -> Vec<(std::path::PathBuf, String)> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                texts_under(&path)
            } else {
                vec![(path.clone(), std::fs::read_to_string(path).unwrap())]
            }
        })
        .collect()
}

#[test]
fn every_variable_is_documented_once_and_known_to_install() {
    let (install, code): (Vec<_>, Vec<_>) = ["src", "generated"]
        .iter()
        .flat_map(|folder| texts_under(folder.as_ref()))
        .partition(|(path, _)| path.ends_with("install/variables.rs"));
    let read: std::collections::BTreeSet<_> = code.iter().flat_map(|(_, text)| variables_in(text, '"')).collect();

    let docs = texts_under("docs".as_ref())
        .into_iter()
        .filter(|(path, _)| !path.ends_with("testing.md"))
        .map(|(_, text)| text)
        .collect::<String>();
    let first_cells = docs.lines().filter_map(|line| line.strip_prefix("| `")?.split(" |").next());
    let mut documented: Vec<_> = first_cells.flat_map(|cell| variables_in(cell, '`')).collect();
    documented.sort();
    assert_eq!(documented, Vec::from_iter(read.clone()), "each needs one row in a table of the docs");

    let carried = variables_in(&install[0].1, '"').chain(["ES_URL".to_owned()]).collect();
    assert_eq!(read, carried);
}
