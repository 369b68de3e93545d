#!/usr/bin/env bash
# Makes and removes the build's folders. BUILD may be any place, so a folder that was there before
# is used, but never removed: only those that this script made are, which it knows by a mark.
# Usage: folder.sh make|remove FOLDER...    from the project's root
set -euo pipefail
MARK=.made-by-offbench

is_ours() { [ -e "$1/$MARK" ] || [[ $(realpath "$1") == "$(pwd -P)"/build/* ]]; }

status=0
for folder in "${@:2}"; do
    if [ "$1" = make ]; then
        [ -d "$folder" ] || { mkdir -p "$folder" && touch "$folder/$MARK"; }
    elif [ ! -e "$folder" ] || rmdir "$folder" 2>/dev/null || is_ours "$folder"; then
        rm -rf "$folder"
    else
        echo "$folder is left as it is, since offbench did not make it. Move or delete it yourself." >&2
        status=1
    fi
done
exit $status
