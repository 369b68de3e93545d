#include "timeline.h"

#include <string.h>

#include "base/markers.h"

static Trace trace;
Trace *kernel_trace = &trace;

static Span host_spans[MAX_TASKS];
static double production_total, production_start;
static const char *fallback;

double seconds_now(void) {
    return 1e-9 * (double)clock_ns();
}

void task_begin(int task) {
    marker_start(task);
    host_spans[task].start = clock_ns();
}

void task_end(int task) {
    host_spans[task].end = clock_ns();
    marker_stop(task);
}

void note_fallback(const char *variant) {
    fallback = variant;
}

void production_begin(void) {
    markers_pause(true);
    production_start = seconds_now();
}

void production_end(void) {
    production_total += seconds_now() - production_start;
    markers_pause(false);
}

double production_seconds(void) {
    return production_total;
}

void timeline_reset(bool leaves_host) {
    memset(host_spans, 0, sizeof host_spans);
    production_total = 0;
    fallback = NULL;
    trace = (Trace){0};
#pragma omp target enter data map(always, to : trace) if (leaves_host)
}

Timeline timeline_collect(bool leaves_host) {
#pragma omp target update from(trace) if (leaves_host)
    Timeline timeline = {.trace = trace,
                         .device_clock = host_spans[0].end == 0,
                         .production_seconds = production_total,
                         .fallback = fallback};
    if (!timeline.device_clock)
        memcpy(timeline.trace.spans, host_spans, sizeof host_spans);
    return timeline;
}

int probe_team_width(int block) {
    int width = 0;
#pragma omp target teams distribute parallel for thread_limit(block) map(tofrom : width)
    for (int i = 0; i < block; i++)
        if (i == 0)
            width = omp_get_num_threads();
    return width;
}
