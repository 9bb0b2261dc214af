//! `generated/catalog.rs`: every endpoint as data.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::{doc, option, static_name, variant};
use crate::effect::Effect;
use crate::model::{Api, Endpoint, Kind, Param, Route};

pub fn module(api: &Api) -> TokenStream {
    let names = api.endpoints.iter().map(|endpoint| static_name(&endpoint.name));
    let statics = api.endpoints.iter().map(endpoint);
    quote! {
        #![doc = " Every endpoint as data: its paths, parameters and effect."]

        use crate::client::{BodyFormat, Effect, Endpoint, Kind, Method::*, Param, Place::*, ReplyFormat, Route, Secrets};

        #[doc = " All endpoints, sorted by name."]
        pub static ENDPOINTS: &[&Endpoint] = &[#(&#names),*];

        #[doc = " Finds an endpoint by its name in the spec, such as `indices.create`."]
        pub fn find(name: &str) -> Option<&'static Endpoint> {
            ENDPOINTS.binary_search_by_key(&name, |endpoint| endpoint.name).ok().map(|index| ENDPOINTS[index])
        }

        #(#statics)*
    }
}

fn endpoint(endpoint: &Endpoint) -> TokenStream {
    let (name, summary, body_required) = (&endpoint.name, endpoint.summary(), endpoint.body_required);
    let (ident, doc) = (static_name(name), doc(&format!("`{name}`")));
    let documentation = option(endpoint.documentation.as_ref());
    let effect = variant(endpoint.effect());
    let safe_to_resend = endpoint.effect() == Effect::Read && !endpoint.moves_cursor;
    let since = option(endpoint.since.map(|minor| Literal::u8_unsuffixed(minor.0)));
    let (routes, params) = (endpoint.routes.iter().map(route), endpoint.params.iter().map(param));
    let body = option(endpoint.body.map(variant).map(|format| quote!(BodyFormat::#format)));
    let (reply, secrets) = (variant(endpoint.reply_format()), variant(endpoint.secrets));
    quote! {
        #doc
        pub static #ident: Endpoint = Endpoint {
            name: #name,
            summary: #summary,
            documentation: #documentation,
            effect: Effect::#effect,
            safe_to_resend: #safe_to_resend,
            since: #since,
            routes: &[#(#routes),*],
            params: &[#(#params),*],
            body: #body,
            body_required: #body_required,
            reply: ReplyFormat::#reply,
            secrets: Secrets::#secrets,
        };
    }
}

fn route(route: &Route) -> TokenStream {
    let (template, methods) = (&route.template, route.methods.iter().map(variant));
    let deprecated = route.deprecated.then(|| quote!(.deprecated()));
    quote!(Route::new(#template, &[#(#methods),*]) #deprecated)
}

fn param(param: &Param) -> TokenStream {
    let Param { name, options, .. } = param;
    let (place, kind) = (variant(param.place), variant(param.kind));
    let options = matches!(param.kind, Kind::Choice | Kind::Choices).then(|| quote!((&[#(#options),*])));
    let required = param.required.then(|| quote!(.required()));
    let since = param.since.map(|minor| Literal::u8_unsuffixed(minor.0)).map(|minor| quote!(.since(#minor)));
    quote!(Param::new(#name, #place, Kind::#kind #options) #required #since)
}
