#include "base/markers.h"

#include <likwid-marker.h>

#include "base/registry.h"

static const Task *regions;

void markers_open(const Workload *workload) {
    regions = workload->tasks;
    LIKWID_MARKER_INIT;
    // Registering first keeps likwid's own set-up out of the first measurement.
    for (int t = 0; t < task_count(workload); t++)
        LIKWID_MARKER_REGISTER(regions[t].name);
}

void markers_close(void) {
    LIKWID_MARKER_CLOSE;
}

void marker_start(int task) {
    LIKWID_MARKER_START(regions[task].name);
}

void marker_stop(int task) {
    LIKWID_MARKER_STOP(regions[task].name);
}
