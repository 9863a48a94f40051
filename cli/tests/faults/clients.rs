//! Clients that flood, dawdle, never read or vanish.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::thread;

use crate::rig::{Rig, Scratch, rest_of};

/// The most connections that a provider holds.
const CONNECTIONS: usize = 64;

/// Sends a request, and waits for the reply to start without taking any of it.
fn stuck(rig: &Rig, request: &[u8]) -> TcpStream {
    let stream = rig.door.send(request);
    assert_eq!(stream.peek(&mut [0]).unwrap(), 1);
    stream
}

#[test]
fn flood_with_no_token_displaces_no_host() {
    let scratch = Scratch::new();
    let mut rig = Rig::start(&scratch);
    let files = rig.open_files();
    let mut watch = stuck(&rig, &rig.door.watch_request());

    let stranger = rig.door.without_token();
    let flood = thread::spawn(move || {
        let (request, mut open) = (stranger.read_request(), VecDeque::new());
        let kinds = [&request[..], &request[..20], b"", b"\0\xff not HTTP\r\n\r\n"];
        for bytes in kinds.into_iter().cycle().take(3000) {
            open.push_back(stranger.send(bytes));
            if open.len() > 4 * CONNECTIONS {
                open.pop_front();
            }
        }
        open
    });
    // Until its request is written, the flood can displace a host like any stranger.
    rig.door.attempts = 3;
    while !flood.is_finished() {
        rig.assert_serving();
    }
    let open = flood.join().unwrap();
    rig.door.attempts = 1;
    rig.assert_serving();
    assert!(rig.open_files() <= files + CONNECTIONS + 1, "{} files are open", rig.open_files());

    drop(open);
    rig.wait_for_open_files(files + 1);
    drop(rig.serve.child.stdin.take());
    let mut stream = String::new();
    watch.read_to_string(&mut stream).unwrap();
    assert!(stream.contains("resources/updated") && stream.contains("complete"), "{stream}");
}

#[test]
fn slow_clients_hold_up_nobody_and_are_dropped() {
    let scratch = Scratch::new();
    let (mut rig, _) = Rig::with_tree(&scratch, 30_000);
    let (files, request) = (rig.open_files(), rig.door.read_request());
    rest_of(rig.door.send(&request));

    // They stall before the head, inside it, and inside the body.
    let stalls = [0, 30, request.len() - 100].into_iter().cycle().take(3 * CONNECTIONS);
    let mut slow: Vec<_> = stalls.map(|at| (rig.door.send(&request[..at]), at)).collect();
    let keep_alive = String::from_utf8(request.clone()).unwrap().replace("close", "keep-alive");
    let _never_reads = stuck(&rig, keep_alive.repeat(8).as_bytes());
    for byte in 0..3 {
        rig.assert_serving();
        for (stream, at) in &mut slow {
            let _ = stream.write(&[request[*at + byte]]);
        }
    }
    // None of them has hung up, so only the provider's time limit can close these.
    rig.wait_for_open_files(files);
    rig.assert_serving();
}

#[test]
fn half_closed_client_gets_its_answer_or_is_dropped() {
    let scratch = Scratch::new();
    let mut rig = Rig::start(&scratch);
    let (files, request) = (rig.open_files(), rig.door.read_request());
    let text = rig.edit("app");
    for sent in 0..=request.len() {
        let stream = rig.door.send(&request[..sent]);
        stream.shutdown(Shutdown::Write).unwrap();
        assert_eq!(rest_of(stream).contains(&text), sent == request.len(), "after {sent} bytes");
    }
    rig.assert_serving();
    rig.wait_for_open_files(files);
}

#[test]
fn thirty_stuck_readers_of_a_large_tree_add_under_60_mb() {
    let scratch = Scratch::new();
    let (mut rig, shape) = Rig::with_tree(&scratch, 30_000);
    let before = rig.megabytes("VmRSS");
    // More than the kernel's buffers take, so that the provider is left holding each reply.
    let request = String::from_utf8(rig.door.read_request()).unwrap();
    let twice = request.replace("close", "keep-alive") + &request;
    let readers = (0..30).map(|reader| {
        let edits = (0..20).map(|edit| rig.edit(&shape.id(1 + reader * 50 + edit * 1490)));
        (edits.last().unwrap(), stuck(&rig, twice.as_bytes()))
    });
    let readers: Vec<_> = readers.collect();
    let added = rig.megabytes("VmRSS") - before;
    println!("the readers added {added:.1} MB to {before:.1} MB");
    assert!(added < 60.0);
    rig.assert_serving();

    // The last is the furthest from its time limit. Its first reply is from when it asked.
    let (text, stream) = readers.into_iter().next_back().unwrap();
    let later = rig.edit(&shape.id(29_999));
    let replies = rest_of(stream);
    let first = replies.split("HTTP/1.1 200").nth(1).unwrap();
    assert!(first.contains(&text) && !first.contains(&later));
}

#[test]
fn stuck_readers_on_every_connection_make_way_for_a_host() {
    let scratch = Scratch::new();
    let (mut rig, _) = Rig::with_tree(&scratch, 5_000);
    let request = String::from_utf8(rig.door.read_request()).unwrap();
    let many = request.replace("close", "keep-alive").repeat(12);
    let _readers: Vec<_> = (0..CONNECTIONS + 8).map(|_| stuck(&rig, many.as_bytes())).collect();
    rig.assert_serving();
}

#[test]
fn watchers_that_vanish_leave_nothing_open() {
    let scratch = Scratch::new();
    let mut rig = Rig::start(&scratch);
    let (files, request) = (rig.open_files(), rig.door.watch_request());
    for round in 0..1000 {
        match round % 4 {
            // Closing with bytes unread resets the connection.
            0 => drop(stuck(&rig, &request)),
            1 => drop(stuck(&rig, &request).read(&mut [0; 4096])),
            2 => drop(rig.door.send(&request)),
            _ => rig.assert_serving(),
        }
    }
    rig.wait_for_open_files(files);
}
