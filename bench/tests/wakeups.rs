//! New threads are taken to be the engine's, so this file has one test.
#![cfg(target_os = "linux")]

use std::time::Duration;

#[test]
fn the_engine_never_wakes_while_no_connection_is_open() {
    let wakeups = ambient_bench::wakeups::count(Duration::from_secs(1)).unwrap();
    assert!(wakeups.with_a_host > 0, "the count did not see the engine serve a host");
    assert_eq!(wakeups.alone, 0);
}
