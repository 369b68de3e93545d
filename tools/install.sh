#!/usr/bin/env bash
# Installs the programs in BUILD, and offlab in a virtual environment of its own, under PREFIX.
# The headers and the pinned tools that compiling needs are copied too.
# Nothing installed refers to the source folder, and the launchers find the rest from their own
# place, so the tree may be staged under DESTDIR.
# Usage: install.sh BUILD PREFIX
set -euo pipefail

refuse() {
    echo "make install: $*" >&2
    exit 2
}

[ $# = 2 ] || refuse "usage: install.sh BUILD PREFIX"
[ -n "$2" ] || refuse "PREFIX is empty"
root=$(cd "$(dirname "$0")/.." && pwd)
build=$(realpath --canonicalize-missing -- "$1")
# Not every shell expands the tilde in PREFIX=~/tools.
prefix=${DESTDIR:+$(realpath --canonicalize-missing -- "$DESTDIR")}$(realpath --canonicalize-missing --no-symlinks -- "${2/#\~\//$HOME/}")
programs=$prefix/libexec/offbench
venv=$prefix/lib/offbench/venv
shared=$prefix/share/offbench

[ -x "$build/host/offbench" ] || refuse "there is no $build/host/offbench; run make host"
for folder in "$prefix/bin" "$programs" "${venv%/*}" "$shared"; do
    if ! mkdir -p "$folder" 2>/dev/null || [ ! -w "$folder" ]; then
        refuse "cannot write to $folder; choose another place, as in PREFIX=\$HOME/.local"
    fi
done

"$root/tools/venv.sh" --copy "$venv"

install_recipe() { (cd "$root" && tools/recipe.sh install "$build" "$1" "$prefix"); }

rm -rf "${programs:?}"/{toolchain,bin,mpi,host,offload,emulated,gprof,likwid} "$shared"/{src,host,offload,docs,jobs}
installed=()
for name in host offload emulated gprof likwid; do
    if [ -x "$build/$name/offbench" ]; then
        install -D "$build/$name/offbench" "$programs/$name/offbench"
        install_recipe "$name/offbench.compile"
        installed+=("$name")
    fi
done
cp -R "$build/bin" "$programs"
[ ! -e "$build/bin/clang" ] || install_recipe bin/clang
# Of a fetched CUDA, clang needs none of the compiler proper.
rm -rf "$programs"/toolchain/cuda-*/{bin/{nvcc,cudafe++},nvvm/{bin,lib64}}
install -m 644 "$build"/host/libofflab-{profile,check}.so "$programs/host"
[ ! -d "$build/mpi" ] || cp -R "$build/mpi" "$programs"
ln -sfn ../libexec/offbench/bin/offbench "$prefix/bin/offbench"
install "$root/tools/launchers/offlab.sh" "$prefix/bin/offlab"
cp -R "$root"/{LICENSE,docs,jobs} "$shared"

echo "Installed offbench (builds: ${installed[*]}) and offlab in $prefix/bin"
if [ -z "${DESTDIR:-}" ] && [[ :$PATH: != *:"$prefix/bin":* ]]; then
    echo "That folder is not on your PATH."
fi
