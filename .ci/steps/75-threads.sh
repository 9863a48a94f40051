# The writer, reader and watch tests under ThreadSanitizer. It must see the standard library's own
# locks, so that is built from source too. The check of the atomics by loom is one of the tests.
conda_env rust=1.96.0 rust-src=1.96.0

# ThreadSanitizer does not model fences. So std's Arc, when sanitized, drops with an acquiring load
# in place of its fence, and this makes a copy of triomphe's do the same. Nothing is suppressed.
original=$(cargo metadata --format-version 1 | grep -o '[^"]*/triomphe-[0-9.]*/Cargo.toml')
copy=$TOOLS/sanitized-$(basename "$(dirname "$original")")
if ! grep -qs 'let _sanitized' "$copy/src/arc.rs"; then
    cp -rT "$(dirname "$original")" "$copy"
    sed -i 's/atomic::fence(Acquire);/let _sanitized = self.inner().count.load(Acquire);/' "$copy/src/arc.rs"
fi

RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=thread TSAN_OPTIONS=halt_on_error=1 \
    cargo test -Zbuild-std --target "$(rustc --print host-tuple)" --target-dir target/threads \
    --config "paths=['$copy']" -p ambient-engine --test concurrency --test watch
