// A point that crashes, leaves or hangs costs only itself. Nothing in such a process can be
// trusted, the GPU's state least of all, so the program starts afresh in its own place, records the
// loss and goes on with the next point.
#pragma once

#include "measure/measure.h"

// How far a sweep has come.
typedef struct {
    int64_t number; // of the point in hand
    bool any_wrong, any_hung, all_refused;
} Progress;

void recovery_install(void);

// Around the measuring of a point.
void recovery_arm(const Progress *progress, const Point *point);
void recovery_disarm(void);

// True if this process is such a fresh start; `progress` is then that of the lost point.
bool recovery_resumes(Progress *progress);
void recovery_describe_loss(const Point *point, Result *result);
