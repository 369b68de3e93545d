// How a point will be checked: the most thorough way that is quick. docs/reference/checking.md
// explains.
#pragma once

#include "base/point.h"

typedef enum {
    EVERY_ELEMENT, // the workload's expect, for all results
    REFERENCE_RUN, // the sequential reference, on copies
    SAMPLED,       // expect, for some results
    AUDIT,         // the workload's audit, and samples if it has expect
    PLAIN_KERNEL,  // another kernel's results, and expect for samples and where the two differ
} Method;

enum { MOST_REVIEWS = 64 };

typedef struct {
    Method method;
    int64_t steps;          // that are checked
    int64_t samples;        // drawn at random from each result array, beside the fixed ones
    int64_t sampled_steps;  // if fewer than `steps`, the samples get a run of their own
    int64_t complete_steps; // if not 0, a run of so few steps has every element checked as well
    int64_t differences;    // from the plain kernel, that expect can afford to decide
    int64_t reviews;        // elements of each result array whose bounds are looked at
    bool exact_integers;    // one more run is compared with the reference's, where int64s are wide
    double work;            // operations, roughly and at the most
    double bytes, device_bytes; // that the check needs
} CheckPlan;

CheckPlan check_plan(const Point *point);
CheckPlan check_plan_samples(const Point *point); // for a workload that has expect

int result_count(const Point *point); // its output and updated arrays

// The kernel to compare the point's with: the plain one or, for that itself, the default variant
// or else the last that differs. NULL if there is none.
Kernel *cross_check_kernel(const Point *point);

// Whether the check keeps its own copy of an array.
bool check_copies(const Workload *workload, Method method, const Array *array);

// The rows beyond a share's own that such a copy needs: all that can bear on them within the steps.
int64_t check_depth(const Array *array, Method method, int64_t steps);
