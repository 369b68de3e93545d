#include "judge.h"

#include <stdlib.h>

#include "base/fail.h"
#include "base/ranks.h"
#include "run/border.h"

// A long double holds the difference of two int64s well enough to show that it is not 0.
static double error_of(const Answers *answers, const Storage *storage, int a, Sample wanted) {
    const Type type = storage->arrays.at[a].type;
    if (!is_wide_integer(type) || answers->method != REFERENCE_RUN ||
        in_border(&answers->shapes[a], wanted.index))
        return fabs(element_get(storage->host[a], type, wanted.index) - wanted.expected.value);
    const long double found = element_get_exact(storage->host[a], type, wanted.index);
    const int64_t index = answers->origins[a] + wanted.index;
    return (double)fabsl(found - element_get_exact(answers->known.array[a], type, index));
}

static Sample wanted_at(const Answers *answers, const Array *array, int a, const Sample *samples,
                        int64_t place) {
    return samples ? samples[place] : (Sample){place, answer_at(answers, array, a, place)};
}

// `count` samples or, without any, the first `count` elements.
static void compare(Verdict *verdict, const Answers *answers, const Storage *storage, int a,
                    const Sample *samples, int64_t count) {
    const Array *array = &storage->arrays.at[a];
    int64_t first_wrong = count;
    double largest_error = verdict->largest_error;
    double largest_share = verdict->largest_share;
#pragma omp parallel for num_threads(host_threads()) schedule(guided) reduction(min : first_wrong) \
    reduction(max : largest_error, largest_share)
    for (int64_t place = 0; place < count; place++) {
        const Sample wanted = wanted_at(answers, array, a, samples, place);
        const double error = error_of(answers, storage, a, wanted);
        if (!(error <= wanted.expected.bound && isfinite(error))) // so that NaN fails
            first_wrong = smaller(first_wrong, place);
        if (error > largest_error)
            largest_error = error;
        if (error > largest_share * wanted.expected.bound)
            largest_share = error / wanted.expected.bound;
    }
    verdict->largest_error = largest_error;
    verdict->largest_share = largest_share;
    if (first_wrong < count)
        reject_value(verdict, answers, storage, a,
                     wanted_at(answers, array, a, samples, first_wrong));
}

// Poison is a legal integer, so an integer that equals it is worked out in full.
static bool is_unwritten_or_not_finite(const Answers *answers, const Storage *storage, int a,
                                       int64_t index) {
    const Array *array = &storage->arrays.at[a];
    if (array->type == F64 || array->type == COMPLEX_F64)
        return !isfinite(((const double *)storage->host[a])[index]);
    if (array->type == F32 || array->type == COMPLEX_F32)
        return !isfinite(((const float *)storage->host[a])[index]);
    return array->role == OUTPUT &&
           element_is_filled_with(storage->host[a], array->type, index, POISON) &&
           answer_at(answers, array, a, index).value !=
               element_get(storage->host[a], array->type, index);
}

// Samples would miss a single NaN, infinity or unwritten element, so look at all for those.
static void search_for_unwritten(Verdict *verdict, const Answers *answers, const Storage *storage,
                                 int a) {
    const int64_t elements = verdict->passed ? array_elements(&storage->arrays.at[a]) : 0;
    int64_t first = elements;
#pragma omp parallel for num_threads(host_threads()) reduction(min : first)
    for (int64_t i = 0; i < elements; i++)
        if (i < first && is_unwritten_or_not_finite(answers, storage, a, i))
            first = i;
    if (first < elements)
        reject_element(verdict, storage, a, first, "which no right result is");
}

static void audit(Verdict *verdict, const Answers *answers, const Point *point,
                  const Storage *storage, int a) {
    const Problem result = storage_problem(storage, point);
    const int64_t wrong = verdict->passed ? point->workload->audit(&result) : -1;
    if (wrong < 0)
        return;
    if (point->workload->expect) { // which can say what the element should be
        const Sample wanted = {wrong, answer_at(answers, &storage->arrays.at[a], a, wrong)};
        compare(verdict, answers, storage, a, &wanted, 1);
    }
    reject_element(verdict, storage, a, wrong, "where the audit of the whole array failed");
}

// Neither kernel is trusted: where they differ, expect decides. False if they differ too often.
static bool settle_differences(Verdict *verdict, const Answers *answers,
                               const CrossCheck *cross_check, const Storage *storage, int a) {
    const Workload *workload = answers->workload;
    const double share =
        workload->plain_tolerance ? workload->plain_tolerance(&answers->known, a) : 0;
    const int64_t most = verdict->plan.differences;
    int64_t *indices = allocate_or_fail(most, sizeof *indices);
    const int64_t found = cross_check_differences(cross_check, storage, a, share, indices, most);
    const int64_t count = smaller(found, most);
    Sample *samples = allocate_or_fail(count, sizeof *samples);
#pragma omp parallel for num_threads(host_threads()) schedule(dynamic)
    for (int64_t d = 0; d < count; d++)
        samples[d] =
            (Sample){indices[d], answer_at(answers, &storage->arrays.at[a], a, indices[d])};
    compare(verdict, answers, storage, a, samples, count);
    free(samples);
    free(indices);
    return found <= most;
}

static int first_result(const Storage *storage) {
    int a = 0;
    while (!is_result(&storage->arrays.at[a]))
        a++;
    return a;
}

// True if every element was looked at, not only the samples.
static bool judge_array(Verdict *verdict, const Answers *answers, const CrossCheck *cross_check,
                        const Point *point, const Storage *storage, int a) {
    const int64_t elements = array_elements(&storage->arrays.at[a]);
    if (answers->method == EVERY_ELEMENT || answers->method == REFERENCE_RUN) {
        compare(verdict, answers, storage, a, NULL, elements);
        return true;
    }
    compare(verdict, answers, storage, a, answers->samples[a], answers->sample_count[a]);
    if (answers->method == AUDIT && a == first_result(storage)) {
        audit(verdict, answers, point, storage, a);
        return true;
    }
    if (answers->method == PLAIN_KERNEL && verdict->passed && elements > 0 &&
        settle_differences(verdict, answers, cross_check, storage, a))
        return true;
    if (point->workload->expect)
        search_for_unwritten(verdict, answers, storage, a);
    return false;
}

// Every rank checks an array that all of them hold, but it counts once.
static void count_compared(Verdict *verdict, const Array *array, int64_t compared) {
    const bool is_shared = is_shared_out(array);
    verdict->compared += (int64_t)(is_shared ? ranks_sum : ranks_least)((double)compared);
    verdict->elements +=
        (int64_t)(is_shared ? ranks_sum : ranks_least)((double)array_elements(array));
}

void judge(Verdict *verdict, const Answers *answers, const CrossCheck *cross_check,
           const Point *point, Storage *storage) {
    // Results that were copied back in every step have left the device, where the second kernel's
    // are.
    const bool must_return = answers->method == PLAIN_KERNEL && !storage->mapped;
    if (must_return) {
        storage_map(storage);
        storage_upload(storage, RESULTS);
    }
    borders_clear(storage);
    verdict->compared = verdict->elements = 0;
    for (int a = 0; a < storage->count; a++) {
        if (!is_result(&storage->arrays.at[a]))
            continue;
        const int64_t elements = array_elements(&storage->arrays.at[a]);
        const bool is_whole = judge_array(verdict, answers, cross_check, point, storage, a);
        count_compared(verdict, &storage->arrays.at[a],
                       is_whole ? elements : answers->sample_count[a]);
    }
    verdict_agree(verdict);
    if (must_return)
        storage_unmap(storage);
}

void judge_borders(Verdict *verdict, const Storage *storage) {
    for (int a = 0; a < storage->count; a++) {
        const int64_t written = border_find_written(storage, a);
        if (written >= 0)
            reject_element(verdict, storage, a, written,
                           "though it lies in the border, which is declared never to be written");
    }
    verdict_agree(verdict);
}

void judge_wide_integers(Verdict *verdict, const Answers *answers, const Storage *storage) {
    for (int a = 0; a < storage->count; a++) {
        const Array *array = &storage->arrays.at[a];
        if (!is_result(array) || !is_wide_integer(array->type))
            continue;
        for (int64_t i = 0; verdict->passed && i < array_elements(array); i++) {
            const Sample wanted = {i, answer_at(answers, array, a, i)};
            if (fabs(wanted.expected.value) >= 0x1p53 &&
                error_of(answers, storage, a, wanted) > wanted.expected.bound)
                reject_value(verdict, answers, storage, a, wanted);
        }
    }
    verdict_agree(verdict);
}
