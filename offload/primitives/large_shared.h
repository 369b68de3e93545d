// More shared memory for a team than the 48 KB that it may declare: up to 163 KB on an A100, and
// 227 KB on Hopper. CUDA calls it dynamic shared memory.
//
//   #pragma omp target teams distribute ... LARGE_SHARED_CLAUSE(Ring)
//   for (...) {
//       LARGE_SHARED(Ring, room);
//   #pragma omp parallel
//       work_with(large_shared(room));
//   }
#pragma once

#include "workload.h"

// Hopper's swizzled layouts repeat at this distance, and must start on it.
enum { LARGE_SHARED_ALIGNMENT = 1024 };

#if defined(__clang__)
#define LARGE_SHARED_CLAUSE(type) ompx_dyn_cgroup_mem(sizeof(type) + LARGE_SHARED_ALIGNMENT)
#else
#define LARGE_SHARED_CLAUSE(type)
#endif

#if defined(__NVPTX__)
#define LARGE_SHARED(type, name)
#define large_shared(name) aligned_dynamic_shared()

// The 32-bit address by which instructions know a place in shared memory.
INLINE unsigned shared_address(const void *pointer) {
    return (uintptr_t)(__attribute__((address_space(3))) const char *)pointer;
}

INLINE void *aligned_dynamic_shared(void) {
    char *start = llvm_omp_target_dynamic_shared_alloc();
    return start + -shared_address(start) % LARGE_SHARED_ALIGNMENT;
}
#else
#define LARGE_SHARED(type, name) type name
#define large_shared(name) (&(name))
#endif
