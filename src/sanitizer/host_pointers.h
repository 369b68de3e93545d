// The emulated device can follow a pointer into the host's memory, and a GPU cannot.
#pragma once

#include "heap.h"

typedef struct {
    Range range;
    const Block *variable;
    uint64_t construct; // it holds for that launch
} Allowed;

enum { REMEMBERED = 32, PAGE = 4096 };

extern _Thread_local Allowed allowed[REMEMBERED];

// The program has `requires unified_shared_memory`.
extern bool shares_memory;

const Block *classify(const char *address, const void *code);

// For a kernel's access. Gives its `declare target` variable if any, and reports a host's address.
INLINE const Block *outside_arena(const char *address, const void *code) {
    const Allowed *known = &allowed[(uintptr_t)address / PAGE % REMEMBERED];
    if (holds(known->range, address) && known->construct == context.kernel->number)
        return known->variable;
    return classify(address, code);
}
