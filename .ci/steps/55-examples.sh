# shellcheck shell=bash
# The examples: their format, lints and types, then each one run and read. The GUI runs under Xvfb.
source interop/tools.sh
interop_node
interop_python
apt_install xvfb xdotool libegl1 libgl1 libgl1-mesa-dri libx11-xcb1 libxcursor1 libxi6 \
    libxkbcommon-x11-0

ruff format --no-cache --check --line-length 100 examples/python
ruff check --no-cache examples/python
mypy --strict --cache-dir /dev/null examples/python
(cd examples/node && ../../interop/node_modules/.bin/biome lint --error-on-warnings &&
    ../../interop/node_modules/.bin/biome format --indent-style space --line-width 100)
interop/node_modules/.bin/tsc -p interop/apps

cargo build -q -p ambient-cli
(
    cd examples/gui
    cargo fmt --check
    # One build, with Clippy as the example's compiler. `cargo clippy` would check egui all over again.
    RUSTC_WORKSPACE_WRAPPER=$(rustup which clippy-driver) cargo rustc -q --locked -- -D warnings
)
node --test interop/apps/examples.test.ts
