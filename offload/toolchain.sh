# shellcheck shell=bash disable=SC2034,SC2154
# The builds with a device of their own. tools/configure.sh sources this, and owns the variables.

# shellcheck source=offload/nvidia/toolchain.sh
source offload/nvidia/toolchain.sh
# shellcheck source=offload/amd/toolchain.sh
source offload/amd/toolchain.sh
# shellcheck source=offload/own_programs.sh
source offload/own_programs.sh

# Builds offload/trial/ in the steps that offload/build.mk takes. More sources may be named.
build_trial() {
    local part object objects=()
    for part in FIRST SECOND; do
        object=$out/trial/$part.o
        call "$flags -fno-math-errno -D$part -c offload/trial/trial.c -o $object" || return
        [ -z "$device_link" ] || call "$flags -r $object $device_link -o $object.linked" || return
        objects+=("$object${device_link:+.linked}")
    done
    call "${link_flags:-$flags}" "${objects[@]}" "$@" "$libraries" -lm -o "$out/trial/program"
}

# Its kernels run on the CPU: a login node's GPU, if it has one, is not ours to start.
plain_trial() { build_trial && OMP_TARGET_OFFLOAD=disabled "$out/trial/program"; }

# set_clang_flags TRIPLE TARGETS
# Link-time optimisation and the two assumptions drop the device runtime's bookkeeping. Each file's
# kernels are linked for the device on their own (-r): optimising all of them together takes
# minutes, and leaves the runtime's state checks in every kernel.
set_clang_flags() {
    local cpu
    cpu=" $(cpu_flag portable)"
    flags="-O3${cpu// -m/ -Xarch_host -m} -fopenmp -fopenmp-targets=$1 --offload-arch=$2"
    flags+=" -foffload-lto -fopenmp-assume-no-thread-state -fopenmp-assume-no-nested-parallelism"
    flags+=" -Wno-unused-command-line-argument"
    ! is_pinned || flags+=" -DOFFBENCH_OWN_RUNTIME"
    libraries=$(runtime_flags)
    link_flags="-fopenmp -lomptarget${EXTRA_CFLAGS:+ $EXTRA_CFLAGS}"
    device_link="-L$(runtime_folder)"
    # From LLVM 21 on it is libompdevice, which clang adds by itself.
    [ ! -e "$(runtime_folder)/libomptarget.devicertl.a" ] || device_link+=" -lomptarget.devicertl"
}

present_cards() {
    {
        nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sed -n 's/^\([0-9]*\)\.\([0-9]\)$/sm_\1\2/p' | grep . ||
            rocm_agent_enumerator | grep '^gfx9' || true
    } 2>/dev/null | sort -u | paste -sd,
}

# This machine's cards; without any, three generations whose code also runs on sm_75, 86 and 89.
choose_architectures() {
    architectures=${GPU_ARCH:-$(present_cards)}
    architectures=$(tr ', ' '\n' <<<"${architectures:-sm_70,sm_80,sm_90}" | sed /^$/d | sort -uV | paste -sd,)
    if [[ $architectures, =~ ^(sm_([6-9][0-9]|1[0-9][0-9]),)+$ ]]; then
        vendor=nvidia
    elif [[ $architectures, =~ ^(gfx9[0-9a-f]{2},)+$ ]]; then
        vendor=amd
    else
        refuse "GPU_ARCH: '$architectures' is neither a list of NVIDIA's cards from sm_60 on, such as sm_80,sm_90, nor of AMD's with waves of 64, such as gfx90a,gfx942"
    fi
}

# GCC builds for a GPU only when it is asked for by name, not because a module has set CC.
ignore_gcc_of_the_environment() {
    compiler=${CC:-}
    [ -n "${CC_IS_FIRM:-}" ] || [ -z "$compiler" ] || is_clang || CC=
}

configure_offload() {
    machine=offload
    ignore_gcc_of_the_environment
    choose_architectures
    if [ ! -e "$out/config.mk" ] && [ -z "${CC_IS_FIRM:-}" ]; then
        echo "Trying this machine's compilers for $architectures" >&2
        : >"$choice"
    fi
    "configure_$vendor"
    [ -n "${CC_IS_FIRM:-}" ] || echo "$compiler" >"$choice"
    ! is_configured || [ ! -e "$build/bin/clang" ] || return 0
    echo "Passed over:${objections:- nothing}" >"$out/choice.log"
    echo "Using $compiler $(call -dumpversion)${cuda_home:+ with CUDA $cuda_version ($cuda_home)}" >&2
    ! is_clang || offer_clang
}

emulated_trial() { build_trial && OMP_TARGET_OFFLOAD=mandatory OMP_DEFAULT_DEVICE=0 "$out/trial/program"; }

try_emulated() {
    objection="the emulated device is part of LLVM's runtime"
    is_clang || return
    flags="-O2 -fopenmp -fopenmp-targets=$(call -dumpmachine) -DOFFBENCH_EMULATED -DOFFBENCH_ROLLED_LOOPS"
    libraries="$(runtime_flags) -Xoffload-linker -lm"
    passes emulated_trial
}

configure_emulated() {
    machine=offload
    ignore_gcc_of_the_environment
    choose_compiler try_emulated "a clang with LLVM's offload runtime"
    [ -e "$build/bin/clang" ] || offer_clang
}
