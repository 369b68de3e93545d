// nbody: n bodies in a plane. With d = p[j] - p[i], a step finds a[i] = 2e7 * the sum of
// m[j] d / |d|^3, and then sets v = v + a dt and p = p + v dt.
//
// To check and time it beside the built-in variants:  offbench run nbody mine.c
// The arrays are already on the device. `p` is not, so copy what a loop needs into local variables.
#include "workload.h"

enum { BODIES }; // arrays
enum { DT };     // options

typedef struct {
    double x, y, vx, vy, mass;
} Body;

static void kernel(Problem *p) {
    Body *bodies = p->array[BODIES];
    const double dt = p->option[DT];
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for thread_limit(p->block)
        for (int64_t i = 0; i < n; i++) {
            double ax = 0, ay = 0;
            for (int64_t j = 0; j < n; j++) {
                const double dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y;
                const double square = dx * dx + dy * dy;
                const double strength = square > 0 ? bodies[j].mass / (square * sqrt(square)) : 0;
                ax += strength * dx;
                ay += strength * dy;
            }
            bodies[i].vx += 2e7 * ax * dt;
            bodies[i].vy += 2e7 * ay * dt;
        }
#pragma omp target teams distribute parallel for thread_limit(p->block)
        for (int64_t i = 0; i < n; i++) {
            bodies[i].x += bodies[i].vx * dt;
            bodies[i].y += bodies[i].vy * dt;
        }
    }
}

REGISTER_VARIANT(nbody, kernel)
