// sort: `keys` (n signed int32) into `sorted`, ascending.
#pragma once

#include "workload.h"

enum { KEYS, SORTED, SPARE, OFFSETS }; // arrays

enum { ONE_TEAM_KEYS = 2048 }; // the most that `oddeven` holds

// The radix sort takes 8 bits a pass. A team takes a slice of the keys, a tile at a time.
// A GPU's tile is the largest that fits shared memory, since longer runs make fuller writes.
enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, PASSES = 32 / DIGIT_BITS };
enum { TILE = GPU_OR_CPU(8192, 16384), SLICE = 4 * TILE };

Kernel sort_naive, sort_oddeven, sort_radix;
