use std::net::Shutdown;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

#[test]
fn a_body_in_three_chunks_gets_the_same_answer_on_the_same_connection() {
    let (provider, _folder) = started(builder());
    let mut wire = Wire::new(&provider);
    let request = read(&wire.token, CURRENT);
    let whole = wire.send(&request).into_body();
    wire.write(wire.head_of(&request) + "transfer-encoding: chunked\r\n\r\n");
    let body = request.body();
    for chunk in [&body[..9], &body[9..50], &body[50..], ""] {
        wire.write(format!("{:x}\r\n{chunk}\r\n", chunk.len()));
    }
    assert_eq!(wire.response().into_body(), whole);
}

#[test]
fn a_body_past_the_limit_is_refused_without_waiting_for_it() {
    let (provider, _folder) = started(builder());
    let mut wire = Wire::new(&provider);
    let mut request = modern(&wire.token, "ping", json!({}));
    *request.body_mut() = request.body().clone() + &" ".repeat(65_536 - request.body().len());
    assert_eq!(wire.send(&request).status(), 200);
    wire.write(wire.head_of(&request) + "content-length: 65537\r\n\r\n");
    assert_eq!(wire.response().status(), 413);

    let mut wire = Wire::new(&provider);
    wire.write(
        wire.head_of(&request)
            + "transfer-encoding: chunked\r\n\r\n10001\r\n"
            + &" ".repeat(65_537),
    );
    assert_eq!(wire.response().status(), 413);
}

#[test]
fn a_head_may_reach_the_limit_but_not_pass_it() {
    let (provider, _folder) = started(builder());
    for (len, status) in [(65_536, 200), (65_537, 431), (100_000, 431)] {
        let mut wire = Wire::new(&provider);
        let request = modern(&wire.token, "ping", json!({}));
        let (head, body) = (wire.head_of(&request), request.body());
        let head = format!("{head}content-length: {}\r\nfiller: ", body.len());
        wire.write(format!("{head}{}\r\n\r\n{body}", "x".repeat(len - head.len() - 4)));
        assert_eq!(wire.response().status(), status, "{len}");
    }
}

#[test]
fn a_refusal_reaches_a_client_that_is_still_sending() {
    let (provider, _folder) = started(builder());
    let mut wire = Wire::new(&provider);
    let request = read("wrong", CURRENT).map(|_| " ".repeat(900_000));
    let response = wire.send(&request);
    assert_eq!(response.status(), 401);
    assert_eq!(response.headers()["connection"], "close");
}

#[test]
fn a_client_that_half_closes_still_gets_a_large_answer() {
    let (provider, _folder) = started(builder());
    provider.publish(root((0..100).map(|n| text(&format!("t{n}"), &"x".repeat(100_000)))));
    let mut wire = Wire::new(&provider);
    wire.ask(&read(&wire.token, CURRENT));
    wire.stream.get_ref().shutdown(Shutdown::Write).unwrap();
    let reply: Value = serde_json::from_str(wire.response().body()).unwrap();
    assert_eq!(contents(&reply), answer(&provider));
}

#[test]
fn the_65th_connection_displaces_a_stranger_or_else_the_longest_idle() {
    let (provider, _folder) = started(builder());
    let host = || {
        let mut wire = Wire::new(&provider);
        wire.read(CURRENT);
        wire
    };
    let mut hosts: Vec<_> = (0..63).map(|_| host()).collect();
    let mut stranger = Wire::new(&provider);
    assert_eq!(stranger.send(&http::Request::default()).status(), 401);
    hosts[0].read(CURRENT);
    hosts.push(host());
    assert!(stranger.is_closed());
    hosts.push(host());
    assert!(hosts.remove(1).is_closed());
    assert!(hosts.iter_mut().all(|wire| wire.read(CURRENT)["root"]["id"] == "app"));
}

#[tokio::test]
async fn a_stalled_request_or_write_is_dropped_and_an_idle_host_is_not() {
    let (provider, _folder) = started(builder().runtime(tokio::runtime::Handle::current()));
    provider.publish(root((0..40).map(|n| text(&format!("t{n}"), &"x".repeat(1_000_000)))));
    let connect = async |request: &dyn Fn(&Wire) -> String| {
        let wire = Wire::new(&provider);
        let (request, stream) = (request(&wire), wire.stream.into_inner());
        stream.set_nonblocking(true).unwrap();
        let mut stream = tokio::net::TcpStream::from_std(stream).unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        stream
    };
    let whole = |wire: &Wire, request: http::Request<String>| {
        format!(
            "{}content-length: {}\r\n\r\n{}",
            wire.head_of(&request),
            request.body().len(),
            request.body()
        )
    };
    let ping = |wire: &Wire| whole(wire, modern(&wire.token, "ping", json!({})));
    let silent = connect(&|_| String::new()).await;
    let half_sent = connect(&|wire| ping(wire).trim_end_matches('}').to_owned()).await;
    let pipelined = connect(&|wire| ping(wire) + ping(wire).trim_end_matches('}')).await;
    let mut stuck = connect(&|wire| whole(wire, read(&wire.token, CURRENT))).await;
    let mut idle = connect(&ping).await;
    stuck.read_u8().await.unwrap();
    assert!(idle.read(&mut [0; 4096]).await.unwrap() > 0);

    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(3_600)).await;
    for mut stream in [silent, half_sent, pipelined, stuck] {
        let sent = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.unwrap_or(0);
        assert!(sent < 40_000_000);
    }
    idle.write_all(ping(&Wire::new(&provider)).as_bytes()).await.unwrap();
    assert!(idle.read(&mut [0; 4096]).await.unwrap() > 0);
}

#[test]
fn a_stop_ends_every_watch_politely_and_closes_everything() {
    let (provider, _folder) = started(builder());
    let (descriptor, path) = (provider.descriptor().unwrap(), provider.descriptor_path().unwrap());
    let mut watches = [(); 4].map(|()| Wire::new(&provider));
    watches[1..].iter_mut().for_each(Wire::watch);
    watches[0].send(&listen(descriptor.token.expose()));
    let mut idle = Wire::new(&provider);
    idle.read(CURRENT);

    provider.stop();
    assert!(!path.exists() && idle.is_closed());
    // Another test's provider may have been given the port.
    if let Ok(mut other) = Wire::to(&descriptor) {
        assert_eq!(other.send(&read(descriptor.token.expose(), CURRENT)).status(), 401);
    }
    for watch in &mut watches {
        let last = std::iter::from_fn(|| watch.event()).last().unwrap();
        assert_eq!((&last["id"], &last["result"]["resultType"]), (&json!(7), &json!("complete")));
    }
}

#[test]
fn each_start_has_a_new_token_and_instance_and_the_same_tree() {
    let (provider, _folder) = started(builder());
    let first = provider.descriptor().unwrap();
    provider.stop();
    provider.edit(|tree| tree.append("app", group("while-off", [])));
    provider.start().unwrap();
    let mut wire = Wire::new(&provider);
    let current = wire.read(CURRENT);
    assert_eq!(current["instance"], provider.descriptor().unwrap().instance);
    assert_ne!(current["instance"], first.instance);
    assert_eq!(outline_of(&current["root"]), "app(while-off)");
    assert_eq!(wire.send(&read(first.token.expose(), CURRENT)).status(), 401);
}

#[tokio::test]
async fn a_provider_with_its_own_thread_can_live_inside_a_runtime() {
    let (provider, _folder) = started(builder());
    let path = provider.descriptor_path().unwrap();
    assert_eq!(Wire::new(&provider).read(CURRENT)["root"]["id"], "app");
    drop(provider);
    assert!(!path.exists());
}
