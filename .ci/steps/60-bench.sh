# The gate on counts, and then every benchmark and heap profile once. Nothing here judges a time.
apt_install valgrind binutils

# The smoke test needs the command to work and not to be fast, so it takes the debug build.
cargo build --locked -p ambient-cli
export AMBIENT_BIN=target/debug/ambient

bench/run gate
bench/run --smoke
if [[ -d ../shared/corpus ]]; then
    bench/run --smoke --corpus ../shared/corpus read replay
fi
cargo bench --locked -p ambient-bench -p ambient-profiles --bench suites -- --test >/dev/null
target/release/ambient-heap profile lines-100 publish/new --output target/release/dhat-heap.json
target/release/ambient-heap churn --hours 1
