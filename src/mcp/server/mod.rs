//! The protocol. Only this module touches rmcp's server API.

mod streamable;

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, ListPromptsRequestMethod, ListPromptsResult, ListToolsResult, MetaObject,
    PaginatedRequestParams, Prompt, PromptArgument, PromptMessage, Role, ServerCapabilities, ServerConfig,
    SubscriptionFilter, Tool, ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio_util::sync::CancellationToken;

pub use streamable::{Response, Streamable};

use super::caller::Caller;
use super::menu::{Entry, Menu};
use super::skills::Rights;
use super::stdio::Streams;
use super::toolbox::Toolbox;
use crate::client::Effect;

#[derive(Clone)]
struct Server {
    toolbox: Arc<Toolbox>,
    /// The one caller on stdio. Over HTTP each request brings its own.
    operator: Option<Arc<Caller>>,
    stopping: CancellationToken,
}

/// Serves until the input ends.
pub async fn serve(toolbox: Arc<Toolbox>, streams: Streams) -> Result<(), Box<dyn std::error::Error>> {
    let server = Server { operator: Some(toolbox.operator().into()), toolbox, stopping: CancellationToken::new() };
    match server.serve(streams).await {
        Ok(running) => Ok(running.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

pub fn definitions_as_json(menu: &Menu) -> serde_json::Result<String> {
    serde_json::to_string(&definitions(menu, &Rights::default()))
}

fn definitions(menu: &Menu, rights: &Rights) -> Vec<Tool> {
    menu.entries()
        .iter()
        .filter(|entry| entry.skill().is_none_or(|skill| rights.allow(skill)))
        .map(definition)
        .collect()
}

fn definition(entry: &Entry) -> Tool {
    let hints =
        ToolAnnotations::new().read_only(entry.effect == Effect::Read).destructive(entry.effect == Effect::Destructive);
    let mut tool = Tool::new(entry.name.clone(), entry.description.clone(), entry.signature.schema())
        .with_title(entry.title.clone())
        .with_annotations(hints.idempotent(entry.idempotent).open_world(true));
    tool.output_schema.clone_from(&entry.output_schema);
    tool.meta = entry.skill().map(|skill| {
        let about = json!({"version": skill.version, "tags": skill.tags});
        MetaObject([("es7/skill".to_owned(), about)].into_iter().collect())
    });
    tool
}

impl Server {
    fn caller(&self, context: &RequestContext<RoleServer>) -> Result<Arc<Caller>, ErrorData> {
        let caller = self.operator.clone().or_else(|| streamable::caller(context));
        caller.ok_or_else(|| ErrorData::internal_error("the request has no caller", None))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder().enable_tools().build();
        if let Some(tools) = capabilities.tools.as_mut().filter(|_| self.toolbox.menu_can_change()) {
            tools.list_changed = Some(true);
        }
        capabilities.prompts = self.toolbox.prompts().map(|_| Default::default());
        ServerConfig::new(capabilities)
            .with_server_info(
                Implementation::new("es7-mcp", env!("CARGO_PKG_VERSION")).with_title(self.toolbox.title()),
            )
            .with_instructions(self.toolbox.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let menu = self.toolbox.menu();
        let rights = match self.operator {
            // A host waits for this list at its start, so on stdio it never waits for the cluster.
            Some(_) => Rights::default(),
            None => self.toolbox.rights(&*self.caller(&context)?, &menu).await,
        };
        Ok(ListToolsResult::with_all_items(definitions(&menu, &rights)))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let menu = self.toolbox.menu();
        // A server that does not offer prompts must not list them, even as none.
        let prompts = self.toolbox.prompts().ok_or_else(ErrorData::method_not_found::<ListPromptsRequestMethod>)?;
        let definitions = prompts.offered(&menu).map(|prompt| {
            let argument = |(name, meaning)| PromptArgument::new(name).with_description(meaning).with_required(true);
            Prompt::new(&prompt.name, Some(&prompt.description), Some(prompt.arguments().map(argument).collect()))
                .with_title(&prompt.title)
        });
        Ok(ListPromptsResult::with_all_items(definitions.collect()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let invalid = |problem: String| ErrorData::invalid_params(problem, None);
        let prompts = self.toolbox.prompts().ok_or_else(|| invalid("prompts need ES_LOG_TOOLS=true".to_owned()))?;
        let text = prompts.text(&self.toolbox.menu(), &request.name, &request.arguments.unwrap_or_default());
        let text = text.map_err(|failure| invalid(failure.to_string()))?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if self.toolbox.menu_can_change() {
            let mut changes = self.toolbox.menu_changes();
            tokio::spawn(async move {
                while changes.changed().await.is_ok() && context.peer.notify_tool_list_changed().await.is_ok() {}
            });
        }
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // rmcp narrows it to what `get_info` offers.
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.toolbox.menu_changes();
        let tell = async {
            while changes.changed().await.is_ok() {
                // It fails where the client has not asked for this notification.
                let _ = context.sink().notify_tool_list_changed().await;
            }
        };
        tokio::select! {
            () = tell => {}
            () = context.cancelled() => {}
            () = self.stopping.cancelled() => {}
        }
        Ok(())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let caller = self.caller(&context)?;
        // rmcp only signals a cancellation. Dropping the call is what closes its connection.
        let call = self.toolbox.call(&caller, &request.name, request.arguments.unwrap_or_default());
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
