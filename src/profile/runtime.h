// Finds the OpenMP runtime and the other modules that the program has loaded.
#pragma once

#include "log.h"

typedef struct {
    const char *path; // empty for the program itself, and NULL if there is no such module
    uintptr_t base;
    uintptr_t code, code_bytes; // its machine code
} Module;

Module module_holding(const void *address);

// Writes that module's path to the log, whose lock it needs, and gives the offset within it.
Ref log_module_of(const void *address, int64_t *offset);

// The function of that name in libomptarget, which one of ours stands in front of.
void *runtime_function(const char *name);

// Leaves an empty file of this name, by which offlab explains an empty profile.
void note_loaded(const char *name);
