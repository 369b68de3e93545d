// What a kernel tells the harness about its own run: the team shape that it was really granted,
// and when each task of a graph ran.
#pragma once

#include <omp.h>
#include <stdbool.h>
#include <stdint.h>

#include "machine.h"

enum { MAX_TASKS = 6 };

typedef struct {
    int64_t start, end; // nanoseconds
} Span;

typedef struct {
    int teams, threads;
    int threads_needed; // set when a kernel did not run, because it was granted another width
    Span spans[MAX_TASKS];
} Trace;

#pragma omp declare target
extern Trace kernel_trace;
#pragma omp end declare target

// Call inside the main kernel's parallel region. Without it the record holds the width that an
// empty kernel with the same thread_limit is granted.
INLINE void note_team(void) {
    if (omp_get_thread_num() == 0 && omp_get_team_num() == 0) {
        kernel_trace.teams = omp_get_num_teams();
        kernel_trace.threads = omp_get_num_threads();
    }
}

// OpenMP may grant fewer threads than asked for. A kernel built around one width runs only if
// this holds; otherwise the harness reports the point as skipped.
INLINE bool team_has_width(int width) {
    if (omp_get_num_threads() == width)
        return true;
#pragma omp atomic write
    kernel_trace.threads_needed = width;
    return false;
}

// A nowait launch returns at once, so only the kernel can say when it ran. The first piece of
// work stamps the start; every piece stamps the end, and the last stamp stays.
INLINE void stamp_start(int task, int64_t piece) {
    if (piece == 0 && omp_get_thread_num() == 0)
        kernel_trace.spans[task].start = clock_ns();
}

INLINE void stamp_end(int task) {
    if (omp_get_thread_num() == 0) {
        const int64_t now = clock_ns();
#pragma omp atomic write
        kernel_trace.spans[task].end = now;
    }
}

// The same from the host, around a blocking call. In the likwid build they are marker regions.
void task_begin(int task);
void task_end(int task);

// The time between these two makes input, and is reported apart from the compute time.
void production_begin(void);
void production_end(void);
