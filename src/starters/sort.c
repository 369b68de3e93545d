// sort: n keys into `sorted`, ascending. This is a merge sort, in which each key finds its own
// place by bisection in the run that its own is merged with.
//
// To check and time it beside the built-in variants:  offbench run sort mine.c
// The arrays are already on the device. `p` is not, so copy what a loop needs into local variables.
#include "workload.h"

enum { KEYS, SORTED, SPARE }; // arrays

static void kernel(Problem *p) {
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++)
        for (int64_t run = 1; run == 1 || run < n; run *= 2) {
            const int32_t *from = p->array[run == 1 ? KEYS : SORTED];
            int32_t *to = p->array[SPARE];
#pragma omp target teams distribute parallel for thread_limit(p->block)
            for (int64_t i = 0; i < n; i++) {
                const int64_t own = i & -run, other = smaller(own ^ run, n);
                int64_t low = other;
                for (int64_t high = smaller(other + run, n); low < high;) {
                    const int64_t middle = (low + high) / 2;
                    if (from[middle] < from[i] || (from[middle] == from[i] && other < own))
                        low = middle + 1;
                    else
                        high = middle;
                }
                to[smaller(own, other) + (i - own) + (low - other)] = from[i];
            }
            swap_arrays(p, SORTED, SPARE);
        }
}

REGISTER_VARIANT(sort, kernel)
