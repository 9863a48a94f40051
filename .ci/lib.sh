# Sourced before each step, which starts in the repository's root.

# Where steps install what they need. It outlives a checkout, so a second run installs nothing.
TOOLS=${AMBIENT_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/ambient-ci}
mkdir -p "$TOOLS"

# apt_install PACKAGE...: installs those of Debian's packages that are missing.
apt_install() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get -o DPkg::Lock::Timeout=300 update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
        install -qq -y --no-install-recommends "$@" >/dev/null
}

# conda_env SPEC...: installs conda-forge packages once, and puts their programs first on PATH.
conda_env() {
    local prefix
    prefix=$TOOLS/conda-$(echo "$*" | cksum | cut -d' ' -f1)
    if [[ ! -e $prefix/.complete ]]; then
        rm -rf "$prefix"
        micromamba create -q -y -p "$prefix" -c conda-forge "$@"
        touch "$prefix/.complete"
    fi
    PATH=$prefix/bin:$PATH
}
