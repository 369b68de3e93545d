# shellcheck shell=bash disable=SC2154
# The clang and clang++ that `offlab env` puts on PATH, for a user's own programs: the chosen
# compiler, with the paths that it needs. tools/configure.sh sources this, and owns the variables.

# The pinned clang has an old C library of its own, and sees nothing under /usr. A user's program
# may need any library of the machine, so it gets the machine's headers wherever those will do.
system_flags() {
    is_pinned || return 0
    if call --driver-mode=g++ --sysroot=/ -x c++ - -o "$out/trial/own" &>"$out/trial/own.log" <<'END'; then
#include <cmath>
#include <optional>
int main() {}
END
        echo --sysroot=/
    else
        echo "-Wl,-rpath,$(realpath "$(runtime_folder)/..")" # for its own libstdc++
    fi
}

offer_clang() {
    local words
    mkdir -p "$out/trial"
    read -ra words <<<"$compiler -- $(runtime_flags) $(system_flags)"
    [ -z "$cuda_home" ] || words+=("--cuda-path=$cuda_home" -Wno-unknown-cuda-version)
    tools/folder.sh make "$build/bin"
    tools/recipe.sh write "$build/bin/clang" tools/launchers/clang.sh "${words[@]}"
    ln -sf clang "$build/bin/clang++"
}
