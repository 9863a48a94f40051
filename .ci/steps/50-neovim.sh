# shellcheck shell=bash
# The Neovim plugin: its format, lints and types, then real keys to a real Neovim.
source interop/tools.sh
interop_node
conda_env nvim=0.12.2
conda_env lua-language-server=3.17.1 stylua=2.5.2 selene=0.29.0

(
    cd cli/nvim
    stylua --check .
    selene --quiet .
    VIMRUNTIME=$(nvim --clean -l <(echo 'io.write(vim.env.VIMRUNTIME)')) \
        lua-language-server --check . --checklevel Hint \
        --logpath "$TOOLS/lua-log" --metapath "$TOOLS/lua-meta"
)
(cd interop && node_modules/.bin/biome ci apps)
interop/node_modules/.bin/tsc -p interop/apps

cargo build -q -p ambient-cli
nvim --clean -l cli/nvim/test/regions.lua
node --test --test-concurrency 2 interop/apps/neovim-*.test.ts

# The benchmark and the replay check their own answers. Their timings don't count here.
export AMBIENT=$PWD/target/debug/ambient
nvim --clean -l cli/nvim/bench/keystrokes.lua 10 1 'start moves' >/dev/null
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
nvim --clean -l cli/nvim/bench/replay.lua cli/nvim/test/trace.json "$scratch/samples.jsonl" 200
"$AMBIENT" limits report "$scratch/samples.jsonl" >/dev/null
