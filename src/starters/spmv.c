// spmv: y = A x, with A in compressed sparse rows. Row r has the entries from row_starts[r] up to
// row_starts[r + 1], and entry k is values[k], in column columns[k].
//
// To check and time it beside the built-in variants:  offbench run spmv mine.c
// The arrays are already on the device. `p` is not, so copy what a loop needs into local variables.
#include "workload.h"

enum { ROW_STARTS, COLUMNS, VALUES, X, Y };    // arrays
enum { ROW_COUNT, COLUMN_COUNT, ENTRY_COUNT }; // lengths

static void kernel(Problem *p) {
    const int64_t *row_starts = p->array[ROW_STARTS], rows = p->length[ROW_COUNT];
    const int32_t *columns = p->array[COLUMNS];
    const double *values = p->array[VALUES], *x = p->array[X];
    double *y = p->array[Y];
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for thread_limit(p->block)
        for (int64_t row = 0; row < rows; row++) {
            y[row] = 0;
            for (int64_t k = row_starts[row]; k < row_starts[row + 1]; k++)
                y[row] += values[k] * x[columns[k]];
        }
    }
}

REGISTER_VARIANT(spmv, kernel)
