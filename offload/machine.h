// The machine primitives for GPUs. A team is CUDA's block, and what is declared between `teams` and
// `parallel` lies in its shared memory. host/machine.h has the same names for CPUs. Inline PTX
// lives only in this folder, each piece beside a plain twin that the emulated build and
// other GPUs use. All threads of a team must reach a team_ or warp_ function that takes scratch.
#pragma once

#include <omp.h>
#include <stdint.h>
#include <time.h>

#include "arithmetic.h"

// Chooses a tuning constant, such as the elements that one thread holds.
#define GPU_OR_CPU(on_gpu, on_cpu) (on_gpu)

// The thread_limit for a kernel that shapes its own teams. On a CPU it is 1.
#define TEAM_WIDTH(threads) (threads)

// A loop over independent elements of one thread: registers here, vector lanes on a CPU.
#define SIMD_FOR UNROLLED_FOR

// A loop over an array that is registers here, but too long to unroll on a CPU.
#define REGISTER_FOR UNROLLED_FOR

// A loop over so few elements that they stay in registers on a CPU too, as vector lanes.
#define LANE_FOR UNROLLED_FOR

#define VECTOR_BYTES 16

enum { WARP = 32, WIDEST_TEAM = 1024 };

#include "vectors.h"

#if defined(__NVPTX__) && __CUDA_ARCH__ >= 700
#define PTX_GENERATION __CUDA_ARCH__
#else
#define PTX_GENERATION 0
#endif

// Declare one between `teams` and `parallel`, where it lands in shared memory.
typedef union {
    double reals[PTX_GENERATION ? WIDEST_TEAM / WARP : WIDEST_TEAM];
    int integers[PTX_GENERATION ? WIDEST_TEAM / WARP : WIDEST_TEAM];
} TeamScratch;

// A clause that caps each thread's registers, which raises occupancy: a team
// that wide could have no more of its 65536. It works only when thread_limit is not a constant.
#if defined(__NVPTX__)
#define REGISTERS_AT_MOST(count) \
    ompx_attribute(__attribute__((launch_bounds(65536 / (count) / 32 * 32))))
#else
#define REGISTERS_AT_MOST(count)
#endif

// `omp barrier` for a team of whole warps, without the runtime's checks of its own state.
INLINE void team_barrier(int width) {
#if PTX_GENERATION
    __asm__ volatile("bar.sync 1, %0;" ::"r"(width) : "memory");
#else
#pragma omp barrier
#endif
}

// Orders the accesses of a whole warp's lanes, which current GPUs may run out of step.
INLINE void warp_barrier(void) {
#if PTX_GENERATION
    __nvvm_bar_warp_sync(0xffffffffU);
#else
#pragma omp barrier
#endif
}

// omp_get_thread_num(), in a form that the compiler knows does not change at a barrier.
INLINE unsigned team_thread(void) {
#if defined(__NVPTX__)
    return __nvvm_read_ptx_sreg_tid_x();
#else
    return omp_get_thread_num();
#endif
}

// The device's own clock.
INLINE int64_t clock_ns(void) {
#if defined(__NVPTX__)
    int64_t now;
    __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
#endif
}

// 1/sqrt(x) to about 20 bits, for a positive, normal x.
INLINE double rsqrt_estimate(double x) {
#if PTX_GENERATION
    double estimate;
    __asm__("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
    return estimate;
#else
    return plain_rsqrt_estimate(x);
#endif
}

// The sum of every thread's value, in thread 0, for a team of any width.
INLINE double team_sum(double value, TeamScratch *scratch) {
    const int thread = omp_get_thread_num(), width = omp_get_num_threads();
#if PTX_GENERATION
    const int lane = thread % WARP;
    const int lanes = (int)smaller(WARP, width - thread + lane); // the last warp may be short
    const unsigned present = 0xffffffffU >> (WARP - lanes);
    UNROLLED_FOR (int distance = WARP / 2; distance > 0; distance /= 2) {
        const int low = __nvvm_shfl_sync_down_i32(present, __nvvm_d2i_lo(value), distance, 31);
        const int high = __nvvm_shfl_sync_down_i32(present, __nvvm_d2i_hi(value), distance, 31);
        value += lane + distance < lanes ? __nvvm_lohi_i2d(low, high) : 0;
    }
    if (lane == 0)
        scratch->reals[thread / WARP] = value;
    const int entries = (width + WARP - 1) / WARP;
#else
    scratch->reals[thread] = value;
    const int entries = width;
#endif
#pragma omp barrier
#pragma GCC unroll 1
    for (int entry = 1; thread == 0 && entry < entries; entry++)
        value += scratch->reals[entry];
#pragma omp barrier
    return value;
}

// The sum of the values of all threads before this one, for a team of whole warps.
INLINE int team_prefix_sum(int value, TeamScratch *scratch) {
    const int thread = (int)team_thread();
#if PTX_GENERATION
    int through_here = value;
    UNROLLED_FOR (int distance = 1; distance < WARP; distance *= 2) {
        const int below = __nvvm_shfl_sync_up_i32(0xffffffffU, through_here, distance, 0);
        through_here += thread % WARP >= distance ? below : 0;
    }
    if (thread % WARP == WARP - 1)
        scratch->integers[thread / WARP] = through_here;
    int before = through_here - value;
    const int entries_before = thread / WARP;
#else
    scratch->integers[thread] = value;
    int before = 0;
    const int entries_before = thread;
#endif
#pragma omp barrier
#pragma GCC unroll 1
    for (int entry = 0; entry < entries_before; entry++)
        before += scratch->integers[entry];
#pragma omp barrier
    return before;
}

// counters[digit]++ for each lane of a whole warp, as if in lane order. The digit has 8 bits, and
// each warp has its own counters.
INLINE int warp_claim(int *counters, int digit, TeamScratch *scratch) {
    const int lane = (int)(team_thread() % WARP);
#if PTX_GENERATION
    unsigned same = 0xffffffffU; // the lanes that hold this digit, found a bit at a time
    UNROLLED_FOR (int bit = 0; bit < 8; bit++) {
        unsigned agreeing;
        __asm__ volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0;"
                         "  vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                         : "=r"(agreeing)
                         : "r"(digit & 1 << bit));
        same &= agreeing;
    }
    const int ticket = counters[digit] + __builtin_popcount(same & ((1U << lane) - 1));
    warp_barrier();
    if (same >> lane == 1)
        counters[digit] = ticket + 1;
    warp_barrier();
#else
    int *digits = scratch->integers + omp_get_thread_num() - lane;
    digits[lane] = digit;
#pragma omp barrier
    int ticket = counters[digit];
    int last = lane;
    for (int other = 0; other < WARP; other++) {
        ticket += other < lane && digits[other] == digit;
        last = digits[other] == digit ? other : last;
    }
#pragma omp barrier
    if (lane == last)
        counters[digit] = ticket + 1;
#endif
    return ticket;
}

// Adds one to a counter in shared memory. A CPU's team of one is spared the atomic.
INLINE void team_increment(int *counter) {
#pragma omp atomic
    ++*counter;
}

// An asynchronous copy asks twice as much of the L2 cache unless its target starts on a line of
// 128 bytes, and OpenMP aligns shared memory to 16. So declare COPY_SLACK vectors more, and use
// this.
enum { COPY_SLACK = 128 / VECTOR_BYTES };

INLINE void *aligned_for_copies(RawVector *shared) {
    return shared + (-(uintptr_t)shared % 128) / VECTOR_BYTES;
}

// Asynchronous copies (cp.async) into shared memory, which bypass the registers. copy_commit closes
// a batch; COPY_WAIT(k) returns when at most k of this thread's batches are unfinished.
#if PTX_GENERATION >= 800
INLINE void copy_begin(RawVector *shared, const RawVector *global) {
    const unsigned address = (uintptr_t)(__attribute__((address_space(3))) RawVector *)shared;
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global)
                     : "memory");
}

INLINE void copy_commit(void) {
    __asm__ volatile("cp.async.commit_group;" ::: "memory");
}

#define COPY_WAIT(batches_left) \
    __asm__ volatile("cp.async.wait_group %0;" ::"n"(batches_left) : "memory")
#else
INLINE void copy_begin(RawVector *shared, const RawVector *global) {
    *shared = *global;
}

INLINE void copy_commit(void) {
}

#define COPY_WAIT(batches_left) ((void)0)
#endif
