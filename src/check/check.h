// No rate is reported without a pass. docs/reference/checking.md explains.
#pragma once

#include "judge.h"

// What the checked run was judged by, and what it gave.
typedef struct {
    Answers answers;
    CrossCheck cross_check;
    uint64_t digests[MAX_ARRAYS]; // of its results
} Check;

// The checked runs, before timing. `check` is needed until check_end.
Verdict check_begin(Check *check, const Point *point, Storage *storage);

// After timed runs: did they do the work too?
void check_timed_runs(Check *check, Verdict *verdict, const Point *point, Storage *storage);

// One more run, from the inputs, whose results must be the checked run's.
void check_again(Check *check, Verdict *verdict, const Point *point, Storage *storage,
                 const char *occasion);

// Where every step gives the same result, no result shows how many were made. So a variant is also
// asked for no steps, and fails if that gives the result too.
void check_step_count(Check *check, Verdict *verdict, const Point *point, Storage *storage);

// Looks once more for damage, which is then the verdict's cause.
void check_end(Check *check, Verdict *verdict, Storage *storage);

// For the two halves of the check, check.c and recheck.c.
void check_free(Check *check);
uint64_t result_digest(const Storage *storage, int a);
