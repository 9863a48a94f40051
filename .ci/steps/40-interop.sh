# The official MCP clients and MCP's conformance suite, against `ambient serve` and `ambient mcp`.
source interop/tools.sh
interop_node
interop_python
cargo build -q -p ambient-cli
AMBIENT=$(realpath "${CARGO_TARGET_DIR:-target}/debug/ambient")
export AMBIENT

cargo run -q -p ambient-interop

cd interop
node_modules/.bin/biome ci --error-on-warnings
node_modules/.bin/tsc
node --test --test-timeout=90000 --test-reporter=spec 'typescript/*.test.ts'

cd python
ruff check --no-cache
ruff format --no-cache --check
mypy --cache-dir "$TOOLS/mypy-interop" provider.py
pytest -q -p no:cacheprovider
