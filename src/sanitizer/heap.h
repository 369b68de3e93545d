// The program's allocations, which ThreadSanitizer's allocator makes, and the devices'.
#pragma once

#include "blocks.h"

typedef struct {
    const char *begin, *end;
} Range;

INLINE bool holds(Range range, const void *address) {
    return (uintptr_t)address - (uintptr_t)range.begin < (uintptr_t)(range.end - range.begin);
}

// Empty if the address is not on the heap.
Range allocation_holding(const void *address);

// Whether a kernel may use it: the runtime or the kernel itself allocated it.
bool serves_kernels(Range allocation);

// The runtime is about to allocate so many bytes for a device, on this thread.
extern _Thread_local size_t device_wants;
