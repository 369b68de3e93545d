# shellcheck shell=bash disable=SC2034,SC2154
# The CPU builds. tools/configure.sh sources this, and owns the variables.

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

# Built for no CPU in particular, since the one that is asked for need not be this one.
host_trial() {
    call -x c - -x none -fopenmp "$@" "$libraries" -o "$out/trial/program" <<'END' && "$out/trial/program"
#include <omp.h>
#if !defined(__clang__) && __GNUC__ < 12
#error host/gcc_teams.c needs the runtime of GCC 12 or later
#endif
#if defined(LIKWID_PERFMON)
#include <likwid-marker.h>
#endif
int main(void) { return omp_get_team_num(); }
END
}

# with_openmp FLAGS
with_openmp() {
    flags="$1 -fopenmp"
    is_clang || flags+=" -foffload=disable"
    libraries=$(runtime_flags)
}

choose_host_compiler() { choose_compiler "$1" "a C compiler with OpenMP${2:-}" gcc cc; }

try_host() {
    with_openmp "-O3 $(cpu_flag native)"
    passes host_trial
}

configure_host() { choose_host_compiler try_host; }

try_sanitized() {
    local sanitizers="-fsanitize=address,undefined -fno-sanitize-recover=all"
    with_openmp "-O1 $(cpu_flag native)"
    flags+=" -g $sanitizers -DOFFBENCH_ROLLED_LOOPS"
    ASAN_OPTIONS=detect_leaks=0 passes host_trial "$sanitizers"
}

configure_sanitized() { choose_host_compiler try_sanitized " and the sanitizers"; }

# It uses no OpenMP, but should have the compiler that the host build has.
try_gprof() {
    flags="-O2 $(cpu_flag portable) -pg -Ihost/serial"
    libraries=$(runtime_flags)
    passes host_trial
}

configure_gprof() { choose_host_compiler try_gprof; }

# The pinned compiler looks under its own root, and not in /usr, so there it is shown the way.
try_likwid() {
    local folders=
    with_openmp "-O2 $(cpu_flag portable)"
    if [ "$likwid" != /usr ] || is_pinned; then
        folders=" -idirafter$likwid/include"
        libraries+=" $(find "$likwid"/lib* -maxdepth 2 -name liblikwid.so -printf '%p -Wl,-rpath,%h,--allow-shlib-undefined' -quit)"
    else
        libraries+=" -llikwid"
    fi
    flags+=" -DLIKWID_PERFMON$folders"
    passes host_trial -DLIKWID_PERFMON "$folders"
}

configure_likwid() {
    command -v likwid-perfctr >/dev/null || refuse "missing likwid: install it, or load its module"
    likwid=$(dirname "$(dirname "$(realpath "$(command -v likwid-perfctr)")")")
    choose_host_compiler try_likwid " that finds likwid under $likwid"
}
