#!/usr/bin/env bash
# Compiles a user's workload to a shared library, unless the cache has it, and prints its path.
# offbench calls this as offbench.compile, in which tools/recipe.sh has set `command` and `libraries`.
# Usage: offbench.compile PROGRAM_DIGEST FLAGS run|compile FILE...
# shellcheck disable=SC2154
set -euo pipefail
program=$1 flags_text=$2 purpose=$3
shift 3

refuse() {
    echo "offbench: ${*:2}" >&2
    exit "$1"
}

here=$(dirname "$(readlink -f "$0")")
command=("${command[@]/@HERE@/"$here"}") libraries=("${libraries[@]/@HERE@/"$here"}")
mapfile -d '' sources < <(realpath --no-symlinks --zero -- "$@")
flags=()
if [ -n "${flags_text// /}" ]; then # xargs follows quotes as a shell does, and expands nothing
    xargs true <<<"$flags_text" 2>/dev/null || refuse 2 "--cflags has a quote that is not closed"
    mapfile -d '' flags < <(xargs printf '%s\0' <<<"$flags_text")
fi

digest() { sha256sum | cut -c-16; }

# One entry of the cache is for one command. It lists the files that were read, with their hashes.
cpu=$(grep -m1 -E '^(flags|Features)' /proc/cpuinfo || true) # for -march=native, on a shared disk
cache=${XDG_CACHE_HOME:-${HOME:-~}/.cache}/offbench/workloads
entry=$cache/$(printf '%s\0' "$program" "${command[@]}" "${sources[@]}" "${flags[@]}" "${flags:+$PWD}" \
    "$cpu" "${CPATH:-}" "${C_INCLUDE_PATH:-}" "${LIBRARY_PATH:-}" | digest)

# The same for the same text, flags and program, wherever the files lie.
code_digest() { { echo "$program $flags_text" && sed 's/^\\//' "$1" | cut -c-64 | sort; } | digest; }

# Each of these three prints words that end in a NUL.
# flag_words DEPTH WORD... also opens up @FILE, -Wl,A,B and -OPTION=FILE.
flag_words() {
    local depth=$1 word inner
    for word in "${@:2}"; do
        inner=()
        case $word in
            @*) [ ! -f "${word#@}" ] || mapfile -d '' inner < <(xargs printf '%s\0' <"${word#@}") ;;
            -Wl,*) IFS=, read -ra inner <<<"${word#-Wl,}" ;;
            -[!D]*=*) inner=("${word#*=}") ;;
        esac
        printf '%s\0' "${word#@}"
        ((depth == 0)) || flag_words $((depth - 1)) "${inner[@]}"
    done
}

# Every file that a -l may stand for, in the folders of -L and in the compiler's own.
linked_libraries() {
    local folders names=() word previous='' folder name
    IFS=: read -ra folders <<<"${LIBRARY_PATH:-}"
    for word in "$@"; do
        [[ $previous != -[Ll] ]] || word=$previous$word
        case $word in
            -L?*) folders+=("${word#-L}") ;;
            -l:?*) names+=("${word#-l:}") ;;
            -l?*) names+=("lib${word#-l}".{a,so}) ;;
        esac
        previous=$word
    done
    for name in "${names[@]}"; do
        printf '%s\0' "$("${command[0]}" -print-file-name="$name")"
        for folder in "${folders[@]}"; do printf '%s\0' "$folder/$name"; done
    done
}

# -H names the device's headers too, but not those of -include, which the line markers do.
headers() {
    local name
    {
        { "${command[@]}" -E -H "${sources[@]}" "${flags[@]}" 2>&3 || true; } |
            sed -n 's/^# [0-9]* "\(.*\)".*/. \1/p' | sort -u
    } 3>&1 | sed -n 's/^\.\+ //p' | sort -u | while IFS= read -r name; do
        # shellcheck disable=SC2059 # the names have C's escapes
        printf -- "${name//%/%%}\0"
    done
}

# The hash and name of each file that compiling would read now.
input_sums() {
    local words file
    mapfile -d '' words < <(flag_words 4 "${flags[@]}")
    { printf '%s\0' "${sources[@]}" "${words[@]}" && linked_libraries "${words[@]}" && headers; } |
        sort -zu | while IFS= read -rd '' file; do
        [ ! -f "$file" ] || printf '%s\0' "$file"
    done | xargs -0 sha256sum --
}

# LLVM gives OMP101 for every `parallel` inside `teams`, also where it then makes the kernel SPMD,
# and regrets every `simd` loop of a GPU, which needs no vectorising.
without_false_alarms() {
    awk '/\[OMP101\]|(remark|linker-wrapper).*loop not vectorized/ { quiet = 1; next }
        quiet && /^ *[0-9]* \| / { next }
        { quiet = 0; print }'
}

has_compiler() { command -v "${command[0]}" >/dev/null; }

compile() {
    has_compiler ||
        refuse 3 "${command[0]}, which built offbench, is not on this machine. Load it; or run" \
            "'offbench compile $1 --out NAME.so' where it is, and run that library here"
    draft=$({ mkdir -p "$cache" && mktemp -d "$cache/draft.XXXXXX"; } 2>/dev/null) ||
        refuse 3 "cannot write in $cache; set XDG_CACHE_HOME to a folder of yours"
    trap 'rm -rf "$draft"' EXIT
    echo "offbench: compiling $*" >&2
    echo "$sums" >"$draft/sums"
    # -Bsymbolic: a function of the user's wins over one of offbench's with the same name.
    "${command[@]}" -fPIC -shared -Wl,-Bsymbolic "${sources[@]}" "${flags[@]}" "${libraries[@]}" \
        -o "$draft/library" 2>&1 | without_false_alarms | tee "$draft/said" >&2 || refuse 2 "$* did not compile"
    local code names
    code=$(code_digest "$draft/sums")
    names=${sources[*]##*/}
    # The label that src/commands/library.c reads. The loader ignores what follows a library's end.
    printf '%s\0' "offbench workload" "$program" "$code" "$names" "$flags_text" >>"$draft/library"
    digest <"$draft/library" >"$draft/digest"
    # Renamed into place, since the tasks of a job array may compile side by side.
    mv "$draft/said" "$entry-$code.txt"
    mv "$draft/library" "$entry-$code.so"
    mv "$draft/digest" "$entry-$code.digest"
    mv "$draft/sums" "$entry.sums"
    find "$cache" -maxdepth 1 -type f -mtime +30 -delete 2>/dev/null || true
}

stem() { echo "$entry-$(code_digest "$entry.sums")"; }

is_cached() {
    if has_compiler; then
        [ "$sums" = "$(cat "$entry.sums")" ] || return
    else # only the files that were read last time can be asked
        sha256sum --check --status "$entry.sums" || return
    fi
    [ -f "$(stem).txt" ] && [ "$(digest <"$(stem).so")" = "$(cat "$(stem).digest" || echo none)" ]
}

# Hashed first, so that an edit during the compilation shows at the next use.
sums=$(! has_compiler || input_sums)
if is_cached 2>/dev/null; then
    touch "$entry.sums" "$(stem)".{so,txt,digest} 2>/dev/null || true
    [ "$purpose" != compile ] || cat "$(stem).txt" >&2
else
    compile "$@"
fi
printf '%s.so' "$(stem)"
