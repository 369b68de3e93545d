// saxpy: y = alpha * x + y, for vectors of n floats.
//
// To check and time it beside the built-in variants:  offbench run saxpy mine.c
// The arrays are already on the device. `p` is not, so copy what a loop needs into local variables.
#include "workload.h"

enum { X, Y };  // arrays
enum { ALPHA }; // options

static void kernel(Problem *p) {
    const float *x = p->array[X];
    float *y = p->array[Y];
    const float alpha = (float)p->option[ALPHA];
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for thread_limit(p->block)
        for (int64_t i = 0; i < n; i++)
            y[i] = alpha * x[i] + y[i];
    }
}

REGISTER_VARIANT(saxpy, kernel)
