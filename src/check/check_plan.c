#include "check_plan.h"

#include "base/elements.h"
#include "base/pieces.h"
#include "base/registry.h"

// In operations; either takes about a second on one core.
static const double WHOLE_CHECK_WORK = 2e9, SAMPLED_CHECK_WORK = 1e9;

// The most for a run of the plain kernel: under a second on a large GPU.
static const double PLAIN_WORK = 1e12;

enum { FEWEST_SAMPLES = 256, MOST_SAMPLES = 16384, CHAOTIC_STEPS = 3, CALL_WORK = 20 };

static int64_t affordable(double work, double each, int64_t fewest, int64_t most) {
    return (int64_t)fmin(fmax(work / each, (double)fewest), (double)most);
}

static double result_elements(const Arrays *arrays) {
    double elements = 0;
    for (int a = 0; a < array_count(arrays); a++)
        if (is_result(&arrays->at[a]))
            elements += array_bytes(&arrays->at[a]) / type_bytes(arrays->at[a].type);
    return elements;
}

int result_count(const Point *point) {
    const Arrays arrays = point->workload->arrays(&point->problem);
    int count = 0;
    for (int a = 0; a < array_count(&arrays); a++)
        count += is_result(&arrays.at[a]);
    return count;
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
    const double each = work_of_expect(workload, &problem, elements);
    const int64_t samples = affordable(SAMPLED_CHECK_WORK, each, FEWEST_SAMPLES, MOST_SAMPLES);
    return (CheckPlan){SAMPLED, problem.steps, samples, problem.steps,
                       .work = (double)samples * each};
}

// Where something else looks at every element, a few samples are enough to vouch for that.
static CheckPlan plan_beside_samples(Method method, const Workload *workload, Problem problem,
                                     double elements) {
    CheckPlan plan = plan_samples(workload, problem, elements);
    const double each = work_of_expect(workload, &problem, elements);
    plan.method = method;
    plan.steps = problem.steps;
    plan.samples = larger(FEWEST_SAMPLES, plan.samples / 4);
    plan.differences = affordable(5 * WHOLE_CHECK_WORK, each, 4, 4 * MOST_SAMPLES);
    plan.work += work_of_reference(workload, &problem) + (double)plan.differences * each;
    return plan;
}

static CheckPlan plan_reference(const Workload *workload, const Problem *problem) {
    return (CheckPlan){REFERENCE_RUN, problem->steps, .work = work_of_reference(workload, problem)};
}

static CheckPlan plan_without_expect(const Point *point) {
    const Workload *workload = point->workload;
    Problem problem = point->problem;
    const bool full = point->settings->verify_full;
    // The reference cannot vouch for itself. An audit is far quicker, but proves only one array.
    const double by_reference = work_of_reference(workload, &problem);
    const bool slow = by_reference > WHOLE_CHECK_WORK / 100;
    if (workload->audit &&
        (point_is_reference(point) || (slow && !full && result_count(point) == 1)))
        return (CheckPlan){AUDIT, problem.steps, .work = by_reference};
    while (!full && problem.steps > 2 &&
           work_of_reference(workload, &problem) > 10 * WHOLE_CHECK_WORK)
        problem.steps = pieces_of(problem.steps, 2);
    return plan_reference(workload, &problem);
}

// NULL if that variant declines the point, or would run the point's own kernel.
static Kernel *other_kernel(const Point *point, int variant) {
    Point other = *point;
    other.variant = variant_at(point->workload, variant);
    point_take_fallback(&other);
    const bool serves = !other.variant.declines || !other.variant.declines(&point->problem);
    return serves && other.variant.run != point->variant.run ? other.variant.run : NULL;
}

Kernel *cross_check_kernel(const Point *point) {
    const Workload *workload = point->workload;
    if (!workload->plain || point->without_cross_check || point_is_reference(point))
        return NULL;
    if (point->variant.run != workload->plain)
        return workload->plain;
    Kernel *kernel = other_kernel(point, default_variant(workload));
    for (int v = own_variant_count(workload) - 1; !kernel && v > 0; v--)
        kernel = other_kernel(point, v);
    return kernel;
}

static CheckPlan plan_with_expect(const Point *point, double elements) {
    const Workload *workload = point->workload;
    const bool full = point->settings->verify_full;
    const double allowed = full ? INFINITY : WHOLE_CHECK_WORK;
    Problem problem = point->problem;
    if (workload->chaotic)
        problem.steps = 1;
    const CheckPlan every = {EVERY_ELEMENT, problem.steps,
                             .work = elements * work_of_expect(workload, &problem, elements)};
    const double by_reference =
        workload->tolerance > 0 ? work_of_reference(workload, &problem) : INFINITY;
    if (every.work <= fmin(allowed, fmax(WHOLE_CHECK_WORK, by_reference)))
        return every;
    if (!full && workload->audit)
        return plan_beside_samples(AUDIT, workload, problem, elements);
    if (!full && cross_check_kernel(point) && work_of_reference(workload, &problem) <= PLAIN_WORK)
        return plan_beside_samples(PLAIN_KERNEL, workload, problem, elements);
    if (by_reference <= allowed && (!point_is_reference(point) || full))
        return plan_reference(workload, &problem);
    // The reference is profiled, so no other kernel runs beside it; but it is slow itself.
    if (point_is_reference(point) && !point->without_cross_check &&
        every.work <= 10 * WHOLE_CHECK_WORK)
        return every;
    return plan_samples(workload, problem, elements);
}

CheckPlan check_plan_samples(const Point *point) {
    const Arrays arrays = point->workload->arrays(&point->problem);
    Problem problem = point->problem;
    problem.steps = point->workload->chaotic ? 1 : problem.steps;
    return plan_samples(point->workload, problem, result_elements(&arrays));
}

// A double from expect cannot hold every int64, so the reference is asked for those as well.
static bool needs_exact_integers(const Point *point, const Arrays *arrays, Method method) {
    const Workload *workload = point->workload;
    bool has_wide_results = false;
    for (int a = 0; a < array_count(arrays); a++)
        has_wide_results |= is_result(&arrays->at[a]) && is_wide_integer(arrays->at[a].type);
    return has_wide_results && workload->expect && workload->reference && !workload->chaotic &&
           method != REFERENCE_RUN &&
           (point->settings->verify_full ||
            work_of_reference(workload, &point->problem) <= 10 * WHOLE_CHECK_WORK);
}

bool check_copies(const Workload *workload, Method method, const Array *array) {
    if (method == REFERENCE_RUN)
        return is_result(array) || array->role == SCRATCH || is_shared_out(array);
    if (is_shared_out(array) && is_uploaded(array) && array->split.reach > 0)
        return true;
    return workload->expect && method != SAMPLED && array->role == UPDATED;
}

int64_t check_depth(const Array *array, Method method, int64_t steps) {
    return method == REFERENCE_RUN ? array->rows : smaller(steps, array->rows) * array->split.reach;
}

// For the largest share, with neighbours on both sides.
static void count_bytes(CheckPlan *plan, const Point *point, const Arrays *arrays) {
    const Arrays share = share_arrays(point, 0);
    const Method method = plan->exact_integers ? REFERENCE_RUN : plan->method;
    for (int a = 0; a < array_count(arrays); a++) {
        const Array *array = &arrays->at[a];
        const int64_t wide = share.at[a].rows + 2 * check_depth(array, method, plan->steps);
        if (check_copies(point->workload, method, array))
            plan->bytes += (double)smaller(wide, array->rows) * row_bytes(array);
        if (plan->method == PLAIN_KERNEL && is_result(array))
            *(point_leaves_host(point) ? &plan->device_bytes : &plan->bytes) +=
                array_bytes(&share.at[a]);
    }
}

static CheckPlan plan_one_run(const Point *point) {
    const Workload *workload = point->workload;
    const Arrays arrays = workload->arrays(&point->problem);
    const double elements = result_elements(&arrays);
    CheckPlan plan =
        workload->expect ? plan_with_expect(point, elements) : plan_without_expect(point);
    if (workload->chaotic)
        plan.steps = plan.sampled_steps = point->settings->verify_full
                                              ? point->problem.steps
                                              : smaller(point->problem.steps, CHAOTIC_STEPS);
    plan.exact_integers = needs_exact_integers(point, &arrays, plan.method);
    plan.work += plan.exact_integers ? work_of_reference(workload, &point->problem) : 0;
    plan.reviews =
        affordable(SAMPLED_CHECK_WORK / 10, work_of_expect(workload, &point->problem, elements),
                   workload->expect ? 4 : MOST_REVIEWS, MOST_REVIEWS);
    count_bytes(&plan, point, &arrays);
    return plan;
}

static bool looks_at_every_element(const Point *point, Method method) {
    return method == AUDIT ? result_count(point) == 1 : method != SAMPLED;
}

// More steps must not hide a fault that fewer would show. The reference is spared, as it is
// profiled.
static void add_shorter_run(CheckPlan *plan, Point point) {
    if (looks_at_every_element(&point, plan->method) || point.workload->chaotic ||
        point.without_cross_check || point_is_reference(&point))
        return;
    while ((point.problem.steps /= 2) > 0) {
        const CheckPlan shorter = plan_one_run(&point);
        if (looks_at_every_element(&point, shorter.method)) {
            plan->complete_steps = point.problem.steps;
            plan->work += shorter.work;
            plan->bytes = fmax(plan->bytes, shorter.bytes);
            plan->device_bytes = fmax(plan->device_bytes, shorter.device_bytes);
            return;
        }
    }
}

CheckPlan check_plan(const Point *point) {
    CheckPlan plan = plan_one_run(point);
    add_shorter_run(&plan, *point);
    return plan;
}
