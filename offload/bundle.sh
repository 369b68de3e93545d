#!/usr/bin/env bash
# Gathers the programs in BUILD/for-bundle and their OpenMP runtime into BUILD/bundle, which runs
# from wherever it is put: the programs were linked to look in lib/ beside them. It is laid out as
# BUILD is, so it serves as OFFBENCH_BUILD, and has a link to each program at its top.
# Usage: bundle.sh BUILD
set -euo pipefail
built=$1/for-bundle
bundle=$1/bundle
tarball=$1/offbench-bundle.tar.gz
tools/folder.sh remove "$bundle"
tools/folder.sh make "$bundle"
mkdir "$bundle/lib"

# add FILE [NAME_AT_THE_TOP]
add() {
    install -D "$built/$1" "$bundle/$1"
    [ ! -f "$built/$1.compile" ] || add "$1.compile" ${2:+"$2.compile"}
    [ $# = 1 ] || ln -s "$1" "$bundle/$2"
}
add offload/offbench offbench
add offload/offbench-tests offbench-tests
add offload/classic-tuned loopgpu
add offload/classic-tasks taskgpu
add host/offbench offbench-host
add host/classic-reference number_crunching
add host/libofflab-profile.so libofflab-profile.so
add gprof/offbench
add bin/offbench
for name in host offload; do ln -s ../lib "$bundle/$name/lib"; done

# Every node has the C and C++ libraries, and its own must match its loader and its driver.
ldd "$built/offload/offbench" | awk '$2 == "=>" {print $3}' |
    grep -vE '/lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|z|lzma)\.so' | while read -r library; do
    cp -L "$library" "$bundle/lib"
    [[ $library != */libgomp.so.1 ]] || cp -L "${library%/*}/libgomp-plugin-nvptx.so.1" "$bundle/lib"
done

tar -C "$1" --transform='s/^bundle/offbench-bundle/S' -czf "$tarball" bundle
glibc=$(grep -rahoE 'GLIBC_2\.[0-9]+' "$bundle" | sort -uV | tail -n 1)
echo "Built $bundle, and $tarball of $(numfmt --to=si --suffix=B "$(wc -c <"$tarball")"). It needs glibc ${glibc#*_} or later."
