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

INLINE int digit_of(int32_t key, int shift) {
    return (int)((unsigned_order(key) >> shift) % DIGITS);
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

Kernel sort_naive, sort_oddeven, sort_radix, sort_onesweep;
