// crunch's record: its arrays, inputs, costs and expected values. crunch.h defines the work.
#include "crunch.h"

// Each piece holds u and v whole, which is little beside its rows of A. It can then make s itself,
// and needs nothing from the others.
static Arrays arrays(const Problem *p) {
    return (Arrays){{
        [U] = {"u", F64, INPUT, p->n},
        [V] = {"v", F64, INPUT, p->n},
        [MATRIX] = {"A", F64, in_panels(p) ? SCRATCH : INPUT, panel_rows(p), p->n,
                    .split.by_rows = !in_panels(p)},
        [S] = {"s", F64, OUTPUT, 1},
        [X] = {"x", F64, OUTPUT, p->n, .split.by_rows = true},
        [Y] = {"y", F64, OUTPUT, p->n, .split.by_rows = true},
        [Z] = {"z", F64, OUTPUT, p->n, .split.by_rows = true},
    }};
}

static double fill(const Problem *p, int array, int64_t index) {
    return crunch_input(p->option[INIT] == ONES, p->seed, array, index);
}

static void shrink(Problem *p, double available) {
    if (!in_panels(p))
        p->option[PANEL_ROWS] = fmax(1, floor(available / (8 * (double)p->n)));
}

static Cost cost_a(const Problem *p) {
    const double n = (double)p->n;
    return (Cost){.flops = 2 * n, .bytes = 8 * 2 * n};
}

static Cost cost_b(const Problem *p) {
    const double n = (double)p->n;
    return (Cost){.flops = n, .bytes = 8 * 3 * n};
}

static Cost cost_c(const Problem *p) {
    const double n = (double)p->n;
    return (Cost){.flops = 2 * n * n, .bytes = 8 * (n * n + 2 * n)};
}

static Cost cost_d(const Problem *p) {
    const double n = (double)p->n;
    return (Cost){.flops = n + ceil(n / 2), .bytes = 8 * 3 * n};
}

static Cost cost(const Problem *p) {
    const double steps = (double)p->steps;
    return (Cost){steps * (cost_a(p).flops + cost_b(p).flops + cost_c(p).flops + cost_d(p).flops),
                  steps * (cost_a(p).bytes + cost_b(p).bytes + cost_c(p).bytes + cost_d(p).bytes),
                  steps * (double)p->n * (double)p->n, F64};
}

static NamedCosts named_costs(const Problem *p, double cost_option) {
    const double n = (double)p->n, steps = (double)p->steps;
    const Cost all = cost(p), plain_c = {steps * cost_c(p).flops, steps * 8 * (4 * n * n + n)};
    const Cost plain_all = {all.flops, all.bytes - steps * cost_c(p).bytes + plain_c.bytes};
    return (NamedCosts){
        {{"all", all}, {"function_c, every access", plain_c}, {"all, every access", plain_all}}};
}

// Each expected value is a sum of at most 2N terms, added up in one place with compensation.
static Expected expect(const Problem *p, int array, int64_t i) {
    const double *u = p->array[U], *v = p->array[V], *A = p->array[MATRIX];
    const int64_t n = p->n;
    const double x = u[i] + v[i];
    if (array == X)
        return (Expected){x, 0};
    Sum sum = {0};
    if (array == S || (array == Z && i % 2 == 0))
        for (int64_t k = 0; k < n; k++)
            sum_add(&sum, u[k] * v[k] * (array == S ? 1 : x));
    if (array == Z && i % 2 == 1)
        sum_add(&sum, x);
    if (array != S)
        for (int64_t k = i * n; k < (i + 1) * n; k++)
            sum_add(&sum, (in_panels(p) ? fill(p, MATRIX, k) : A[k]) * x);
    return (Expected){sum_value(sum), (double)(n + 4) * DBL_EPSILON * sum.magnitude};
}

static double expect_cost(const Problem *p) {
    return 5 * (double)p->n;
}

static const char *const INITS[] = {"random", "ones", NULL};

static double plain_tolerance(const Problem *p, int array) {
    return array == X ? 0 : (double)p->n * DBL_EPSILON / 2;
}

static const Workload crunch = {
    .name = "crunch",
    .summary =
        "Four functions that form a task graph. Summing the rows of a matrix takes most time.",
    .item = "element",
    .size = {.help = "N", .initial = 10000},
    .small_size = 19,
    .options =
        {
            [INIT] = {"init", "the generated inputs", RANDOM, .choices = INITS},
            [PANEL_ROWS] = {"panel-rows",
                            "make A in panels of this many rows; 0: only if it does not fit", 0, 0,
                            1e12},
        },
    .arrays = arrays,
    .fill = fill,
    .cost = cost,
    .reference = crunch_reference,
    .variants =
        {
            {"naive", "A directive on each loop; a thread sums a row.", crunch_naive,
             .source = "naive.c"},
            {"tuned", "Coalescing: a team sums a row, so neighbouring threads read side by side.",
             crunch_tuned, .source = "tuned.c"},
            {"tasks", "The tuned kernels as queued nowait tasks: function_a runs beside b and c.",
             crunch_tasks, .primitives = true, .source = "tuned.c"},
        },
    .expect = expect,
    .expect_cost = expect_cost,
    .plain = crunch_naive,
    .plain_tolerance = plain_tolerance,
    .shrink = shrink,
    .tasks =
        {
            [FUNCTION_A] = {"function_a", TEXT_OF(FUNCTION_A_DEPENDS), cost_a},
            [FUNCTION_B] = {"function_b", TEXT_OF(FUNCTION_B_DEPENDS), cost_b},
            [FUNCTION_C] = {"function_c", TEXT_OF(FUNCTION_C_DEPENDS), cost_c,
                            .spans_production = true},
            [FUNCTION_D] = {"function_d", TEXT_OF(FUNCTION_D_DEPENDS), cost_d},
        },
    .rate_unit = "B/s",
    .cost_notes = "The first five rows move each word once. The last two count every access of "
                  "function_c's plain loop: y is zeroed, then y, A and x are read and y is written "
                  "for each element.",
    .named_costs = named_costs,
};
REGISTER_WORKLOAD(crunch)
