# Both crates as their users get them: packaged, and installed outside the checkout.
conda_env cargo-deny=0.19.0
cargo deny --manifest-path cli/Cargo.toml check --config deny.toml --hide-inclusion-graph licenses

# The minimum Rust version is tested by being the one that these builds use.
minimum=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
[[ $(rustc --version) == "rustc $minimum."* ]] || conda_env "rust=$minimum"

root=$PWD
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
cargo package -q --locked --no-verify --allow-dirty -p ambient-engine -p ambient-cli

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"
# Unoptimised, and in one target folder, so that the dependencies are built once.
export CARGO_TARGET_DIR=$root/target/installed CARGO_PROFILE_DEV_DEBUG=false
export AMBIENT_CONTEXT_DIR=$outside/providers

cargo install -q --locked --debug --root from-git --git "file://$root" ambient-cli
from-git/bin/ambient demo | grep 'sel-1 is visible'

for crate in ambient-engine ambient-cli; do
    tar -xzmf "$root/target/package/$crate-$version.crate"
done
engine=$outside/ambient-engine-$version
cargo install -q --debug --root from-crates --path "ambient-cli-$version" \
    --config "patch.crates-io.ambient-engine.path='$engine'"
from-crates/bin/ambient demo | grep 'sel-1 is visible'
from-crates/bin/ambient completions bash >completions
bash -n completions

cargo new -q --vcs none readme
cd readme
cargo add -q --path "$engine"
sed -n '/^```rust/,/^```$/{/^```/d;p}' "$root/README.md" >src/main.rs
cargo run -q | grep 'thirty years or more'

# Any crate in an app can turn on features that change the types of the engine's parsers.
cargo add -q --path "$engine" --features lines
cargo add -q serde_json --features arbitrary_precision,preserve_order
cargo add -q simd-json@0.19 --no-default-features --features 128bit,ordered-float
cargo run -q | grep 'thirty years or more'
