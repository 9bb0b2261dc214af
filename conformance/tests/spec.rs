//! The request that each generated function builds, against the spec's own files.

use conformance::{ENDPOINTS, Endpoint, Given};
use es7::client::{Method, Prepared};
use serde_json::{Map, Value, json};

/// The one parameter of the spec that has no setter: the endpoint does not read it.
const REMOVED: (&str, &str) = ("update_by_query", "version_type");

/// Deprecated paths that change every index, for which the typed function wants the index `_all` said.
const WITHOUT_INDEX: (&str, [&str; 2]) = ("indices.put_mapping", ["/_mapping/{type}", "/_mappings/{type}"]);

fn entries(object: &Value) -> Map<String, Value> {
    object.as_object().cloned().unwrap_or_default()
}

/// Values of a parameter's type, each with how it must look in a URL.
fn samples(name: &str, param: &Value) -> Vec<(String, String)> {
    let plain = |words: &[&str]| words.iter().map(|word| (word.to_string(), word.to_string())).collect();
    match param["type"].as_str().unwrap() {
        "boolean" => plain(&["true", "false"]),
        "boolean|long" | "boolean|number" => plain(&["true", "7"]),
        "number" | "int" | "integer" | "long" => plain(&["7", "-9007199254740992"]),
        "double" => plain(&["0.5"]),
        "number|string" => plain(&["7", "auto"]),
        "time" => plain(&["30s"]),
        "enum" => plain(
            &param["options"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(Value::as_str)
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>(),
        ),
        "list" => vec![(format!("a/{name},b*"), format!("a%2F{name},b*"))],
        "string" | "date" => vec![(format!("a {name}/?#&=%+é"), format!("a%20{name}%2F%3F%23%26%3D%25%2B%C3%A9"))],
        other => panic!("the spec has a new type, {other}"),
    }
}

/// The parts of a path and the parameters that every call needs.
fn least(spec: &Value, path: &Value) -> Vec<(String, String)> {
    let required = entries(&spec["params"]).into_iter().filter(|(_, param)| param["required"] == true);
    entries(&path["parts"])
        .into_iter()
        .chain(required)
        .map(|(name, param)| (name.clone(), samples(&name, &param).remove(0).0))
        .collect()
}

fn prepare(endpoint: &Endpoint, arguments: Vec<(String, String)>, body: Option<Value>) -> Prepared {
    let mut given = Given { arguments, body };
    let request = (endpoint.call)(&mut given).unwrap_or_else(|name| panic!("{} also wants `{name}`", endpoint.name));
    assert!(given.arguments.is_empty() && given.body.is_none(), "{} has no setter for {given:?}", endpoint.name);
    request.prepare().unwrap()
}

fn filled(path: &Value) -> String {
    let template = format!("/{}", path["path"].as_str().unwrap().trim_matches('/'));
    entries(&path["parts"])
        .iter()
        .fold(template, |text, (name, part)| text.replace(&format!("{{{name}}}"), &samples(name, part)[0].1))
}

fn part_names(path: &Value) -> Vec<String> {
    let mut names: Vec<_> = entries(&path["parts"]).into_iter().map(|(name, _)| name).collect();
    names.sort();
    names
}

#[test]
fn the_catalog_lists_exactly_the_specs_endpoints() {
    let mut names: Vec<_> = ENDPOINTS.iter().map(|endpoint| endpoint.name).collect();
    names.sort();
    assert_eq!(names, es7::catalog::ENDPOINTS.iter().map(|endpoint| endpoint.name).collect::<Vec<_>>());
}

#[test]
fn every_route_gets_its_path_method_and_body() {
    let mut routes = 0;
    for endpoint in ENDPOINTS {
        let (spec, name) = (endpoint.spec(), endpoint.name);
        let paths = spec["url"]["paths"].as_array().unwrap();
        // A scroll id travels in the body, which `tests/client` checks.
        for path in paths.iter().filter(|path| path["parts"].get("scroll_id").is_none()) {
            if name == WITHOUT_INDEX.0 && WITHOUT_INDEX.1.iter().any(|listed| path["path"] == *listed) {
                continue;
            }
            // Of paths with the same parts, the first that is not deprecated stands for all.
            let twins = || paths.iter().filter(|twin| part_names(twin) == part_names(path));
            let expected = twins().find(|twin| twin.get("deprecated").is_none()).or(twins().next()).unwrap();
            let offers = |method: &str| expected["methods"].as_array().unwrap().contains(&json!(method));
            let body = match &spec["body"] {
                Value::Null => None,
                body if body["serialize"] == "bulk" => {
                    Some((json!([{"a": 1}, {}]), "{\"a\":1}\n{}\n", "application/x-ndjson"))
                }
                _ => Some((json!({"a": 1}), "{\"a\":1}", "application/json")),
            };
            for body in [None, body] {
                let sent = prepare(endpoint, least(&spec, path), body.clone().map(|body| body.0));
                assert_eq!(sent.target.split('?').next().unwrap(), filled(expected), "{name}");
                assert!(offers(&format!("{:?}", sent.method).to_uppercase()), "{name} went by {:?}", sent.method);
                assert!(!(body.is_some() && sent.method == Method::Get && offers("POST")), "{name} sent a body by GET");
                let on_the_wire = sent.body.as_deref().map(|bytes| (bytes, sent.content_type));
                assert_eq!(on_the_wire, body.map(|(_, text, media_type)| (text.as_bytes(), media_type)), "{name}");
            }
            routes += 1;
        }
    }
    println!("{} endpoints, {routes} routes", ENDPOINTS.len());
}

#[test]
fn every_parameter_and_option_reaches_the_query_string_and_no_default_does() {
    let mut params = 0;
    for endpoint in ENDPOINTS {
        let spec = endpoint.spec();
        let paths = spec["url"]["paths"].as_array().unwrap();
        let is_part = |name: &str| paths.iter().any(|path| path["parts"].get(name).is_some());
        let required = entries(&spec["params"]).values().filter(|param| param["required"] == true).count();
        for (name, param) in entries(&spec["params"]) {
            if is_part(&name) || (endpoint.name, name.as_str()) == REMOVED {
                continue;
            }
            for (value, escaped) in samples(&name, &param) {
                let mut arguments = least(&spec, &paths[0]);
                arguments.retain(|(given, _)| *given != name);
                arguments.push((name.clone(), value));
                let target = prepare(endpoint, arguments, None).target;
                let query: Vec<_> = target.split(['?', '&']).skip(1).collect();
                assert!(query.contains(&&*format!("{name}={escaped}")), "{}: {target}", endpoint.name);
                assert_eq!(
                    query.len(),
                    required + usize::from(param["required"] != true),
                    "{}: {target}",
                    endpoint.name
                );
            }
            params += 1;
        }
    }
    println!("{params} parameters");
}
