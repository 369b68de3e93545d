#!/usr/bin/env bash
# Packs the source into BUILD/offbench-VERSION.tar.gz. The same files always give the same bytes.
# The tarball gains COMMIT, which the build puts into records, and MANIFEST, its list of files,
# so that this also works in an unpacked tarball.
# Usage: dist.sh BUILD VERSION    from the project's root
set -euo pipefail
name=offbench-${2:?usage: dist.sh BUILD VERSION}
mkdir -p "$1"
tarball=$1/$name.tar.gz
stage=$(mktemp -d)
trap 'rm -rf "$stage" "$tarball.part"' EXIT
folder=$stage/$name
mkdir "$folder"

describe_checkout() {
    local file commit untracked
    git -c core.quotePath=false ls-files | while IFS= read -r file; do
        if [ -e "$file" ]; then echo "$file"; fi
    done >"$folder/MANIFEST"
    commit=$(git rev-parse --short=10 HEAD)
    git diff --quiet HEAD || commit+=+changes
    echo "$commit" >"$folder/COMMIT"
    untracked=$(git ls-files --others --exclude-standard | wc -l)
    [ "$untracked" = 0 ] || echo "Leaving out $untracked files that git does not track." >&2
}

if [ -e .git ]; then
    describe_checkout
    date=$(git log -1 --format=%ct)
elif [ -f MANIFEST ] && [ -f COMMIT ]; then
    cp MANIFEST COMMIT "$folder"
    date=$(stat -c %Y COMMIT)
else
    echo "make dist: this folder is neither a git checkout nor an unpacked release" >&2
    exit 2
fi

tar -c --verbatim-files-from --files-from "$folder/MANIFEST" | tar -x -C "$folder"
tar -c -C "$stage" --sort=name --mtime="@$date" --owner=0 --group=0 --numeric-owner \
    --mode=u+w,go-w,a+rX "$name" | gzip -9n >"$tarball.part"
mv "$tarball.part" "$tarball"
echo "Built $tarball"
