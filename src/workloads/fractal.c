// fractal: counts[i][j] is the number of steps z = z^2 + c made from z = 0 while |z| < 4 and the
// count is under --iterations, for c = (left + span i / n) + (bottom + span j / n) sqrt(-1).
//
// Near the set's edge one rounding decides a count, so every version uses this one sequence:
//   re = fma(i, span / n, left)             im = fma(j, span / n, bottom)
//   x' = fma(x, x, fma(-y, y, re))          y' = fma(2x, y, im)         |z|^2 = fma(x, x, y y)
#include "workload.h"

enum { COUNTS };                         // arrays
enum { ITERATIONS, LEFT, BOTTOM, SPAN }; // options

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
    for (int64_t step = 0; step < p->steps; step++)
        for (int64_t index = 0; index < p->n * p->n; index++)
            counts[index] = (int32_t)expect(p, COUNTS, index).value;
}

INLINE void iterate(double *x, double *y, double re, double im) {
    const double twice_x = *x + *x;
    *x = fma(*x, *x, fma(-*y, *y, re));
    *y = fma(twice_x, *y, im);
}

INLINE bool is_inside(double x, double y) {
    return fma(x, x, y * y) < 16;
}

static void naive(Problem *p) {
    int32_t *counts = p->array[COUNTS];
    const int64_t n = p->n;
    const double left = p->option[LEFT], bottom = p->option[BOTTOM],
                 pitch = p->option[SPAN] / (double)n;
    const int limit = (int)p->option[ITERATIONS];
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for collapse(2) thread_limit(p->block)
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < n; j++) {
                const double re = fma((double)i, pitch, left), im = fma((double)j, pitch, bottom);
                double x = 0, y = 0;
                int count = 0;
                for (; count < limit && is_inside(x, y); count++)
                    iterate(&x, &y, re, im);
                counts[i * n + j] = count;
            }
    }
}

// A thread follows PIXELS neighbours at once, and a team takes a RUN of one row.
enum { PIXELS = GPU_OR_CPU(1, 4 * DOUBLES), BATCH = 16, RUN = 1024 };

typedef struct {
    double x[PIXELS], y[PIXELS];
} Orbits;

INLINE bool all_inside(const Orbits *z) {
    int64_t inside = 0;
    UNROLLED_FOR (int k = 0; k < PIXELS; k++)
        inside += is_inside(z->x[k], z->y[k]);
    return inside == PIXELS;
}

// An orbit that has left never comes back (infinity and NaN count as outside), so one test after
// a batch of iterations is enough. The batch in which an orbit leaves is made again, with tests.
INLINE void count_iterations(int64_t counts[PIXELS], double re, const double im[PIXELS],
                             int limit) {
    Orbits z = {0};
    int made = 0;
    for (; made <= limit - BATCH; made += BATCH) {
        Orbits ahead = z;
        UNROLLED_FOR (int b = 0; b < BATCH; b++)
            UNROLLED_FOR (int k = 0; k < PIXELS; k++)
                iterate(&ahead.x[k], &ahead.y[k], re, im[k]);
        if (!all_inside(&ahead))
            break;
        z = ahead;
    }
    UNROLLED_FOR (int k = 0; k < PIXELS; k++)
        counts[k] = made;
    for (int64_t inside = 1; made < limit && inside; made++) {
        inside = 0;
        UNROLLED_FOR (int k = 0; k < PIXELS; k++) {
            const int64_t stays = is_inside(z.x[k], z.y[k]);
            counts[k] += stays;
            inside |= stays;
            iterate(&z.x[k], &z.y[k], re, im[k]);
        }
    }
}

static void tuned(Problem *p) {
    int32_t *counts = p->array[COUNTS];
    const int n = (int)p->n, limit = (int)p->option[ITERATIONS];
    const double left = p->option[LEFT], bottom = p->option[BOTTOM], pitch = p->option[SPAN] / n;
    const int64_t runs_a_row = pieces_of(n, RUN), runs = n * runs_a_row;
    for (int64_t step = 0; step < p->steps; step++) {
        // Rows differ greatly in work, so the runs are dealt out in turn.
#pragma omp target teams distribute dist_schedule(static, 1) num_teams(team_count(runs)) \
    thread_limit(TEAM_WIDTH(p->block))
        for (int64_t run = 0; run < runs; run++) {
#pragma omp parallel
            {
                note_team();
                const int64_t i = run / runs_a_row;
                const int begin = (int)(run % runs_a_row) * RUN, end = (int)smaller(begin + RUN, n);
                for (int j = begin + omp_get_thread_num() * PIXELS; j < end;
                     j += team_width() * PIXELS) {
                    double im[PIXELS];
                    int64_t found[PIXELS];
                    UNROLLED_FOR (int k = 0; k < PIXELS; k++)
                        im[k] = fma(j + k, pitch, bottom);
                    count_iterations(found, fma((double)i, pitch, left), im, limit);
                    for (int k = 0; k < PIXELS && j + k < end; k++)
                        counts[i * n + j + k] = (int32_t)found[k];
                }
            }
        }
    }
}

static Arrays arrays(const Problem *p) {
    return (Arrays){{[COUNTS] = {"counts", I32, OUTPUT, p->n, p->n}}};
}

// Seven flops make the next z; the test is not counted, since most tests can be left out.
static Cost cost_of(const Problem *p, double iterations) {
    const double steps = (double)p->steps;
    return (Cost){7 * iterations * steps, 4 * (double)p->n * (double)p->n * steps,
                  iterations * steps, F64};
}

static Cost worst_cost(const Problem *p) {
    return cost_of(p, (double)p->n * (double)p->n * p->option[ITERATIONS]);
}

static Cost counted_cost(const Problem *result) {
    const int32_t *counts = result->array[COUNTS];
    int64_t iterations = 0;
#pragma omp parallel for num_threads(host_threads()) reduction(+ : iterations)
    for (int64_t index = 0; index < result->n * result->n; index++)
        iterations += counts[index];
    return cost_of(result, (double)iterations);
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
            {"naive", "A thread for each pixel, testing after every iteration.", naive},
            {"tuned",
             "One escape test for each batch of iterations, and work dealt out in small runs.",
             tuned},
        },
    .expect = expect,
    .counted_cost = counted_cost,
};
REGISTER_WORKLOAD(fractal)
