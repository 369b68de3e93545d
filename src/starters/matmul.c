// matmul: C = A B, for n x n matrices that lie row by row.
//
// To check and time it beside the built-in variants:  offbench run matmul mine.c
// The arrays are already on the device. `p` is not, so copy what a loop needs into local variables.
#include "workload.h"

enum { MATRIX_A, MATRIX_B, MATRIX_C }; // arrays
enum { TYPE };                         // options

static void kernel(Problem *p) {
    const double *A = p->array[MATRIX_A], *B = p->array[MATRIX_B];
    double *C = p->array[MATRIX_C];
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for thread_limit(p->block) collapse(2)
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < n; j++) {
                double sum = 0;
                for (int64_t k = 0; k < n; k++)
                    sum += A[i * n + k] * B[k * n + j];
                C[i * n + j] = sum;
            }
    }
}

// The types are 0 for double, 1 for float, and 2 for int8_t with sums in int32_t.
static const char *declines(const Problem *p) {
    return p->option[TYPE] == 0 ? NULL : "it is written for --type f64";
}

REGISTER_VARIANT(matmul, kernel, .declines = declines)
