// The harness's side of trace.h: what one call of a variant reported.
#pragma once

#include "workload.h"

typedef struct {
    Trace trace;
    bool device_clock; // the spans were stamped inside the kernels
    double production_seconds;
    const char *fallback; // from note_fallback, or NULL
} Timeline;

void timeline_reset(bool leaves_host);
Timeline timeline_collect(bool leaves_host);

// Since timeline_reset.
double production_seconds(void);

// The threads that a plain loop is granted when it asks for `block`.
int probe_team_width(int block);

double seconds_now(void);
