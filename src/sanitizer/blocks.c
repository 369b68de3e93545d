#include "blocks.h"

#include <search.h>

#include "log.h"

// A wrong index then seldom reaches another block. Only the pages that are touched cost memory.
enum { SLOT_OVER_BLOCK = 16, USUAL_SLOT = 1 << 24 };

char *arena;
size_t arena_bytes;
Block *slots[CLASSES];

static uint64_t used[CLASSES];
static Block *freed[CLASSES], *variables;
static void *twins;
static Lock changing, searching;

static uint64_t slot_bytes(int class) {
    return 1ULL << (SMALLEST_SLOT_BITS + class);
}

static uint64_t slot_count(int class) {
    return (1ULL << CLASS_BITS) / slot_bytes(class);
}

static void open_arena(void) {
    for (int class = 0; class < CLASSES; class ++)
        slots[class] = reserve(slot_count(class) * sizeof(Block));
    arena = reserve((size_t)CLASSES << CLASS_BITS);
    arena_bytes = (size_t)CLASSES << CLASS_BITS;
}

// The last to be freed comes first, since its pages are already there.
static Block *take_slot(int class) {
    Block *block = freed[class];
    if (block)
        freed[class] = block->next;
    else if (used[class] < slot_count(class))
        block = &slots[class][used[class]++];
    return block;
}

Block *block_allocate(size_t bytes) {
    lock(&changing);
    if (!arena)
        open_arena();
    int class = 0;
    while (class < CLASSES - 1 && slot_bytes(class) < SLOT_OVER_BLOCK * bytes + USUAL_SLOT / 2)
        class ++;
    Block *block = NULL;
    while (class >= 0 && bytes <= slot_bytes(class) / 2 && !(block = take_slot(class)))
        class --;
    if (block) {
        char *slot =
            arena + ((size_t)class << CLASS_BITS) + (block - slots[class]) * slot_bytes(class);
        *block = (Block){slot + slot_bytes(class) / 2, bytes, .is_live = true};
    }
    unlock(&changing);
    return block;
}

void block_free(Block *block) {
    const uint64_t class = (uint64_t)(block->begin - arena) >> CLASS_BITS;
    lock(&changing);
    if (block->is_live) {
        block->is_live = false;
        block->next = freed[class];
        freed[class] = block;
    }
    unlock(&changing);
}

void block_add_variable(Block variable) {
    static Block *room;
    static size_t left;
    if (!left)
        room = reserve((left = 1024) * sizeof *room);
    Block *block = &room[--left];
    *block = variable;
    block->next = variables;
    variables = block;
    twin_add(block);
}

Block *variable_blocks(void) {
    return variables;
}

Block *block_at(const void *address) {
    Block *block = block_near(address);
    for (Block *each = variables; each && !block; each = each->next)
        if ((uintptr_t)address - (uintptr_t)each->begin < each->bytes)
            block = each;
    return block;
}

// Twins that overlap are equal.
static int by_twin(const void *first, const void *second) {
    const Block *a = first, *b = second;
    if (a->device != b->device)
        return a->device - b->device;
    return (a->host >= b->host + b->bytes) - (b->host >= a->host + a->bytes);
}

_Thread_local bool twins_are_locked;

static void set_twins_locked(bool is_locked) {
    (is_locked ? lock : unlock)(&searching);
    twins_are_locked = is_locked;
}

void twin_add(Block *block) {
    set_twins_locked(true);
    tsearch(block, &twins, by_twin);
    set_twins_locked(false);
}

void twin_remove(Block *block) {
    set_twins_locked(true);
    if (block->host)
        tdelete(block, &twins, by_twin);
    block->host = NULL;
    set_twins_locked(false);
}

Block *block_with_twin(int device, const void *host, size_t bytes) {
    const Block wanted = {.bytes = bytes, .host = (char *)host, .device = device};
    set_twins_locked(true);
    Block **found = tfind(&wanted, &twins, by_twin);
    Block *block = found ? *found : NULL;
    set_twins_locked(false);
    return block;
}
