//! What the tools need of the spec, read without checking it against any one minor.

use std::path::Path;

use anyhow::Result;

use super::format::Name;

pub struct Need {
    /// A tool's name, or a guard.
    pub user: String,
    pub endpoint: String,
    /// Those that the entry binds.
    pub params: Vec<String>,
    /// Rust code may use any other parameter too.
    pub has_handler: bool,
}

pub fn needs(root: &Path) -> Result<Vec<Need>> {
    let (_, file) = super::read(root)?;
    let mut needs = Vec::new();
    for (name, tool) in &file.tools {
        let bound = tool.args.iter().map(|(name, argument)| argument.from.as_ref().unwrap_or(name));
        let bound: Vec<_> = bound.chain(tool.fixed.keys()).map(Name::to_string).collect();
        needs.extend(tool.endpoint.iter().chain(&tool.uses).map(|endpoint| Need {
            user: name.to_string(),
            endpoint: endpoint.to_string(),
            params: if tool.endpoint.as_ref() == Some(endpoint) { bound.clone() } else { Vec::new() },
            has_handler: tool.handler.is_some(),
        }));
    }
    for (name, guard) in &file.guards {
        for endpoint in guard.endpoints.iter().map(Name::to_string) {
            if !needs.iter().any(|need| need.endpoint == endpoint) {
                needs.push(Need { user: format!("the guard {name}"), endpoint, params: Vec::new(), has_handler: true });
            }
        }
    }
    Ok(needs)
}
