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

// On a GPU a thread makes one inner product, and its neighbours read the rest of B's row. A CPU
// thread has no such neighbours, so it makes those of several columns side by side.
enum { NAIVE_COLUMNS = GPU_OR_CPU(1, 1024) };

static void TYPED(naive)(Problem *p) {
    const Element *A = p->array[MATRIX_A], *B = p->array[MATRIX_B];
    Total *C = p->array[MATRIX_C];
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
        // One flat loop: under collapse(2), gcc would use one lane of each warp.
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
        for (int64_t place = 0; place < n * pieces_of(n, NAIVE_COLUMNS); place++) {
            // Worked out here, so that clang sees that it is n on a GPU, and spares registers.
            const int64_t across = pieces_of(n, NAIVE_COLUMNS);
            const int64_t i = place / across, left = place % across * NAIVE_COLUMNS;
            const int64_t columns = GPU_OR_CPU(1, smaller(NAIVE_COLUMNS, n - left));
            Total sums[NAIVE_COLUMNS] = {0};
            for (int64_t k = 0; k < n; k++)
                for (int64_t j = 0; j < columns; j++)
                    sums[j] += (Total)A[i * n + k] * B[k * n + left + j];
            for (int64_t j = 0; j < columns; j++)
                C[i * n + left + j] = sums[j];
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
