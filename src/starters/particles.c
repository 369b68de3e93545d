// particles: each of n particles has six floats, its position and then its velocity. In step t, on
// axis c:  v = 0.99 v + (((t + 7c) mod 16) - 7.5) / 64,  and then  p = p + v.
//
// To check and time it beside the built-in variants:  offbench run particles mine.c
// The arrays are already on the device. `p` is not, so copy what a loop needs into local variables.
#include "workload.h"

enum { PARTICLES }; // arrays

typedef struct {
    float position[3], velocity[3];
} Particle;

static void kernel(Problem *p) {
    Particle *particles = p->array[PARTICLES];
    const int64_t n = p->n;
    for (int64_t step = p->first_step; step < p->first_step + p->steps; step++) {
#pragma omp target teams distribute parallel for thread_limit(p->block)
        for (int64_t i = 0; i < n; i++)
            for (int64_t axis = 0; axis < 3; axis++) {
                const float force = ((float)((step + 7 * axis) % 16) - 7.5F) / 64;
                particles[i].velocity[axis] = 0.99F * particles[i].velocity[axis] + force;
                particles[i].position[axis] += particles[i].velocity[axis];
            }
    }
}

REGISTER_VARIANT(particles, kernel)
