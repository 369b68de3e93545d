// Workloads whose one variant goes wrong on request, one for each way of checking.
#include "workload.h"

enum { IN, OUT };                                         // arrays
enum { FAULT, AT };                                       // options
enum { NONE, NOTHING, ONE_NAN, ONE_INFINITY, SWAP, GAP }; // faults
static const char *const FAULTS[] = {"none", "nothing", "nan", "infinity", "swap", "gap", NULL};

// ---- out = 2 * in

static void double_reference(Problem *p) {
    for (int64_t i = 0; i < p->n; i++)
        ((double *)p->array[OUT])[i] = 2 * ((const double *)p->array[IN])[i];
}

static int calls;

static Facts facts(const Problem *p) {
    return (Facts){{{"calls_so_far", calls}}};
}

static void double_badly(Problem *p) {
    calls++;
    const double *in = p->array[IN];
    double *out = p->array[OUT];
    const int64_t n = p->n, at = (int64_t)p->option[AT];
    const int fault = (int)p->option[FAULT];
#pragma omp target teams distribute parallel for thread_limit(p->block)
    for (int64_t i = 0; i < n; i++) {
        const bool swapped = fault == SWAP && (i == at || i == at + 1);
        if (fault == NOTHING || (fault == GAP && i == at))
            continue;
        out[i] = 2 * in[swapped ? 2 * at + 1 - i : i];
        if (i == at && (fault == ONE_NAN || fault == ONE_INFINITY))
            out[i] = fault == ONE_NAN ? NAN : INFINITY;
    }
}

static void double_plainly(Problem *p) {
    const double *in = p->array[IN];
    double *out = p->array[OUT];
    const int64_t n = p->n;
#pragma omp target teams distribute parallel for thread_limit(p->block)
    for (int64_t i = 0; i < n; i++)
        out[i] = in[i] + in[i];
}

static Expected double_expect(const Problem *p, int array, int64_t i) {
    return (Expected){2 * ((const double *)p->array[IN])[i], 1e-15};
}

static int64_t double_audit(const Problem *p) {
    for (int64_t i = 0; i < p->n; i++)
        if (((const double *)p->array[OUT])[i] != 2 * ((const double *)p->array[IN])[i])
            return i;
    return -1;
}

static Arrays double_arrays(const Problem *p) {
    return (Arrays){{{"in", F64, INPUT, p->n}, {"out", F64, OUTPUT, p->n}}};
}

static double fill(const Problem *p, int array, int64_t index) {
    return random_unit(p->seed, array, index);
}

static Cost cost(const Problem *p) {
    return (Cost){.flops = (double)p->n, .bytes = 16 * (double)p->n, .type = F64};
}

// Claiming to be slow steers the harness to samples, or to the audit.
static double slow_expect(const Problem *p) {
    return 1e10;
}

static Cost slow_cost(const Problem *p) {
    return (Cost){.flops = 1e8, .bytes = 16 * (double)p->n, .type = F64};
}

#define FAULTY(kernel, its_reference, its_arrays)                       \
    .size = {.initial = 20011}, .small_size = 20011,                    \
    .options = {{"fault", "what goes wrong", NONE, .choices = FAULTS},  \
                {"at", "where", 0, 0, 1e9}},                            \
    .arrays = (its_arrays), .fill = fill, .reference = (its_reference), \
    .variants = {{"tuned", "Goes wrong on request.", (kernel)}}
#define DOUBLING FAULTY(double_badly, double_reference, double_arrays), .facts = facts

static const Workload by_expect = {"by_expect", DOUBLING, .cost = cost, .expect = double_expect};
static const Workload by_reference = {"by_reference", DOUBLING, .cost = cost, .tolerance = 1e-15};
static const Workload by_audit = {"by_audit", DOUBLING, .cost = slow_cost, .audit = double_audit};
static const Workload by_samples = {"by_samples", DOUBLING, .cost = cost, .expect = double_expect,
                                    .expect_cost = slow_expect};
static const Workload by_plain = {"by_plain",
                                  DOUBLING,
                                  .cost = cost,
                                  .expect = double_expect,
                                  .expect_cost = slow_expect,
                                  .plain = double_plainly};
REGISTER_WORKLOAD(by_plain)
REGISTER_WORKLOAD(by_expect)
REGISTER_WORKLOAD(by_reference)
REGISTER_WORKLOAD(by_audit)
REGISTER_WORKLOAD(by_samples)

// ---- out = the sum of in

static Sum sum_of_input(const Problem *p) {
    Sum sum = {0};
    for (int64_t i = 0; i < p->n; i++)
        sum_add(&sum, ((const double *)p->array[IN])[i]);
    return sum;
}

static void sum_reference(Problem *p) {
    *(double *)p->array[OUT] = sum_value(sum_of_input(p));
}

// Any fault leaves the sum at zero.
static void sum_badly(Problem *p) {
    const double *in = p->array[IN];
    double *out = p->array[OUT];
    const int64_t terms = p->option[FAULT] == NONE ? p->n : 0;
#pragma omp target
    {
        double sum = 0;
        for (int64_t i = terms - 1; i >= 0; i--)
            sum += in[i];
        *out = sum;
    }
}

static Expected sum_expect(const Problem *p, int array, int64_t i) {
    const Sum sum = sum_of_input(p);
    return (Expected){sum_value(sum), (double)p->n * DBL_EPSILON * sum.magnitude};
}

static Arrays sum_arrays(const Problem *p) {
    return (Arrays){{{"in", F64, INPUT, p->n}, {"out", F64, OUTPUT, 1}}};
}

#define SUMMING FAULTY(sum_badly, sum_reference, sum_arrays), .cost = cost

static const Workload sum_by_expect = {"sum_by_expect", SUMMING, .expect = sum_expect};
static const Workload sum_by_reference = {"sum_by_reference", SUMMING, .tolerance = 1e-10};
static const Workload sum_by_samples = {"sum_by_samples", SUMMING, .expect = sum_expect,
                                        .expect_cost = slow_expect};
REGISTER_WORKLOAD(sum_by_expect)
REGISTER_WORKLOAD(sum_by_reference)
REGISTER_WORKLOAD(sum_by_samples)
