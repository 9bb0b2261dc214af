//! Lays out tokens as a person would: prettyplease's formatting, with blank lines between items.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{File, Item};

pub fn text(tokens: TokenStream) -> syn::Result<String> {
    let mut file: File = syn::parse2(tokens)?;
    let items = std::mem::take(&mut file.items);
    let mut text = prettyplease::unparse(&file);
    file.attrs.clear();
    let mut follows_import = false;
    for item in items {
        let is_import = matches!(item, Item::Use(_));
        if !(text.is_empty() || is_import && follows_import) {
            text.push('\n');
        }
        follows_import = is_import;
        text += &match item {
            Item::Macro(call) => macro_call(&call.mac),
            other => {
                file.items = vec![other];
                prettyplease::unparse(&file).replace("\n    }\n    ///", "\n    }\n\n    ///")
            }
        };
    }
    Ok(text)
}

/// The arguments are names and types, so a blank beside punctuation never matters.
fn macro_call(call: &syn::Macro) -> String {
    let tight = [(" :: ", "::"), (" ,", ","), (" < ", "<"), (" >", ">")];
    let arguments = tight.iter().fold(call.tokens.to_string(), |text, (loose, tight)| text.replace(loose, tight));
    format!("{}!({arguments});\n", call.path.to_token_stream())
}
