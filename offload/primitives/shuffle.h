// Warp shuffles: the lanes of a warp read each other's registers, with no trip through memory.
// For a team that is one warp, all of whose threads make the call.
#pragma once

#include "workload.h"

// Replaces each of `count` values with that of lane `from`, taken modulo WARP.
INLINE void warp_shuffle(double *values, int count, unsigned from, TeamScratch *scratch) {
#if PTX_GENERATION
    UNROLLED_FOR (int v = 0; v < count; v++) {
        const int low = __nvvm_shfl_sync_idx_i32(0xffffffffU, __nvvm_d2i_lo(values[v]), from, 31);
        const int high = __nvvm_shfl_sync_idx_i32(0xffffffffU, __nvvm_d2i_hi(values[v]), from, 31);
        values[v] = __nvvm_lohi_i2d(low, high);
    }
#elif GPU_OR_CPU(true, false)
    for (int v = 0; v < count; v++)
        scratch->reals[v * WARP + team_thread()] = values[v];
    warp_barrier();
    for (int v = 0; v < count; v++)
        values[v] = scratch->reals[v * WARP + from % WARP];
    warp_barrier();
#endif
}

// `up` comes from the lane below and `down` from the lane above. At the warp's ends, anything does.
INLINE void warp_shuffle_neighbours(double *up, double *down, TeamScratch *scratch) {
#if PTX_GENERATION
    *up = __nvvm_lohi_i2d(__nvvm_shfl_sync_up_i32(0xffffffffU, __nvvm_d2i_lo(*up), 1, 0),
                          __nvvm_shfl_sync_up_i32(0xffffffffU, __nvvm_d2i_hi(*up), 1, 0));
    *down = __nvvm_lohi_i2d(__nvvm_shfl_sync_down_i32(0xffffffffU, __nvvm_d2i_lo(*down), 1, 31),
                            __nvvm_shfl_sync_down_i32(0xffffffffU, __nvvm_d2i_hi(*down), 1, 31));
#elif GPU_OR_CPU(true, false)
    double *ups = scratch->reals, *downs = scratch->reals + WARP;
    ups[(team_thread() + 1) % WARP] = *up;
    downs[(team_thread() - 1) % WARP] = *down;
    warp_barrier();
    *up = ups[team_thread()];
    *down = downs[team_thread()];
    warp_barrier();
#endif
}
