#!/usr/bin/env bash
# Prints the commit that the C source is of, for records. Run it from the project's root.
if [ -e .git ] && commit=$(git rev-parse --short=10 HEAD 2>/dev/null); then
    git diff --quiet HEAD -- src host offload || commit+=+changes
    echo "$commit"
else
    cat COMMIT 2>/dev/null || echo unknown
fi
