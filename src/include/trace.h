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

// Points to mapped memory. The four macros below name it, so they must be written inside the
// target region itself, which then takes it along like any other pointer.
extern Trace *kernel_trace;

// Call inside the main kernel's parallel region. Without it the record holds the width that an
// empty kernel with the same thread_limit is granted.
#define note_team() trace_team(kernel_trace)

// OpenMP may grant fewer threads than asked for. A kernel built around one width runs only if
// this holds; otherwise the harness reports the point as skipped.
#define team_has_width(width) trace_width(kernel_trace, width)

// A nowait launch returns at once, so only the kernel can say when it ran. The first piece of
// work stamps the start; every piece stamps the end, and the last stamp stays.
#define stamp_start(task, piece) trace_start(&kernel_trace->spans[task], piece)
#define stamp_end(task) trace_end(&kernel_trace->spans[task])

// On a CPU, a call of omp_get_thread_num would mark the kernel as one that indexes its own threads.
INLINE bool trace_is_first_thread(void) {
    return GPU_OR_CPU(omp_get_thread_num(), omp_get_ancestor_thread_num(omp_get_level())) == 0;
}

INLINE void trace_team(Trace *trace) {
    if (trace_is_first_thread() && omp_get_team_num() == 0) {
        trace->teams = omp_get_num_teams();
        trace->threads = omp_get_num_threads();
    }
}

INLINE bool trace_width(Trace *trace, int width) {
    if (COULD_BE_GRANTED(width) && omp_get_num_threads() == width)
        return true;
#pragma omp atomic write
    trace->threads_needed = width;
    return false;
}

INLINE void trace_start(Span *span, int64_t piece) {
    if (piece == 0 && trace_is_first_thread())
        span->start = clock_ns();
}

INLINE void trace_end(Span *span) {
    if (trace_is_first_thread()) {
#pragma omp atomic write
        span->end = clock_ns();
    }
}

// The same from the host, around a blocking call. In the likwid build they are marker regions.
void task_begin(int task);
void task_end(int task);

// From the host, where the data itself made a variant run another's kernel. The record names that.
void note_fallback(const char *variant);

// The time between these two makes input, and is reported apart from the compute time.
void production_begin(void);
void production_end(void);
