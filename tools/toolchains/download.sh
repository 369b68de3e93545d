# shellcheck shell=bash disable=SC2154
# Where the pinned tools come from. get.sh sources this, and owns the variables.
# The machine's own package clients come first, since they know the site's mirrors and proxies.

MICROMAMBA_URL=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-linux-64
MICROMAMBA_SHA256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

has_checksum() { sha256sum --check --status <<<"$2  $1" 2>/dev/null; }

# download URL FILE SHA256    goes on from what an earlier attempt left in FILE, if the server can.
download() {
    local curl=(curl --fail --location --progress-bar --connect-timeout 30 --output "$2" "$1") status=0
    local NO_BYTE_RANGES=33 HTTP_ERROR=22 # which includes a range past the file's end
    has_checksum "$2" "$3" && return
    "${curl[@]}" --continue-at - || status=$?
    if [ $status = $NO_BYTE_RANGES ] || [ $status = $HTTP_ERROR ]; then "${curl[@]}" && status=0; fi
    [ $status = 0 ] || give_up "downloading $1 failed. Run make again to go on, or save that file as $2"
    has_checksum "$2" "$3" && return
    rm -f "$2"
    give_up "$1 does not have the SHA-256 checksum $3"
}

# conda_create [--no-deps] PACKAGE...    The packages that have arrived stay for the next attempt.
conda_create() {
    local client
    export CONDA_PKGS_DIRS=$work/packages MAMBA_ROOT_PREFIX=$work/mamba RATTLER_CACHE_DIR=$work/rattler
    export CONDA_OVERRIDE_GLIBC=2.28 # so that the folder can be copied to an older system
    rm -rf "$draft"
    client=$(type -P micromamba mamba conda | head -n 1) || true
    if [ -z "$client" ] && has_rattler; then
        in_a_scratch_home "$work/venv/bin/python" "$here/conda_create.py" "$draft" "$CONDA_PKGS_DIRS" "$@"
    else
        [ -n "$client" ] || get_micromamba
        in_a_scratch_home "$client" create --yes --prefix "$draft" --override-channels --channel conda-forge "$@"
    fi || give_up "installing from conda-forge failed. Run make again to go on; docs/guide/building.md has a way for machines that are offline"
}

# Conda's clients list each environment in the home folder. The user's settings still count.
in_a_scratch_home() {
    local settings
    mkdir -p "$work/home"
    for settings in "$HOME"/.{condarc,mambarc,netrc,config}; do
        [ ! -e "$settings" ] || ln -sf "$settings" "$work/home"
    done
    HOME=$work/home XDG_CACHE_HOME=$work/home/.cache "$@"
}

# The conda project's own Python library.
has_rattler() {
    "${PYTHON:-python3}" -m venv "$work/venv" &&
        "$work/venv/bin/python" -m pip install --no-cache-dir --only-binary=:all: 'py-rattler>=0.7'
}

get_micromamba() {
    [ "$(uname -m)" = x86_64 ] ||
        give_up "on $(uname -m) this needs conda, mamba or micromamba on PATH, or a Python with its venv module"
    client=$work/micromamba
    download "$MICROMAMBA_URL" "$client" "$MICROMAMBA_SHA256"
    chmod +x "$client"
}

# download_llvm_source VERSION UPSTREAM_SHA256 DEBIAN_SHA256
# A machine that reaches only its own mirror of Debian finds the same files there, packed anew.
download_llvm_source() {
    local package=llvm-toolchain-${1%%.*} source=$work/source.tar.xz mirror
    has_checksum "$source" "$2" && return
    # shellcheck disable=SC2016 # apt expands it
    for mirror in $(apt-get indextargets --no-release-info --format '$(REPO_URI)' 2>/dev/null | grep '/debian/$' | sort -u); do
        /usr/lib/apt/apt-helper download-file "${mirror}pool/main/l/$package/${package}_$1.orig.tar.xz" \
            "$work/debian.tar.xz" "SHA256:$3" && mv "$work/debian.tar.xz" "$source" && return
    done
    download "https://github.com/llvm/llvm-project/releases/download/llvmorg-$1/llvm-project-$1.src.tar.xz" "$source" "$2"
}
