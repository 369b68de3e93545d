# shellcheck shell=bash disable=SC2034,SC2154
# A clang and a CUDA that work together. tools/configure.sh sources this, and owns the variables.

CUDA_TOOLS=("cuda-nvcc-tools=12.8" "cuda-nvvm-tools=12.8" "cuda-nvvm-impl=12.8")

clang_major() { call "$1" -dumpversion | cut -d. -f1; }

can_offload() {
    is_clang "$1" && [ "$(clang_major "$1")" -ge 18 ] && has_openmp "$1" &&
        [ -n "$(find "$(llvm_libraries "$1")" -maxdepth 2 -name 'libomptarget.so*' -print -quit)" ]
}

can_offload_to_gpu() {
    can_offload "$1" &&
        [ -n "$(find "$(llvm_libraries "$1")" -maxdepth 2 -name 'libomptarget-nvptx*.bc' -print -quit)" ]
}

# choose_clang TEST WHAT_IT_NEEDS
choose_clang() {
    if [ -n "${CC:-}" ]; then
        first_that "$1" "$CC" || refuse "CC=$CC is not a recent clang with $2; clang 19 is known to work"
        return
    fi
    first_that "$1" "${CLANGS[@]}" && return
    tools/packages.sh "${CLANG_PACKAGES[@]}" || true
    first_that "$1" "${CLANGS[@]}" || refuse "missing clang 19 with $2; load it, or set CC"
}

cuda_release() { "$1/bin/ptxas" --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\),.*/\1/p'; }

# Prints why the CUDA at $1 will not do, or nothing.
cuda_objection() {
    local part release
    for part in bin/ptxas bin/nvlink nvvm/libdevice include; do
        [ -e "$1/$part" ] || { echo "$1/$part is missing"; return; }
    done
    release=$(cuda_release "$1")
    if [ -z "$release" ]; then
        echo "$1/bin/ptxas does not run"
    elif [ "${release%%.*}" -ge 13 ] && [ "$(clang_major "$compiler")" -lt 21 ]; then
        echo "clang $(clang_major "$compiler") with CUDA $release ($1) builds a program that finds no GPU; it needs CUDA 12"
    elif [ "${release%%.*}" -lt 12 ] && [ "$release" != 11.8 ]; then
        echo "CUDA $release ($1) is too old; CUDA 12 is needed"
    fi
}

fetch_cuda() {
    local prefix=$1 installer
    [ "${INSTALL_PACKAGES:-yes}" != no ] || return 1
    echo "Getting CUDA 12's assembler and linker from conda-forge into $prefix" >&2
    rm -rf "$prefix"
    for installer in micromamba mamba conda; do
        if command -v "$installer" >/dev/null; then
            "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
                --no-deps "${CUDA_TOOLS[@]}" >&2 && mkdir -p "$prefix/include" && return
        fi
    done
    # With none of those, use the conda project's own Python library.
    tools/venv.sh "$build/venv" >&2 && "$build/venv/bin/python" -m pip install --quiet py-rattler >&2 &&
        "$build/venv/bin/python" offload/fetch_cuda.py "$prefix" "${CUDA_TOOLS[@]}" && mkdir -p "$prefix/include"
}

# Sets `cuda`.
choose_cuda() {
    local fetched objection
    fetched=$(realpath "$build")/cuda
    if [ -n "${CUDA_HOME:-}" ]; then
        cuda=$CUDA_HOME
        objection=$(cuda_objection "$cuda")
        [ -n "$objection" ] || return 0
        [ -z "${CUDA_HOME_IS_FIRM:-}" ] || refuse "CUDA_HOME is refused: $objection"
        echo "Not using CUDA_HOME: $objection" >&2
    fi
    for cuda in "$fetched" "$(dirname "$(dirname "$(command -v ptxas || echo /usr/bin/ptxas)")")" \
        /usr/local/cuda /usr/local/cuda-12* /usr/lib/cuda; do
        [ -n "$(cuda_objection "$cuda")" ] || return 0
    done
    cuda=$fetched
    fetch_cuda "$cuda" && [ -z "$(cuda_objection "$cuda")" ] && return
    refuse "missing CUDA 12's ptxas, nvlink and libdevice; load them or set CUDA_HOME"
}

# This machine's cards; without any, three generations whose code also runs on sm_75, 86 and 89.
choose_architectures() {
    local present
    present=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        sed -n 's/^\([0-9]*\)\.\([0-9]\)$/sm_\1\2/p' | sort -u | paste -sd,) || true
    architectures=${GPU_ARCH:-${present:-sm_70,sm_80,sm_90}}
    architectures=${architectures// /,}
    local architecture
    for architecture in ${architectures//,/ }; do
        [[ $architecture =~ ^sm_[0-9]+$ ]] || refuse "GPU_ARCH: '$architecture' is not of the form sm_90"
        call "$compiler" --target=nvptx64-nvidia-cuda "-march=$architecture" -fsyntax-only -x c /dev/null 2>/dev/null ||
            refuse "GPU_ARCH: $compiler does not know $architecture"
    done
}

# Hopper's own instructions need the target sm_90a, for which LLVM ships no device runtime. That of
# sm_90 serves, so this makes a folder that also holds it under the new name.
lend_runtime_to_sm_90a() {
    local folder=$1 libraries tools
    libraries=$(llvm_libraries "$compiler")
    tools=$(dirname "$(call "$compiler" -print-prog-name=clang-offload-packager)")
    mkdir -p "$folder"
    ln -sf "$libraries"/libomptarget-nvptx-*.bc "$folder" &&
        ln -sf libomptarget-nvptx-sm_90.bc "$folder/libomptarget-nvptx-sm_90a.bc" &&
        "$tools/clang-offload-packager" -o "$folder/sm_90a.bin" \
            "--image=file=$folder/libomptarget-nvptx-sm_90a.bc,triple=nvptx64-nvidia-cuda,arch=sm_90a,kind=openmp" &&
        call "$compiler" -c -x c /dev/null -Xclang "-fembed-offload-object=$folder/sm_90a.bin" -o "$folder/sm_90a.o" &&
        "$tools/llvm-ar" rcs "$folder/libsm_90a_runtime.a" "$folder/sm_90a.o"
}

# Before 12.8, ptxas scales a tensor map's stride wrongly.
assembles_tensor_maps() { printf '12.8\n%s\n' "$cuda_version" | sort --version-sort --check=quiet; }

configure_offload() {
    choose_clang can_offload_to_gpu "libomptarget and its NVIDIA device runtime"
    choose_cuda
    choose_architectures
    machine=offload
    cuda_version=$(cuda_release "$cuda")
    local targets=$architectures runtime
    runtime=$(llvm_libraries "$compiler")
    libraries=$(runtime_flags "$compiler")
    if [[ ,$targets, == *,sm_90,* ]] && assembles_tensor_maps && lend_runtime_to_sm_90a "$build/$name/runtime"; then
        targets="${targets/sm_90/sm_90a} -DOFFBENCH_SM_90A"
        runtime="\$(OUT)/runtime" # for Make to expand
        libraries+=" -L$runtime -lsm_90a_runtime"
    fi
    # Link-time optimisation and the two assumptions drop the device runtime's bookkeeping.
    flags="-O3 $(cpu_flag portable) -fopenmp -fopenmp-targets=nvptx64-nvidia-cuda --offload-arch=$targets"
    flags="${flags/-march=/-Xarch_host -march=}"
    flags="${flags/-mprefer/-Xarch_host -mprefer}"
    flags+=" -foffload-lto -fopenmp-assume-no-thread-state -fopenmp-assume-no-nested-parallelism"
    flags+=" --cuda-path=${cuda/#$PWD\//} --libomptarget-nvptx-bc-path=$runtime"
    flags+=" -Wno-unknown-cuda-version -Wno-unused-command-line-argument"
}

configure_emulated() {
    choose_clang can_offload libomptarget
    machine=offload
    flags="-O2 -fopenmp -fopenmp-targets=$(call "$compiler" -dumpmachine) -DOFFBENCH_EMULATED -DOFFBENCH_ROLLED_LOOPS"
    libraries="$(runtime_flags "$compiler") -Xoffload-linker -lm"
}
