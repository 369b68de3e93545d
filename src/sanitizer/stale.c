#include "stale.h"

#include "log.h"
#include "unwritten.h"

enum { WORD = 8, STRETCH = 4096 };

Shadow **shadows;

// A part of a range that lies in one chunk.
typedef struct {
    const char *host;
    size_t bytes;
    Shadow *shadow;
    uint8_t *stale;
} Part;

static Part part_of(const char *host, const char *end, size_t most) {
    Shadow *shadow = host < end ? shadow_of(host) : NULL;
    const size_t left = end - host, room = most - (uintptr_t)host % most;
    return (Part){host, left < room ? left : room, shadow,
                  shadow ? &shadow->stale[(uintptr_t)host % CHUNK] : NULL};
}

// Over the parts, of at most `most` bytes, that have one of `bits`. The others are only read, so
// their shadow need take no memory.
#define FOR_STALE(part, first, count, most, bits)                               \
    for (Part part = part_of(first, (first) + (count), most); (part).bytes;     \
         (part) = part_of((part).host + (part).bytes, (first) + (count), most)) \
        if ((part).shadow && is_stale((part).shadow, (part).host, (part).bytes, bits))

static void clear(Part part, uint8_t bits) {
    for (size_t b = 0; b < part.bytes; b++)
        part.stale[b] &= ~bits;
}

static const char *on_device(const Block *block, const char *host) {
    return block->begin + (host - block->host);
}

static bool is_same(const char *a, const char *b, size_t bytes) {
    uint8_t differences = 0;
    for (size_t each = 0; each < bytes; each++)
        differences |= a[each] ^ b[each];
    return !differences;
}

static SiteId origin_of(Part part, uint8_t bit) {
    size_t b = 0;
    while (b < part.bytes - 1 && !(part.stale[b] & bit))
        b++;
    return part.shadow->origin[(uintptr_t)(part.host + b) % CHUNK / ORIGIN_BYTES];
}

// A device that holds these bytes and is not itself out of date.
static const Block *newer_copy(Part part) {
    for (int device = 0; device < MOST_DEVICES; device++) {
        const Block *block = block_with_twin(device, part.host, 1);
        if (block && !is_stale(part.shadow, part.host, part.bytes, bit_of(block)))
            return block;
    }
    return NULL;
}

static bool library_has_written(Part word) {
    return !is_same(word.host, &word.shadow->outdated[(uintptr_t)word.host % CHUNK], word.bytes);
}

void judge_host_read(const char *host, size_t bytes, const void *code) {
    FOR_STALE (word, host, bytes, WORD, HOST_BIT) {
        const Block *block = newer_copy(word);
        const bool is_right =
            library_has_written(word) ||
            (block && is_same(word.host, on_device(block, word.host), word.bytes));
        const SiteId origin = origin_of(word, HOST_BIT);
        if (!is_right)
            log_once((Event){"stale_host_read", block ? "mapped" : "unmapped",
                             site_of_code(code, 0), origin,
                             block ? block->clause : site(origin)->clause});
        clear(word, HOST_BIT);
    }
}

void judge_device_read(const Block *block, const char *address, size_t bytes, const void *code) {
    FOR_STALE (word, twin_of(block, address), bytes, WORD, bit_of(block)) {
        const bool was_lost = is_stale(word.shadow, word.host, word.bytes, HOST_BIT);
        if (was_lost || !is_same(word.host, on_device(block, word.host), word.bytes))
            log_once((Event){"stale_device_read", was_lost ? "unmapped" : "mapped",
                             site_of_code(code, 0), origin_of(word, bit_of(block)), block->clause});
        clear(word, bit_of(block));
    }
}

void stale_watch(const void *host, size_t bytes) {
    if (!shadows)
        shadows = reserve((1ULL << 47) / CHUNK * sizeof(Shadow *));
    const uintptr_t last = (uintptr_t)host + bytes - 1;
    for (uintptr_t chunk = (uintptr_t)host / CHUNK; chunk <= last / CHUNK; chunk++)
        if (!shadows[chunk])
            shadows[chunk] = reserve(sizeof(Shadow));
}

void stale_forget(const char *host, size_t bytes) {
    FOR_STALE (part, host, bytes, STRETCH, HOST_BIT | DEVICE_BITS)
        clear(part, HOST_BIT | DEVICE_BITS);
}

void stale_on_map(const Block *block) {
    const uint8_t bit = bit_of(block), handed_on = block->was_uploaded ? bit : 0;
    stale_watch(block->host, block->bytes);
    FOR_STALE (part, block->host, block->bytes, STRETCH, HOST_BIT)
        FOR_STALE (word, part.host, part.bytes, WORD, HOST_BIT)
            if (library_has_written(word))
                clear(word, HOST_BIT);
    FOR_STALE (part, block->host, block->bytes, STRETCH, HOST_BIT | bit)
        for (size_t b = 0; b < part.bytes; b++)
            part.stale[b] = (part.stale[b] & ~bit) | (part.stale[b] & HOST_BIT ? handed_on : 0);
}

// A kernel that wrote what the host already had has lost nothing.
void stale_on_unmap(const Block *block) {
    FOR_STALE (part, block->host, block->bytes, STRETCH, HOST_BIT)
        FOR_STALE (word, part.host, part.bytes, WORD, HOST_BIT)
            if (is_same(word.host, on_device(block, word.host), word.bytes) &&
                site(origin_of(word, HOST_BIT))->is_on_device)
                clear(word, HOST_BIT);
}

void stale_on_upload(const Block *block, const char *address, size_t bytes) {
    FOR_STALE (part, twin_of(block, address), bytes, STRETCH, HOST_BIT | bit_of(block))
        clear(part, HOST_BIT | bit_of(block));
}

static void overwrite_newer_values(const Block *block, Part part) {
    FOR_STALE (word, part.host, part.bytes, WORD, bit_of(block)) {
        const char *old = on_device(block, word.host);
        if (is_same(word.host, old, word.bytes) || unwritten_origin(old))
            continue;
        memcpy(&word.shadow->outdated[(uintptr_t)word.host % CHUNK], old, word.bytes);
        for (size_t b = 0; b < word.bytes; b++)
            word.stale[b] |= word.stale[b] & bit_of(block) ? HOST_BIT : 0;
    }
}

void stale_on_download(const Block *block, const char *address, size_t bytes, bool is_asked_for) {
    const uint8_t bit = bit_of(block), others = DEVICE_BITS & ~bit;
    FOR_STALE (part, twin_of(block, address), bytes, STRETCH, HOST_BIT | bit) {
        for (size_t b = 0; b < part.bytes; b++)
            part.stale[b] =
                part.stale[b] & HOST_BIT ? others | (part.stale[b] & bit) : part.stale[b];
        if (!is_stale(part.shadow, part.host, part.bytes, bit))
            continue;
        if (!is_asked_for)
            overwrite_newer_values(block, part);
        clear(part, bit);
    }
}

void stale_on_overwrite(const Block *block, const char *address, size_t bytes) {
    FOR_STALE (part, twin_of(block, address), bytes, STRETCH, bit_of(block))
        clear(part, bit_of(block));
}
