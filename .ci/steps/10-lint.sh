cargo fmt --all --check
cargo clippy --workspace --all-targets --all-features --locked -- -D warnings
# What an app gets by default must build without the other features.
cargo clippy -p ambient-engine --locked -- -D warnings
RUSTDOCFLAGS="-D warnings" cargo doc -p ambient-engine --all-features --no-deps --locked

apt_install shellcheck
# The steps are sourced under `set -e`, so a `cd` that fails ends them.
git ls-files -z | xargs -0 grep -lZE '^#!.*\b(ba)?sh$' |
    xargs -0 shellcheck --shell=bash --severity=warning --exclude=SC1090,SC2164 .ci/lib.sh .ci/steps/*.sh
