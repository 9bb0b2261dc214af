//! Writes, for each endpoint of the spec, a call of its generated function and of every setter.
//!
//! Names and options come from the spec's files, and only the Rust types from the generated source.
//! Nothing comes from the generator's model or the catalog, so that their mistakes show.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use heck::{ToSnakeCase, ToUpperCamelCase};
use quote::ToTokens;
use serde_json::{Map, Value};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The names and types of a function's arguments.
type Arguments = Vec<(String, String)>;

/// The functions of a generated file, and the methods as `Type::name`, each with its return type.
type Signatures = HashMap<String, (Arguments, String)>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=../generated/api");
    println!("cargo::rerun-if-changed=../rest-api-spec");
    let (mut modules, mut table) = (HashMap::new(), String::new());
    for file in fs::read_dir("../rest-api-spec/api")?.chain(fs::read_dir("../rest-api-spec/opensearch")?) {
        let path = file?.path().canonicalize()?;
        for (name, spec) in serde_json::from_slice::<Map<_, _>>(&fs::read(&path)?)? {
            let (namespace, verb) = name.split_once('.').unwrap_or(("mod", &name));
            if !modules.contains_key(namespace) {
                modules.insert(namespace.to_owned(), signatures(namespace)?);
            }
            let call =
                call(&modules[namespace], namespace, verb, &spec).ok_or(format!("{name} has no fitting function"))?;
            table += &format!(
                "Endpoint {{ name: {name:?}, spec_file: include_str!({path:?}), call: |given| {{ {call} }} }},\n"
            );
        }
    }
    Ok(fs::write(Path::new(&std::env::var("OUT_DIR")?).join("endpoints.rs"), format!("&[\n{table}]"))?)
}

fn signatures(module: &str) -> Result<Signatures> {
    fn text(tokens: &impl ToTokens) -> String {
        tokens.to_token_stream().to_string().replace(' ', "")
    }
    let mut found = Signatures::new();
    let mut add = |prefix: &str, signature: &syn::Signature| {
        let arguments = signature.inputs.iter().filter_map(|argument| match argument {
            syn::FnArg::Typed(typed) => Some((text(&typed.pat), text(&typed.ty))),
            _ => None,
        });
        found.insert(
            format!("{prefix}{}", signature.ident),
            (arguments.collect(), text(&signature.output).replace("->", "")),
        );
    };
    for item in syn::parse_file(&fs::read_to_string(format!("../generated/api/{module}.rs"))?)?.items {
        match item {
            syn::Item::Fn(function) => add("", &function.sig),
            syn::Item::Impl(block) => {
                for item in &block.items {
                    if let syn::ImplItem::Fn(method) = item {
                        add(&format!("{}::", text(&block.self_ty)), &method.sig);
                    }
                }
            }
            _ => {}
        }
    }
    Ok(found)
}

fn rust_name(name: &str) -> String {
    let name = name.to_snake_case();
    if syn::parse_str::<syn::Ident>(&name).is_ok() { name } else { name + "_" }
}

fn call(signatures: &Signatures, namespace: &str, verb: &str, spec: &Value) -> Option<String> {
    let parts = spec["url"]["paths"].as_array()?.iter().filter_map(|path| path["parts"].as_object());
    let params: HashMap<_, _> = spec["params"]
        .as_object()
        .into_iter()
        .chain(parts)
        .flatten()
        .map(|(name, param)| (rust_name(name), (name, param)))
        .collect();
    let (required, input) = signatures.get(&rust_name(verb))?;
    let required = required.iter().map(|(argument, rust_type)| {
        let (name, param) = params.get(argument)?;
        Some(format!("{}.ok_or({name:?})?", readers(name, param, rust_type)[0]))
    });
    let module = if namespace == "mod" { String::new() } else { format!("{namespace}::") };
    let mut code = format!(
        "let mut call = api::{module}{}({});\n",
        rust_name(verb),
        required.collect::<Option<Vec<_>>>()?.join(", ")
    );
    for (setter, (name, param)) in &params {
        let Some((arguments, _)) = signatures.get(&format!("{input}::{setter}")) else { continue };
        for reader in readers(name, param, &arguments.first()?.1) {
            code += &format!("if let Some(value) = {reader} {{ call = call.{setter}(value); }}\n");
        }
    }
    if spec["body"].is_object() {
        let body = if spec["body"]["serialize"] == "bulk" { "given.lines()" } else { "given.json()" };
        code += &format!("if let Some(body) = {body} {{ call = call.body(&body); }}\n");
    }
    Some(code + "Ok(call.into())")
}

/// The expressions that take an argument from `given`, as each type that a setter accepts.
fn readers(name: &str, param: &Value, rust_type: &str) -> Vec<String> {
    let Some((_, choice)) = rust_type.split_once("options::") else {
        let types: &[&str] = match rust_type {
            "bool" | "i64" | "f64" => &[rust_type],
            _ if rust_type.contains("FlagOrNumber") => &["bool", "i64"],
            _ => &["String"],
        };
        return types.iter().map(|read| format!("given.take::<{read}>({name:?})")).collect();
    };
    let words =
        param["options"].as_array().into_iter().flatten().filter_map(Value::as_str).filter(|word| !word.is_empty());
    let options: Vec<_> = words
        .map(|word| {
            format!("({word:?}, api::options::{}::{})", choice.trim_end_matches('>'), word.to_upper_camel_case())
        })
        .collect();
    let take = if rust_type.contains("IntoIterator") { "options" } else { "option" };
    vec![format!("given.{take}({name:?}, &[{}])", options.join(", "))]
}
