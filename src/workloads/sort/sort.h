// sort: `keys` (n signed int32) into `sorted`, ascending.
#pragma once

#include "workload.h"

enum { KEYS, SORTED, SPARE, OFFSETS, PROGRESS }; // arrays

enum { ONE_TEAM_KEYS = 2048 }; // the most that `oddeven` holds

// The radix sort takes 8 bits a pass. A team takes a slice of the keys, a tile at a time.
// A GPU's tile is the largest that fits shared memory, since longer runs make fuller writes.
enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, PASSES = 32 / DIGIT_BITS };
enum { TILE = GPU_OR_CPU(8192, 16384), SLICE = 4 * TILE };

// Flipping the sign bit puts negative keys first.
INLINE uint32_t unsigned_order(int32_t key) {
    return (uint32_t)key ^ 0x80000000U;
}

// Flipped last, so that the compiler keeps no flipped copy of each key.
INLINE int digit_of(int32_t key, int shift) {
    return (int)((uint32_t)key >> shift & (DIGITS - 1)) ^
           (shift == 32 - DIGIT_BITS ? DIGITS / 2 : 0);
}

// A pass's keys come ordered by the digits below its own. So it keeps their order exactly if they
// then ascend by those and its own.
INLINE bool is_unstable(int32_t key, int32_t next_key, int shift) {
    const uint32_t mask = 0xffffffffU >> (32 - DIGIT_BITS - shift);
    return (unsigned_order(key) & mask) > (unsigned_order(next_key) & mask);
}

INLINE void swap_neighbours(int32_t *pair) {
    const int32_t first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

// team_prefix_sum for counts of keys, which may be over 2^31: in two parts that each fit an int.
INLINE int64_t wide_prefix_sum(int64_t count, TeamScratch *scratch) {
    const int64_t high = team_prefix_sum((int)(count >> 16), scratch);
    return (high << 16) + team_prefix_sum((int)(count & 0xffff), scratch);
}

// Where a team cannot have enough shared memory for onesweep.c, `tuned` is `radix`.
bool sort_onesweep_fits(void);

// The length of the scratch array PROGRESS.
int64_t sort_progress_words(int64_t n);

Kernel sort_naive, sort_oddeven, sort_counting, sort_radix, sort_onesweep;
