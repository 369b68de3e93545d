// Races between the threads of one kernel, which ThreadSanitizer finds. Archer tells it of the
// order that OpenMP's constructs give.
#pragma once

#include "context.h"

void seek_race(const void *address, size_t bytes, Way way, const void *code);

// After a call of ThreadSanitizer's that may have found one.
void report_any_race(void);

// Watching costs time, so of a region that is launched often only some launches are watched.
bool is_worth_watching(const Construct *kernel);

typedef void *Lookup(const char *name);

// `lookup` is OMPT's.
void start_archer(Lookup *lookup, int host_device);
