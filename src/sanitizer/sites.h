// Places in the program, each with a number that is small enough to keep for every word of an
// array.
#pragma once

#include "context.h"

typedef uint16_t SiteId; // 0 is none

enum { MOST_FRAMES = 6 };

// An instruction, or else a construct with one of its clauses.
typedef struct {
    const void *key;
    SiteId clause; // of an instruction on the device: the one that mapped what it touched
    const void *frames[MOST_FRAMES];
    const char *source, *name;
    int64_t type;
    ConstructKind kind;
    bool is_on_device;
} Site;

const Site *site(SiteId id);

// The calling thread must be at that instruction, so that its callers can be found.
SiteId site_of_code(const void *code, SiteId clause);

// `clause` may be -1.
SiteId site_of_clause(const Construct *of, int clause);

// Whether this code was compiled with the check's flags.
bool is_programs(const void *code);
