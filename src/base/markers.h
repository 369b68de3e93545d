// Marks what a CPU's profiler is to measure: each task of a workload, or the whole timed run of one
// without tasks, as task 0. The likwid build links host/markers.c, and the sequential build for
// gprof host/serial/markers.c. A region covers the calling thread.
#pragma once

#include "workload.h"

#if defined(LIKWID_PERFMON) || !defined(_OPENMP)
void markers_open(const Workload *workload);
void markers_close(void);
void marker_start(int task);
void marker_stop(int task);
#else
#define markers_open(workload) ((void)0)
#define markers_close() ((void)0)
#define marker_start(task) ((void)0)
#define marker_stop(task) ((void)0)
#endif

// Inside a task, around what is not its own work. Only gprof can leave that out.
#if defined(_OPENMP)
#define markers_pause(is_paused) ((void)0)
#else
void markers_pause(bool is_paused);
#endif
