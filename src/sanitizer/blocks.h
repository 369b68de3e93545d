// The emulated devices' memory. Each allocation lies alone in the middle of a much larger slot, so
// an access beyond it does no harm, and arithmetic on an address finds its block.
#pragma once

#include "sites.h"

typedef struct Block {
    char *begin;
    size_t bytes;
    char *host; // its twin, or NULL: for omp_target_alloc, or a firstprivate array
    int device;
    SiteId clause; // or the call that allocated it
    bool is_live;
    bool is_private; // to one launch
    bool is_new;     // its construct is still mapping, and its twin is not yet known for sure
    bool was_uploaded;
    struct Block *next; // of the free ones, the new ones, or the `declare target` variables
} Block;

// A class holds slots of one size, each class twice the size of the last.
enum { SMALLEST_SLOT_BITS = 12, CLASS_BITS = 36, CLASSES = CLASS_BITS - SMALLEST_SLOT_BITS + 1 };

extern char *arena;
extern size_t arena_bytes;
extern Block *slots[CLASSES];

// The block of the slot that holds this address, or NULL outside the arena.
INLINE Block *block_near(const void *address) {
    const uint64_t offset = (uintptr_t)address - (uintptr_t)arena;
    if (offset >= arena_bytes)
        return NULL;
    const int class = (int)(offset >> CLASS_BITS);
    return &slots[class][offset % (1ULL << CLASS_BITS) >> (SMALLEST_SLOT_BITS + class)];
}

INLINE char *twin_of(const Block *block, const char *address) {
    return block->host + (address - block->begin);
}

// NULL if there is no room.
Block *block_allocate(size_t bytes);
void block_free(Block *block);

// A `declare target` variable lies in the device's code, outside the arena.
void block_add_variable(Block variable);
Block *variable_blocks(void);

// In the arena, or a variable. NULL for any other address.
Block *block_at(const void *address);

// Keeps track of the blocks that have a twin, by that twin's address.
void twin_add(Block *block);
void twin_remove(Block *block);
Block *block_with_twin(int device, const void *host, size_t bytes);

// By this thread, whose calls of free then come from that tree.
extern _Thread_local bool twins_are_locked;
