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

// The same with nothing lost, to be rid of a user's code. It goes on at the point in hand.
void recovery_start_clean(const Progress *progress);

typedef enum { FIRST_START, AFTER_LOSS, CLEAN_START } Resumption;

// After a loss, `progress` is that of the lost point.
Resumption recovery_resume(Progress *progress);
void recovery_describe_loss(const Point *point, Result *result);
