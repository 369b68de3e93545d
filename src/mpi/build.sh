#!/usr/bin/env bash
# Makes BUILD/mpi/liboffbench-mpi.so and, beside it, an mpiexec that starts the same MPI.
# Usage: build.sh BUILD    from the project's root; reads MPICC and INSTALL_PACKAGES
set -euo pipefail
tools/folder.sh make "$1/mpi"
out=$(realpath "$1/mpi")

refuse() {
    echo "make mpi: $*" >&2
    exit 2
}

if mpicc=$(command -v "${MPICC:-mpicc}"); then
    launcher=$(command -v "${mpicc%/*}/mpiexec" mpiexec | head -n 1 || true)
    settings=
elif [ -n "${MPICC:-}" ]; then
    refuse "MPICC is $MPICC, and there is no such command"
else
    mpich=$(tools/toolchains/get.sh mpich) || refuse "there is no mpicc; load an MPI module, or set MPICC"
    mpicc=$mpich/bin/mpicc
    # Its usual launcher listens on every network interface. This one stays on the machine.
    launcher=$mpich/bin/mpiexec.gforker
    settings=UCX_TLS=self,sm
    MPICH_CC=$(sed -n 's/^COMPILER *:\?= *//p' "$1/host/config.mk")
    export MPICH_CC
fi

"$mpicc" -O2 -std=gnu11 -Isrc -fPIC -shared src/mpi/calls.c -o "$out/draft.so" ||
    refuse "$mpicc cannot build a shared library; set MPICC to one that can"
mv "$out/draft.so" "$out/liboffbench-mpi.so"
rm -f "$out/mpiexec"
if [ -n "$launcher" ]; then
    printf '#!/usr/bin/env bash\n%s exec %q "$@"\n' "$settings" "$launcher" >"$out/mpiexec"
    chmod +x "$out/mpiexec"
fi
echo "Built $1/mpi with $mpicc. Start ranks with ${launcher:+$1/mpi/mpiexec or }srun." >&2
