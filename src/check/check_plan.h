// How a point will be checked: the most thorough way that is quick. docs/reference/checking.md
// explains.
#pragma once

#include "base/point.h"

typedef enum {
    EVERY_ELEMENT, // the workload's expect, for all results
    REFERENCE_RUN, // the sequential reference, on copies
    SAMPLED,       // expect, for some results
    AUDIT,         // the workload's audit
} Method;

typedef struct {
    Method method;
    int64_t steps;   // that are checked
    int64_t samples; // drawn at random from each result array, beside the fixed ones
    double bytes;    // of host memory that the check needs
} CheckPlan;

CheckPlan check_plan(const Point *point);

// Whether the check keeps its own copy of an array.
bool check_copies(Method method, const Array *array);
