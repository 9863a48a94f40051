# The writer, reader and watch tests under ThreadSanitizer. It must see the standard library's own
# locks, so that is built from source too. The check of the atomics by loom is one of the tests.
conda_env rust=1.96.0 rust-src=1.96.0
RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=thread TSAN_OPTIONS=halt_on_error=1 \
    cargo test -Zbuild-std --target "$(rustc --print host-tuple)" --target-dir target/threads \
    -p ambient-engine --test concurrency --test watch
