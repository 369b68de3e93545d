// What the results should be, worked out before the run overwrites its inputs.
#pragma once

#include "check_plan.h"
#include "run/storage.h"

typedef struct {
    int64_t index;
    Expected expected;
} Sample;

typedef struct {
    const Workload *workload;
    Method method;
    Problem known;               // the inputs for expect, or the reference's results
    void *copies[MAX_ARRAYS];    // the arrays of `known` that are the check's own
    double bound[MAX_ARRAYS];    // REFERENCE_RUN
    Sample *samples[MAX_ARRAYS]; // SAMPLED
    int64_t sample_count[MAX_ARRAYS];
} Answers;

// For the state that `start`, whose arrays are the storage's, reaches after start->steps steps.
Answers answers_prepare(const Storage *storage, const Problem *start, CheckPlan plan);
void answers_free(Answers *answers);

int64_t answer_count(const Answers *answers, const Array *array, int a);
Sample answer_at(const Answers *answers, const Array *array, int a, int64_t place);
