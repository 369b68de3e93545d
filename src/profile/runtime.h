// Finds the OpenMP runtime and the other modules that the program has loaded.
#pragma once

#include <stdint.h>

typedef struct {
    const char *path; // empty for the program itself, and NULL if there is no such module
    uintptr_t base;
} Module;

Module module_holding(const void *address);

// The function of that name in libomptarget, which one of ours stands in front of.
void *runtime_function(const char *name);

// Leaves an empty file of this name, by which offlab explains an empty profile.
void note_loaded(const char *name);
