// Atomics in shared memory, beside machine.h's team_increment.
#pragma once

#include "workload.h"

// (*counter)++ for a counter of the team's. A CPU's team of one is spared the atomic.
INLINE int team_fetch_increment(int *counter) {
    int before;
#if GPU_OR_CPU(true, false)
#pragma omp atomic capture
#endif
    before = (*counter)++;
    return before;
}
