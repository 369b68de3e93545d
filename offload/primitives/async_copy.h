// machine.h's copy_begin, for data that may be unaligned or lie outside its array.
#pragma once

#include "large_shared.h"

// Copies 4, 8 or 16 bytes, aligned to their size. Unless `inside`, it reads nothing and writes
// zeros. copy_commit and COPY_WAIT apply.
INLINE void copy_or_zero(void *shared, const void *global, int bytes, bool inside) {
#if PTX_GENERATION >= 800
    const unsigned to = shared_address(shared), read = inside ? bytes : 0;
    if (bytes == 16) // only whole vectors can pass the L1 cache by
        __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(global),
                         "r"(read)
                         : "memory");
    else if (bytes == 8)
        __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(to), "l"(global),
                         "r"(read)
                         : "memory");
    else
        __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(to), "l"(global),
                         "r"(read)
                         : "memory");
#else
    if (inside)
        __builtin_memcpy(shared, global, bytes);
    else
        __builtin_memset(shared, 0, bytes);
#endif
}
