//! The protocol. This is the only module that touches rmcp's server API.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::caller::Caller;
use super::menu::{Entry, Menu};
use super::stdio::Streams;
use super::toolbox::Toolbox;
use crate::client::Effect;

struct Server {
    toolbox: Arc<Toolbox>,
    caller: Arc<Caller>,
}

/// Serves until the input ends.
pub async fn serve(toolbox: Arc<Toolbox>, streams: Streams) -> Result<(), Box<dyn std::error::Error>> {
    let server = Server { caller: toolbox.operator().into(), toolbox };
    match server.serve(streams).await {
        Ok(running) => Ok(running.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

pub fn definitions_as_json(menu: &Menu) -> serde_json::Result<String> {
    serde_json::to_string(&definitions(menu))
}

fn definitions(menu: &Menu) -> Vec<Tool> {
    menu.entries().iter().map(definition).collect()
}

fn definition(entry: &Entry) -> Tool {
    let hints =
        ToolAnnotations::new().read_only(entry.effect == Effect::Read).destructive(entry.effect == Effect::Destructive);
    let mut tool = Tool::new(entry.name.clone(), entry.description.clone(), entry.signature.schema())
        .with_title(entry.title.clone())
        .with_annotations(hints.idempotent(entry.idempotent).open_world(true));
    tool.output_schema.clone_from(&entry.output_schema);
    tool
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(
                Implementation::new("es7-mcp", env!("CARGO_PKG_VERSION")).with_title(self.toolbox.title()),
            )
            .with_instructions(self.toolbox.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(definitions(&self.toolbox.menu())))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // rmcp only signals a cancellation. Dropping the call is what closes its connection.
        let call = self.toolbox.call(&self.caller, &request.name, request.arguments.unwrap_or_default());
        let call = context.ct.run_until_cancelled(call);
        let result = match call.await.unwrap_or_else(|| Err("Error: the call was cancelled.".to_owned())) {
            Ok(answer) => {
                let mut result = CallToolResult::success(vec![ContentBlock::text(answer.text)]);
                result.structured_content = answer.structured;
                result
            }
            Err(message) => CallToolResult::error(vec![ContentBlock::text(message)]),
        };
        Ok(result.into())
    }
}
