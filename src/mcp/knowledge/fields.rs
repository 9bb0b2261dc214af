//! Which field of an index plays which role.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::mcp::names;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Text,
    Title,
    Heading,
    Url,
    Date,
    Versions,
    Source,
    SourceType,
    Flags,
    DocId,
    Position,
    Vector,
}

impl Role {
    const ALL: [Self; 12] = [
        Self::Text,
        Self::Title,
        Self::Heading,
        Self::Url,
        Self::Date,
        Self::Versions,
        Self::Source,
        Self::SourceType,
        Self::Flags,
        Self::DocId,
        Self::Position,
        Self::Vector,
    ];

    /// Its name in `ES_KNOWLEDGE_FIELDS`, and its field in the stored format.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Title => "title",
            Self::Heading => "heading",
            Self::Url => "url",
            Self::Date => "date",
            Self::Versions => "versions",
            Self::Source => "source",
            Self::SourceType => "source_type",
            Self::Flags => "flags",
            Self::DocId => "doc_id",
            Self::Position => "position",
            Self::Vector => "vector",
        }
    }
}

#[derive(Clone)]
pub struct FieldNames(pub BTreeMap<Role, String>);

impl FieldNames {
    pub fn of_stored_format() -> Self {
        Self(Role::ALL.map(|role| (role, role.name().to_owned())).into())
    }

    pub fn get(&self, role: Role) -> Option<&str> {
        self.0.get(&role).map(String::as_str)
    }
}

impl FromStr for FieldNames {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut fields = BTreeMap::new();
        for pair in list.split(',').map(str::trim).filter(|pair| !pair.is_empty()) {
            let Some((name, field)) = pair.split_once('=').filter(|(_, field)| !field.is_empty()) else {
                return Err(format!("`{pair}` is not role=field, such as text=body"));
            };
            let Some(role) = Role::ALL.into_iter().find(|role| names::same_but_for_case(role.name(), name.trim()))
            else {
                return Err(format!("`{name}` is not one of {}", Role::ALL.map(Role::name).join(", ")));
            };
            if fields.insert(role, field.trim().to_owned()).is_some() {
                return Err(format!("`{name}` is given twice"));
            }
        }
        if fields.contains_key(&Role::Text) { Ok(Self(fields)) } else { Err("it needs text=FIELD".to_owned()) }
    }
}
