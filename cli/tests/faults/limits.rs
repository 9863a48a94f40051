//! Input far past a limit is refused or cut, with the provider's memory capped.

use std::io::Write;

use rustix::process::Resource;

use crate::rig::{PATIENCE, Rig, Scratch, rest_of};

const MIB: usize = 1 << 20;

fn capped(scratch: &Scratch, mebibytes: usize) -> Rig {
    let rig = Rig::start(scratch);
    rig.cap(Resource::Data, (mebibytes * MIB) as u64);
    rig
}

#[test]
fn line_of_a_gibibyte_is_refused_in_320_mib() {
    let scratch = Scratch::new();
    let mut rig = capped(&scratch, 320);
    let private = rig.edit("app");
    let stdin = rig.serve.child.stdin.as_mut().unwrap();
    stdin.write_all(br#"{"op":"text","id":"app","text":""#).unwrap();
    let piece = vec![b'x'; MIB];
    (0..1024).for_each(|_| stdin.write_all(&piece).unwrap());
    assert_eq!(rig.problems(r#""}"#), ["bad-line"]);
    assert!(!rig.door.read().contains(&private), "what the line was to replace is still served");
    rig.assert_serving();
}

#[test]
fn line_of_four_million_levels_is_refused_in_320_mib() {
    let scratch = Scratch::new();
    let mut rig = capped(&scratch, 320);
    assert_eq!(rig.problems([vec![b'['; 4 * MIB], vec![b']'; 4 * MIB]].concat()), ["bad-line"]);
    let objects = [br#"{"":"#.repeat(4 * MIB), b"0".into(), vec![b'}'; 4 * MIB]];
    assert_eq!(rig.problems(objects.concat()), ["bad-line"]);
    let uneven = [vec![b' '; 1 << 10], vec![b'['; 15 << 10]].concat().repeat(1 << 10);
    assert_eq!(rig.problems(uneven), ["bad-line"]);
    rig.assert_serving();
}

#[test]
fn text_of_16_mib_is_cut_in_192_mib() {
    let scratch = Scratch::new();
    let mut rig = capped(&scratch, 192);
    let text = "x".repeat(16 * MIB);
    assert_eq!(rig.problems(format!(r#"{{"op":"text","id":"app","text":"{text}"}}"#)), ["limit"]);
    assert!((MIB..MIB + 1024).contains(&rig.door.read().len()));
}

#[test]
fn values_of_4_mib_of_tiny_objects_are_dropped_in_256_mib() {
    let scratch = Scratch::new();
    let mut rig = capped(&scratch, 256);
    let value = format!(r#"{{"k":[{}0]}}"#, r#"{"a":0},"#.repeat(MIB / 2));
    for field in [
        format!(r#""attributes":{value}"#),
        format!(r#""content":[{{"type":"text","text":"","_meta":{value}}}]"#),
    ] {
        assert_eq!(
            rig.problems(format!(r#"{{"id":"app","role":"Application",{field}}}"#)),
            ["limit"]
        );
    }
    rig.assert_serving();
}

#[test]
fn endless_requests_are_refused_in_64_mib() {
    let scratch = Scratch::new();
    let mut rig = capped(&scratch, 64);
    let declared = rig.door.head("content-length: 1000000000000\r\n");
    assert!(rest_of(rig.door.send(declared.as_bytes())).starts_with("HTTP/1.1 413"));

    let filler = "x".repeat(0x4000);
    for (start, piece) in [
        (rig.door.head("transfer-encoding: chunked\r\n"), format!("4000\r\n{filler}\r\n")),
        ("POST /mcp HTTP/1.1\r\nlong: ".into(), filler),
    ] {
        let mut stream = rig.door.send(start.as_bytes());
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        let taken = (0..0x4000).take_while(|_| stream.write_all(piece.as_bytes()).is_ok()).count();
        assert!(taken * piece.len() < 32 * MIB, "the provider took {taken} pieces");
        rig.assert_serving();
    }
}
