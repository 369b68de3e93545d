#include "review.h"

#include <stdio.h>

#include "base/ranks.h"

// Of the elements that were looked at, how many...
typedef struct {
    int lost;           // could be 0 and pass
    int single;         // could be rounded to float32 and pass
    int wide;           // are integers that a double cannot hold
    int moved, plainly; // change in the last step; by more than their bound
} Tally;

// The reference tells only of all its steps together.
static double change_in_last_step(const Answers *answers, const Storage *storage, int a,
                                  Sample now) {
    Problem earlier = answers->known;
    if (answers->method != REFERENCE_RUN && --earlier.steps > 0)
        return now.expected.value -
               answers->workload->expect(&earlier, a, answers->origins[a] + now.index).value;
    const double start = element_get(storage->host[a], storage->arrays.at[a].type, now.index);
    return (now.expected.value - start) / (double)answers->known.steps;
}

static Tally tally_of(const Answers *answers, const Storage *storage, int a, int64_t count) {
    const Array *array = &storage->arrays.at[a];
    Tally tally = {0};
    for (int64_t place = 0; place < count; place++) {
        const int64_t index = sample_index(answers, array, a, place);
        const Sample sample = {index, answer_at(answers, array, a, index)};
        const double size = fabs(sample.expected.value), bound = sample.expected.bound;
        const double change =
            array->role == UPDATED ? fabs(change_in_last_step(answers, storage, a, sample)) : 0;
        tally.lost += (size > 0 && bound >= size) || isinf(bound);
        tally.single +=
            part_type(array->type) == F64 && size > 0 && bound >= FLT_EPSILON / 2 * size;
        tally.wide += is_wide_integer(array->type) && size >= 0x1p53;
        tally.moved += change > 0;
        tally.plainly += change > bound;
    }
    return tally;
}

static void warn(Verdict *verdict, const Answers *answers, const char *name, const char *fault) {
    if (!verdict->warning[0])
        snprintf(verdict->warning, sizeof verdict->warning, "%s is so wide that %s would pass %s",
                 answers->method == REFERENCE_RUN ? "the tolerance" : "expect's bound", name,
                 fault);
}

void review_bounds(Verdict *verdict, const Answers *answers, const Storage *storage) {
    const int64_t count = verdict->plan.reviews;
    const bool is_exact = answers->method == REFERENCE_RUN || verdict->plan.exact_integers;
    const char *moving = NULL;
    bool step_shows = false;
    if (answers->method == AUDIT && !answers->workload->expect)
        return;
    for (int a = 0; a < storage->count; a++) {
        const Array *array = &storage->arrays.at[a];
        if (!is_result(array) || array_elements(array) == 0)
            continue;
        const Tally tally = tally_of(answers, storage, a, count);
        if (tally.lost > count / 4)
            warn(verdict, answers, array->name, "with many of its elements set to 0");
        if (tally.single > count / 2)
            warn(verdict, answers, array->name, "in float32");
        if (tally.wide > 0 && !is_exact)
            warn(verdict, answers, array->name, "with wrong low bits, which a double cannot hold");
        moving = tally.moved > 0 ? array->name : moving;
        step_shows |= tally.plainly > 0;
    }
    if (moving && !step_shows)
        warn(verdict, answers, moving, "with a step missing");
}

static bool is_all_zeros(const Storage *storage, int a) {
    const Array *array = &storage->arrays.at[a];
    int64_t zeros = 0;
    while (zeros < array_elements(array) && element_get(storage->host[a], array->type, zeros) == 0)
        zeros++;
    return ranks_all(zeros == array_elements(array));
}

// As random_unit's are, for an integer array.
static bool loses_fractions(const Storage *storage, int a) {
    const Point *point = &storage->point;
    if (is_floating(storage->whole.at[a].type) || !point->workload->fill || point->settings->load)
        return false;
    const double first = point->workload->fill(&point->problem, a, 0);
    return first != floor(first);
}

// An updated array may rightly start from zeros, and so may a short input.
void review_inputs(Verdict *verdict, const Storage *storage) {
    enum { SHORTEST = 16 };
    char *warning = verdict->warning;
    int64_t results = 0;
    for (int a = 0; a < storage->count; a++) {
        const Array *array = &storage->whole.at[a];
        results += is_result(array) ? array_elements(array) : 0;
        if (!is_input(array) || array_elements(array) == 0 || !is_all_zeros(storage, a))
            continue;
        const bool is_truncated = loses_fractions(storage, a);
        if (is_truncated || (array->role == INPUT && array_elements(array) >= SHORTEST))
            snprintf(warning, sizeof verdict->warning,
                     "%s is all zeros%s, so a wrong kernel could pass", array->name,
                     is_truncated ? " (fill gives fractions, and it holds integers)" : "");
    }
    if (results == 0)
        snprintf(warning, sizeof verdict->warning, "its results are empty, so nothing is checked");
}
