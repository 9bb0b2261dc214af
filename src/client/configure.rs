//! A client's settings from the `ES_` variables.

use std::path::Path;
use std::time::Duration;

use super::{ClientBuilder, Error, OAuth2, OAuth2Style, Result, Variable, Variables, tls};

const OAUTH_VARIABLES: [&str; 7] = [
    "ES_OAUTH_TOKEN_URL",
    "ES_OAUTH_CLIENT_ID",
    "ES_OAUTH_CLIENT_SECRET",
    "ES_OAUTH_CLIENT_SECRET_FILE",
    "ES_OAUTH_SCOPE",
    "ES_OAUTH_AUDIENCE",
    "ES_OAUTH_AUTH_STYLE",
];

impl ClientBuilder {
    /// Reads the `ES_` variables that describe a connection. An error names the variable.
    pub fn from_variables(variables: &Variables) -> Result<Self> {
        Self::default()
            .read_address(variables)?
            .read_credentials(variables)?
            .read_trust(variables)?
            .read_sending(variables)
    }

    fn read_address(self, variables: &Variables) -> Result<Self> {
        let builder = match (variables.get("ES_HOST")?, variables.get("ES_CLOUD_ID")?) {
            (Some(host), None) => self.apply(Some(host), Self::nodes)?,
            (None, Some(id)) => self.apply(Some(id), Self::cloud_id)?,
            (Some(host), Some(id)) => return Err(id.invalid(format!("{} is set too; keep one of them", host.name))),
            (None, None) => {
                return Err(Error::config("ES_HOST", "not set; give the cluster's URL, such as http://localhost:9200"));
            }
        };
        builder.apply(variables.get("ES_PROXY")?, Self::proxy)
    }

    /// Only the first kind that is set is read: OAuth2, AWS, API key, bearer token, user and password.
    fn read_credentials(self, variables: &Variables) -> Result<Self> {
        if let Some((url, settings)) = oauth2(variables)? {
            return self.oauth2(settings).blame(&url.name);
        }
        if let Some(region) = variables.get("ES_AWS_REGION")? {
            return self.read_aws(&region, variables);
        }
        if let Some(service) = variables.get("ES_AWS_SERVICE")? {
            return Err(service.invalid("it needs ES_AWS_REGION"));
        }
        if let Some(key) = variables.get("ES_API_KEY")? {
            return self.apply(Some(key), Self::api_key);
        }
        if let Some(token) = variables.get("ES_BEARER_TOKEN")? {
            return self.apply(Some(token), Self::bearer_token);
        }
        match (variables.get("ES_USERNAME")?, variables.get("ES_PASSWORD")?) {
            (Some(user), Some(password)) => self.basic_auth(user.value.trim(), &password.value).blame(&user.name),
            (Some(half), None) | (None, Some(half)) if half.name.starts_with("ES_") => {
                tracing::warn!("{} is not used: basic authentication needs a user name and a password", half.name);
                Ok(self)
            }
            _ => Ok(self),
        }
    }

    #[cfg(feature = "aws")]
    fn read_aws(self, region: &Variable, variables: &Variables) -> Result<Self> {
        let name = region.value.trim();
        if !name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-') {
            return Err(region.invalid("not a region's name, such as eu-west-1"));
        }
        let signer = super::AwsSigV4::new(name);
        let is_serverless = choice(variables, "ES_AWS_SERVICE", [("es", false), ("aoss", true)])?;
        Ok(self.aws_sigv4(if is_serverless { signer.serverless() } else { signer }))
    }

    #[cfg(not(feature = "aws"))]
    fn read_aws(self, region: &Variable, _: &Variables) -> Result<Self> {
        Err(region.invalid("this build cannot sign for AWS; build with `--features aws`"))
    }

    fn read_trust(self, variables: &Variables) -> Result<Self> {
        let builder = self
            .apply(variables.get("ES_CA_CERT")?, |builder, path| builder.ca_file(path.trim()))?
            .apply(variables.get("ES_CA_FINGERPRINT")?, Self::ca_fingerprint)?
            .danger_skip_certificate_check(variables.switch("ES_SSL_SKIP_VERIFY")?.unwrap_or(false))
            .blame("ES_SSL_SKIP_VERIFY")?;
        match (variables.get("ES_CLIENT_CERT")?, variables.get("ES_CLIENT_KEY")?) {
            (Some(certificate), Some(key)) => {
                builder.client_certificate(&file(&certificate)?, &file(&key)?).blame("ES_CLIENT_CERT and ES_CLIENT_KEY")
            }
            (Some(both), None) => {
                let pem = file(&both)?;
                builder.client_certificate(&pem, &pem).blame("ES_CLIENT_CERT, with ES_CLIENT_KEY unset")
            }
            (None, Some(key)) => Err(key.invalid("it needs ES_CLIENT_CERT")),
            (None, None) => Ok(builder),
        }
    }

    fn read_sending(mut self, variables: &Variables) -> Result<Self> {
        if let Some(millis) = variables.number("ES_REQUEST_TIMEOUT", 1)? {
            self = self.timeout(Duration::from_millis(millis));
        }
        if let Some(retries) = variables.number("ES_MAX_RETRIES", 0)? {
            self = self.max_retries(retries);
        }
        if let Some(millis) = variables.number("ES_SNIFF_INTERVAL", 1)? {
            self = self.sniff_every(Duration::from_millis(millis)).blame("ES_SNIFF_INTERVAL")?;
        }
        Ok(self.gzip(variables.switch("ES_GZIP")?.unwrap_or(false)))
    }

    pub(crate) fn apply(self, variable: Option<Variable>, setter: fn(Self, &str) -> Self) -> Result<Self> {
        match variable {
            Some(variable) => setter(self, &variable.value).blame(&variable.name),
            None => Ok(self),
        }
    }

    /// Reports a mistake of the last setter under the name that the user wrote.
    fn blame(mut self, name: &str) -> Result<Self> {
        match self.mistake.take().or_else(|| self.conflict()) {
            Some((_, problem)) => Err(Error::config(name, problem)),
            None => Ok(self),
        }
    }
}

fn file(variable: &Variable) -> Result<Vec<u8>> {
    tls::read_file(Path::new(variable.value.trim())).map_err(|problem| variable.invalid(problem))
}

/// The meaning of one of two words. The first is the default.
fn choice<T: Copy>(variables: &Variables, name: &str, words: [(&str, T); 2]) -> Result<T> {
    let Some(variable) = variables.get(name)? else { return Ok(words[0].1) };
    let found = words.iter().find(|(word, _)| variable.value.trim().eq_ignore_ascii_case(word));
    found
        .map(|(_, meaning)| *meaning)
        .ok_or_else(|| variable.invalid(format!("not `{}` or `{}`", words[0].0, words[1].0)))
}

fn oauth2(variables: &Variables) -> Result<Option<(Variable, OAuth2)>> {
    let Some(set) = OAUTH_VARIABLES.iter().find_map(|name| variables.get(name).transpose()).transpose()? else {
        return Ok(None);
    };
    let needed =
        |name| variables.get(name)?.ok_or_else(|| Error::config(name, format!("not set, though {} is", set.name)));
    let (url, id) = (needed("ES_OAUTH_TOKEN_URL")?, needed("ES_OAUTH_CLIENT_ID")?);
    let secret = match variables.get("ES_OAUTH_CLIENT_SECRET_FILE")? {
        Some(path) => {
            // The path stays out of the message, in case the secret itself was put there.
            let text = std::fs::read_to_string(path.value.trim());
            let text = text.map_err(|error| path.invalid(format!("cannot read the file: {error}")))?;
            let secret = Some(text.trim_start_matches('\u{feff}').trim()).filter(|secret| !secret.is_empty());
            secret.ok_or_else(|| path.invalid("the file is empty"))?.to_owned()
        }
        None => needed("ES_OAUTH_CLIENT_SECRET")?.value.trim().to_owned(),
    };
    let style = choice(variables, "ES_OAUTH_AUTH_STYLE", [("post", OAuth2Style::Post), ("basic", OAuth2Style::Basic)])?;
    let mut settings = OAuth2::new(&url.value, id.value.trim(), secret).style(style);
    if let Some(scope) = variables.get("ES_OAUTH_SCOPE")? {
        settings = settings.scope(scope.value.trim());
    }
    if let Some(audience) = variables.get("ES_OAUTH_AUDIENCE")? {
        settings = settings.audience(audience.value.trim());
    }
    Ok(Some((url, settings)))
}
