// A thread for each pixel, testing after every iteration.
#include "fractal.h"

void fractal_naive(Problem *p) {
    int32_t *counts = p->array[COUNTS];
    const int64_t n = p->n, first_row = p->first_row, rows = p->rows;
    const double left = p->option[LEFT], bottom = p->option[BOTTOM],
                 pitch = p->option[SPAN] / (double)n;
    const int limit = (int)p->option[ITERATIONS];
    for (int64_t step = 0; step < p->steps; step++) {
        // One flat loop: under collapse(2), gcc would use one lane of each warp.
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
        for (int64_t pixel = 0; pixel < rows * n; pixel++) {
            const int64_t i = first_row + pixel / n, j = pixel % n;
            const double re = fma((double)i, pitch, left), im = fma((double)j, pitch, bottom);
            double x = 0, y = 0;
            int count = 0;
            for (; count < limit && is_inside(x, y); count++)
                iterate(&x, &y, re, im);
            counts[pixel] = count;
        }
    }
}
