#include "fingerprint.h"

#include <string.h>

#include "log.h"
#include "quiet_thread.h"

// Independent lanes hide the multiplier's latency, so this runs at the speed of one core's loads.
enum { LANES = 8, STRIPE = LANES * sizeof(uint64_t) };

// One core reads more slowly than PCIe carries, so a large range is shared among threads.
enum { PARTS = 8, LEAST_TO_SHARE = 4 << 20 };

typedef struct {
    const char *begin;
    size_t size;
    uint64_t result;
} Part;

// The product's high half is folded in, or a change of sign alone would move a single bit.
static uint64_t mix(uint64_t state, uint64_t word) {
    const unsigned __int128 product = (unsigned __int128)(state ^ word) * 0x9E3779B97F4A7C15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline void absorb(uint64_t lanes[LANES], const char *stripe) {
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++) {
        uint64_t word;
        memcpy(&word, stripe + lane * sizeof word, sizeof word);
        lanes[lane] = mix(lanes[lane], word);
    }
}

static void *read_part(void *argument) {
    Part *part = argument;
    uint64_t lanes[LANES] = {1, 2, 3, 4, 5, 6, 7, 8};
    const size_t whole = part->size / STRIPE * STRIPE;
    for (size_t offset = 0; offset < whole; offset += STRIPE)
        absorb(lanes, part->begin + offset);

    char tail[STRIPE] = {0};
    memcpy(tail, part->begin + whole, part->size - whole);
    absorb(lanes, tail);

    for (int lane = 0; lane < LANES; lane++)
        part->result = mix(part->result, lanes[lane]);
    return NULL;
}

uint64_t fingerprint(const void *bytes, size_t size) {
    const int count = size < LEAST_TO_SHARE ? 1 : PARTS;
    Part parts[PARTS];
    pthread_t threads[PARTS];
    bool started[PARTS];
    for (int p = count - 1; p >= 0; p--) {
        const size_t first = size * p / count, last = size * (p + 1) / count;
        parts[p] = (Part){(const char *)bytes + first, last - first};
        started[p] =
            p > 0 && !memory_is_limited() && start_quiet_thread(&threads[p], read_part, &parts[p]);
        if (!started[p])
            read_part(&parts[p]);
    }
    uint64_t all = 0;
    for (int p = 0; p < count; p++) {
        if (started[p])
            pthread_join(threads[p], NULL);
        all = mix(all, parts[p].result);
    }
    return all ? all : 1;
}
