// What the check found, and how it says so.
#pragma once

#include "answers.h"
#include "run/execute.h"

typedef struct {
    CheckPlan plan;
    bool passed;
    int64_t compared, elements; // of all result arrays
    double largest_error;
    double largest_share; // of its bound that any error used
    char mismatch[320];
    char warning[256]; // what the check is too weak to show
    Run run;           // the last one made before timing
    int64_t run_steps; // that it made
} Verdict;

// Both fail the verdict for one element of the host's results, unless it has failed already.
void reject_value(Verdict *verdict, const Answers *answers, const Storage *storage, int a,
                  Sample wanted);
void reject_element(Verdict *verdict, const Storage *storage, int a, int64_t index,
                    const char *complaint);

// A verdict fails on all ranks if it does on any.
void verdict_agree(Verdict *verdict);

// Says in which run a failure showed.
void verdict_add_occasion(Verdict *verdict, const char *occasion);
