// fractal: counts[i][j] is the number of steps z = z^2 + c made from z = 0 while |z| < 4 and the
// count is under --iterations, for c = (left + span i / n) + (bottom + span j / n) sqrt(-1).
//
// Near the set's edge one rounding decides a count, so every version uses this one sequence:
//   re = fma(i, span / n, left)             im = fma(j, span / n, bottom)
//   x' = fma(x, x, fma(-y, y, re))          y' = fma(2x, y, im)         |z|^2 = fma(x, x, y y)
#pragma once

#include "workload.h"

enum { COUNTS };                         // arrays
enum { ITERATIONS, LEFT, BOTTOM, SPAN }; // options

INLINE void iterate(double *x, double *y, double re, double im) {
    const double twice_x = *x + *x;
    *x = fma(*x, *x, fma(-*y, *y, re));
    *y = fma(twice_x, *y, im);
}

INLINE bool is_inside(double x, double y) {
    return fma(x, x, y * y) < 16;
}

Kernel fractal_naive, fractal_tuned;
Fallback fractal_tuned_fallback(const Problem *p);
