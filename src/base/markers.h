// likwid's marker regions, one for each task of a workload. They exist only in the likwid build,
// which links host/markers.c, and cover the calling thread: run it with --variant reference.
#pragma once

#include "workload.h"

#ifdef LIKWID_PERFMON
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
