# Every fuzz target for 15 seconds, under AddressSanitizer.
fuzzer=$TOOLS/cargo-fuzz-0.13.2
[[ -x $fuzzer/bin/cargo-fuzz ]] || cargo install -q --locked --debug --root "$fuzzer" cargo-fuzz@0.13.2
cargo fmt --check --manifest-path fuzz/Cargo.toml
PATH=$fuzzer/bin:$PATH JOBS=$(nproc) fuzz/run 15

conda_env actionlint=1.7.12 shellcheck=0.11.0
actionlint
shellcheck fuzz/run fuzz/cover
