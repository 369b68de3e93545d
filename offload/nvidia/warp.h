// What machine.h builds its primitives from, on NVIDIA's cards. All the lanes of a warp make each
// call together; where it takes `present`, those lanes do.
#pragma once

#define PTX_GENERATION __CUDA_ARCH__

typedef uint32_t LaneMask;

INLINE void team_barrier(int width) {
    __asm__ volatile("bar.sync 1, %0;" ::"r"(width) : "memory");
}

INLINE void warp_barrier(void) {
    __nvvm_bar_warp_sync(0xffffffffU);
}

INLINE unsigned team_thread(void) {
    return __nvvm_read_ptx_sreg_tid_x();
}

// In standard OpenMP, so that a kernel stays standard when it stamps its times. A double holds the
// time of day to a quarter of a microsecond.
INLINE int64_t clock_ns(void) {
    return (int64_t)(1e9 * omp_get_wtime());
}

INLINE double rsqrt_estimate(double x) {
    double estimate;
    __asm__("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
    return estimate;
}

// The value of lane `from`, taken modulo WARP.
INLINE int from_lane(int value, unsigned from) {
    return __nvvm_shfl_sync_idx_i32(0xffffffffU, value, from, 31);
}

// For both, anything comes where there is no such lane.
INLINE int from_lane_below(int value, int distance) {
    return __nvvm_shfl_sync_up_i32(0xffffffffU, value, distance, 0);
}

INLINE int from_lane_above(int value, int distance, LaneMask present) {
    return __nvvm_shfl_sync_down_i32(present, value, distance, 31);
}

// The lanes whose `bit` is zero if this lane's is, and otherwise those whose `bit` is not.
INLINE LaneMask lanes_that_agree(int bit) {
    LaneMask agreeing;
    __asm__ volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0;"
                     "  vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                     : "=r"(agreeing)
                     : "r"(bit));
    return agreeing;
}

INLINE int lane_count(LaneMask lanes) {
    return __builtin_popcount(lanes);
}

// A shuffle moves 32 bits.
INLINE int low_half(double value) {
    return __nvvm_d2i_lo(value);
}

INLINE int high_half(double value) {
    return __nvvm_d2i_hi(value);
}

INLINE double from_halves(int low, int high) {
    return __nvvm_lohi_i2d(low, high);
}
