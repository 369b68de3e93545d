// New memory is filled with a pattern that no program would write, and that holds the site that
// made it. Any copy carries the pattern along, and any write removes it, even one by a library.
#pragma once

#include "sites.h"

// A signalling NaN as a double, and as two floats. Arithmetic changes it, so it spreads no further.
// Each half holds the site, so that a write to any one byte spoils it.
INLINE uint64_t unwritten_mark(SiteId origin) {
    return 0x7ff5a5c37fa55b9dULL ^ origin * 0x100000001ULL;
}

INLINE uint64_t *word_holding(const void *address) {
    return (uint64_t *)((const char *)address - (uintptr_t)address % sizeof(uint64_t));
}

// 0 if something has written to the eight bytes that hold this address.
INLINE SiteId unwritten_origin(const void *address) {
    const uint64_t word = *word_holding(address);
    const SiteId origin = (SiteId)(word ^ unwritten_mark(0));
    return word == unwritten_mark(origin) ? origin : 0;
}

// Makes those eight bytes 0, unless another thread has just written to them.
static inline bool remove_mark(const void *address, SiteId origin) {
    uint64_t mark = unwritten_mark(origin);
    return __atomic_compare_exchange_n(word_holding(address), &mark, 0, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

static inline void mark_unwritten(void *begin, size_t words, SiteId origin) {
    for (size_t w = 0; w < words; w++)
        ((uint64_t *)begin)[w] = unwritten_mark(origin);
}
