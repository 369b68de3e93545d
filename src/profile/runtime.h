// Tells offlab of the modules that the program has loaded.
#pragma once

#include "log.h"

// Writes the path of the module that holds an address to the log, whose lock it needs, and gives
// the offset within it.
Ref log_module_of(const void *address, int64_t *offset);

// Leaves an empty file of this name, by which offlab explains an empty profile.
void note_loaded(const char *name);
