//! Writers, readers and watches on threads of their own.

mod support;

use std::io::{BufRead, BufReader};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use ambient_engine::{Presence, Provider};
use serde_json::Value;
use support::*;

const LINES: usize = 300;

/// Writes `round` in three lines that are far apart, in `display`, and in an id.
fn write_round(provider: &Provider, round: usize) {
    let (label, marker) = (round.to_string(), group(&format!("round-{round}"), []));
    let report = provider.edit(|tree| {
        if round.is_multiple_of(50) {
            tree.publish(root(
                (0..LINES).map(|n| text(&format!("l{n}"), "a line of ordinary length")),
            ));
        } else {
            tree.remove(&format!("round-{}", round - 1));
        }
        [0, LINES / 2, LINES - 1].iter().for_each(|n| tree.set_text(&format!("l{n}"), &label));
        tree.append("app", marker);
        tree.display(&label);
    });
    assert!(report.is_clean());
}

/// The round that an answer is from. All of it must agree.
fn round_of(answer: &Value) -> usize {
    let (label, lines) =
        (&answer["display"]["title"], answer["root"]["children"].as_array().unwrap());
    let round = label.as_str().unwrap().parse().unwrap();
    [0, LINES / 2, LINES - 1]
        .iter()
        .for_each(|&n| assert_eq!(&lines[n]["content"][0]["text"], label));
    assert_eq!(
        (lines.len(), lines[LINES]["id"].as_str().unwrap()),
        (LINES + 1, &*format!("round-{round}"))
    );
    round
}

#[test]
fn no_answer_mixes_two_snapshots() {
    let (provider, _folder) = started(builder());
    write_round(&provider, 0);
    let (shared, mut wire) = (Direct::new(&provider), Wire::new(&provider));
    let readers: [Box<dyn FnMut() -> Value + Send>; 4] = [
        Box::new(|| answer(&provider)),
        Box::new(|| shared.current()),
        Box::new(|| shared.current()),
        Box::new(|| wire.read(CURRENT)),
    ];
    thread::scope(|scope| {
        let readers = readers.map(|mut read| {
            scope.spawn(move || {
                let (mut last, mut distinct) = (0, 0);
                while distinct < 60 {
                    let round = round_of(&read());
                    assert!(round >= last);
                    (last, distinct) = (round, distinct + usize::from(round > last));
                }
            })
        });
        let rounds = (1..).take_while(|_| !readers.iter().all(|reader| reader.is_finished()));
        rounds.for_each(|round| write_round(&provider, round));
    });
}

#[test]
fn a_held_snapshot_ignores_later_edits() {
    let provider = provider();
    let held: Vec<_> =
        (0..120).map(|round| (write_round(&provider, round), provider.snapshot()).1).collect();
    for (round, snapshot) in held.iter().enumerate() {
        assert_eq!(round_of(&serde_json::from_str(&snapshot.answer()).unwrap()), round);
        assert_eq!(snapshot.locate(&format!("round-{}", round + 1)), None);
    }
}

#[test]
fn writers_take_turns_and_lose_nothing() {
    let provider = provider();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..500 {
                    assert!(
                        provider
                            .edit(|tree| tree.append("app", group(&provider.mint_id("n"), [])))
                            .is_clean()
                    );
                }
            });
        }
    });
    assert_eq!(answer(&provider)["root"]["children"].as_array().unwrap().len(), 2_000);
}

#[test]
fn an_id_that_a_racing_reader_saw_is_never_forgotten() {
    let (provider, is_done, rounds) = (provider(), AtomicBool::new(false), AtomicUsize::new(0));
    let publish =
        || provider.publish(root([group(&format!("n{}", rounds.fetch_add(1, SeqCst)), [])]));
    publish();
    let seen: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(SeqCst) {
                publish();
            }
        });
        let seen = (0..2_000).map(|_| first_child(&provider)["id"].take()).collect();
        is_done.store(true, SeqCst);
        seen
    });
    (0..3_000).for_each(|_| drop(publish()));
    let snapshot = provider.snapshot();
    assert!(
        seen.iter()
            .all(|id| snapshot.locate(id.as_str().unwrap()).unwrap().state == Presence::Gone)
    );
}

#[test]
fn the_last_change_always_gets_a_notice_on_a_blocking_server() {
    let provider = provider();
    write_round(&provider, 0);
    let host = Direct::new(&provider);
    let watches = [(); 3].map(|()| BufReader::new(host.respond(listen(&host.token)).into_body()));
    thread::scope(|scope| {
        for watch in watches {
            scope.spawn(|| {
                // A few comments are allowed for a slow machine; after that the notice was lost.
                let mut quiet = 0;
                let lines = watch.lines().map(Result::unwrap).take_while(|line| {
                    quiet += usize::from(line == ":");
                    quiet < 10
                });
                let mut notices = lines.filter(|line| line.contains("resources/updated"));
                assert!(notices.any(|_| round_of(&host.current()) == 2_000));
            });
        }
        (1..=2_000).for_each(|round| write_round(&provider, round));
    });
}
