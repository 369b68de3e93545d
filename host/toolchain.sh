# shellcheck shell=bash disable=SC2034,SC2154
# The compiler for the CPU builds. tools/configure.sh sources this, and owns the variables.

CLANG_PACKAGES=(clang-19 clang-tools-19 lld-19 llvm-19 libomp-19-dev)
CLANGS=(clang-19 clang-20 clang-21 clang clang-22 clang-18)

# A compiler may be several words, as in "ccache clang".
call() {
    local words
    read -ra words <<<"$1"
    "${words[@]}" "${@:2}"
}

is_clang() { [[ $(call "$1" --version 2>/dev/null) == *clang* ]]; }

llvm_libraries() { realpath "$(call "$1" -print-resource-dir)/../.."; }

# LLVM's libraries are seldom on the default paths.
runtime_flags() {
    if is_clang "$1"; then
        echo "-L$(llvm_libraries "$1") -Wl,-rpath,$(llvm_libraries "$1")"
    fi
}

# links COMPILER SOURCE FLAGS...
links() {
    local extra
    read -ra extra <<<"$(runtime_flags "$1")"
    call "$1" -x c - "${@:3}" "${extra[@]}" -o "$build/$name/trial" <<<"$2" >"$build/$name/trial.log" 2>&1
}

has_openmp() { links "$1" $'#include <omp.h>\nint main(void) { return omp_get_team_num(); }' -fopenmp; }

# first_that TEST CANDIDATE... sets `compiler`.
first_that() {
    for compiler in "${@:2}"; do
        if command -v "${compiler%% *}" >/dev/null && "$1" "$compiler"; then return 0; fi
    done
    return 1
}

choose_host_compiler() {
    if [ -n "${CC:-}" ]; then
        command -v "${CC%% *}" >/dev/null || refuse "CC=$CC was not found"
        first_that has_openmp "$CC" || refuse "CC=$CC cannot build an OpenMP program: $(head -n 3 "$build/$name/trial.log")"
        return
    fi
    first_that has_openmp clang-19 && return
    tools/packages.sh "${CLANG_PACKAGES[@]}" || true
    first_that has_openmp "${CLANGS[@]}" gcc cc ||
        refuse "missing a C compiler with OpenMP: clang 19 with libomp, or gcc 12 or later"
}

# cpu_flag DEFAULT, which is native or portable.
cpu_flag() {
    local arch=${HOST_ARCH:-$1}
    case $(uname -m)/$arch in
        x86_64/portable) echo -march=x86-64-v3 ;;
        x86_64/*) echo "-march=$arch -mprefer-vector-width=512" ;;
        */portable) ;;
        *) echo "-mcpu=$arch" ;;
    esac
}

configure_host() {
    choose_host_compiler
    flags="-O3 $(cpu_flag native) -fopenmp"
    is_clang "$compiler" || flags+=" -foffload=disable"
    libraries=$(runtime_flags "$compiler")
}

configure_sanitized() {
    configure_host
    local sanitizers=("-fsanitize=address,undefined" -fno-sanitize-recover=all)
    links "$compiler" 'int main(void) {}' "${sanitizers[@]}" || tools/packages.sh libclang-rt-19-dev ||
        refuse "missing the sanitizers' runtime for $compiler"
    flags="${flags/-O3/-O1} -g ${sanitizers[*]} -DOFFBENCH_ROLLED_LOOPS"
}

configure_gprof() {
    choose_host_compiler
    flags="-O2 $(cpu_flag portable) -pg -Ihost/serial"
}

configure_likwid() {
    choose_host_compiler
    local prefix trial=$'#include <likwid-marker.h>\nint main(void) { LIKWID_MARKER_INIT; }'
    command -v likwid-perfctr >/dev/null || tools/packages.sh likwid || true
    command -v likwid-perfctr >/dev/null || refuse "missing likwid: install it, or load its module"
    prefix=$(dirname "$(dirname "$(realpath "$(command -v likwid-perfctr)")")")
    flags="-O2 $(cpu_flag portable) -fopenmp -DLIKWID_PERFMON"
    libraries="$(runtime_flags "$compiler") -llikwid"
    is_clang "$compiler" || flags+=" -foffload=disable"
    if [ "$prefix" != /usr ]; then
        flags+=" -I$prefix/include"
        libraries+=" -L$prefix/lib -Wl,-rpath,$prefix/lib"
    fi
    links "$compiler" "$trial" -DLIKWID_PERFMON "-I$prefix/include" "-L$prefix/lib" -llikwid ||
        refuse "missing likwid's header or library under $prefix"
}
