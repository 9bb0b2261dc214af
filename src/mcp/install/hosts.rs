//! Where each assistant keeps its servers.

use std::env;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Host {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Codex,
    Vscode,
}

impl Host {
    pub fn user_file(self) -> Result<PathBuf, &'static str> {
        let folder_in = |variable| env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let (folder, file) = match self {
            Self::ClaudeDesktop => (dirs::config_dir(), "Claude/claude_desktop_config.json"),
            Self::ClaudeCode => (folder_in("CLAUDE_CONFIG_DIR").or_else(env::home_dir), ".claude.json"),
            Self::Cursor => (env::home_dir(), ".cursor/mcp.json"),
            Self::Codex => (folder_in("CODEX_HOME").or_else(|| Some(env::home_dir()?.join(".codex"))), "config.toml"),
            Self::Vscode => (dirs::config_dir(), "Code/User/mcp.json"),
        };
        Ok(folder.ok_or("the home folder is not known")?.join(file))
    }

    pub fn project_file(self) -> Result<PathBuf, &'static str> {
        let file = match self {
            Self::ClaudeDesktop => return Err("Claude Desktop has no project file; leave out --project"),
            Self::ClaudeCode => ".mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Vscode => ".vscode/mcp.json",
        };
        Ok(PathBuf::from(".").join(file))
    }

    /// The key under which its file lists servers.
    pub fn servers_key(self) -> &'static str {
        match self {
            Self::Codex => "mcp_servers",
            Self::Vscode => "servers",
            _ => "mcpServers",
        }
    }

    /// What stands for a variable of the assistant's own environment. Codex lists those apart instead.
    pub fn reference(self, variable: &str) -> Option<String> {
        match self {
            Self::Codex => None,
            Self::Cursor | Self::Vscode => Some(format!("${{env:{variable}}}")),
            Self::ClaudeCode | Self::ClaudeDesktop => Some(format!("${{{variable}}}")),
        }
    }
}
