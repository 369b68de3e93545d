// The target construct that a thread is in. The runtime reports its copies by address alone, so
// this is what gives them a source line and a variable's name.
#pragma once

#include "../runtime/interface.h"
#include "history.h"
#include "tallies.h"

enum { MOST_AWAITED = 64 };

typedef struct Construct {
    Site site;
    Maps maps;
    int64_t device;
    bool nowait;
    Shape asked;
    Tally *tally;
    int64_t start;
    int64_t left_out; // time that is not the construct's: start-up, and the profiler's own
    int awaited_count;
    Copy awaited[MOST_AWAITED]; // downloads, whose bytes are there once the construct ends
    struct Construct *outer;
} Construct;

// NULL in omp_target_memcpy and its like.
Construct *current_construct(void);

// The key of an operation on the host's memory at `host`, named after the clause that maps it.
Key construct_key(const Construct *construct, Kind kind, const void *host, int64_t bytes);

// The region that this thread is about to run on the host, if any. It is handed over once.
Tally *take_fallback(void);
