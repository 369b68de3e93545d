// Host memory for one array, between two guard zones that show a write just outside it.
//
//   read-only | guard zone | the array, from the start of a page | guard zone | read-only
//
// A write that runs on past a guard zone faults before it reaches any other array.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/device.h"

enum { GUARD_FILLING = 0xa5 };

typedef struct {
    char *data;
    size_t bytes;
    char *mapping;
    size_t mapping_bytes;
    bool has_memory;
} Block;

// Both are false when the system refuses. A reserved block is an address with no memory behind it,
// by which an array on the device can be known.
bool block_allocate(Block *block, size_t bytes);
bool block_reserve(Block *block, size_t bytes);
void block_free(Block *block);

// Whether a guard zone, or a copy of one, is as it was made.
bool guard_is_whole(const char *zone);

// These also place each page near the core that will use it.
void parallel_set(void *to, unsigned char value, size_t bytes);
void parallel_copy(void *to, const void *from, size_t bytes);
