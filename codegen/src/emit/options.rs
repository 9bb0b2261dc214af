//! `generated/api/options.rs`: an enum for each parameter that takes one of a few words.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::type_name;
use crate::model::{Api, Kind};

/// Parameters of one name share an enum that has the options of them all.
pub fn module(api: &Api) -> String {
    let mut enums: BTreeMap<&str, (&str, IndexSet<&String>)> = BTreeMap::new();
    for param in api.params().filter(|param| matches!(param.kind, Kind::Choice | Kind::Choices)) {
        enums.entry(&param.enum_name).or_insert((&param.name, IndexSet::new())).1.extend(&param.options);
    }
    let declarations: Vec<_> = enums.iter().map(|(name, (param, words))| declaration(name, param, words)).collect();
    declarations.join("\n")
}

pub fn extends_bool<'a>(options: impl IntoIterator<Item = &'a String>) -> bool {
    options.into_iter().filter(|option| option.parse::<bool>().is_ok()).count() == 2
}

/// Written as text, because no formatter lays out the inside of a macro call.
fn declaration(name: &str, param: &str, words: &IndexSet<&String>) -> String {
    let name = type_name(name);
    let variants: String = words.iter().map(|word| format!("        {} = {word:?},\n", type_name(word))).collect();
    let mut text = format!("options! {{\n    /// The options of `{param}`.\n    {name} {{\n{variants}    }}\n}}\n");
    if extends_bool(words.iter().copied()) {
        text += &format!(
            "
impl From<bool> for {name} {{
    fn from(flag: bool) -> Self {{
        if flag {{ Self::True }} else {{ Self::False }}
    }}
}}
"
        );
    }
    text
}
