//! A cluster on which each caller's credentials show one document.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use testbed::Server;
use testbed::mock::{Mock, Reply, Request};

pub const INDEX: &str = "notes";

pub enum Cluster {
    StandIn(Mock),
    Node(Box<testbed::Cluster>),
}

pub fn owner(number: usize) -> String {
    format!("owner-{number:05}")
}

impl Cluster {
    /// Returns the `Authorization` header of each caller too.
    pub fn start(is_real: bool, callers: usize) -> (Self, Vec<String>) {
        if !is_real {
            let headers = (0..callers).map(|number| format!("ApiKey {}", owner(number)));
            return (Self::StandIn(Mock::start(stand_in)), headers.collect());
        }
        let node = testbed::Cluster::builder(Server::Es7_10).security().normal_jvm().start().unwrap();
        node.create(INDEX, json!({"properties": {"kind": {"type": "keyword"}, "owner": {"type": "keyword"}}}));
        node.load(INDEX, (0..callers).map(|number| json!({"kind": "note", "owner": owner(number)})));
        let header = |number| {
            let own = json!({"names": [INDEX], "privileges": ["read"], "query": {"term": {"owner": owner(number)}}});
            let request =
                json!({"name": "load", "role_descriptors": {"own": {"cluster": ["monitor"], "indices": [own]}}});
            let key = node.ok("POST", "/_security/api_key?refresh=true", request);
            let [id, secret] = ["id", "api_key"].map(|part| key[part].as_str().unwrap());
            format!("ApiKey {}", BASE64_STANDARD.encode(format!("{id}:{secret}")))
        };
        let headers = (0..callers).map(header).collect();
        (Self::Node(node.into()), headers)
    }

    pub fn url(&self) -> String {
        match self {
            Self::StandIn(mock) => mock.url().to_owned(),
            Self::Node(node) => node.urls().remove(0),
        }
    }
}

/// Answers as a node would, taking the key for its holder's name.
fn stand_in(request: &Request) -> Reply {
    let Some(owner) = request.header("authorization").and_then(|header| header.strip_prefix("ApiKey ")) else {
        return Reply::error(401, "security_exception", "missing authentication credentials");
    };
    let body = match request.path() {
        "/_security/_authenticate" => format!(r#"{{"username":"{owner}"}}"#),
        "/notes/_field_caps" => {
            r#"{"indices":["notes"],"fields":{"kind":{"keyword":{"searchable":true,"aggregatable":true}}}}"#.to_owned()
        }
        "/notes/_search" => {
            let hit = r#""_index":"notes","_type":"_doc","_id":"1","_score":1.0,"sort":[1.0,"notes",0]"#;
            let hits = format!(r#""hits":[{{{hit},"_source":{{"kind":"note","owner":"{owner}"}}}}]"#);
            let head = r#""took":1,"timed_out":false,"_shards":{"total":1,"successful":1,"failed":0}"#;
            format!(r#"{{{head},"hits":{{"total":{{"value":1,"relation":"eq"}},{hits}}}}}"#)
        }
        _ => return Reply::info(Server::Es7_17).header("x-elastic-product", "Elasticsearch"),
    };
    Reply::status(200).header("content-type", "application/json").body(body)
}
