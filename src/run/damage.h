// What a kernel must leave alone: its inputs and tables, and the guard zones round every array.
// The first thing that is found goes into the storage's `damage`.
#pragma once

#include "storage.h"

// Takes the digests of the inputs and tables, before any kernel has seen them.
void damage_hash_constants(Storage *storage);

// Fills the guard zones of arrays that were just mapped.
void damage_guard_device(Storage *storage);

void damage_search_host(Storage *storage);
void damage_search_device(Storage *storage);
