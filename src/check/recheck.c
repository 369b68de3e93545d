// The check after timing. Nothing comes between timed runs, so it is their last result that is
// looked at, and then a further run. Results that have the checked run's digests need not leave the
// device; only those of a kernel whose roundings vary are judged again.
#include "check.h"

#include <stdio.h>

#include "base/device.h"
#include "base/ranks.h"

enum { CORRUPTED = 3, DRAWS = 16 };

// One flipped bit in the top byte of an output element: far from right, and not poison.
typedef struct {
    int64_t index; // -1 for none
    unsigned char top;
} Corruption;

typedef struct {
    Corruption at[MAX_ARRAYS][CORRUPTED];
} Corruptions;

static bool can_corrupt(const Storage *storage, int a) {
    return storage->arrays.at[a].role == OUTPUT && storage_bytes(storage, a) > 0;
}

static ptrdiff_t top_byte(const Storage *storage, int a, int64_t index) {
    return (index + 1) * type_bytes(storage->arrays.at[a].type) - 1;
}

static Corruption flip(const Storage *storage, int a, int64_t index) {
    const ptrdiff_t offset = top_byte(storage, a, index);
    unsigned char *on_host = (unsigned char *)storage->host[a] + offset;
    if (storage_on_device(storage, a))
        device_download(on_host, storage->place[a], offset, 1);
    *on_host ^= 0x20;
    if (storage_on_device(storage, a))
        device_upload(storage->place[a], offset, on_host, 1);
    return (Corruption){index, *on_host};
}

// One in each third of an array, so that no two fall on the same element of any but the shortest.
static int64_t place_to_corrupt(const Array *array, uint64_t seed, int part) {
    const Shape shape = shape_of(array);
    const int64_t elements = array_elements(array);
    for (int draw = part; draw < CORRUPTED * DRAWS; draw += CORRUPTED) {
        const double share = (part + random_unit(seed, MAX_ARRAYS + 1, draw)) / CORRUPTED;
        const int64_t index = smaller((int64_t)(share * (double)elements), elements - 1);
        if (!in_border(&shape, index))
            return index;
    }
    return -1;
}

static Corruptions corrupt_outputs(Storage *storage, uint64_t seed) {
    Corruptions corruptions = {0};
    for (int a = 0; a < storage->count; a++) {
        for (int d = 0; can_corrupt(storage, a) && d < CORRUPTED; d++) {
            const int64_t index = place_to_corrupt(&storage->arrays.at[a], seed, d);
            const bool is_new = index >= 0 && (d == 0 || index != corruptions.at[a][d - 1].index) &&
                                (d < 2 || index != corruptions.at[a][0].index);
            corruptions.at[a][d] = is_new ? flip(storage, a, index) : (Corruption){-1};
        }
    }
    storage->written = true;
    return corruptions;
}

static void require_overwritten(Verdict *verdict, const Storage *storage,
                                const Corruptions *corruptions) {
    for (int a = 0; a < storage->count; a++)
        for (int d = 0; can_corrupt(storage, a) && d < CORRUPTED; d++) {
            const Corruption flipped = corruptions->at[a][d];
            const unsigned char *bytes = storage->host[a];
            if (flipped.index >= 0 && bytes[top_byte(storage, a, flipped.index)] == flipped.top)
                reject_element(verdict, storage, a, flipped.index,
                               "as it was before the run, which did not write it");
        }
    verdict_agree(verdict);
}

static bool is_as_checked(const Check *check, const Storage *storage, Roles roles) {
    bool is_same = true;
    for (int a = 0; is_same && a < storage->count; a++)
        is_same =
            !storage_has_role(storage, a, roles) || result_digest(storage, a) == check->digests[a];
    return ranks_all(is_same);
}

static void confirm(const Check *check, Verdict *verdict, const Point *point, Storage *storage,
                    const Corruptions *corruptions, const char *occasion) {
    if (is_as_checked(check, storage, RESULTS))
        return;
    storage_download(storage);
    if (corruptions)
        require_overwritten(verdict, storage, corruptions);
    if (verdict->passed)
        judge(verdict, &check->answers, &check->cross_check, point, storage);
    verdict_add_occasion(verdict, occasion);
}

void check_again(Check *check, Verdict *verdict, const Point *point, Storage *storage,
                 const char *occasion) {
    const Corruptions corruptions = corrupt_outputs(storage, point->problem.seed);
    execute_over_results(point, storage, verdict->run_steps);
    confirm(check, verdict, point, storage, &corruptions, occasion);
}

// A cost that ignores the steps gives a true rate for a variant that does so too.
static bool rate_counts_repeats(const Point *point, const Storage *storage) {
    Point once = *point;
    once.problem.steps = 1;
    const Cost all = point_cost(point), one = point_cost(&once);
    return point->data != COPY_EVERY_STEP && !storage_has_any(storage, UPDATED_ARRAYS) &&
           all.flops + all.bytes + all.items > one.flops + one.bytes + one.items;
}

static uint64_t outputs_digest(const Storage *storage) {
    uint64_t digest = 0;
    for (int a = 0; a < storage->count; a++)
        if (storage_has_role(storage, a, OUTPUTS))
            digest = scramble(digest + result_digest(storage, a));
    return digest;
}

void check_step_count(Check *check, Verdict *verdict, const Point *point, Storage *storage) {
    if (!verdict->passed || !rate_counts_repeats(point, storage))
        return;
    const Corruptions corruptions = corrupt_outputs(storage, point->problem.seed);
    const uint64_t before = outputs_digest(storage);
    execute_over_results(point, storage, 0);
    if (ranks_all(outputs_digest(storage) == before))
        return;
    Verdict without_steps = *verdict; // it may only have cleared its outputs
    confirm(check, &without_steps, point, storage, &corruptions, "with no steps");
    if (!without_steps.passed)
        return;
    verdict->passed = false;
    snprintf(verdict->mismatch, sizeof verdict->mismatch,
             "it ignores p->steps, since it gives its result even when that is 0; its rate would "
             "count %ld steps, so repeat its work p->steps times",
             point->problem.steps);
}

// The timed runs may have left the state as they found it. That is right only at a fixed point.
static void rule_out_stall(Check *check, Verdict *verdict, const Point *point, Storage *storage) {
    const CheckPlan plan = point->workload->expect ? check_plan_samples(point) : verdict->plan;
    if (plan.method == AUDIT)
        return;
    Point again = *point;
    again.problem.steps = plan.steps;
    execute_again(&again, storage);
    if (!is_as_checked(check, storage, UPDATED_ARRAYS))
        return;
    storage_download(storage);
    check_free(check);
    const Problem start = storage_problem(storage, &again);
    check->answers = answers_prepare(storage, &start, plan.method);
    answers_sample(&check->answers, storage, plan.samples);
    Verdict stalled = *verdict;
    judge(&stalled, &check->answers, NULL, &again, storage);
    verdict_add_occasion(&stalled, "in a run that went on from the last one's result");
    if (!stalled.passed)
        *verdict = stalled;
}

void check_timed_runs(Check *check, Verdict *verdict, const Point *point, Storage *storage) {
    const bool carries_on = storage_has_any(storage, UPDATED_ARRAYS) && !point->workload->restarts;
    const bool same_steps = verdict->run_steps == point->problem.steps;
    const bool may_stall =
        carries_on && (!same_steps || is_as_checked(check, storage, UPDATED_ARRAYS));
    const bool timed_shows = same_steps && !carries_on;
    if (timed_shows)
        confirm(check, verdict, point, storage, NULL, "in the last timed run");
    // An output may be left from an earlier run, and a device's guard zones go with each copy.
    const bool is_settled = timed_shows && !storage_has_any(storage, OUTPUTS) && storage->mapped;
    // Profilers count the reference's runs, and it is what all else is measured by.
    if (!verdict->passed || is_settled || point_is_reference(point))
        return;
    check_again(check, verdict, point, storage, "in a run after the timed ones");
    if (verdict->passed && may_stall)
        rule_out_stall(check, verdict, point, storage);
}
