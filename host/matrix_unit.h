// The GEMM micro-kernel for CPUs; offload/matrix_unit.h states the contract. The team's one thread
// owns the whole tile, and works through it a register-sized block at a time.
#pragma once

#include "machine.h"

enum {
    TOTALS = VECTOR_BYTES / sizeof(Total),
    BLOCK_VECTORS = VECTOR_BYTES == 64 ? 4 : 2, // with 6 rows: 24 of 32 registers, or 12 of 16
    A_GROUP = 6,
    A_RUN = 1,
    B_GROUP = BLOCK_VECTORS * TOTALS,
    B_RUN = 1,

    // Two slices and the accumulators fit in a core's second-level cache.
    TILE_ROWS = VECTOR_BYTES == 64 ? 192 : 144,
    TILE_COLUMNS = VECTOR_BYTES == 64 ? 192 : 128,
    SLICE_DEPTH = 64,
    STAGE_SLICES = 1,
    STAGES = 2,
    STAGES_AHEAD = 1, // operands stay in their slot until they are multiplied

    MATRIX_WIDTH = 1,
    OWN_SUM_ROWS = TILE_ROWS,
    OWN_SUM_COLUMNS = TILE_COLUMNS,
};

typedef Total Totals __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef Element Elements __attribute__((vector_size(TOTALS * sizeof(Element)), may_alias));

typedef struct {
    _Alignas(VECTOR_BYTES) Total at[OWN_SUM_ROWS][OWN_SUM_COLUMNS];
} Accumulators;

typedef struct {
    const Element *a, *b;
} Operands;

INLINE int sum_row(int i) {
    return i;
}

INLINE int sum_column(int j) {
    return j;
}

INLINE void load_operands(Operands *operands, const RawVector *a, const RawVector *b) {
    *operands = (Operands){(const Element *)a, (const Element *)b};
}

// While it multiplies one slice, each block prefetches its share of the slice that follows.
INLINE void prefetch_share(const Element *slice, int lines, int block) {
    enum { READ = 0, INTO_L2 = 2, CACHE_LINE = 64 };
    enum { BLOCKS = TILE_ROWS / A_GROUP * (TILE_COLUMNS / B_GROUP) };
    const int slice_bytes = lines * SLICE_DEPTH * (int)sizeof *slice;
    const int share = (int)round_up(pieces_of(slice_bytes, BLOCKS), CACHE_LINE);
    UNROLLED_FOR (int byte = 0; byte < share; byte += CACHE_LINE)
        __builtin_prefetch((const char *)slice + slice_bytes + block * share + byte, READ, INTO_L2);
}

INLINE void multiply_block(Accumulators *accumulators, int top, int left, const Element *a,
                           const Elements *b) {
    Totals block[A_GROUP][BLOCK_VECTORS] = {0};
#pragma GCC unroll 4
    for (int k = 0; k < SLICE_DEPTH; k++, a += A_GROUP, b += BLOCK_VECTORS) {
        __builtin_prefetch(a + 16 * A_GROUP); // B's panel stays in the L1 cache, and A streams by
        UNROLLED_FOR (int i = 0; i < A_GROUP; i++)
            UNROLLED_FOR (int v = 0; v < BLOCK_VECTORS; v++)
                block[i][v] += (Total)a[i] * __builtin_convertvector(b[v], Totals);
    }
    UNROLLED_FOR (int i = 0; i < A_GROUP; i++)
        UNROLLED_FOR (int v = 0; v < BLOCK_VECTORS; v++)
            ((Totals *)&accumulators->at[top + i][left])[v] += block[i][v];
}

static inline void multiply_add_corner(Accumulators *accumulators, const Operands *operands,
                                       int rows, int columns) {
    for (int left = 0, block = 0; left < smaller(columns, TILE_COLUMNS); left += B_GROUP)
        for (int top = 0; top < smaller(rows, TILE_ROWS); top += A_GROUP, block++) {
            prefetch_share(operands->a, TILE_ROWS, block);
            prefetch_share(operands->b, TILE_COLUMNS, block);
            multiply_block(accumulators, top, left, operands->a + top * SLICE_DEPTH,
                           (const Elements *)(operands->b + left * SLICE_DEPTH));
        }
}

INLINE void multiply_add(Accumulators *accumulators, const Operands *operands) {
    multiply_add_corner(accumulators, operands, TILE_ROWS, TILE_COLUMNS);
}
