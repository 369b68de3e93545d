// crunch: s = u . v;  x = u + v;  y[i] = the sum over j of A[i][j] * x[i];  and z[i] = s * x[i] +
// y[i] for even i, or x[i] + y[i] for odd i. The vectors have n doubles, and A has n x n.
//
// To check and time it beside the built-in variants:  offbench run crunch mine.c
// The arrays are already on the device. `p` is not, so copy what a loop needs into local variables.
#include "workload.h"

enum { U, V, MATRIX, S, X, Y, Z }; // arrays
enum { INIT, PANEL_ROWS };         // options

static void kernel(Problem *p) {
    const double *u = p->array[U], *v = p->array[V], *A = p->array[MATRIX];
    double *result = p->array[S], *x = p->array[X], *y = p->array[Y], *z = p->array[Z];
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
        double s = 0;
#pragma omp target teams distribute parallel for thread_limit(p->block) reduction(+ : s)
        for (int64_t i = 0; i < n; i++)
            s += u[i] * v[i];
        *result = s;
#pragma omp target teams distribute parallel for thread_limit(p->block)
        for (int64_t i = 0; i < n; i++) {
            x[i] = u[i] + v[i];
            y[i] = 0;
            for (int64_t j = 0; j < n; j++)
                y[i] += A[i * n + j] * x[i];
            z[i] = i % 2 == 0 ? s * x[i] + y[i] : x[i] + y[i];
        }
    }
}

static const char *declines(const Problem *p) {
    return p->option[PANEL_ROWS] == 0 ? NULL : "it needs all of A in memory";
}

REGISTER_VARIANT(crunch, kernel, .declines = declines)
