// Finds the OpenMP runtime and the other modules that the program has loaded.
#pragma once

#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

typedef struct {
    const char *path; // empty for the program itself, and NULL if there is no such module
    uintptr_t base;
    uintptr_t code, code_bytes; // its machine code
} Module;

Module module_holding(const void *address);

// The path of the loaded library whose name begins so, or NULL.
const char *loaded_library(const char *prefix);

// The function of that name in libomptarget or behind it, which one of ours stands in front of.
void *runtime_function(const char *name);

// Declares `real`, the runtime's own function of this name.
#define FIND_REAL(function)            \
    static __typeof__(function) *real; \
    if (!real)                         \
    real = runtime_function(#function)
