#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing, if this user may.
# Otherwise it names them and fails. INSTALL_PACKAGES=no forbids installing.
set -euo pipefail

missing=()
for package in "$@"; do
    if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
        missing+=("$package")
    fi
done
[ ${#missing[@]} -gt 0 ] || exit 0

give_up() {
    echo "missing Debian packages: ${missing[*]} ($1)" >&2
    exit 1
}

[ "${INSTALL_PACKAGES:-yes}" != no ] || give_up "INSTALL_PACKAGES is no"
command -v apt-get >/dev/null || give_up "there is no apt-get; load or install their equivalents"
as_root=(env DEBIAN_FRONTEND=noninteractive)
if [ "$(id -u)" != 0 ]; then
    # Ask for a password only of someone who is in a group that may use it.
    if sudo -n true 2>/dev/null || { [ -t 0 ] && id -nG | grep -qwE 'sudo|wheel|admin' && sudo -v; }; then
        as_root=(sudo "${as_root[@]}")
    else
        give_up "installing them needs root or sudo"
    fi
fi

echo "Installing ${missing[*]}" >&2
apt=("${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300)
"${apt[@]}" update >&2 || true
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null || give_up "apt-get failed"
