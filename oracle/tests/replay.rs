//! Every target passes its seeds and its past findings, with no need of cargo-fuzz. With
//! `WITH_CORPUS` set, they are given all that the fuzzers have kept, too.

use std::path::Path;
use std::{env, fs, panic};

use ambient_oracle::targets;

fn replay(name: &str, target: fn(&[u8])) {
    let fuzz = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz");
    let folders = ["seeds"].into_iter().chain(env::var_os("WITH_CORPUS").map(|_| "corpus"));
    let entries = folders.flat_map(|folder| fs::read_dir(fuzz.join(folder).join(name)).unwrap());
    let paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty(), "{name} has no seeds");
    for path in paths {
        let input = fs::read(&path).unwrap();
        assert!(panic::catch_unwind(|| target(&input)).is_ok(), "{path:?} fails");
    }
}

macro_rules! replays {
    ($($test:ident: $target:ident,)*) => {$(
        #[test]
        fn $test() {
            replay(stringify!($target), targets::$target);
        }
    )*};
}

replays! {
    requests_get_the_reply_that_the_table_gives: request,
    text_decodes_to_itself: text,
    any_json_tree_gives_a_valid_answer: tree,
    sequences_agree_with_the_model: sequence,
    lines_mean_the_same_however_they_are_split: lines,
    the_host_refuses_what_is_not_valid: host,
    every_shape_stays_inside_the_limits: shape,
}
