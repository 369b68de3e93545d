// The machine primitives for GPUs. A team is CUDA's block, and what is declared between `teams` and
// `parallel` lies in its shared memory. host/machine.h has the same names for CPUs. Inline PTX
// lives only under this folder, each piece with a plain twin that the emulated build and
// other GPUs use. All threads of a team must reach a team_ or warp_ function that takes scratch.
#pragma once

#include <omp.h>
#include <stdbool.h>
#include <stdint.h>

#include "arithmetic.h"

// Chooses a constant, such as the elements that one thread holds, or a whole code path.
#define GPU_OR_CPU(on_gpu, on_cpu) (on_gpu)

// The thread_limit for a kernel that shapes its own teams. On a CPU it is 1.
#define TEAM_WIDTH(threads) (threads)

// GCC runs each OpenMP thread on a whole warp, so its teams have at most 32. Saying so drops the
// kernels that need more, which the driver would take a minute to compile.
#if defined(__clang__)
#define COULD_BE_GRANTED(threads) true
#else
#define COULD_BE_GRANTED(threads) ((threads) <= WIDEST_TEAM / WARP)
#endif

// A loop over independent elements of one thread: registers here, vector lanes on a CPU.
#define SIMD_FOR UNROLLED_FOR

// A loop over an array that is registers here, but too long to unroll on a CPU. GCC's unrolled
// form would only lengthen the program's first start.
#if defined(__clang__)
#define REGISTER_FOR UNROLLED_FOR
#else
#define REGISTER_FOR for
#endif

// A loop over so few elements that they stay in registers on a CPU too, as vector lanes.
#define LANE_FOR UNROLLED_FOR

#define VECTOR_BYTES 16

// The build sets 64 for AMD's cards. The tensor cores' layouts are for 32 lanes on any machine.
#ifndef OFFBENCH_WARP
#define OFFBENCH_WARP 32
#endif

enum { WARP = OFFBENCH_WARP, MMA_WARP = 32, WIDEST_TEAM = 1024 };

#include "vectors.h"

// Each of these has:
//   team_barrier(width)  `omp barrier` for a team of whole warps, without the runtime's checks
//   warp_barrier()       orders the accesses of a whole warp's lanes, which may run out of step
//   team_thread()        omp_get_thread_num(), which the compiler knows not to change at a barrier
//   clock_ns()           the device's own clock
//   rsqrt_estimate(x)    1/sqrt(x) to about 20 bits, for a positive, normal x
// A vendor's also lets lanes read each other's registers.
#if defined(__NVPTX__)
#include "nvidia/warp.h"
#define HAS_SHUFFLES 1
#elif defined(__AMDGCN__)
#include "amd/warp.h"
#define HAS_SHUFFLES 1
#else
#include "plain_warp.h"
#define HAS_SHUFFLES 0
#endif

#ifndef PTX_GENERATION
#define PTX_GENERATION 0
#endif

// Declare one between `teams` and `parallel`, where it lands in shared memory.
typedef union {
    double reals[HAS_SHUFFLES ? WIDEST_TEAM / WARP : WIDEST_TEAM];
    int integers[HAS_SHUFFLES ? WIDEST_TEAM / WARP : WIDEST_TEAM];
} TeamScratch;

// A clause that caps each thread's registers, which raises occupancy: a team
// that wide could have no more of its 65536. It works only when thread_limit is not a constant.
#if defined(__NVPTX__)
#define REGISTERS_AT_MOST(count) \
    ompx_attribute(__attribute__((launch_bounds(65536 / (count) / 32 * 32))))
#else
#define REGISTERS_AT_MOST(count)
#endif

// The sum of every thread's value, in thread 0, for a team of any width.
INLINE double team_sum(double value, TeamScratch *scratch) {
    const int thread = omp_get_thread_num(), width = omp_get_num_threads();
#if HAS_SHUFFLES
    const int lane = thread % WARP;
    const int lanes = (int)smaller(WARP, width - thread + lane); // the last warp may be short
    const LaneMask present = ~(LaneMask)0 >> (WARP - lanes);
    UNROLLED_FOR (int distance = WARP / 2; distance > 0; distance /= 2) {
        const int low = from_lane_above(low_half(value), distance, present);
        const int high = from_lane_above(high_half(value), distance, present);
        value += lane + distance < lanes ? from_halves(low, high) : 0;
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
#if HAS_SHUFFLES
    int through_here = value;
    UNROLLED_FOR (int distance = 1; distance < WARP; distance *= 2) {
        const int below = from_lane_below(through_here, distance);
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
#if HAS_SHUFFLES
    LaneMask same = ~(LaneMask)0; // the lanes that hold this digit, found a bit at a time
    UNROLLED_FOR (int bit = 0; bit < 8; bit++)
        same &= lanes_that_agree(digit & 1 << bit);
    const int ticket = counters[digit] + lane_count(same & (((LaneMask)1 << lane) - 1));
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
