// The checked run: no rate is reported without a pass.
#pragma once

#include "check_plan.h"
#include "run/execute.h"

typedef struct {
    CheckPlan plan;
    bool passed;
    int64_t compared, elements; // of all result arrays
    double largest_error;
    double largest_share; // of its bound that any error used
    char mismatch[256], warning[256];
    Run run; // the last one made
} Verdict;

Verdict check_point(const Point *point, Storage *storage);
