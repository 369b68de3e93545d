// Which copies of each byte are out of date. All copies share one shadow, at the host's address.
#pragma once

#include <string.h>

#include "blocks.h"

enum { CHUNK = 1 << 20, ORIGIN_BYTES = 4 };

// A bit for the host's copy, and one for each device's.
enum { HOST_BIT = 1, DEVICE_BITS = 0xfe };

typedef struct {
    uint8_t stale[CHUNK];
    SiteId origin[CHUNK / ORIGIN_BYTES]; // the newest write
    // What the host held when it became stale. If that has changed, a library has written there.
    char outdated[CHUNK];
} Shadow;

extern Shadow **shadows;

// NULL where nothing was ever mapped.
INLINE Shadow *shadow_of(const void *host) {
    const uint64_t chunk = (uintptr_t)host / CHUNK;
    return shadows && chunk < (1ULL << 47) / CHUNK ? shadows[chunk] : NULL;
}

INLINE uint8_t bit_of(const Block *block) {
    return 2 << block->device;
}

// These five take bytes that lie in one chunk. They are inlined, to be a few instructions each.

INLINE bool is_stale(const Shadow *shadow, const char *host, size_t bytes, uint8_t bit) {
    const uint8_t *stale = &shadow->stale[(uintptr_t)host % CHUNK];
    uint64_t any = 0;
    if (bytes <= sizeof any)
        memcpy(&any, stale, bytes);
    else
        for (size_t b = 0; b < bytes; b++)
            any |= stale[b];
    return any & bit * 0x0101010101010101ULL;
}

INLINE void set_origin(Shadow *shadow, size_t first, size_t bytes, SiteId origin) {
    for (size_t b = 0; b < bytes; b += ORIGIN_BYTES)
        shadow->origin[(first + b) / ORIGIN_BYTES] = origin;
}

INLINE void host_wrote(Shadow *shadow, const char *host, size_t bytes, SiteId origin) {
    memset(&shadow->stale[(uintptr_t)host % CHUNK], DEVICE_BITS, bytes);
    set_origin(shadow, (uintptr_t)host % CHUNK, bytes, origin);
}

// Another device's copy is left as it is, since each may well have a scratch array of its own.
INLINE void device_wrote(Shadow *shadow, const char *host, size_t bytes, uint8_t bit,
                         SiteId origin) {
    const size_t first = (uintptr_t)host % CHUNK;
    memcpy(&shadow->outdated[first], host, bytes);
    for (size_t b = 0; b < bytes; b++)
        shadow->stale[first + b] = (shadow->stale[first + b] & ~bit) | HOST_BIT;
    set_origin(shadow, first, bytes, origin);
}

// How many of these bytes lie in the first one's chunk.
INLINE size_t in_chunk(const char *host, size_t bytes) {
    const size_t room = CHUNK - (uintptr_t)host % CHUNK;
    return bytes < room ? bytes : room;
}

// For a read of which is_stale is true. They report it, unless the newer value is the same.
void judge_host_read(const char *host, size_t bytes, const void *code);
void judge_device_read(const Block *block, const char *address, size_t bytes, const void *code);

// From now on the host's writes there are noted.
void stale_watch(const void *host, size_t bytes);

// The host has freed this memory.
void stale_forget(const char *host, size_t bytes);

void stale_on_map(const Block *block);
void stale_on_unmap(const Block *block);

// Before a copy of part of a block. One that the program asks for, as by `target update`, makes its
// source's value the right one. One at the end of a mapping hands on a stale value as stale.
void stale_on_upload(const Block *block, const char *address, size_t bytes);
void stale_on_download(const Block *block, const char *address, size_t bytes, bool is_asked_for);

// Before a copy to the device from somewhere other than the twin.
void stale_on_overwrite(const Block *block, const char *address, size_t bytes);
