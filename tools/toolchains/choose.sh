# shellcheck shell=bash disable=SC2034,SC2154
# Choosing a compiler by trying it. tools/configure.sh sources this, and owns the variables.

CLANGS=(clang-19 clang clang-20 clang-21 clang-22) # the kernels are tuned with 19
pinned_llvm=llvm-19
objections= # to the candidates that were passed over, a line each

# Runs the compiler, which may be several words, as in "ccache clang". Flags are as in config.mk.
call() {
    local words
    read -ra words <<<"$compiler ${*//\$(OUT)/$out}"
    "${words[@]}"
}

is_clang() { [[ $(call --version 2>/dev/null) == *clang* ]]; }

# Where clang's libomp lies: lib/ in Debian's layout, lib/TRIPLE/ in upstream's.
runtime_folder() {
    local libraries
    libraries=$(realpath -m "$(call -print-resource-dir)/../..")
    if [ -e "$libraries/$(call -dumpmachine)/libomp.so" ]; then libraries+=/$(call -dumpmachine); fi
    echo "$libraries"
}

# That folder is seldom on the default paths. In a pinned toolchain it holds nothing else, and comes
# before LD_LIBRARY_PATH, where a site's modules may have put another libomp.
runtime_flags() {
    is_clang || return 0
    local folder
    folder=$(runtime_folder)
    echo "-L$folder -Wl,-rpath,$folder$(! is_pinned || echo ' -Wl,--disable-new-dtags')"
}

is_pinned() { [ -e "$(runtime_folder)/../../complete" ]; }

# passes TRIAL... sets `objection` to the first complaint if it fails. While a choice stands, neither
# it nor those that were passed over are tried again.
passes() {
    ! is_configured || return 0
    log=$out/trial/$(config | cksum | cut -d' ' -f1).failed
    if [ ! -e "$out/config.mk" ] || [ ! -e "$log" ]; then
        mkdir -p "$out/trial"
        "$@" >"$out/trial.log" 2>&1 && return
        cp "$out/trial.log" "$log"
    fi
    objection=$(grep -av 'Consult http' "$log" | grep -a -m1 -iE 'error|fatal|cannot|undefined' || sed -n 1p "$log")
    objection=${objection#*error: }
    objection=${objection:-"it fails without a word"}
    return 1
}

forget_failures() { rm -f "$out"/trial/*.failed; }

# The same command with whole paths, so that a later change of PATH does not change the compiler.
with_paths() {
    local word words=()
    for word in $1; do words+=("$(type -P -- "$word" || echo "$word")"); done
    echo "${words[*]}"
}

# first_that TRY CANDIDATE... leaves the first that will do in `compiler`.
first_that() {
    local candidate found
    for candidate in "${@:2}"; do
        found=$(type -P -- "${candidate%% *}") || continue
        found=$(realpath "$found")
        [[ $tried != *"<$found>"* ]] || continue
        tried+="<$found>"
        compiler=$(with_paths "$candidate")
        "$1" && return
        objections+=$'\n'"  $candidate: $objection"
    done
    return 1
}

# try_pinned TRY [--present]
try_pinned() {
    local prefix
    prefix=$(tools/toolchains/get.sh "${@:2}" "$pinned_llvm") && first_that "$1" "$prefix/bin/clang"
}

# The GPU build asks most of a compiler, so its search chooses for the others too.
common_compiler() {
    [ "$name" != offload ] || return 0
    [ -e "$choice" ] || ONLY_CHOOSE=yes "$0" offload "$build" || true
    cat "$choice" 2>/dev/null || true
}

# choose_compiler TRY WHAT_IS_WANTED [LAST_RESORT...]
# A CC on Make's command line is an order. One from the environment, which a site's modules often
# set, is a first choice. A bundle is made with the pinned compiler, for its old C library.
choose_compiler() {
    local tried='' objection log
    if [ -n "${CC:-}" ] && [ -n "${CC_IS_FIRM:-}" ]; then
        type -P -- "${CC%% *}" >/dev/null || refuse "CC=$CC was not found"
        first_that "$1" "$CC" || refuse "CC=$CC is not $2: $objection (see $out/trial.log)"
        return
    fi
    if [ -n "${BUNDLE:-}" ] && try_pinned "$1"; then return; fi
    first_that "$1" "${CC:-}" || first_that "$1" "$(common_compiler)" "${CLANGS[@]}" ||
        try_pinned "$1" --present || first_that "$1" "${@:3}" || try_pinned "$1" ||
        refuse "missing $2; load one, or set CC$objections"
}
