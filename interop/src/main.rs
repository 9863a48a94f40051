//! Drives `ambient serve` and `ambient mcp` with rmcp, MCP's official Rust client.
//!
//! `$AMBIENT` names the program. Any disagreement ends this one with a panic or an error.

mod provider;

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use rmcp::model::{
    CallToolRequestParams, ClientConfig, ProtocolVersion, ReadResourceRequestParams,
    ServerNotification, SubscriptionFilter,
};
use rmcp::service::{RunningService, SubscriptionEnd};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceError};
use serde_json::{Value, json};

use provider::{Provider, scene};

type Client = RunningService<RoleClient, ClientConfig>;

const CURRENT: &str = "ambient://current";
const LOCATION: &str = "ambient://location/";
const TOOL: &str = "context_current";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    tokio::time::timeout(Duration::from_secs(60), run()).await?
}

async fn run() -> Result<()> {
    let modern =
        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    for (mode, revision, not_found) in [
        (ClientLifecycleMode::Initialize, "2025-11-25", -32002),
        (modern.clone(), "2026-07-28", -32602),
    ] {
        reads(&mode, revision, not_found).await?;
        println!("ok  rmcp at {revision} lists, reads, locates and calls the tool");
        bridges(&mode).await?;
        println!("ok  rmcp at {revision} reads through ambient mcp");
    }
    watches(&modern).await?;
    println!("ok  rmcp watches, hears of a change, and sees a graceful end");
    Ok(())
}

async fn connect(provider: &Provider, mode: &ClientLifecycleMode) -> Result<Client> {
    let config = StreamableHttpClientTransportConfig::with_uri(provider.endpoint.clone())
        .auth_header(&provider.token);
    let transport = StreamableHttpClientTransport::from_config(config);
    Ok(ClientConfig::default().serve_with_lifecycle(transport, mode.clone()).await?)
}

async fn reads(mode: &ClientLifecycleMode, revision: &str, not_found: i32) -> Result<()> {
    let provider = Provider::start().await?;
    let client = connect(&provider, mode).await?;
    assert_eq!(client.peer_info().context("no peer")?.protocol_version.as_str(), revision);
    assert_eq!(client.list_all_resources().await?[0].uri, CURRENT);
    assert_eq!(
        client.list_all_resource_templates().await?[0].uri_template,
        format!("{LOCATION}{{id}}")
    );

    let (answer, scene) = (read(&client, CURRENT).await?, scene());
    assert_eq!(answer["root"], scene["root"]);
    let placed = scene["location"]["id"].as_str().context("the scene places nothing")?;
    assert_eq!(read(&client, &format!("{LOCATION}{placed}")).await?, scene["location"]);
    for id in ["never-issued", "caf\u{e9}"] {
        let unknown =
            client.read_resource(ReadResourceRequestParams::new(format!("{LOCATION}{id}"))).await;
        assert!(matches!(unknown, Err(ServiceError::McpError(error)) if error.code.0 == not_found));
    }

    let result = call_tool(&client).await?;
    assert_eq!(result["structuredContent"], answer);
    assert_eq!(embedded(&result["content"])?, answer);
    Ok(())
}

async fn watches(mode: &ClientLifecycleMode) -> Result<()> {
    let mut provider = Provider::start().await?;
    let client = connect(&provider, mode).await?;
    let filter = SubscriptionFilter::builder().resource_subscription(CURRENT).build();
    let mut watch = client.listen(filter.clone()).await?;
    assert_eq!(*watch.acknowledged(), filter);

    provider.apply(json!({"op": "display", "title": "Changed"})).await?;
    let notice = watch.next().await?;
    assert!(
        matches!(notice, Some(ServerNotification::ResourceUpdatedNotification(n)) if n.params.uri == CURRENT)
    );
    assert_eq!(read(&client, CURRENT).await?["display"], json!({"title": "Changed"}));
    provider.stop().await?;
    assert!(watch.next().await?.is_none());
    assert!(matches!(watch.end(), Some(SubscriptionEnd::Graceful(_))));
    Ok(())
}

async fn bridges(mode: &ClientLifecycleMode) -> Result<()> {
    let provider = Provider::start().await?;
    let mut bridge = provider.bridge().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let pipes = bridge.stdout.take().zip(bridge.stdin.take()).context("no pipes")?;
    let client = ClientConfig::default().serve_with_lifecycle(pipes, mode.clone()).await?;
    assert!(call_tool(&client).await?["content"].to_string().contains("and limes"));
    Ok(())
}

async fn read(client: &Client, uri: &str) -> Result<Value> {
    let result = client.read_resource(ReadResourceRequestParams::new(uri)).await?;
    embedded(&json!(result.contents))
}

async fn call_tool(client: &Client) -> Result<Value> {
    assert!(client.list_all_tools().await?.iter().any(|tool| tool.name == TOOL));
    Ok(json!(client.call_tool(CallToolRequestParams::new(TOOL)).await?))
}

/// The JSON in the `text` of a list's first entry.
fn embedded(entries: &Value) -> Result<Value> {
    Ok(serde_json::from_str(entries[0]["text"].as_str().context("no text")?)?)
}
