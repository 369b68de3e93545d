// spmv: y = A x in float64, with A in compressed sparse rows (CSR). Row r has the entries from
// row_starts[r] up to row_starts[r + 1], and entry k is values[k], in column columns[k].
#pragma once

#include "workload.h"

// The arrays; only `panels` has the last three.
enum { ROW_STARTS, COLUMNS, VALUES, X, Y, TILING, CARRIES };
enum { PANEL_STARTS = CARRIES + 1, PANEL_INDICES, PANEL_VALUES };

enum { MATRIX };                               // options
enum { ROW_COUNT, COLUMN_COUNT, ENTRY_COUNT }; // lengths

// The arrays of a matrix, wherever they lie.
typedef struct {
    int64_t rows, columns_across;
    int64_t *row_starts;
    int32_t *columns;
    double *values;
} Csr;

INLINE Csr csr_of(const Problem *p) {
    return (Csr){p->length[ROW_COUNT], p->length[COLUMN_COUNT], p->array[ROW_STARTS],
                 p->array[COLUMNS], p->array[VALUES]};
}

Kernel csr_naive_product, csr_tuned_product;
