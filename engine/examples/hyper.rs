//! The endpoint as one path of a plain hyper server.
//!
//! `cargo run -p ambient-engine --example hyper`, and then `ambient check`.

use std::convert::Infallible;
use std::error::Error;

use ambient_engine::{App, Element, Provider, Role};
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;

async fn app(_: Request<Incoming>) -> Result<Response<BoxBody<Bytes, Infallible>>, Infallible> {
    Ok(Response::new(Full::from("the app's own page").boxed()))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let provider = Provider::builder(App::new("org.example.notes", "Notes", "1.0.0")).build()?;
    provider.edit(|tree| tree.append("app", Element::new("note", Role::Document).text("Buy rice")));
    let service = provider.mount(&listener, "/ambient")?.wrap(tower::service_fn(app), BoxBody::new);
    println!("Serving on http://{}; Ctrl-C stops.", listener.local_addr()?);

    loop {
        let (stream, _) = tokio::select! {
            accepted = listener.accept() => accepted?,
            _ = tokio::signal::ctrl_c() => return Ok(()),
        };
        stream.set_nodelay(true)?;
        let service = TowerToHyperService::new(service.clone());
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}
