# shellcheck shell=bash
# Installs the official MCP clients. Source it from the repository's root, after .ci/lib.sh.

# Puts Node 24 on PATH, and the TypeScript clients, tsc and Biome in interop/node_modules.
interop_node() {
    conda_env nodejs=24 python=3.13 uv
    local stamp=interop/node_modules/.installed-lock.json
    cmp -s interop/package-lock.json "$stamp" && return
    npm ci --prefix interop --ignore-scripts --no-audit --no-fund --loglevel=error
    cp interop/package-lock.json "$stamp"
}

# Puts a Python that has the official client, mypy and Ruff first on PATH.
interop_python() {
    conda_env nodejs=24 python=3.13 uv
    local pins=interop/python/requirements.txt venv=$TOOLS/interop-python
    [[ -x $venv/bin/python ]] || uv venv -q --clear --python "$(command -v python3)" "$venv"
    uv pip sync -q --system-certs --python "$venv" "$pins"
    PATH=$venv/bin:$PATH
}
