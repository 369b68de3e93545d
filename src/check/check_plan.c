#include "check_plan.h"

#include "array.h"

// In operations; either takes about a second on one core.
static const double WHOLE_CHECK_WORK = 2e9, SAMPLED_CHECK_WORK = 1e9;

enum { FEWEST_SAMPLES = 256, MOST_SAMPLES = 16384, CHAOTIC_STEPS = 3, CALL_WORK = 20 };

static double result_elements(const Arrays *arrays) {
    double elements = 0;
    for (int a = 0; a < array_count(arrays); a++)
        if (is_result(&arrays->at[a]))
            elements += array_bytes(&arrays->at[a]) / type_bytes(arrays->at[a].type);
    return elements;
}

static double work_of_expect(const Workload *workload, const Problem *problem, double elements) {
    return CALL_WORK + (workload->expect_cost ? workload->expect_cost(problem)
                                              : workload->cost(problem).flops / elements);
}

static double work_of_reference(const Workload *workload, const Problem *problem) {
    const Cost cost = workload->cost(problem);
    return cost.flops + cost.bytes;
}

static CheckPlan plan_samples(const Workload *workload, Problem problem, double elements) {
    while (workload->expect_cost && problem.steps > 1 &&
           FEWEST_SAMPLES * work_of_expect(workload, &problem, elements) > SAMPLED_CHECK_WORK)
        problem.steps -= larger(1, problem.steps / 8);
    const double affordable = SAMPLED_CHECK_WORK / work_of_expect(workload, &problem, elements);
    return (CheckPlan){.method = SAMPLED,
                       .steps = problem.steps,
                       .samples = (int64_t)fmin(fmax(affordable, FEWEST_SAMPLES), MOST_SAMPLES)};
}

static CheckPlan plan_without_expect(const Point *point) {
    const Workload *workload = point->workload;
    Problem problem = point->problem;
    const bool full = point->settings->verify_full;
    // The reference cannot vouch for itself; and an audit is as complete, and far quicker.
    const bool slow = work_of_reference(workload, &problem) > WHOLE_CHECK_WORK / 100;
    if (workload->audit && (point_is_reference(point) || (slow && !full)))
        return (CheckPlan){.method = AUDIT, .steps = problem.steps};
    while (!full && problem.steps > 2 &&
           work_of_reference(workload, &problem) > 10 * WHOLE_CHECK_WORK)
        problem.steps = pieces_of(problem.steps, 2);
    return (CheckPlan){.method = REFERENCE_RUN, .steps = problem.steps};
}

static CheckPlan plan_with_expect(const Point *point, double elements) {
    const Workload *workload = point->workload;
    const double allowed = point->settings->verify_full ? INFINITY : WHOLE_CHECK_WORK;
    Problem problem = point->problem;
    if (workload->chaotic)
        problem.steps = 1;
    const double by_elements = elements * work_of_expect(workload, &problem, elements);
    const double by_reference =
        workload->tolerance > 0 ? work_of_reference(workload, &problem) : INFINITY;
    if (by_elements <= fmin(allowed, fmax(WHOLE_CHECK_WORK, by_reference)))
        return (CheckPlan){.method = EVERY_ELEMENT, .steps = problem.steps};
    if (by_reference <= allowed && (!point_is_reference(point) || point->settings->verify_full))
        return (CheckPlan){.method = REFERENCE_RUN, .steps = problem.steps};
    return plan_samples(workload, problem, elements);
}

bool check_copies(Method method, const Array *array) {
    if (method == REFERENCE_RUN)
        return is_result(array) || array->role == SCRATCH;
    return method == EVERY_ELEMENT && array->role == UPDATED;
}

CheckPlan check_plan(const Point *point) {
    const Arrays arrays = point->workload->arrays(&point->problem);
    CheckPlan plan = point->workload->expect ? plan_with_expect(point, result_elements(&arrays))
                                             : plan_without_expect(point);
    if (point->workload->chaotic)
        plan.steps = point->settings->verify_full ? point->problem.steps
                                                  : smaller(point->problem.steps, CHAOTIC_STEPS);
    for (int a = 0; a < array_count(&arrays); a++)
        if (check_copies(plan.method, &arrays.at[a]))
            plan.bytes += array_bytes(&arrays.at[a]);
    return plan;
}
