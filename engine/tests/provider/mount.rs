use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use ambient_engine::{Listening, Placement, Provider, Rect};
use axum::Router;
use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use axum::routing::get;
use tower::make::Shared;
use tower_http::cors::CorsLayer;

use crate::support::*;

/// Runs `test` against an axum app with a permissive CORS layer, and returns what its logging
/// layer saw.
async fn under_axum(test: fn(Provider)) -> Vec<String> {
    let log = Arc::new(Mutex::new(Vec::new()));
    let seen = log.clone();
    let logging = from_fn(move |request: Request, next: Next| {
        seen.lock().unwrap().push(format!(
            "{} {:?}",
            request.uri(),
            request.headers().get("authorization")
        ));
        next.run(request)
    });
    let app = Router::new()
        .route("/page", get("the app's"))
        .layer(CorsLayer::permissive())
        .layer(logging);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (provider, _folder) = housed(builder());
    let service = provider.mount(&listener, "/ambient").unwrap().wrap(app, axum::body::Body::new);
    tokio::spawn(axum::serve(listener, Shared::new(service)).into_future());
    tokio::task::spawn_blocking(move || test(provider)).await.unwrap();
    log.lock().unwrap().clone()
}

#[tokio::test]
async fn our_path_is_checked_before_any_of_the_apps_layers() {
    let log = under_axum(|provider| {
        let token = Wire::new(&provider).token;
        for (method, token, origin, status) in [
            ("POST", &*token, false, 200),
            ("POST", "", false, 401),
            ("POST", &token, true, 403),
            ("OPTIONS", "", true, 403),
            ("GET", &token, false, 405),
        ] {
            let mut request = read(token, CURRENT);
            *request.method_mut() = method.parse().unwrap();
            if origin {
                request.headers_mut().insert("origin", "https://example.org".parse().unwrap());
            }
            let response = Wire::new(&provider).send(&request);
            assert_eq!(response.status(), status);
            assert!(
                !response.headers().keys().any(|name| name.as_str().starts_with("access-control"))
            );
        }
    });
    assert_eq!(log.await, [""; 0]);
}

#[tokio::test]
async fn the_apps_other_routes_behave_as_before() {
    let log = under_axum(|provider| {
        let request = http::Request::get("/page").header("origin", "https://example.org");
        let response = Wire::new(&provider).send(&request.body(String::new()).unwrap());
        assert_eq!(response.body(), "the app's");
        assert_eq!(response.headers()["access-control-allow-origin"], "*");
    });
    assert_eq!(log.await, ["/page None"]);
}

#[tokio::test]
async fn a_mounted_provider_streams_a_watch_and_turns_off_and_on() {
    let log = under_axum(|provider| {
        let (mut watch, mut reader) = (Wire::new(&provider), Wire::new(&provider));
        watch.watch();
        provider.publish(root((0..2_000).map(|n| text(&format!("t{n}"), "a line"))));
        assert_eq!(watch.event().unwrap()["method"], "notifications/resources/updated");
        assert_eq!(reader.read(CURRENT), answer(&provider));

        provider.stop();
        assert_eq!(watch.event().unwrap()["result"]["resultType"], "complete");
        assert_eq!(reader.send(&read(&reader.token, CURRENT)).status(), 401);
        provider.start().unwrap();
        assert!(provider.descriptor().unwrap().endpoint.ends_with("/ambient"));
        assert_eq!(Wire::new(&provider).read(CURRENT), answer(&provider));
    });
    assert_eq!(log.await, [""; 0]);
}

#[test]
fn a_wider_bind_or_a_bad_path_is_refused() {
    struct BoundTo(&'static str);
    impl Listening for BoundTo {
        fn address(&self) -> std::io::Result<SocketAddr> {
            Ok(self.0.parse().unwrap())
        }
    }
    let (provider, _folder) = housed(builder());
    for address in ["0.0.0.0:80", "[::]:80", "[::1]:80", "127.0.0.2:80"] {
        let error = provider.mount(&BoundTo(address), "/ambient").unwrap_err();
        assert!(error.to_string().contains("127.0.0.1 only"));
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    for path in ["", "ambient", "/a b", "/a?b", "/a#b"] {
        assert!(provider.mount(&listener, path).unwrap_err().to_string().contains("is not a path"));
    }
    assert!(provider.descriptor().is_none());
}

#[test]
fn an_earlier_responder_works_on_only_if_the_path_is_the_same() {
    let (provider, _folder) = housed(builder());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let first = provider.mount(&listener, "/mcp").unwrap();
    for (path, status) in [("/mcp", 200), ("/other", 401)] {
        provider.mount(&listener, path).unwrap();
        let token = provider.descriptor().unwrap().token.expose().to_owned();
        let host = Direct { responder: first.clone(), token };
        assert_eq!(host.send(read(&host.token, CURRENT)).0, status);
    }
}

#[test]
fn a_place_that_the_app_gives_after_a_stop_is_not_sent() {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let builder = builder().locate_deadline(Duration::from_secs(60)).on_locate(move |_| {
        _ = released.lock().unwrap().recv();
        async { Some(Placement::new([Rect::new(0.0, 0.0, 1.0, 1.0)])) }
    });
    let (provider, _folder) = housed(builder);
    let responder = provider.mount(&TcpListener::bind("127.0.0.1:0").unwrap(), "/mcp").unwrap();
    let host = Direct { responder, token: provider.descriptor().unwrap().token.expose().into() };
    let reply = host.respond(read(&host.token, "ambient://location/app")).into_body();
    provider.stop();
    drop(release);
    assert!(std::io::read_to_string(reply).unwrap().contains("-32602"));
}
