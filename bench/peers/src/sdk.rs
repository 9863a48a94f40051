//! A provider on rmcp, MCP's official Rust SDK.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;

use hyper::Request;
use hyper::body::Incoming;
use hyper::service::service_fn;
use rmcp::model::{
    CacheScope, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    ResourceContents, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::listener::refusal;
use crate::{Context, Listener, bind};

/// Serves `context` in rmcp's fastest form: no sessions, plain JSON replies, and straight on
/// hyper with no router.
pub fn rmcp(context: Context) -> io::Result<Listener> {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_sse_keep_alive(None);
    let handler = move || Ok(Handler(context.clone()));
    let sessions = Arc::new(NeverSessionManager::default());
    // Shared, since cloning the service would clone its lists of hosts for each request.
    let service = Arc::new(StreamableHttpService::new(handler, sessions, config));
    let serve = move |request: Request<Incoming>| {
        let service = Arc::clone(&service);
        async move {
            Ok::<_, Infallible>(match refusal(request.headers()) {
                Some(response) => response,
                None => service.handle(request).await,
            })
        }
    };
    Listener::spawn(bind()?, service_fn(serve))
}

struct Handler(Context);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_resources().build())
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let unknown = || ErrorData::resource_not_found("unknown resource", None);
        let text = self.0.read(&request.uri).ok_or_else(unknown)?;
        let contents = ResourceContents::text(text, request.uri).with_mime_type("application/json");
        let result = ReadResourceResult::new(vec![contents]);
        Ok(result.with_ttl_ms(0).with_cache_scope(CacheScope::Private).into())
    }
}
