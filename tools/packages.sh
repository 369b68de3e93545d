#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing. It is called only when the user has
# asked for that, and it stops if apt would have to remove another package.
set -euo pipefail

missing=()
for package in "$@"; do
    if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
        missing+=("$package")
    fi
done
[ ${#missing[@]} -gt 0 ] || exit 0

echo "Installing ${missing[*]}" >&2
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
[ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
"${apt[@]}" update >&2 || true
"${apt[@]}" install -y --no-remove --no-install-recommends "${missing[@]}" >/dev/null
