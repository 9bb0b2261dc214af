//! An MCP server for Elasticsearch 7.x and OpenSearch.

fn main() -> std::process::ExitCode {
    es7::mcp::main()
}
