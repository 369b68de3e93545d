// matmul's variants for one Element and Total. Functions that hold a target region are named with
// TYPED, because a kernel takes its name from its function and line, and names must differ.
#pragma once

#include "blocked.h"
#include "packed.h"
#include "registers.h"

// Row by row, so that B and C are read in the order in which they lie.
static void reference(Problem *p) {
    const Element *A = p->array[MATRIX_A], *B = p->array[MATRIX_B];
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++)
        for (int64_t i = 0; i < n; i++) {
            Total *restrict row = (Total *)p->array[MATRIX_C] + i * n;
            for (int64_t j = 0; j < n; j++)
                row[j] = 0;
            for (int64_t k = 0; k < n; k++)
                for (int64_t j = 0; j < n; j++)
                    row[j] += (Total)A[i * n + k] * B[k * n + j];
        }
}

static void TYPED(naive)(Problem *p) {
    const Element *A = p->array[MATRIX_A], *B = p->array[MATRIX_B];
    Total *C = p->array[MATRIX_C];
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for collapse(2) thread_limit(p->block)
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < n; j++) {
                Total sum = 0;
                for (int64_t k = 0; k < n; k++)
                    sum += (Total)A[i * n + k] * B[k * n + j];
                C[i * n + j] = sum;
            }
    }
}

const TypedKernels TYPED(kernels) = {
    .element = _Generic((Element)0, double: F64, float: F32, int8_t: I8),
    .total = _Generic((Total)0, double: F64, float: F32, int32_t: I32),
    .reference = reference,
    .naive = TYPED(naive),
    .blocked = TYPED(blocked),
    .registers = TYPED(registers),
    .packed = TYPED(packed),
    .tile_rows = TILE_ROWS,
    .tile_columns = TILE_COLUMNS,
    .depth = ROUND_SLICES * SLICE_DEPTH,
};
