// Workloads whose check is itself at fault: a bound too wide, a reference that overflows or leaves
// a gap, integers too wide for a double, a plain kernel that is wrong.
#include <string.h>

#include "workload.h"

enum { IN, OUT };

static Cost cost(const Problem *p) {
    return (Cost){(double)p->n, 16 * (double)p->n, (double)p->n, F64};
}

// ---- out = 2^in, for inputs from 0 to --top

static Arrays reals(const Problem *p) {
    return (Arrays){{{"in", F64, INPUT, p->n}, {"out", F64, OUTPUT, p->n}}};
}

static double fill(const Problem *p, int array, int64_t index) {
    return p->option[0] * random_unit(p->seed, array, index);
}

static double power_of(const Problem *p, int64_t i) {
    return exp2(((const double *)p->array[IN])[i]);
}

static void powers(Problem *p) {
    for (int64_t i = (int64_t)p->option[1]; i < p->n; i++)
        ((double *)p->array[OUT])[i] = power_of(p, i);
}

static void clobbering(Problem *p) {
    memset(p->array[IN], 0, 8 * p->n);
    powers(p);
}

static void overrunning(Problem *p) {
    powers(p);
    memset((double *)p->array[OUT] + p->n, 0, (size_t)p->option[3]);
}

// Its last bits vary from call to call, as those of a sum made with atomics do.
static void wavering(Problem *p) {
    static int calls;
    powers(p);
    *(double *)p->array[OUT] *= 1 + (calls++ % 3) * DBL_EPSILON;
}

static void all_wrong(Problem *p) {
    memset(p->array[OUT], 0, 8 * p->n);
}

static Expected expect_power(const Problem *p, int array, int64_t i) {
    return (Expected){power_of(p, i), p->option[2] * power_of(p, i)};
}

static double slow_expect(const Problem *p) {
    return 1e7;
}

#define POWERS                                                                                   \
    .size = {.initial = 5001}, .arrays = reals, .fill = fill, .cost = cost, .reference = powers, \
    .options = {{"top", "the largest input", 1, 0, 2000},                                        \
                {"from", "the first element that is written"},                                   \
                {"share", "the bound", 1e-15, 0, 1, .real = true},                               \
                {"beyond", "bytes that are written past the end", 8, 0, 1e9}},                   \
    .variants = {{"clobbering", "", clobbering},                                                 \
                 {"overrunning", "", overrunning},                                               \
                 {"wavering", "", wavering},                                                     \
                 {"tuned", "", right_powers}}

static void right_powers(Problem *p) {
    powers(p);
}

static void plainly_clobbering(Problem *p) {
    clobbering(p);
}

static const Workload powers_by_reference = {"powers_by_reference", POWERS, .tolerance = 1e-15};
static const Workload powers_by_expect = {"powers_by_expect", POWERS, .expect = expect_power};
static const Workload wrong_plain = {"wrong_plain", POWERS, .expect = expect_power,
                                     .expect_cost = slow_expect, .plain = all_wrong};
static const Workload damaging_plain = {"damaging_plain", POWERS, .expect = expect_power,
                                        .expect_cost = slow_expect, .plain = plainly_clobbering};
REGISTER_WORKLOAD(powers_by_reference)
REGISTER_WORKLOAD(powers_by_expect)
REGISTER_WORKLOAD(wrong_plain)
REGISTER_WORKLOAD(damaging_plain)

// ---- out = in + 1, in int64

static Arrays integers(const Problem *p) {
    return (Arrays){{{"in", I64, INPUT, p->n}, {"out", I64, OUTPUT, p->n}}};
}

static double huge(const Problem *p, int array, int64_t index) {
    return 0x1p62 + 0x1p20 * (double)index;
}

static void successors(Problem *p) {
    for (int64_t i = (int64_t)p->option[0]; i < p->n; i++)
        ((int64_t *)p->array[OUT])[i] = ((const int64_t *)p->array[IN])[i] + 1;
}

static void right_successors(Problem *p) {
    successors(p);
}

static void low_bit(Problem *p) {
    successors(p);
    ((int64_t *)p->array[OUT])[p->n / 2] ^= 1;
}

static Expected expect_successor(const Problem *p, int array, int64_t i) {
    return (Expected){(double)(((const int64_t *)p->array[IN])[i] + 1), 0};
}

#define SUCCESSORS                                                                       \
    .size = {.initial = 16}, .arrays = integers, .fill = huge, .cost = cost,             \
    .reference = successors, .options = {{"from", "the first element that is written"}}, \
    .variants = {{"low_bit", "", low_bit}, {"tuned", "", right_successors}}

static const Workload wide_by_reference = {"wide_by_reference", SUCCESSORS};
static const Workload wide_by_expect = {"wide_by_expect", SUCCESSORS, .expect = expect_successor};
REGISTER_WORKLOAD(wide_by_reference)
REGISTER_WORKLOAD(wide_by_expect)

// ---- state = -state, in place: an even number of steps rightly changes nothing

static Arrays one_state(const Problem *p) {
    return (Arrays){{{"state", F64, UPDATED, p->n}}};
}

static void negate(Problem *p) {
    for (int64_t i = 0; p->steps % 2 && i < p->n; i++)
        ((double *)p->array[0])[i] *= -1;
}

static void right_negate(Problem *p) {
    negate(p);
}

static const Workload negation = {"negation",
                                  .size = {.initial = 9},
                                  .options = {{"top", "the largest input", 1}},
                                  .arrays = one_state,
                                  .fill = fill,
                                  .cost = cost,
                                  .reference = negate,
                                  .variants = {{"tuned", "", right_negate}}};
REGISTER_WORKLOAD(negation)
