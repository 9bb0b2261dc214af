//! `generated/tools.rs`: the tools' input types, their registry, and the trait of their handlers.

use indexmap::IndexMap;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use toml::Value;

use super::{doc, option, static_name, type_name, value_name, variant};
use crate::curation::{Answer, Argument, Curation, Original, Shape, ShapeKind, Target, Tool, Type};

pub fn module(curation: &Curation) -> TokenStream {
    let (sets, guards, groups, dispatch) = (sets(curation), guards(curation), groups(curation), dispatch(curation));
    let (entries, inputs) = (curation.tools.iter().map(entry), curation.tools.iter().map(input));
    quote! {
        #![doc = " The curated tools."]

        use serde_json::json;

        use crate::client::{Effect, Endpoint};
        use crate::curated::{Binding, Object, Pending, Rows, Set, Shape, Tool, input_schema, with_defaults};
        use crate::{Request, catalog};

        #sets
        #guards
        #groups
        pub static TOOLS: &[Tool] = &[#(#entries),*];
        #dispatch
        #(#inputs)*
    }
}

fn sets(curation: &Curation) -> TokenStream {
    let names = curation.sets.keys().map(|name| static_name(name));
    let statics = curation.sets.iter().map(|(name, set)| {
        let (ident, effect, switch) = (static_name(name), variant(set.effect), option(set.switch.as_ref()));
        let (description, other_switch) = (&set.description, option(set.other_switch.as_ref()));
        let (takes_value, subject) = (set.takes_value, option(set.subject.as_ref()));
let replaces = set.replaces.iter().map(|name| name.get_ref());
        quote!(pub static #ident: Set = Set { name: #name, description: #description, effect: Effect::#effect, switch: #switch, other_switch: #other_switch, replaces: &[#(#replaces),*], takes_value: #takes_value, subject: #subject };)
    });
    quote!(#(#statics)* pub static SETS: &[&Set] = &[#(&#names),*];)
}

fn guards(curation: &Curation) -> TokenStream {
    let variants = curation.guards.iter().map(|(name, guard)| {
        let (doc, name) = (doc(&guard.description), type_name(name));
        quote!(#doc #name)
    });
    let arms = curation.guards.iter().map(|(name, guard)| {
        let (name, endpoints) = (type_name(name), guard.endpoints.iter().map(|name| name.get_ref()));
        quote!(#(#endpoints)|* => Some(Self::#name))
    });
    quote! {
        #[doc = " A check of a finished request that lowers the effect of its endpoint."]
        pub enum Guard { #(#variants),* }

        impl Guard {
            pub fn of(endpoint: &Endpoint) -> Option<Self> {
                match endpoint.name { #(#arms,)* _ => None }
            }
        }
    }
}

fn groups(curation: &Curation) -> TokenStream {
    let statics = curation.groups.iter().map(|(name, group)| {
        let (doc, name) = (doc(&group.description), static_name(name));
        let patterns = group.endpoints.iter().map(|pattern| pattern.get_ref());
        quote!(#doc pub static #name: Group = Group(&[#(#patterns),*]);)
    });
    quote! {
        #[doc = " The endpoints that the server treats alike."]
        pub mod groups {
            use crate::curated::Group;
            #(#statics)*
        }
    }
}

fn entry(tool: &Tool) -> TokenStream {
    let Tool { name, title, description, idempotent, replaces, .. } = tool;
    let (set, input) = (static_name(&tool.set), input_name(tool));
    let (effect, unguarded_effect) = (variant(tool.effect), variant(tool.unguarded_effect));
    let output_schema = option(tool.output_schema.as_ref().map(ToString::to_string));
    let main_endpoint = option(tool.uses.first().map(|name| static_name(name)).map(|name| quote!(&catalog::#name)));
    let warning_key = option(tool.warning_key.as_ref());
    quote! {
        Tool {
            name: #name,
            title: #title,
            description: #description,
            set: &#set,
            main_endpoint: #main_endpoint,
            effect: Effect::#effect,
            unguarded_effect: Effect::#unguarded_effect,
            idempotent: #idempotent,
            replaces: #replaces,
            input_schema: input_schema::<#input>,
            output_schema: #output_schema,
            warning_key: #warning_key,
        }
    }
}

fn dispatch(curation: &Curation) -> TokenStream {
    let methods = curation.tools.iter().filter(|tool| tool.original.is_none()).filter_map(|tool| {
        let Answer::Handler(handler) = &tool.answer else { return None };
        let (handler, input) = (value_name(handler), input_name(tool));
        Some(quote!(fn #handler(&self, input: #input) -> Pending<'_, Self::Outcome>;))
    });
    let arms = curation.tools.iter().map(|tool| {
        let (name, input) = (&tool.name, input_name(tool));
        let input = match &tool.original {
            None => quote!(serde_json::from_value::<#input>(arguments)?),
            Some(Original { name, defaults }) => {
                let (input, defaults) = (type_name(&format!("{name}_input")), literal(&defaults.clone().into()));
                quote!(serde_json::from_value::<#input>(with_defaults(arguments, json!(#defaults)))?)
            }
        };
        match &tool.answer {
            Answer::Handler(handler) => {
                let handler = value_name(handler);
                quote!(#name => handlers.#handler(#input))
            }
            Answer::Shape(_) => {
                let shape = static_name(&format!("{name}_shape"));
                quote!(#name => handlers.plain(#input.request(), &#shape))
            }
        }
    });
    quote! {
        #[doc = " What a server supplies: one way to run plain tools, and the logic of each of the others."]
        pub trait Handlers {
            type Outcome;
            fn plain(&self, request: Request, shape: &'static Shape) -> Pending<'_, Self::Outcome>;
            #(#methods)*
        }

        #[doc = " Reads the arguments into the tool's input type, and starts its handler."]
        pub fn start<'a, H: Handlers>(handlers: &'a H, tool: &Tool, arguments: serde_json::Value) -> serde_json::Result<Pending<'a, H::Outcome>> {
            Ok(match tool.name {
                #(#arms,)*
                other => return Err(serde::de::Error::custom(format!("no tool is named {other}"))),
            })
        }
    }
}

fn input_name(tool: &Tool) -> Ident {
    type_name(&format!("{}_input", tool.name))
}

fn input(tool: &Tool) -> TokenStream {
    let (input, fields) = (input_name(tool), tool.arguments.iter().map(field));
    let request = tool.endpoint.as_ref().map(|endpoint| {
        let endpoint = static_name(endpoint);
        let fixed = tool.fixed.iter().map(|(target, value)| bind(target, &literal(value)));
        let given = tool.arguments.iter().filter_map(|argument| {
            let field = value_name(&argument.name);
            Some(bind(argument.target.as_ref()?, &quote!(self.#field)))
        });
        quote! {
            impl #input {
                pub fn request(&self) -> Request {
                    Binding::new(&catalog::#endpoint) #(#given)* #(#fixed)* .finish()
                }
            }
        }
    });
    let shape = match &tool.answer {
        Answer::Shape(shape) => Some(shape_static(&tool.name, shape)),
        Answer::Handler(_) => tool.handler_shape.as_ref().map(|shape| shape_static(&tool.name, shape)),
    };
    // The input type of a tool that is like another only supplies its schema.
    let unread = tool.original.is_some().then(|| quote!(#[allow(dead_code)]));
    quote! {
        #unread
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        pub struct #input { #(#fields),* }
        #request
        #shape
    }
}

fn bind(target: &Target, value: &TokenStream) -> TokenStream {
    match target {
        Target::Param(name) => quote!(.param(#name, json!(#value))),
        Target::Body(keys) => quote!(.body(&[#(#keys),*], json!(#value))),
    }
}

/// The argument reader fills in defaults from the schema, so an argument that has one is never absent.
fn field(argument: &Argument) -> TokenStream {
    let Argument { name, options, aliases, .. } = argument;
    let (ident, doc) = (value_name(name), argument.description.as_deref().map(doc));
    let mut rust_type = rust_type(argument.kind, argument.items);
    if !argument.required && argument.default.is_none() {
        rust_type = quote!(Option<#rust_type>);
    }
    let (minimum, maximum) =
        if argument.kind == Type::Array { ("minItems", "maxItems") } else { ("minimum", "maximum") };
    let bound = |limit: Option<i64>| limit.map(|limit| literal(&limit.into()));
    let keywords = [
        ("default", argument.default.as_ref().map(literal)),
        ("enum", (!options.is_empty()).then(|| quote!([#(#options),*]))),
        (minimum, bound(argument.minimum)),
        (maximum, bound(argument.maximum)),
        ("x-aliases", (!aliases.is_empty()).then(|| quote!([#(#aliases),*]))),
        ("x-verbatim", argument.verbatim.then(|| quote!(true))),
    ];
    let keywords: Vec<_> =
        keywords.into_iter().filter_map(|(keyword, value)| value.map(|value| quote!(#keyword = #value))).collect();
    let extend = (!keywords.is_empty()).then(|| quote!(#[schemars(extend(#(#keywords),*))]));
    let rename = (ident != name).then(|| quote!(#[serde(rename = #name)]));
    quote!(#doc #rename #extend pub #ident: #rust_type)
}

fn rust_type(kind: Type, items: Option<Type>) -> TokenStream {
    match kind {
        Type::String => quote!(String),
        Type::Integer => quote!(i64),
        Type::Number => quote!(f64),
        Type::Boolean => quote!(bool),
        Type::Object => quote!(Object),
        Type::Array => {
            let item = rust_type(items.unwrap_or(Type::String), None);
            quote!(Vec<#item>)
        }
    }
}

/// A value as the `json!` macro takes it.
fn literal(value: &Value) -> TokenStream {
    match value {
        Value::String(text) => quote!(#text),
        Value::Boolean(flag) => quote!(#flag),
        Value::Integer(number) => {
            let number = Literal::i64_unsuffixed(*number);
            quote!(#number)
        }
        Value::Float(number) => quote!(#number),
        Value::Datetime(time) => literal(&time.to_string().into()),
        Value::Array(items) => {
            let items = items.iter().map(literal);
            quote!([#(#items),*])
        }
        Value::Table(table) => {
            let (keys, values) = (table.keys(), table.values().map(literal));
            quote!({#(#keys: #values),*})
        }
    }
}

fn shape_static(tool: &str, shape: &Shape) -> TokenStream {
    let pairs = |map: &IndexMap<String, String>| {
        let (names, paths) = (map.keys(), map.values());
        quote!(&[#((#names, #paths)),*])
    };
    let [path, key, sort, empty, narrow, not_found, note] =
        [&shape.rows, &shape.key, &shape.sort, &shape.empty, &shape.narrow, &shape.not_found, &shape.note]
            .map(|text| option(text.as_ref()));
    let (fields, columns) = (pairs(&shape.fields), pairs(&shape.columns));
    let rows = (shape.kind == ShapeKind::Table)
        .then(|| quote!(Rows { path: #path, key: #key, columns: #columns, sort: #sort, empty: #empty }));
    let (name, rows) = (format_ident!("{}_SHAPE", static_name(tool)), option(rows));
    quote! {
        pub static #name: Shape = Shape { fields: #fields, rows: #rows, narrow: #narrow, not_found: #not_found, note: #note };
    }
}
