#include "check.h"

#include <stdio.h>

#include "answers.h"
#include "array.h"

// `expected` is NULL when all that is known is `complaint`.
static void reject(Verdict *verdict, const Array *array, const void *data, int64_t index,
                   const Expected *expected, const char *complaint) {
    if (!verdict->passed)
        return;
    verdict->passed = false;
    char place[48];
    char detail[96];
    if (array->columns)
        snprintf(place, sizeof place, "[%ld][%ld]", index / array->columns, index % array->columns);
    else
        snprintf(place, sizeof place, "[%ld]", index);
    if (expected)
        snprintf(detail, sizeof detail, "but should be %.17g within %.3g", expected->value,
                 expected->bound);
    snprintf(verdict->mismatch, sizeof verdict->mismatch, "%s%s is %.17g, %s", array->name, place,
             element_get(data, array->type, index), expected ? detail : complaint);
}

static void compare(Verdict *verdict, const Answers *answers, const Storage *storage, int a) {
    const Array *array = &storage->arrays.at[a];
    const int64_t count = answer_count(answers, array, a);
    int64_t first_wrong = count;
    double largest_error = verdict->largest_error;
    double largest_share = verdict->largest_share;
#pragma omp parallel for num_threads(host_threads()) schedule(guided) reduction(min : first_wrong) \
    reduction(max : largest_error, largest_share)
    for (int64_t place = 0; place < count; place++) {
        const Sample answer = answer_at(answers, array, a, place);
        const double found = element_get(storage->host[a], array->type, answer.index);
        const double error = fabs(found - answer.expected.value);
        if (!(error <= answer.expected.bound && isfinite(found))) // so that NaN fails
            first_wrong = smaller(first_wrong, place);
        if (error > largest_error)
            largest_error = error;
        if (error > largest_share * answer.expected.bound)
            largest_share = error / answer.expected.bound;
    }
    verdict->compared += count;
    verdict->largest_error = largest_error;
    verdict->largest_share = largest_share;
    if (first_wrong < count) {
        const Sample answer = answer_at(answers, array, a, first_wrong);
        reject(verdict, array, storage->host[a], answer.index, &answer.expected, NULL);
    }
}

// Poison is a legal integer, so an integer that equals it is worked out in full.
static bool is_spoiled(const Answers *answers, const Storage *storage, int a, int64_t index) {
    const Array *array = &storage->arrays.at[a];
    if (array->type == F64)
        return !isfinite(((const double *)storage->host[a])[index]);
    if (array->type == F32)
        return !isfinite(((const float *)storage->host[a])[index]);
    return array->role == OUTPUT && element_get(storage->host[a], array->type, index) == -1 &&
           answers->workload->expect(&answers->known, a, index).value != -1;
}

// Samples would miss a single NaN, infinity or unwritten element, so look at all for those.
static void search_for_spoiled(Verdict *verdict, const Answers *answers, const Storage *storage,
                               int a) {
    const Array *array = &storage->arrays.at[a];
    const int64_t elements = array_elements(array);
    int64_t first = elements;
#pragma omp parallel for num_threads(host_threads()) reduction(min : first)
    for (int64_t i = 0; i < elements; i++)
        if (i < first && is_spoiled(answers, storage, a, i))
            first = i;
    if (first < elements)
        reject(verdict, array, storage->host[a], first, NULL, "which is unwritten or not finite");
}

static void audit(Verdict *verdict, const Point *point, const Storage *storage, int a) {
    const Problem result = storage_problem(storage, point);
    const int64_t wrong = point->workload->audit(&result);
    verdict->compared += array_elements(&storage->arrays.at[a]);
    if (wrong >= 0)
        reject(verdict, &storage->arrays.at[a], storage->host[a], wrong, NULL,
               "where the audit of the whole array failed");
}

static void judge(Verdict *verdict, const Answers *answers, const Point *point,
                  const Storage *storage) {
    verdict->compared = verdict->elements = 0;
    for (int a = 0; a < storage->count; a++) {
        if (!is_result(&storage->arrays.at[a]))
            continue;
        if (answers->method != AUDIT)
            compare(verdict, answers, storage, a);
        else if (verdict->elements == 0)
            audit(verdict, point, storage, a);
        if (answers->method == SAMPLED && verdict->passed)
            search_for_spoiled(verdict, answers, storage, a);
        verdict->elements += array_elements(&storage->arrays.at[a]);
    }
}

// A chaotic workload is run for 1, 2, ... steps, and each result must be one step on from the
// result before. Any other is run once.
Verdict check_point(const Point *point, Storage *storage) {
    Verdict verdict = {.plan = check_plan(point), .passed = true};
    const int64_t stride = point->workload->chaotic ? 1 : verdict.plan.steps;
    storage_reset(storage);
    for (int64_t done = 0; done < verdict.plan.steps && verdict.passed; done += stride) {
        Problem start = storage_problem(storage, point);
        start.first_step = done;
        start.steps = stride;
        Answers answers = answers_prepare(storage, &start, verdict.plan);
        verdict.run = execute_from_start(point, storage, done + stride);
        judge(&verdict, &answers, point, storage);
        answers_free(&answers);
    }
    return verdict;
}
