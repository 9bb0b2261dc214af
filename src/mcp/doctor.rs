//! `es7-mcp doctor`: can this user reach this cluster, and which of the tools will work?

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::failure::Failure;
use super::menu::{Entry, Work};
use super::privileges::{self, Granted};
use super::toolbox::Toolbox;
use crate::curated::Object;
use crate::{Client, Error, api};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Ok,
    /// It works with a risk, or could not be checked.
    Note,
    Failed,
}

pub struct Check {
    pub verdict: Verdict,
    pub text: String,
}

pub async fn examine(toolbox: &Toolbox) -> Vec<Check> {
    let client = toolbox.operator().client;
    let (mut checks, is_reached) = reach(&client).await;
    if is_reached {
        let (identity, rights) = identify(&client).await;
        checks.push(identity);
        checks.extend(tools(toolbox, rights.as_ref()).await);
    }
    checks
}

fn check(verdict: Verdict, text: impl Into<String>) -> Check {
    Check { verdict, text: text.into() }
}

/// Each node by itself, and whether any lets this user in.
async fn reach(client: &Client) -> (Vec<Check>, bool) {
    let urls = client.node_urls();
    let mut replies = join_all(urls.iter().map(|url| async move { (url.as_str(), client.ask_node(url).await) })).await;
    if replies.is_empty() {
        replies.push(("Dashboards", api::info().send(client).await));
    }
    let (mut checks, mut clusters, mut is_reached) = (Vec::new(), BTreeSet::new(), false);
    for (url, reply) in replies {
        let found = match reply {
            Ok(info) => {
                clusters.insert(info.cluster_uuid.clone());
                format!("{info}, cluster {:?}", info.cluster_name)
            }
            Err(error) if error.status() == Some(403) => {
                "it answers; the version needs the monitor privilege".to_owned()
            }
            Err(error) => {
                checks.push(check(Verdict::Failed, format!("{url}: {}", unreached(client, url, error))));
                continue;
            }
        };
        is_reached = true;
        checks.push(check(Verdict::Ok, format!("{url}: {found}")));
        checks.extend(tls(client, url));
    }
    if clusters.len() > 1 {
        checks.push(check(
            Verdict::Failed,
            "These nodes belong to different clusters. List only one cluster's in ES_HOST.",
        ));
    }
    (checks, is_reached)
}

/// Why a node did not let this user in, and what to try.
fn unreached(client: &Client, url: &str, error: Error) -> String {
    let remedy = match (&error, error.status()) {
        (Error::Connection { problem, .. }, _) if problem.ends_with("speak https?") => {
            return format!("{problem} If not, start ES_HOST with http://.");
        }
        (Error::Connection { problem, .. }, _) if problem.starts_with("TLS:") => return format!("{problem}."),
        // A port that expects TLS hangs up on plain HTTP.
        (Error::Connection { problem, .. }, _)
            if url.starts_with("http:") && !problem.starts_with("cannot connect") =>
        {
            " If the node uses TLS, start ES_HOST with https://."
        }
        (_, Some(401)) if !client.has_credentials() => {
            return "it asks for credentials, and none are set. Set ES_API_KEY, or ES_USERNAME and ES_PASSWORD.".into();
        }
        (_, Some(401)) => " Where a key or token is set, a password is not sent.",
        (_, Some(404)) => " ES_HOST must name the cluster itself, with no index or page after it.",
        _ => "",
    };
    format!("{}{remedy}", Failure::from(error))
}

fn tls(client: &Client, url: &str) -> Option<Check> {
    Some(match url.split_once("://")?.0 {
        "https" if client.checks_certificates() => check(Verdict::Ok, "TLS: the certificate is trusted"),
        "https" => {
            check(Verdict::Note, "TLS: the certificate is not checked. Set ES_CA_CERT in place of ES_SSL_SKIP_VERIFY.")
        }
        _ if client.has_credentials() => {
            check(Verdict::Note, "No TLS: the credentials travel in clear. Use https unless the node is local.")
        }
        _ => return None,
    })
}

/// What the cluster grants this user.
enum Rights {
    Everything,
    Some(Granted),
}

async fn identify(client: &Client) -> (Check, Option<Rights>) {
    match api::security::authenticate().send(client).await {
        Ok(user) => (
            check(Verdict::Ok, format!("Signed in as {} with the roles {}", user["username"], user["roles"])),
            granted(client).await.map(Rights::Some),
        ),
        // OpenSearch's security plugin answers elsewhere, and has its own privileges.
        Err(Error::MissingEndpoint { .. } | Error::Api(_)) if client.has_credentials() => {
            (check(Verdict::Note, "The cluster does not say who this user is, or what they may do."), None)
        }
        Err(Error::MissingEndpoint { .. } | Error::Api(_)) => {
            (check(Verdict::Ok, "No sign-in is needed"), Some(Rights::Everything))
        }
        Err(error) => (check(Verdict::Failed, format!("Identity: {}", Failure::from(error))), None),
    }
}

/// Asks about every privilege that a tool can need, on each index pattern that the user's roles name.
async fn granted(client: &Client) -> Option<Granted> {
    #[derive(Deserialize)]
    struct Grant {
        names: Vec<String>,
    }
    let own = api::security::get_user_privileges().send(client).await.ok()?;
    let grants = Vec::<Grant>::deserialize(&own["indices"]).ok()?;
    let patterns: BTreeSet<_> = grants.into_iter().flat_map(|grant| grant.names).chain(["*".to_owned()]).collect();
    let endpoints = || crate::catalog::ENDPOINTS.iter();
    let on_cluster: BTreeSet<_> = endpoints().filter_map(|endpoint| privileges::on_cluster(endpoint)).collect();
    let on_indices: BTreeSet<_> = endpoints().filter_map(|endpoint| privileges::on_indices(endpoint)).collect();
    let question = json!({"cluster": on_cluster, "index": [{"names": patterns, "privileges": on_indices}]});
    Granted::deserialize(api::security::has_privileges().body(&question).send(client).await.ok()?).ok()
}

/// The tools, grouped by what holds for them.
async fn tools(toolbox: &Toolbox, rights: Option<&Rights>) -> Vec<Check> {
    let (menu, mut names_by_finding) = (toolbox.menu(), BTreeMap::<_, Vec<&str>>::new());
    let skill_rights = toolbox.rights(&toolbox.operator(), &menu).await;
    for entry in menu.entries() {
        let Check { verdict, text } = match (&entry.work, trial(entry)) {
            (Work::Skill(skill), _) if skill_rights.allow(skill) => check(Verdict::Ok, "Allowed"),
            (Work::Skill(_), _) => check(Verdict::Failed, "A step needs a privilege that this user lacks"),
            (_, Some(arguments)) => match toolbox.call(&toolbox.operator(), &entry.name, arguments).await {
                Ok(_) => check(Verdict::Ok, "Tried, and working"),
                Err(message) => check(Verdict::Failed, format!("{} Affected", message.trim_start_matches("Error: "))),
            },
            (Work::Curated(tool), None) => allowed(tool.main_endpoint, rights),
        };
        names_by_finding.entry((verdict, text)).or_default().push(&entry.name);
    }
    let failed = names_by_finding.iter().filter(|((verdict, _), _)| *verdict == Verdict::Failed);
    let refused: Vec<_> = failed.flat_map(|(_, names)| names.iter().copied()).collect();
    let findings = names_by_finding
        .into_iter()
        .map(|((verdict, text), names)| check(verdict, format!("{text}: {}", names.join(", "))));
    let remedy = format!("To hide the tools that can't work, add them to ES_DISABLE_TOOLS: {}", refused.join(","));
    findings.chain((!refused.is_empty()).then(|| check(Verdict::Note, remedy))).collect()
}

/// Harmless arguments with which a tool can really be called.
fn trial(entry: &Entry) -> Option<Object> {
    let Work::Curated(tool) = &entry.work else { return None };
    match tool.main_endpoint?.name {
        "sql.query" => Some(Object::from_iter([("query".to_owned(), Value::from("SELECT 1"))])),
        // With a default index these would search all of it.
        "search" => None,
        // It has no required argument, since either of two will do.
        _ if tool.name == "call_api" => None,
        _ => (entry.effect == crate::client::Effect::Read && entry.signature.read(Object::new()).is_ok())
            .then(Object::new),
    }
}

fn allowed(endpoint: Option<&crate::client::Endpoint>, rights: Option<&Rights>) -> Check {
    let lacking = |kind, privilege| {
        check(Verdict::Failed, format!("An administrator must grant the {kind} privilege {privilege}"))
    };
    let (Some(endpoint), Some(Rights::Some(granted))) = (endpoint, rights) else {
        return if endpoint.is_none() || rights.is_some() {
            check(Verdict::Ok, "Allowed")
        } else {
            check(Verdict::Note, "Not checked")
        };
    };
    match (privileges::on_indices(endpoint), privileges::on_cluster(endpoint)) {
        (Some(privilege), _) => match granted.patterns_with(privilege).as_slice() {
            [] => lacking("index", privilege),
            patterns if patterns.contains(&"*") => check(Verdict::Ok, "Allowed"),
            patterns => check(Verdict::Ok, format!("Allowed on {}", patterns.join(", "))),
        },
        (_, Some(privilege)) if granted.cluster.get(privilege) == Some(&true) => check(Verdict::Ok, "Allowed"),
        (_, Some(privilege)) => lacking("cluster", privilege),
        (None, None) => check(Verdict::Note, "Not checked"),
    }
}
