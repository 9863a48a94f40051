//! Real pages, from the folder that `AMBIENT_CORPUS` names or else `../shared/corpus`. The project
//! does not ship them, so these tests say so and pass over a folder that is not there.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::{Value, json};

use crate::support::*;

fn trees() -> Option<PathBuf> {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    let trees = env::var_os("AMBIENT_CORPUS").map_or(beside, PathBuf::from).join("trees");
    if !trees.is_dir() {
        eprintln!("skipped: there is no corpus at {}", trees.display());
    }
    trees.is_dir().then_some(trees)
}

fn unpack(path: &Path) -> String {
    io::read_to_string(flate2::read::GzDecoder::new(fs::File::open(path).unwrap())).unwrap()
}

#[test]
fn every_real_tree_comes_back_over_http_as_it_went_in() {
    let Some(trees) = trees() else { return };
    let (provider, _folder) = started(builder());
    let (mut wire, mut count) = (Wire::new(&provider), 0);
    for path in fs::read_dir(trees).unwrap().map(|entry| entry.unwrap().path()) {
        let text = unpack(&path);
        let given: Value = serde_json::from_str(&text).unwrap();
        if given.get("root").is_some() {
            assert_eq!(feed(&provider, text), [""; 0]);
            let served = wire.read(CURRENT);
            assert!(
                (&served["root"], &served["display"]) == (&given["root"], &given["display"]),
                "{path:?}"
            );
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn real_rectangles_come_back_from_locate() {
    let Some(trees) = trees() else { return };
    let (provider, _folder) = started(builder());
    feed(&provider, unpack(&trees.join("rust-book-ownership.json.gz")));
    let rects: Value =
        serde_json::from_str(&unpack(&trees.join("rust-book-ownership.locations.json.gz")))
            .unwrap();
    let rects = rects.as_object().unwrap();
    let steps: Value = rects
        .iter()
        .map(|(id, rect)| json!({ "op": "place", "id": id, "rects": [rect] }))
        .collect();
    assert_eq!(feed(&provider, steps.to_string()), [""; 0]);

    let (mut wire, answer) = (Wire::new(&provider), answer(&provider));
    let (mut pending, mut drawn) = (vec![(&answer["root"], true)], 0);
    while let Some((element, inherited)) = pending.pop() {
        let (id, visible) =
            (element["id"].as_str().unwrap(), element["visible"].as_bool().unwrap_or(inherited));
        pending.extend(
            element["children"].as_array().into_iter().flatten().map(|child| (child, visible)),
        );
        if let Some(rect) = rects.get(id) {
            let expected = match visible {
                true => json!({ "id": id, "state": "visible", "rects": [rect] }),
                false => json!({ "id": id, "state": "offscreen" }),
            };
            assert_eq!(wire.read(&format!("ambient://location/{id}")), expected);
            drawn += usize::from(visible);
        }
    }
    assert!(drawn > 0);
}
