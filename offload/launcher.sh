#!/bin/sh
# Runs the bundled program of this name with the bundled OpenMP runtime.
set -eu
self=$(readlink -f "$0")
here=${self%/*}
for packed in "$here"/runtime-*.tar.xz; do break; done
name=$(basename "$packed" .tar.xz)

runtime=$here/$name
if [ ! -d "$runtime" ] && [ ! -w "$here" ]; then
    runtime=${XDG_CACHE_HOME:-$HOME/.cache}/offbench/$name
fi
if [ ! -d "$runtime" ]; then
    # Unpacked aside and then renamed, since the tasks of a job array may start together.
    mkdir -p "${runtime%/*}"
    draft=$(mktemp -d "$runtime.XXXXXX")
    trap 'rm -rf "$draft"' EXIT
    XZ_OPT=-T0 tar -C "$draft" --no-same-owner -xf "$packed" ||
        { echo "${self##*/}: cannot unpack $packed into $runtime" >&2; exit 3; }
    chmod 755 "$draft"
    mv -T "$draft" "$runtime" 2>/dev/null || rm -rf "$draft"
fi
LD_LIBRARY_PATH=$runtime${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$here/programs/${self##*/}" "$@"
