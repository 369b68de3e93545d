// These cost no instruction, and hide from the compiler where a value came from. They are for loops
// that need every register, and in which its usual rearrangements would spill.
#pragma once

#include "workload.h"

// It cannot put the computation off until the value is used, holding all its operands meanwhile.
INLINE void compute_here(double *value) {
#if PTX_GENERATION
    __asm__ volatile("" : "+d"(*value));
#endif
}

// It cannot split a walking pointer into a counter and a base for each unrolled use.
INLINE void *whole_pointer(const void *pointer) {
#if PTX_GENERATION
    __asm__("" : "+l"(pointer));
#endif
    return (void *)pointer;
}
