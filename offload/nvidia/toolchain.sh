# shellcheck shell=bash disable=SC2034,SC2154
# A compiler that builds for NVIDIA's cards: clang with a CUDA that suits it, or GCC.

cuda_release() { "$1/bin/ptxas" --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\),.*/\1/p'; }

# Sets `objection` if a part is missing; clang would take another CUDA's from PATH.
is_whole_cuda() {
    local part
    for part in bin/ptxas bin/nvlink nvvm/libdevice include; do
        objection="$1/$part is missing"
        [ -e "$1/$part" ] || return
    done
}

# Hopper's own instructions need the target sm_90a. LLVM 19 has a device runtime for each target but
# that one. That of sm_90 serves, so this makes a folder that also holds it under the new name.
lend_runtime_to_sm_90a() {
    local folder=$out/runtime
    mkdir -p "$folder"
    ln -sf "$(runtime_folder)"/libomptarget-nvptx-*.bc "$folder" &&
        ln -sf libomptarget-nvptx-sm_90.bc "$folder/libomptarget-nvptx-sm_90a.bc" &&
        "$(call -print-prog-name=clang-offload-packager)" -o "$folder/sm_90a.bin" \
            "--image=file=$folder/libomptarget-nvptx-sm_90a.bc,triple=nvptx64-nvidia-cuda,arch=sm_90a,kind=openmp" &&
        call -c -x c /dev/null -Xclang "-fembed-offload-object=$folder/sm_90a.bin" -o "$folder/sm_90a.o" &&
        "$(call -print-prog-name=llvm-ar)" rcs "$folder/libsm_90a_runtime.a" "$folder/sm_90a.o"
}

# Before 12.8, ptxas scales a tensor map's stride wrongly, which no trial without a GPU can show.
assembles_tensor_maps() { printf '12.8\n%s\n' "$cuda_version" | sort --version-sort --check=quiet; }

nvidia_trial() {
    local card
    build_trial offload/trial/card.c -rdynamic || return
    for card in ${architectures//,/ }; do
        TRIAL_CARD=$card OMP_TARGET_OFFLOAD=default "$out/trial/program" || return
    done
}

# try_cuda FOLDER
try_cuda() {
    is_whole_cuda "$1" || return
    cuda_home=$1
    cuda_version=$(cuda_release "$1")
    local targets=$architectures bitcode=
    [ ! -e "$(runtime_folder)/libomptarget-nvptx-sm_90.bc" ] || bitcode=$(runtime_folder)
    if [[ ,$targets, == *,sm_90,* ]] && assembles_tensor_maps && { [ -z "$bitcode" ] || lend_runtime_to_sm_90a; }; then
        targets="${targets/sm_90/sm_90a} -DOFFBENCH_SM_90A"
        bitcode=${bitcode:+"\$(OUT)/runtime"} # for Make to expand
    fi
    set_clang_flags nvptx64-nvidia-cuda "$targets"
    flags+=" --cuda-path=${1/#$PWD\//} -Wno-unknown-cuda-version${bitcode:+ --libomptarget-nvptx-bc-path=$bitcode}"
    if [ "$bitcode" = "\$(OUT)/runtime" ]; then
        libraries+=" -L$bitcode -lsm_90a_runtime"
        device_link="-L$bitcode -lsm_90a_runtime $device_link"
    fi
    passes nvidia_trial && return
    objection="with CUDA $cuda_version ($1), $objection"
    return 1
}

try_clang() {
    local cuda
    if [ -n "${CUDA_HOME:-}" ]; then
        try_cuda "$CUDA_HOME" && return
        [ -z "${CUDA_HOME_IS_FIRM:-}" ] || return
        objections+=$'\n'"  $compiler: $objection"
    fi
    for cuda in $(tools/toolchains/get.sh --present "$pinned_cuda") \
        "$(dirname "$(dirname "$(command -v ptxas || echo /usr/bin/ptxas)")")" /usr/local/cuda /usr/local/cuda-1[2-9]* /usr/lib/cuda; do
        [ ! -e "$cuda/bin/ptxas" ] || ! try_cuda "$cuda" || return 0
    done
    objection=${objection:-"there is no CUDA with ptxas, nvlink and libdevice; load one, or set CUDA_HOME"}
    cuda=$(tools/toolchains/get.sh "$pinned_cuda") && try_cuda "$cuda"
}

# GCC needs no CUDA. It leaves PTX for the driver to compile, which also serves every later card.
try_gcc() {
    flags="-O3 $(cpu_flag portable) -fopenmp -foffload=nvptx-none -foffload-options=-march-map=${architectures%%,*}"
    flags+=" -foffload-options=-Wa,--no-verify -fcf-protection=none -fno-stack-protector"
    libraries="-foffload-options=-lm -foffload-options=-latomic"
    link_flags="$flags -no-pie${EXTRA_CFLAGS:+ $EXTRA_CFLAGS}" # its table of kernels is not position-independent
    passes plain_trial
}

try_nvidia() {
    objection=
    if is_clang; then try_clang; else try_gcc; fi
}

configure_nvidia() {
    local objection newest=${architectures##*sm_}
    pinned_cuda='cuda-12'
    [[ $architectures, =~ ^(sm_([6-9].|100|101|120),)+$ ]] || pinned_cuda='cuda-13'
    [ "$newest" -le 90 ] || pinned_llvm=llvm-21
    if [ -n "${CUDA_HOME_IS_FIRM:-}" ] && [ -n "${CUDA_HOME:-}" ]; then
        is_whole_cuda "$CUDA_HOME" || refuse "CUDA_HOME is refused: $objection"
        [[ $(cuda_release "$CUDA_HOME") != 1[3-9].* ]] || pinned_llvm=llvm-21
    fi
    choose_compiler try_nvidia "a compiler that can offload to $architectures"
}
