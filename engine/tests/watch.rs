//! Watches, on a paused clock.

mod support;

use std::time::Duration;

use ambient_engine::{Body, Limits, Provider, Rect};
use http_body_util::BodyExt;
use serde_json::{Value, json};
use support::*;
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep};

const UPDATED: &str = "notifications/resources/updated";

fn editor(limits: Limits) -> (Provider, Direct) {
    let provider = builder().limits(limits).runtime(Handle::current()).build().unwrap();
    provider.publish(root([text("a", ""), text("b", "")]));
    let host = Direct::new(&provider);
    (provider, host)
}

async fn open(host: &Direct) -> Body {
    let mut watch = host.respond(listen(&host.token)).into_body();
    assert_eq!(next(&mut watch).await.1["method"], "notifications/subscriptions/acknowledged");
    watch
}

/// How many milliseconds the next event took, and its message; `null` for a comment.
async fn next(watch: &mut Body) -> (u128, Value) {
    let start = Instant::now();
    let event = watch.frame().await.unwrap().unwrap().into_data().unwrap();
    assert!(event.ends_with(b"\n\n"));
    let message = event.strip_prefix(b"data: ").map(|json| serde_json::from_slice(json).unwrap());
    (start.elapsed().as_millis(), message.unwrap_or_default())
}

async fn notice_after(watch: &mut Body) -> Option<u128> {
    let (waited, message) = next(watch).await;
    (message["method"] == UPDATED).then_some(waited)
}

#[tokio::test(start_paused = true)]
async fn the_messages_are_the_protocols() {
    let (provider, host) = editor(Limits::default());
    let mut watch = host.respond(listen(&host.token)).into_body();
    let meta = json!({ "io.modelcontextprotocol/subscriptionId": 7 });
    let granted = json!({ "_meta": meta, "notifications": { "resourceSubscriptions": [CURRENT] } });
    assert_eq!(next(&mut watch).await.1["params"], granted);
    provider.edit(|tree| tree.display("a"));
    let notice =
        json!({ "jsonrpc": "2.0", "method": UPDATED, "params": { "_meta": meta, "uri": CURRENT } });
    assert_eq!(next(&mut watch).await, (0, notice));

    let (status, reply) =
        host.call("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
    assert_eq!((status, &reply["error"]["code"]), (400, &json!(-32602)));
}

#[tokio::test(start_paused = true)]
async fn a_second_change_is_readable_at_once_and_noticed_after_250_ms() {
    let (provider, host) = editor(Limits::default());
    let mut watch = open(&host).await;
    provider.edit(|tree| tree.set_text("a", "A"));
    assert_eq!(notice_after(&mut watch).await, Some(0));
    sleep(Duration::from_millis(10)).await;
    provider.edit(|tree| tree.set_text("a", "B"));
    assert_eq!(host.current()["root"]["children"][0]["content"][0]["text"], "B");
    assert_eq!(notice_after(&mut watch).await, Some(240));
    assert_eq!(next(&mut watch).await, (3_000, Value::Null));
    assert_eq!(next(&mut watch).await, (3_000, Value::Null));
}

#[tokio::test(start_paused = true)]
async fn a_change_wakes_every_waiting_watch() {
    let (provider, host) = editor(Limits::default());
    let mut waiting = Vec::new();
    for _ in 0..4 {
        let mut watch = open(&host).await;
        waiting.push(tokio::spawn(async move { notice_after(&mut watch).await }));
    }
    sleep(Duration::from_millis(700)).await;
    provider.edit(|tree| tree.sensitive(true));
    for watch in waiting {
        assert_eq!(watch.await.unwrap(), Some(700));
    }
}

#[tokio::test(start_paused = true)]
async fn hover_geometry_and_edits_to_what_is_cut_send_no_notice() {
    for elements in [2, 3] {
        let (provider, host) = editor(Limits { elements, ..Limits::default() });
        let mut watch = open(&host).await;
        provider.edit(|tree| tree.hover("a"));
        provider.edit(|tree| tree.place("a", [Rect::new(0.0, 0.0, 1.0, 1.0)]));
        assert_eq!(notice_after(&mut watch).await, None);
        provider.edit(|tree| tree.set_text("b", "new"));
        assert_eq!(notice_after(&mut watch).await.is_some(), elements == 3);
        provider.edit(|tree| tree.set_text("a", "new"));
        assert!(notice_after(&mut watch).await.is_some());
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_watch_catches_up_only_with_a_change_since_the_last_read() {
    let (provider, host) = editor(Limits::default());
    assert_eq!(notice_after(&mut open(&host).await).await, None);
    host.current();
    assert_eq!(notice_after(&mut open(&host).await).await, None);
    provider.edit(|tree| tree.set_text("a", "new"));
    assert_eq!(notice_after(&mut open(&host).await).await, Some(0));
}

#[tokio::test(start_paused = true)]
async fn the_17th_watch_ends_the_oldest_and_a_closed_one_does_not_count() {
    let (_provider, host) = editor(Limits::default());
    let mut watches = Vec::new();
    for _ in 0..16 {
        drop(open(&host).await);
        watches.push(open(&host).await);
    }
    assert_eq!(next(&mut watches[0]).await.1, Value::Null);
    let _newest = open(&host).await;
    let result = json!({ "resultType": "complete", "_meta": { "io.modelcontextprotocol/subscriptionId": 7 } });
    assert_eq!(
        next(&mut watches[0]).await,
        (0, json!({ "jsonrpc": "2.0", "id": 7, "result": result }))
    );
    assert!(watches[0].frame().await.is_none());
    assert_eq!(next(&mut watches[1]).await.1, Value::Null);
}

#[test]
fn a_watch_ends_politely_when_the_apps_runtime_shuts_down() {
    for is_pacing in [false, true] {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let (provider, host) = runtime.block_on(async { editor(Limits::default()) });
        let mut watch = runtime.block_on(open(&host));
        if is_pacing {
            provider.edit(|tree| tree.display("a"));
            assert!(runtime.block_on(notice_after(&mut watch)).is_some());
        }
        drop(runtime);
        assert!(std::io::read_to_string(watch).unwrap().contains(r#""resultType":"complete""#));
    }
}
