//! `generated/api`: a function and an input type for each endpoint, in a file for each namespace.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::options::extends_bool;
use super::{doc, static_name, type_name, value_name};
use crate::model::{Api, BodyFormat, Endpoint, Kind, Param, ReplyFormat};

/// The methods that the `input!` macro and the `Input` trait give every input type.
const COMMON_METHODS: [&str; 9] =
    ["body", "filter_path", "header", "map_request", "param", "raw_body", "request_timeout", "send", "send_raw"];

/// The reply types that `send` refuses where they leave something out.
const MAY_FALL_SHORT: [&str; 3] = ["::ByQuery", "::Count", "::Search<T>"];

pub fn modules(api: &Api) -> Result<Vec<(String, TokenStream)>> {
    let mut namespaces: BTreeMap<&str, Vec<TokenStream>> = BTreeMap::new();
    for endpoint in &api.endpoints {
        let (namespace, verb) = endpoint.name.split_once('.').unwrap_or(("", &endpoint.name));
        let items = declarations(endpoint, verb).with_context(|| format!("endpoint {}", endpoint.name))?;
        namespaces.entry(namespace).or_default().push(items);
    }
    let root_items = namespaces.remove("").unwrap_or_default();
    let children = namespaces.keys().map(|namespace| {
        let (doc, name) = (doc(&format!("The `{namespace}` endpoints.")), value_name(namespace));
        quote!(#doc pub mod #name;)
    });
    let imports = quote!(
        use crate::{Request, catalog};
    );
    let root = quote! {
        #![doc = " A function for each endpoint. Those with no namespace in the spec are at this level."]
        #![doc = ""]
        #![doc = " A parameter names the first minor that lists it only where that is later than its endpoint's."]

        #[doc = " The options of the parameters that take one of a few words."]
        pub mod options;
        #(#children)*
        #imports
        #(#root_items)*
    };
    let mut files = vec![("api/mod.rs".to_owned(), root)];
    files.extend(
        namespaces
            .iter()
            .map(|(namespace, items)| (format!("api/{}.rs", value_name(namespace)), quote!(#imports #(#items)*))),
    );
    Ok(files)
}

fn declarations(endpoint: &Endpoint, verb: &str) -> Result<TokenStream> {
    let mut names: BTreeSet<_> = COMMON_METHODS.map(value_name).into();
    for param in &endpoint.params {
        ensure!(
            names.insert(value_name(&param.name)),
            "the setter for `{}` would take another method's name",
            param.name
        );
    }
    let (function, input, data) = (value_name(verb), type_name(&endpoint.name), static_name(&endpoint.name));
    let (required, optional): (Vec<_>, Vec<_>) = endpoint.params.iter().partition(|param| param.required);
    let (arguments, settings): (Vec<_>, Vec<_>) = required.iter().map(|param| binding(param)).unzip();
    let setters = optional.into_iter().map(setter);
    let (function_doc, input_doc) =
        (doc(&description(endpoint, &required)), doc(&format!("The input of [`{function}()`].")));
    let body = match endpoint.body {
        None => quote!(no_body),
        Some(BodyFormat::Json) => quote!(json_body),
        Some(BodyFormat::Lines) => quote!(lines_body),
    };
    let reply = reply(endpoint)?;
    let setters = (endpoint.params.len() > required.len()).then(|| quote!(impl #input { #(#setters)* }));
    Ok(quote! {
        #function_doc
        #[inline]
        pub fn #function(#(#arguments),*) -> #input {
            #input(Request::new(&catalog::#data) #(#settings)*)
        }

        #input_doc
        #[derive(Clone, Debug)]
        #[must_use = "nothing happens until it is sent"]
        pub struct #input(Request);

        #setters

        input!(#input, catalog::#data, #body, #reply);
    })
}

/// The decoder and the type that `send` returns. `T` stands for the caller's document.
fn reply(endpoint: &Endpoint) -> Result<TokenStream> {
    let reply = endpoint.reply.as_str();
    let rust_type: syn::Type =
        syn::parse_str(reply).with_context(|| format!("`{reply}` in codegen/replies.toml is no Rust type"))?;
    let decoder = match endpoint.reply_format() {
        ReplyFormat::Empty => "exists",
        ReplyFormat::Text => "text",
        ReplyFormat::Binary => "bytes",
        ReplyFormat::Json if reply.starts_with("Option<") => "optional",
        ReplyFormat::Json if MAY_FALL_SHORT.iter().any(|name| reply.ends_with(name)) => "whole",
        ReplyFormat::Json => "json",
    };
    let (decoder, document) =
        (format_ident!("{decoder}"), (reply == "T" || reply.contains("<T>")).then(|| quote!(<T>)));
    Ok(quote!(#decoder #document -> #rust_type))
}

fn description(endpoint: &Endpoint, required: &[&Param]) -> String {
    let mut text = format!("{}\n\n", endpoint.summary());
    for param in required {
        text += &format!("- `{}`: {}\n", value_name(&param.name), param_description(param));
    }
    text += if required.is_empty() { "" } else { "\n" };
    let origin = endpoint.since.map_or("Only OpenSearch has it.".to_owned(), |minor| format!("Listed since {minor}."));
    text += &format!("Effect: {}. {origin}", endpoint.effect().word());
    if let Some(stability) = &endpoint.stability {
        text += &format!(" Stability: {stability}.");
    }
    if endpoint.is_deprecated() {
        text += " Deprecated.";
    }
    if let Some(url) = &endpoint.documentation {
        text += &format!("\n[Reference]({url})");
    }
    text
}

fn param_description(param: &Param) -> String {
    let mut text = param.summary();
    if let Some(minor) = param.since {
        text += &format!(" Listed since {minor}.");
    }
    if param.deprecated {
        text += " Deprecated.";
    }
    text
}

fn setter(param: &Param) -> TokenStream {
    let (doc, name, (argument, setting)) = (doc(&param_description(param)), value_name(&param.name), binding(param));
    quote! {
        #doc
        #[inline]
        pub fn #name(self, #argument) -> Self {
            Self(self.0 #setting)
        }
    }
}

/// The parameter as a Rust argument, and the call that hands it to the request.
fn binding(param: &Param) -> (TokenStream, TokenStream) {
    let (name, ident) = (&param.name, value_name(&param.name));
    let choice = type_name(&param.enum_name);
    let choice = quote!(crate::api::options::#choice);
    let converted = |target: TokenStream| (quote!(impl Into<#target>), quote!(#ident.into()));
    let printed = |scalar: TokenStream| (scalar, quote!(#ident.to_string()));
    let (rust_type, value) = match param.kind {
        Kind::Flag => printed(quote!(bool)),
        Kind::Integer => printed(quote!(i64)),
        Kind::Number => printed(quote!(f64)),
        Kind::Text => (quote!(impl Into<String>), quote!(#ident)),
        Kind::Time => converted(quote!(crate::client::Time)),
        Kind::List => converted(quote!(crate::client::List)),
        Kind::FlagOrNumber => converted(quote!(crate::client::FlagOrNumber)),
        Kind::NumberOrText => converted(quote!(crate::client::NumberOrText)),
        Kind::Choice if extends_bool(&param.options) => (quote!(impl Into<#choice>), quote!(#ident.into().as_ref())),
        Kind::Choice => (choice, quote!(#ident.as_ref())),
        Kind::Choices => (quote!(impl IntoIterator<Item = #choice>), quote!(crate::client::List::from_iter(#ident))),
    };
    (quote!(#ident: #rust_type), quote!(.with(#name, #value)))
}
