//! The environment and env files.

use es7::ClientBuilder;
use es7::client::Variables;
use proptest::prelude::*;

use crate::support::*;

fn with_file(environment: &[(&str, &str)], text: impl AsRef<[u8]>) -> es7::Result<Variables> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    environment.iter().copied().collect::<Variables>().with_file(file.path())
}

fn value(variables: &Variables, name: &str) -> Option<String> {
    variables.get(name).unwrap().map(|variable| variable.value)
}

#[test]
fn a_bare_name_counts_only_beside_host_or_in_a_file() {
    for bare in ["API_KEY", "USERNAME", "PASSWORD", "CA_CERT"] {
        let read = |environment: &[(&str, &str)], file: &str| {
            value(&with_file(&[environment, &[(bare, "bare")]].concat(), file).unwrap(), &format!("ES_{bare}"))
        };
        assert_eq!(read(&[("HOST", "u")], "").as_deref(), Some("bare"));
        assert_eq!(read(&[("HOST", "u"), ("ES_HOST", " ")], "").as_deref(), Some("bare"));
        assert_eq!(read(&[("HOST", "u"), (&format!("ES_{bare}"), "own")], "").as_deref(), Some("own"));
        assert_eq!(read(&[("ES_HOST", "u")], &format!("{bare}=file")).as_deref(), Some("file"));
        for url in ["ES_HOST", "ES_URL", "ES_CLOUD_ID"] {
            assert_eq!(read(&[("HOST", "laptop"), (url, "u")], ""), None, "{bare} beside {url}");
            assert_eq!(read(&[("HOST", "laptop")], &format!("{url}=u")), None, "{bare} beside {url} in a file");
        }
    }
    let variables = with_file(&[("HOST", "u"), ("PROXY", "p"), ("ES_MAX_RETRIES", "1")], "ES_MAX_RETRIES=2").unwrap();
    assert_eq!((value(&variables, "ES_PROXY"), value(&variables, "ES_MAX_RETRIES").as_deref()), (None, Some("1")));
}

#[test]
fn a_bad_value_is_an_error_that_names_its_variable() {
    let oauth =
        [("ES_OAUTH_TOKEN_URL", "https://id.test"), ("ES_OAUTH_CLIENT_ID", "a"), ("ES_OAUTH_CLIENT_SECRET", "hush")];
    let cases: [(&[_], &str, &str); 23] = [
        (&[], "ES_HOST", "localhost:9200"),
        (&[], "ES_HOST", "http://a.test,ftp://b.test"),
        (&[], "ES_HOST", "http://a:hush@a.test,http://b:hush@b.test"),
        (&[], "ES_HOST", ","),
        (&[], "ES_CLOUD_ID", "a:b"),
        (&[], "ES_PROXY", "socks5://a:hush@a.test"),
        (&[], "ES_API_KEY", "hush\nhush"),
        (&[("ES_PASSWORD", "hush")], "ES_USERNAME", "a:hush"),
        (&[], "ES_CA_CERT", "/no/such/file"),
        (&[], "ES_CA_CERT", "Cargo.toml"),
        (&[], "ES_CA_FINGERPRINT", "ab:cd"),
        (&[], "ES_CLIENT_CERT", "Cargo.toml"),
        (&[("ES_CLIENT_CERT", "Cargo.toml")], "ES_CLIENT_KEY", "-----BEGIN PRIVATE KEY-----hush"),
        (&[], "ES_SSL_SKIP_VERIFY", "maybe"),
        (&[], "ES_REQUEST_TIMEOUT", "0"),
        (&[], "ES_MAX_RETRIES", "1.5"),
        (&[], "ES_GZIP", "9"),
        (&[("ES_HOST", "http://a.test/es")], "ES_SNIFF_INTERVAL", "1000"),
        (&[], "ES_AWS_SERVICE", "es"),
        (&oauth, "ES_OAUTH_TOKEN_URL", "http://id.test"),
        (&oauth, "ES_OAUTH_CLIENT_ID", " "),
        (&oauth, "ES_OAUTH_CLIENT_SECRET_FILE", "hush"),
        (&oauth, "ES_OAUTH_AUTH_STYLE", "jwt"),
    ];
    for (others, name, bad) in cases {
        let error =
            configured(&[&[("ES_HOST", "http://a.test")], others, &[(name, bad)]].concat()).unwrap_err().to_string();
        assert!(error.starts_with(name) && !error.contains("hush"), "{name}={bad}: {error}");
    }
    assert_says(configured(&[]).unwrap_err(), &["ES_HOST: not set"]);
    assert!(configured(&[("HOST", "laptop")]).unwrap_err().to_string().starts_with("HOST: not a URL"));
}

#[cfg(not(feature = "aws"))]
#[test]
fn a_build_without_aws_refuses_its_variables() {
    let error = configured(&[("ES_HOST", "http://a.test"), ("ES_AWS_REGION", "eu-west-1")]).unwrap_err();
    assert_says(error, &["ES_AWS_REGION", "--features aws"]);
}

#[test]
fn a_broken_line_is_named_by_its_number_alone() {
    for (text, told) in [("A=1\n\nhush", "line 3 is not NAME=value"), ("A='hush", "line 1 has no closing quote")] {
        let error = with_file(&[], text).err().unwrap().to_string();
        assert!(error.ends_with(told) && !error.contains("hush"), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_value_survives_however_the_file_was_saved(
        secret in "[!$-&(-~é]([ -!$-&(-~é]{0,12}[!-&(-~é])?",
        quote in "['\"]?",
        start in "\u{feff}?(# note\r?\n)?(\r?\n){0,2} ?(export )?",
        name in "[eE][sS]_[pP]assword|PASSWORD",
        equals in " ?= ?",
        end in "( # note)? ?(\r?\n){0,2}",
    ) {
        prop_assume!(!secret.ends_with(" #") && (quote.is_empty() || !secret.contains(&quote)));
        let variables = with_file(&[], format!("{start}{name}{equals}{quote}{secret}{quote}{end}")).unwrap();
        prop_assert_eq!(value(&variables, "ES_PASSWORD"), Some(secret));
    }

    #[test]
    fn no_file_and_no_url_causes_a_panic(text in "(ES_HOST=|ES_CLOUD_ID=|https?://|[=:@/,$#'\" \n\\[\\]%]|\\PC){0,20}") {
        if let Ok(variables) = with_file(&[], text) {
            _ = ClientBuilder::from_variables(&variables).and_then(ClientBuilder::build);
        }
    }
}
