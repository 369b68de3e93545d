#!/usr/bin/env bash
# Builds LLVM's offload runtime with conda-forge's clang, and installs it where upstream LLVM would.
# Usage: build_runtime.sh PREFIX WORK    WORK holds LLVM's source.tar.xz
set -euo pipefail
prefix=$1
work=$2
# A site's modules must not leak into it.
unset CFLAGS CXXFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH
export PATH=$prefix/bin:$PATH
triple=$(clang -dumpmachine)
runtimes=$prefix/lib/$triple
CARDS='sm_60;sm_61;sm_70;sm_75;sm_80;sm_86;sm_89;sm_90;gfx90a;gfx942' # after 19, one library serves all

# The drivers are opened by their versioned names: the plain ones come only with development packages.
compile() {
    cmake -G Ninja -S "$work/source/offload" -B "$work/build" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_INSTALL_PREFIX="$prefix" -DLLVM_DIR="$prefix/lib/cmake/llvm" \
        -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DLLVM_INCLUDE_TESTS=OFF -DOFFLOAD_INCLUDE_TESTS=OFF \
        -DCMAKE_CXX_FLAGS='-w -DDYNAMIC_CUDA_PATH=\"libcuda.so.1\" -DDYNAMIC_HSA_PATH=\"libhsa-runtime64.so.1\"' \
        -DCMAKE_MODULE_PATH="$work/source/runtimes/cmake/Modules" -DLIBOMPTARGET_DEVICE_ARCHITECTURES="$CARDS"
    local targets
    mapfile -t targets < <(ninja -C "$work/build" -t targets all | grep -oE '^omptarget(\.(devicertl|nvptx|amdgpu))?:' | tr -d :)
    # A login node has many cores, and many users.
    ninja -C "$work/build" -j "$(($(nproc) < 8 ? $(nproc) : 8))" "${targets[@]}"
}

# As built, libomptarget needs all of LLVM, 170 MB, for a just-in-time compiler that ahead-of-time
# kernels never call. So it is linked again with only the parts that read device images. What is
# then undefined is that compiler's: its options' constructor does nothing, and the rest aborts.
link_small() {
    local library=$runtimes/libomptarget.so inputs archives symbol
    mapfile -t inputs < <(find "$work/build" -path '*/omptarget.dir/*.o' && find "$work/build" -name 'libomptarget.rtl.*.a')
    read -ra archives < <(llvm-config --link-static --libfiles irreader object frontendoffloading profiledata)
    link() {
        clang++ -shared -fuse-ld=lld -static-libstdc++ -static-libgcc -s -Wl,--gc-sections \
            "-Wl,--version-script=$(find "$work/source/offload" -path '*DeviceRTL*' -prune -o -path '*liboffload*' -prune -o -name exports -print)" \
            -Wl,-soname,libomptarget.so -Wl,-rpath,\$ORIGIN "${inputs[@]}" "${archives[@]}" "$@" \
            "$prefix"/lib/lib{z,ffi}.a "$runtimes/libomp.so" -ldl -lpthread -lrt -o "$library"
    }
    link
    llvm-nm --dynamic --undefined-only "$library" | awk '$1 == "U" && /llvm/ {print $2}' | while read -r symbol; do
        case $symbol in
            *RegisterCodeGenFlags*) echo "void $symbol(void) {}" ;;
            *) echo "void $symbol(void) { __builtin_trap(); }" ;;
        esac
    done | clang -fPIC -c -x c - -o "$work/no_jit.o"
    link "$work/no_jit.o" -Wl,-z,defs
}

install_device_runtime() {
    if [ -d "$work/build/nvptx64-nvidia-cuda" ]; then
        cp -R "$work/build"/{nvptx64-nvidia-cuda,amdgcn-amd-amdhsa} "$prefix/lib"
        cp "$work/build/libomptarget-nvptx.bc" "$prefix/lib/nvptx64-nvidia-cuda"
        cp "$work/build/libomptarget-amdgpu.bc" "$prefix/lib/amdgcn-amd-amdhsa"
    else
        cp "$work/build"/{DeviceRTL/libomptarget-*.bc,libomptarget.devicertl.a} "$runtimes"
    fi
}

mkdir -p "$work/source"
tar -C "$work/source" --strip-components=1 --wildcards --no-wildcards-match-slash \
    -xf "$work/source.tar.xz" '*/offload' '*/openmp' '*/cmake' '*/runtimes' '*/libc'
compile
mkdir -p "$runtimes"
cp -L "$prefix/lib/libomp.so" "$runtimes"
link_small
install_device_runtime
# With the sysroot named from the file's own place, the whole folder can be moved.
sed -i "s|$prefix|<CFGDIR>/..|g" "$prefix"/bin/*.cfg
# Only that build needed these, and they are a quarter of the folder.
rm -rf "$prefix"/lib/lib{LLVM,lld}*.a "$prefix"/bin/{cpack,ctest,c-index-test,llvm-exegesis*}
