// nbody: n x 5 float64 (x, y, vx, vy, mass), all pairs in two dimensions. In each step, with
// d = p[j] - p[i]:  a[i] = 2G * sum of m[j] d / |d|^3,  then  v = v + a dt,  then  p = p + v dt.
// A pair at distance 0 exerts no force.
//
// Cut into pieces, each holds all bodies and works out its share of the pairs. The pulls are summed
// over the pieces, and each then moves all bodies, which is a 1/n share of the work.
#pragma once

#include "exchange.h"

enum { BODIES, PULLS, TOTAL_PULLS, MOVED }; // arrays
enum { DT };                                // options

typedef struct {
    double x, y, vx, vy, mass;
} Body;

typedef struct {
    double x, y;
} Pull;

enum { FIELDS = sizeof(Body) / sizeof(double) };

#define TWICE_G 2e7 // the classic program applies each pair twice

// Added to every |d|^2, this gives a pair at distance 0 a finite strength, times d = 0, with no
// branch. It is lost in rounding for any distance over 1e-52.
#define TINY 0x1p-400

// With r near 1/|d| and e = 1 - |d|^2 r^2, 1/|d|^3 is r^3 (1 + 3/2 e + 15/8 e^2) to full precision.
// Completing the square makes that 15/8 r^3 ((e + 2/5)^2 + 28/75). The masses carry the 15/8, which
// leaves five operations for a root and a division.
#define MASS_FACTOR (15.0 / 8)

INLINE double scaled_inverse_cube(double square, double r) {
    const double r2 = r * r, shifted = fma(-square, r2, 7.0 / 5);
    return r * r2 * fma(shifted, shifted, 28.0 / 75);
}

INLINE Body pulled(Body body, Pull pull, double dt) {
    body.vx += TWICE_G * pull.x * dt;
    body.vy += TWICE_G * pull.y * dt;
    body.x += body.vx * dt;
    body.y += body.vy * dt;
    return body;
}

// Adds up each body's pulls, which come in `parts` parts, and moves it.
void nbody_move(const Problem *p, int64_t parts);

// The most parts that tiled.c makes for a piece of so many rows, and that symmetric.c does.
int64_t nbody_slice_count(int64_t n, int64_t rows);
int64_t nbody_part_count(int64_t n, int64_t rows);

Kernel nbody_naive, nbody_tiled, nbody_rsqrt, nbody_fused, nbody_symmetric, nbody_tuned;
