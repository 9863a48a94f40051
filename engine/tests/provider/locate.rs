use std::sync::{Mutex, mpsc};
use std::time::Duration;

use ambient_engine::{Edge, Frame, Limits, Placement, Presence, Provider, Rect};
use http_body_util::BodyExt;
use serde_json::json;

use crate::support::*;

const RECT: Rect = Rect::new(10.0, -20.0, 30.5, 40.0);

fn state(provider: &Provider, id: &str) -> Option<Presence> {
    provider.snapshot().locate(id).map(|location| location.state)
}

#[test]
fn each_state_is_answered_in_the_protocols_form() {
    let provider = provider();
    let host = Direct::new(&provider);
    let ids = ["drawn", "nowhere", "unplaced", "deleted"];
    provider.publish(
        root(ids.map(|id| group(id, []))).child(group("tab", [group("hidden", [])]).visible(false)),
    );
    provider.edit(|tree| {
        tree.place("drawn", Placement::new([RECT]).window(7).avoid(RECT).edge(Edge::Left));
        tree.place("nowhere", []);
        tree.place("hidden", [RECT]);
        tree.remove("deleted");
    });
    let rect = json!({ "x": 10, "y": -20, "w": 30.5, "h": 40 });
    let drawn = json!({ "id": "drawn", "state": "visible", "rects": [rect], "window": 7, "avoid": rect, "edge": "left" });
    assert_eq!(contents(&host.locate("drawn")), drawn);
    for (id, state) in [("nowhere", "offscreen"), ("hidden", "offscreen"), ("deleted", "gone")] {
        assert_eq!(contents(&host.locate(id)), json!({ "id": id, "state": state }));
    }
    for id in ["unplaced", "never", ""] {
        assert_eq!(host.locate(id)["error"]["data"]["uri"], format!("ambient://location/{id}"));
    }
}

#[test]
fn a_frame_offsets_and_clips_its_placements() {
    let provider = provider();
    let rects = [
        Rect::new(0.0, 0.0, 0.0, 20.0),
        Rect::new(90.0, 90.0, 50.0, 50.0),
        Rect::new(0.0, 100.0, 9.0, 9.0),
    ];
    provider.edit(|tree| tree.place("app", Placement::new(rects).frame("page")));
    assert_eq!(state(&provider, "app"), Some(Presence::Offscreen));
    provider.edit(|tree| {
        tree.frame("page", Frame::at(5.0, 7.0).clip(Rect::new(5.0, 7.0, 100.0, 100.0)))
    });
    let shown = [Rect::new(5.0, 7.0, 0.0, 20.0), Rect::new(95.0, 97.0, 10.0, 10.0)];
    assert_eq!(provider.snapshot().locate("app").unwrap().rects, shown);
    provider.edit(|tree| tree.remove_frame("page"));
    assert_eq!(state(&provider, "app"), Some(Presence::Offscreen));
}

#[test]
fn a_malformed_rectangle_is_left_out() {
    let provider = provider();
    let rects = [Rect::new(f64::NAN, 0.0, 1.0, 1.0), RECT, Rect::new(0.0, 0.0, -1.0, 1.0)];
    assert_eq!(codes(&provider.edit(|tree| tree.place("app", rects))), ["invalid-field app"]);
    assert_eq!(provider.snapshot().locate("app").unwrap().rects, [RECT]);
}

#[test]
fn a_kept_selection_lasts_until_its_document_closes() {
    let provider = provider();
    let host = Direct::new(&provider);
    provider.edit(|tree| {
        tree.append("app", group("doc", [text("sel", "secret").selected()]));
        tree.place("sel", [RECT]);
        tree.keep("sel");
        tree.display("secret");
    });
    assert!(host.current().to_string().contains("secret"));
    provider.edit(|tree| tree.remove("sel"));
    assert_eq!(state(&provider, "sel"), Some(Presence::Visible));
    provider.edit(|tree| tree.set(group("doc", []).visible(false)));
    assert_eq!(state(&provider, "sel"), Some(Presence::Offscreen));
    provider.edit(|tree| tree.remove("doc"));
    assert!(!host.current().to_string().contains("secret"));
    assert_eq!(state(&provider, "sel"), Some(Presence::Gone));
}

#[test]
fn the_oldest_kept_id_past_the_limit_is_gone() {
    let provider = limited(Limits { kept_ids: 2, ..Limits::default() });
    for id in ["a", "b", "c"] {
        provider.publish(root([group(id, [])]));
        provider.edit(|tree| {
            tree.place(id, [RECT]);
            tree.keep(id);
            tree.remove(id);
        });
    }
    provider.edit(|tree| tree.release("c"));
    let states = ["a", "b", "c"].map(|id| state(&provider, id).unwrap());
    assert_eq!(states, [Presence::Gone, Presence::Visible, Presence::Gone]);
}

#[test]
fn an_id_that_was_read_stays_gone_however_many_unread_ones_follow() {
    let provider = provider();
    provider.publish(root([group("read", [])]));
    Direct::new(&provider).current();
    for round in 0..6 {
        provider.publish(root((0..1_100).map(|n| group(&format!("unread-{round}-{n}"), []))));
    }
    assert_eq!(state(&provider, "read"), Some(Presence::Gone));
    assert_eq!(state(&provider, "unread-0-0"), None);
}

#[test]
fn the_last_262144_read_ids_are_gone_and_far_older_ones_are_forgotten() {
    let provider = provider();
    for round in 0..=33 {
        provider.publish(root((0..16_384).map(|n| group(&format!("r{round}-{n}"), []))));
        provider.snapshot();
    }
    provider.edit(|_| {});
    let snapshot = provider.snapshot();
    assert!((0..16_384).all(|n| snapshot.locate(&format!("r17-{n}")).is_some()));
    assert_eq!(snapshot.locate("r0-0"), None);
}

#[test]
fn geometry_alone_encodes_nothing_again() {
    use http_body::Body;
    let provider = provider();
    let host = Direct::new(&provider);
    // The last piece but one of a reply is the last run of the answer.
    let last_run = || {
        let mut body = std::pin::pin!(host.respond(read(&host.token, CURRENT)).into_body());
        let mut cx = std::task::Context::from_waker(std::task::Waker::noop());
        let pieces = std::iter::from_fn(|| match body.as_mut().poll_frame(&mut cx) {
            std::task::Poll::Ready(frame) => frame?.unwrap().into_data().ok(),
            std::task::Poll::Pending => panic!("a read waits for nothing"),
        });
        pieces.collect::<Vec<_>>().into_iter().nth_back(1).unwrap()
    };
    let (run, revision) = (last_run(), provider.snapshot().revision());
    for y in (0..600).map(f64::from) {
        provider.edit(|tree| tree.place("app", [Rect { y, ..RECT }]));
        assert_eq!(contents(&host.locate("app"))["rects"][0]["y"], y);
        assert_eq!(last_run().as_ptr(), run.as_ptr());
    }
    assert_eq!(provider.snapshot().revision(), revision);
}

#[test]
fn the_callback_is_asked_only_about_visible_ids_with_no_placement() {
    let (tell, asked) = mpsc::channel();
    let callback = move |id: String| {
        tell.send(id.clone()).unwrap();
        async move { (id == "known").then(|| Placement::new([RECT])) }
    };
    let provider =
        builder().on_locate(callback).locate_deadline(Duration::from_secs(60)).build().unwrap();
    provider.publish(root([
        group("known", []),
        group("unknown", []),
        group("hidden", []).visible(false),
    ]));
    provider.edit(|tree| tree.place("app", [RECT]));
    let host = Direct::new(&provider);
    let replies = ["app", "known", "hidden", "unknown", "never"].map(|id| host.locate(id));
    assert_eq!(contents(&replies[1])["rects"][0]["w"], 30.5);
    assert_eq!(
        replies.map(|reply| reply.get("error").is_some()),
        [false, false, false, true, true]
    );
    assert_eq!(asked.try_iter().collect::<Vec<_>>(), ["known", "unknown"]);
}

#[test]
fn a_callback_that_blocks_or_panics_holds_up_no_other_request() {
    let ((release, released), (enter, entered)) = (mpsc::channel::<()>(), mpsc::channel());
    let released = Mutex::new(released);
    let callback = move |id: String| {
        assert_ne!(id, "panics");
        enter.send(()).unwrap();
        let _ = released.lock().unwrap().recv();
        async { Some(Placement::new([RECT])) }
    };
    let (provider, _folder) =
        started(builder().on_locate(callback).locate_deadline(Duration::from_secs(60)));
    provider.publish(root([group("blocks", []), group("panics", [])]));
    let (mut blocked, mut other) = (Wire::new(&provider), Wire::new(&provider));
    blocked.ask(&read(&blocked.token, "ambient://location/blocks"));
    entered.recv().unwrap();
    assert!(other.send(&read(&other.token, "ambient://location/panics")).body().contains("-32602"));
    assert_eq!(other.read(CURRENT)["root"]["id"], "app");
    drop(release);
    assert!(blocked.response().body().contains("visible"));
}

#[test]
fn a_callback_that_never_answers_meets_its_deadline() {
    let provider =
        builder().on_locate(|_| std::future::pending()).locate_deadline(Duration::from_millis(1));
    assert_eq!(Direct::new(&provider.build().unwrap()).locate("app")["error"]["code"], -32602);
}

#[test]
fn a_call_that_outlives_its_provider_or_runtime_ends_without_a_panic() {
    struct Witness(mpsc::Sender<bool>);
    impl Drop for Witness {
        fn drop(&mut self) {
            self.0.send(std::thread::panicking()).unwrap();
        }
    }
    for on_apps_runtime in [false, true] {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let ((release, released), (tell, told)) = (mpsc::channel::<()>(), mpsc::channel());
        let released = Mutex::new(released);
        let mut builder =
            builder().locate_deadline(Duration::from_millis(1)).on_locate(move |_| {
                let witness = Witness(tell.clone());
                tell.send(false).unwrap();
                _ = released.lock().unwrap().recv();
                if !on_apps_runtime {
                    let nap = tokio::time::sleep(Duration::from_millis(50));
                    tokio::runtime::Handle::current().block_on(nap);
                }
                async move {
                    let _witness = witness;
                    tokio::time::sleep(Duration::from_secs(60)).await;
                    None
                }
            });
        if on_apps_runtime {
            builder = builder.runtime(runtime.handle().clone());
        }
        let host = Direct::new(&builder.build().unwrap());
        let asked = host.respond(read(&host.token, "ambient://location/app")).into_body();
        runtime.block_on(asked.collect()).unwrap();
        told.recv().unwrap();
        drop(host);
        runtime.shutdown_background();
        drop(release);
        assert_eq!(told.recv(), Ok(false));
    }
}

#[tokio::test]
async fn a_task_may_make_more_blocking_reads_than_tokio_budgets_for() {
    let provider = builder().on_locate(|_| async { Some(Placement::new([RECT])) });
    let host = Direct::new(&provider.locate_deadline(Duration::from_secs(60)).build().unwrap());
    for _ in 0..300 {
        assert_eq!(contents(&host.locate("app"))["state"], "visible");
    }
}

#[test]
fn a_snapshot_locates_nothing_that_a_host_could_not() {
    let provider = builder().locate(false).build().unwrap();
    provider.edit(|tree| tree.place("app", [RECT]));
    assert_eq!(Direct::new(&provider).locate("app")["error"]["code"], -32602);
    assert_eq!(state(&provider, "app"), None);
}
