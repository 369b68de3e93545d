// Hopper's thread block clusters: teams that run at the same time on neighbouring multiprocessors.
// One read of the L2 cache can be multicast into the shared memory of them all, which saves
// bandwidth and power. hardware.h's launch_in_clusters asks for them. Anywhere else a team is a
// cluster of one, so a kernel must serve that too.
#pragma once

#include "tma.h"

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)

INLINE int cluster_size(void) {
    return __nvvm_read_ptx_sreg_cluster_nctarank();
}

// The teams of a cluster have consecutive numbers.
INLINE int cluster_rank(void) {
    return __nvvm_read_ptx_sreg_cluster_ctarank();
}

// For all threads of all its teams, each of which is `width` wide.
INLINE void cluster_barrier(int width) {
    __asm__ volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// A warp's mbarrier_arrive, at this barrier's counterpart in each team. `wanted` takes the place of
// a branch, which would make the assembler wait for any wgmma in flight.
//
// This arrival and mbarrier_wait keep the default scope, `.cta`, which by the PTX manual orders no
// ordinary access with another team. So it may only say that finished reads have freed a place, as
// CUTLASS's ClusterBarrier does with the same instructions. With the scope `.cluster` on both, int8
// matmul took half as long again on an H200.
INLINE void cluster_arrive(MBarrier *barrier, bool wanted) {
    const int lane = (int)(team_thread() % MMA_WARP);
    warp_barrier();
    __asm__ volatile("{ .reg .pred wanted; .reg .b32 there; setp.lt.s32 wanted, %1, %2;"
                     "  @wanted mapa.shared::cluster.u32 there, %0, %1;"
                     "  @wanted mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(
                         shared_address(barrier)),
                     "r"(lane), "r"(wanted * cluster_size())
                     : "memory");
}

// The tma_load of a box that every team wants. Each fetches an equal share of the rows for all, so
// its map is made for that many. Their consumers must all be done with the box's place.
INLINE void tma_multicast(int8_t *box, const TensorMap *map, int top, int left, int box_rows,
                          MBarrier *barrier) {
    const int first = cluster_rank() * (box_rows / cluster_size());
    const uint16_t everyone = (1 << cluster_size()) - 1;
    __asm__ volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%2], [%3, {%4, %5}], [%0], %6;" ::"r"(shared_address(barrier)),
        "r"(box_rows * BOX_WIDTH), "r"(shared_address(box + first * BOX_WIDTH)), "l"(map),
        "r"(left), "r"(top + first), "h"(everyone)
        : "memory");
}

#else

INLINE int cluster_size(void) {
    return 1;
}

INLINE int cluster_rank(void) {
    return 0;
}

INLINE void cluster_barrier(int width) {
    team_barrier(width);
}

INLINE void cluster_arrive(MBarrier *barrier, bool wanted) {
    if (wanted)
        mbarrier_arrive(barrier);
}

INLINE void tma_multicast(int8_t *box, const TensorMap *map, int top, int left, int box_rows,
                          MBarrier *barrier) {
    tma_load(box, map, top, left, box_rows, barrier);
}

#endif
