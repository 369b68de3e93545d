// Tells offlab what was found. analysis/offlab/check/log.py reads it, and puts it into words.
#pragma once

#include "sites.h"

typedef struct {
    const char *kind;
    const char *detail; // which case of that kind
    SiteId at;          // the access or the clause
    SiteId other;       // the newer write, the other side of a race, or the allocation
    SiteId clause;      // that mapped the array
    int64_t numbers[2];
} Event;

// Each is in the file at once, so that it outlives a crash.
void log_event(Event event);

// The same, unless one with this kind and these sites has been logged.
void log_once(Event event);

// Says why the check cannot go on, and ends the program.
_Noreturn void give_up(const char *detail);

// Zeroed memory, which takes no room until it is touched.
void *reserve(size_t bytes);
