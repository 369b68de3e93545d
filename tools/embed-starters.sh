#!/usr/bin/env bash
# Prints the definition of STARTERS, which src/commands/starter.c reads.
# Usage: embed-starters.sh FILE...
set -euo pipefail
echo 'const char *const STARTERS[][2] = {'
for file in "$@"; do
    echo "{\"$(basename "$file" .c)\","
    sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' "$file"
    echo '},'
done
echo '{0}};'
