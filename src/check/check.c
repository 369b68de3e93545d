// The runs that are checked before any is timed.
#include "check.h"

#include <stdio.h>

#include "array.h"
#include "base/fail.h"
#include "base/ranks.h"
#include "review.h"
#include "run/damage.h"
#include "run/digest.h"

uint64_t result_digest(const Storage *storage, int a) {
    return storage_on_device(storage, a)
               ? digest_on_device(storage->place[a], storage_bytes(storage, a))
               : digest_on_host(storage->host[a], storage_bytes(storage, a));
}

void check_free(Check *check) {
    answers_free(&check->answers);
    cross_check_free(&check->cross_check);
}

// The device is searched in each checked run. Its kernels cannot reach the host's arrays, so those
// can wait until the end.
static bool is_damaged(Storage *storage) {
    if (!storage->leaves_host)
        damage_search_host(storage);
    ranks_first_complaint(storage->damage, sizeof storage->damage);
    return storage->damage[0];
}

// One run from the inputs, whose last `steps` steps, after `done`, are checked. The host's arrays
// hold the state after `done` steps. False if the cross-check, not the variant, damaged them.
static bool check_run(Check *check, Verdict *verdict, const Point *point, Storage *storage,
                      CheckPlan plan, int64_t done, int64_t steps) {
    Problem start = storage_problem(storage, point);
    start.first_step = done;
    start.steps = steps;
    check_free(check);
    check->answers = answers_prepare(storage, &start, plan.method);
    if (verdict->elements == 0)
        review_bounds(verdict, &check->answers, storage);
    if (plan.method == PLAIN_KERNEL) {
        check->cross_check = cross_check_run(cross_check_kernel(point), &start, storage);
        if (is_damaged(storage))
            return false;
    }
    // After the cross-check, since an upload straight after a release is slow, and is recorded.
    answers_sample(&check->answers, storage, plan.samples);
    verdict->run_steps = done + steps;
    verdict->run = execute_from_start(point, storage, verdict->run_steps);
    verdict->passed = !is_damaged(storage);
    judge_borders(verdict, storage);
    if (verdict->passed)
        judge(verdict, &check->answers, &check->cross_check, point, storage);
    return true;
}

// Each result of a chaotic workload must be one step on from the result before. The steps that are
// checked are the first ones, and the last.
static bool check_chaotic(Check *check, Verdict *verdict, const Point *point, Storage *storage) {
    const CheckPlan plan = verdict->plan;
    for (int64_t step = 0; step < plan.steps && verdict->passed; step++) {
        const int64_t done = step == plan.steps - 1 ? point->problem.steps - 1 : step;
        if (done > step)
            execute_from_start(point, storage, done);
        if (!check_run(check, verdict, point, storage, plan, done, 1))
            return false;
    }
    return true;
}

static bool check_inputs(Check *check, Verdict *verdict, const Point *point, Storage *storage) {
    CheckPlan plan = verdict->plan;
    storage_reset(storage);
    if (point->workload->chaotic)
        return check_chaotic(check, verdict, point, storage);
    if (plan.samples > 0 && plan.sampled_steps < plan.steps) {
        const CheckPlan samples = {SAMPLED, .samples = plan.samples};
        check_run(check, verdict, point, storage, samples, 0, plan.sampled_steps);
        if (!verdict->passed)
            return true;
        storage_reset(storage);
        plan.samples = 0;
    }
    return check_run(check, verdict, point, storage, plan, 0, plan.steps);
}

static void check_wide_integers(Verdict *verdict, const Point *point, Storage *storage) {
    storage_reset(storage);
    const Problem start = storage_problem(storage, point);
    Answers answers = answers_prepare(storage, &start, REFERENCE_RUN);
    verdict->run = execute_from_start(point, storage, start.steps);
    judge_wide_integers(verdict, &answers, storage);
    answers_free(&answers);
}

// Only a failure reaches the verdict, which otherwise describes the run of all the steps.
static bool check_shorter_run(Check *check, Verdict *verdict, Point point, Storage *storage) {
    point.problem.steps = verdict->plan.complete_steps;
    Verdict shorter = {.plan = check_plan(&point), .passed = true};
    const bool was_made = check_inputs(check, &shorter, &point, storage);
    char occasion[48];
    snprintf(occasion, sizeof occasion, "with --steps %ld", point.problem.steps);
    verdict_add_occasion(&shorter, occasion);
    if (!shorter.passed)
        *verdict = shorter;
    return was_made;
}

static bool check_all(Check *check, Verdict *verdict, const Point *point, Storage *storage) {
    *verdict = (Verdict){.plan = check_plan(point), .passed = true};
    damage_hash_constants(storage);
    if (verdict->plan.exact_integers)
        check_wide_integers(verdict, point, storage);
    if (verdict->passed && point->workload->rough_fill) {
        storage_use_rough_inputs(storage, true);
        const bool was_made = check_inputs(check, verdict, point, storage);
        storage_use_rough_inputs(storage, false);
        verdict_add_occasion(verdict, "on the rough inputs of the check");
        if (!was_made)
            return false;
    }
    storage_reset(storage);
    review_inputs(verdict, storage);
    if (verdict->passed && verdict->plan.complete_steps > 0 &&
        !check_shorter_run(check, verdict, *point, storage))
        return false;
    return !verdict->passed || check_inputs(check, verdict, point, storage);
}

Verdict check_begin(Check *check, const Point *point, Storage *storage) {
    Verdict verdict;
    *check = (Check){0};
    if (!check_all(check, &verdict, point, storage)) {
        // That is no fault of this variant's, which starts afresh and does without a cross-check.
        Point alone = *point;
        alone.without_cross_check = true;
        check_free(check);
        storage_destroy(storage);
        if (!storage_create(storage, point))
            fail(EXIT_MACHINE, "the host refused memory that it had just granted");
        check_all(check, &verdict, &alone, storage);
    }
    for (int a = 0; verdict.passed && a < storage->count; a++)
        if (is_result(&storage->arrays.at[a]))
            check->digests[a] = result_digest(storage, a);
    return verdict;
}

void check_end(Check *check, Verdict *verdict, Storage *storage) {
    check_free(check);
    damage_search_device(storage);
    damage_search_host(storage);
    ranks_first_complaint(storage->damage, sizeof storage->damage);
    if (storage->damage[0]) {
        verdict->passed = false;
        snprintf(verdict->mismatch, sizeof verdict->mismatch, "%s", storage->damage);
    }
}
