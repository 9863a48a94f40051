//! The endpoint as one path of an axum server that has a permissive CORS layer.
//!
//! `cargo run -p ambient-engine --example axum`, and then `ambient check`.

use std::error::Error;

use ambient_engine::{App, Element, Provider, Role};
use axum::Router;
use axum::routing::get;
use tokio::net::TcpListener;
use tower::make::Shared;
use tower_http::cors::CorsLayer;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let app = Router::new().route("/", get("the app's own page")).layer(CorsLayer::permissive());
    let listener = TcpListener::bind("127.0.0.1:0").await?;

    let provider = Provider::builder(App::new("org.example.notes", "Notes", "1.0.0"))
        .runtime(tokio::runtime::Handle::current())
        .build()?;
    provider.edit(|tree| tree.append("app", Element::new("note", Role::Document).text("Buy rice")));
    let service = provider.mount(&listener, "/ambient")?.wrap(app, axum::body::Body::new);
    println!("Serving on http://{}; Ctrl-C stops.", listener.local_addr()?);

    axum::serve(listener, Shared::new(service))
        .with_graceful_shutdown(async move {
            let _ = tokio::signal::ctrl_c().await;
            // This ends the watches, which axum would otherwise wait for.
            provider.stop();
        })
        .await?;
    Ok(())
}
