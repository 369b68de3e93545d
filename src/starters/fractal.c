// fractal: for each of n x n points c, count the steps z = z^2 + c from z = 0 while |z| < 4. The
// counts must be exact, and one rounding can change a count, so keep these calls of fma.
//
// To check and time it beside the built-in variants:  offbench run fractal mine.c
// The arrays are already on the device. `p` is not, so copy what a loop needs into local variables.
#include "workload.h"

enum { COUNTS };                         // arrays
enum { ITERATIONS, LEFT, BOTTOM, SPAN }; // options

static void kernel(Problem *p) {
    int32_t *counts = p->array[COUNTS];
    const int64_t n = p->n, limit = (int64_t)p->option[ITERATIONS];
    const double left = p->option[LEFT], bottom = p->option[BOTTOM];
    const double pitch = p->option[SPAN] / (double)n;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for thread_limit(p->block) collapse(2)
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < n; j++) {
                const double re = fma((double)i, pitch, left), im = fma((double)j, pitch, bottom);
                int32_t count = 0;
                for (double x = 0, y = 0; count < limit && fma(x, x, y * y) < 16; count++) {
                    const double next_x = fma(x, x, fma(-y, y, re));
                    y = fma(2 * x, y, im);
                    x = next_x;
                }
                counts[i * n + j] = count;
            }
    }
}

REGISTER_VARIANT(fractal, kernel)
