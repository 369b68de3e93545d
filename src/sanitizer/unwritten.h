// New memory is filled with a pattern that no program would write, and that holds the site that
// made it. Any copy carries the pattern along, and any write removes it, even one by a library.
#pragma once

#include "sites.h"

// A signalling NaN as a double, and as two floats. Arithmetic changes it, so it spreads no further.
#define UNWRITTEN 0x7ff5a5c37fa50000ULL

INLINE uint64_t *word_holding(const void *address) {
    return (uint64_t *)((const char *)address - (uintptr_t)address % sizeof(uint64_t));
}

// 0 if something has written to the eight bytes that hold this address.
INLINE SiteId unwritten_origin(const void *address) {
    const uint64_t word = *word_holding(address);
    return word >> 16 == UNWRITTEN >> 16 ? (SiteId)word : 0;
}

static inline void mark_unwritten(void *begin, size_t words, SiteId origin) {
    for (size_t w = 0; w < words; w++)
        ((uint64_t *)begin)[w] = UNWRITTEN | origin;
}
