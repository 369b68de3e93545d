#include "damage.h"

#include <stdio.h>
#include <string.h>

#include "base/device.h"
#include "digest.h"

static bool is_constant(const Array *array) {
    return array->role == INPUT || array->role == TABLE;
}

void damage_hash_constants(Storage *storage) {
    for (int a = 0; !storage->has_digests && a < storage->count; a++)
        if (is_constant(&storage->arrays.at[a]))
            storage->digests[a] = digest_on_host(storage->host[a], storage_bytes(storage, a));
    storage->has_digests = true;
}

void damage_guard_device(Storage *storage) {
    static char zone[GUARD_BYTES];
    memset(zone, GUARD_FILLING, sizeof zone);
    storage->guarded = true;
    for (int b = 0; b < storage->count; b++)
        if (storage_on_device(storage, b)) {
            const Block *block = &storage->blocks[b];
            device_upload(block->data, -GUARD_BYTES, zone, sizeof zone);
            device_upload(block->data, (ptrdiff_t)block->bytes, zone, sizeof zone);
        }
}

static void note(Storage *storage, int a, const char *what) {
    if (!storage->damage[0])
        snprintf(storage->damage, sizeof storage->damage, "%s %s", storage->arrays.at[a].name,
                 what);
}

// A block is named after the array that it held last, which swap_arrays may have changed.
static void judge_guards(Storage *storage, int b, const char *before, const char *after) {
    int named = b;
    for (int a = 0; a < storage->count; a++)
        named = (size_t)((char *)storage->place[a] - storage->blocks[b].data) <=
                        storage->blocks[b].bytes
                    ? a
                    : named;
    if (!guard_is_whole(before))
        note(storage, named, "is written before its start");
    if (!guard_is_whole(after))
        note(storage, named, "is written past its end");
}

static void judge_constants(Storage *storage, void *const *arrays,
                            uint64_t (*digest)(const void *, size_t)) {
    for (int a = 0; storage->has_digests && a < storage->count; a++)
        if (is_constant(&storage->arrays.at[a]) &&
            digest(arrays[a], storage_bytes(storage, a)) != storage->digests[a])
            note(storage, a, "is changed by the run, though it is only to be read");
}

void damage_search_host(Storage *storage) {
    for (int b = 0; b < storage->count; b++) {
        const Block *block = &storage->blocks[b];
        if (block->has_memory)
            judge_guards(storage, b, block->data - GUARD_BYTES, block->data + block->bytes);
    }
    judge_constants(storage, storage->host, digest_on_host);
}

void damage_search_device(Storage *storage) {
    static char before[GUARD_BYTES], after[GUARD_BYTES];
    for (int b = 0; b < storage->count; b++)
        if (storage_on_device(storage, b) && storage->guarded) {
            const Block *block = &storage->blocks[b];
            device_download(before, block->data, -GUARD_BYTES, sizeof before);
            device_download(after, block->data, (ptrdiff_t)block->bytes, sizeof after);
            judge_guards(storage, b, before, after);
        }
    if (storage->leaves_host && storage->mapped)
        judge_constants(storage, storage->place, digest_on_device);
}
