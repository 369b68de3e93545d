// smooth: out[i] is the mean of in[i - 1], in[i] and in[i + 1]. The ends are copied.
#include "workload.h"

enum { IN, OUT };

static Arrays arrays(const Problem *p) {
    return (Arrays){{[IN] = {"in", F64, INPUT, p->n}, [OUT] = {"out", F64, OUTPUT, p->n}}};
}

static double fill(const Problem *p, int array, int64_t index) {
    return random_unit(p->seed, array, index);
}

static Cost cost(const Problem *p) {
    const double elements = (double)p->n * (double)p->steps;
    return (Cost){.flops = 3 * elements, .bytes = 16 * elements, .items = elements, .type = F64};
}

static void reference(Problem *p) {
    const double *in = p->array[IN];
    double *out = p->array[OUT];
    for (int64_t step = 0; step < p->steps; step++) {
        out[0] = in[0];
        out[p->n - 1] = in[p->n - 1];
        for (int64_t i = 1; i < p->n - 1; i++)
            out[i] = (in[i - 1] + in[i] + in[i + 1]) / 3;
    }
}

static void naive(Problem *p) {
    const double *in = p->array[IN];
    double *out = p->array[OUT];
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for thread_limit(p->block)
        for (int64_t i = 0; i < n; i++)
            out[i] = i == 0 || i == n - 1 ? in[i] : (in[i - 1] + in[i] + in[i + 1]) * (1.0 / 3);
    }
}

static Expected expect(const Problem *p, int array, int64_t i) {
    const double *in = p->array[IN];
    if (i == 0 || i == p->n - 1)
        return (Expected){in[i], 0};
    const double sizes = fabs(in[i - 1]) + fabs(in[i]) + fabs(in[i + 1]);
    return (Expected){(in[i - 1] + in[i] + in[i + 1]) / 3, 2 * DBL_EPSILON * sizes};
}

static const Workload smooth = {
    .name = "smooth",
    .summary = "A three-point moving average.",
    .item = "element",
    .size = {.help = "elements", .initial = 1 << 24},
    .arrays = arrays,
    .fill = fill,
    .cost = cost,
    .reference = reference,
    .variants = {{"naive", "The loop with one directive.", naive}},
    .expect = expect,
};
REGISTER_WORKLOAD(smooth)
