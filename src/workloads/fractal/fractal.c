// fractal's record: its reference, arrays, costs and expected values. fractal.h defines the work.
#include "fractal.h"

static Expected expect(const Problem *p, int array, int64_t index) {
    const int64_t i = index / p->n, j = index % p->n;
    const double pitch = p->option[SPAN] / (double)p->n;
    const double re = fma((double)i, pitch, p->option[LEFT]),
                 im = fma((double)j, pitch, p->option[BOTTOM]);
    const int limit = (int)p->option[ITERATIONS];
    int count = 0;
    for (double x = 0, y = 0; count < limit && fma(x, x, y * y) < 16; count++) {
        const double next_x = fma(x, x, fma(-y, y, re));
        y = fma(2 * x, y, im);
        x = next_x;
    }
    return (Expected){count, 0};
}

static void reference(Problem *p) {
    int32_t *counts = p->array[COUNTS];
    const double pitch = p->option[SPAN] / (double)p->n;
    for (int64_t step = 0; step < p->steps; step++)
        for (int64_t i = 0; i < p->n; i++)
            for (int64_t j = 0; j < p->n; j++) {
                const double re = fma((double)i, pitch, p->option[LEFT]);
                const double im = fma((double)j, pitch, p->option[BOTTOM]);
                double x = 0, y = 0;
                int32_t count = 0;
                while (count < p->option[ITERATIONS] && fma(x, x, y * y) < 16) {
                    const double old_x = x;
                    x = fma(x, x, fma(-y, y, re));
                    y = fma(2 * old_x, y, im);
                    count++;
                }
                counts[i * p->n + j] = count;
            }
}

static Arrays arrays(const Problem *p) {
    return (Arrays){{[COUNTS] = {"counts", I32, OUTPUT, p->n, p->n, .split.by_rows = true}}};
}

// Seven flops make the next z; the test is not counted, since most tests can be left out.
static Cost cost_of(const Problem *p, int64_t rows, double iterations) {
    const double steps = (double)p->steps, pixels = (double)rows * (double)p->n * steps;
    return (Cost){7 * iterations * steps, 4 * pixels, iterations * steps, F64, .accesses = pixels};
}

static Cost worst_cost(const Problem *p) {
    return cost_of(p, p->n, (double)p->n * (double)p->n * p->option[ITERATIONS]);
}

static NamedCosts named_costs(const Problem *p, double cost_option) {
    return (NamedCosts){{{"worst case", worst_cost(p)}}};
}

static Cost counted_cost(const Problem *result) {
    const int32_t *counts = result->array[COUNTS];
    int64_t iterations = 0;
#pragma omp parallel for num_threads(host_threads()) reduction(+ : iterations)
    for (int64_t index = 0; index < result->rows * result->n; index++)
        iterations += counts[index];
    return cost_of(result, result->rows, (double)iterations);
}

static const Workload fractal = {
    .name = "fractal",
    .summary = "Escape counts of the Mandelbrot set: pure float64 arithmetic, unevenly spread.",
    .item = "iteration",
    .size = {.help = "pixels along a side", .initial = 2048},
    .small_size = 19,
    .options =
        {
            [ITERATIONS] = {"iterations", "the most for one pixel", 500, 1, INT32_MAX},
            [LEFT] = {"left", "the window's least real part", -1.5, -1e6, 1e6, .real = true},
            [BOTTOM] = {"bottom", "its least imaginary part", -1, -1e6, 1e6, .real = true},
            [SPAN] = {"span", "its side", 2, 1e-300, 1e6, .real = true},
        },
    .arrays = arrays,
    .cost = worst_cost,
    .reference = reference,
    .variants =
        {
            {"naive", "A thread for each pixel, testing after every iteration.", fractal_naive,
             .source = "naive.c"},
            {"tuned", "Loop unrolling: one escape test for each batch of iterations.",
             fractal_tuned, .fallback = fractal_tuned_fallback, .source = "tuned.c"},
        },
    .expect = expect,
    .plain = fractal_naive,
    .counted_cost = counted_cost,
    .cost_notes =
        "An iteration takes 7 flops, and a pixel at most --iterations of them; its count is "
        "written once. Most pixels stop sooner, so these flops, and any time made from them, "
        "are the worst case. A run's record has the true count.",
    .named_costs = named_costs,
};
REGISTER_WORKLOAD(fractal)
