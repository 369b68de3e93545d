// The GEMM micro-kernel for GPUs: the tensor cores through mma.sync, or else plain multiply-adds.
// host/matrix_unit.h has the same names for CPUs. Before including it, define Element, Total and
// ELEMENT_BYTES (8, 4, or 1 for int8).
//
// A team of MATRIX_WIDTH threads makes a TILE_ROWS x TILE_COLUMNS tile of C, one k-slice at a time:
// SLICE_DEPTH values of k. A "line" is a row of A or a column of B. A k-slice of A lies in groups
// of A_GROUP lines, and within a group each line in turn gives A_RUN values of k; B likewise. With
// groups of 2, runs of 4 and a depth of 8, packed_slot puts the elements here:
//
//            k = 0  1  2  3 |  4  5  6  7
//   line 0       0  1  2  3 |  8  9 10 11   group 0
//   line 1       4  5  6  7 | 12 13 14 15
//   line 2      16 17 18 19 | 24 25 26 27   group 1
//   line 3      20 21 22 23 | 28 29 30 31
//
//   load_operands   takes what this thread needs of one k-slice into registers
//   multiply_add    adds that k-slice's product to the accumulators; a whole warp must call it
//   sum_row(i), sum_column(j)   the place of accumulators.at[i][j] in the tile
#pragma once

#include "machine.h"

// The stages fill the 48 KB of shared memory that a team may declare. Two teams of four warps share
// a multiprocessor and fill each other's pauses; float64 would ask too much of the cache that way.
#if ELEMENT_BYTES == 8
enum { WARPS_DOWN = 2, WARPS_ACROSS = 4, OWN_SUM_COLUMNS = 8, STAGE_SLICES = 1, STAGES = 5 };
enum { SLICE_DEPTH = 4, A_GROUP = 2, A_RUN = 1, B_GROUP = 2, B_RUN = 1 };
#elif ELEMENT_BYTES == 4
enum { WARPS_DOWN = 2, WARPS_ACROSS = 2, OWN_SUM_COLUMNS = 16, STAGE_SLICES = 8, STAGES = 4 };
enum { SLICE_DEPTH = 1, A_GROUP = 4, A_RUN = 1, B_GROUP = 4, B_RUN = 1 };
#else
enum { WARPS_DOWN = 2, WARPS_ACROSS = 2, OWN_SUM_COLUMNS = 16, STAGE_SLICES = 1, STAGES = 5 };
enum { SLICE_DEPTH = 32, A_GROUP = 2, A_RUN = 4, B_GROUP = 2, B_RUN = 8 };
#endif

// A warp's lanes form a grid of 8 by 4, as the mma instructions have them.
enum {
    OWN_SUM_ROWS = 8,
    WARP_ROWS = 8 * OWN_SUM_ROWS,
    WARP_COLUMNS = 4 * OWN_SUM_COLUMNS,
    TILE_ROWS = WARPS_DOWN * WARP_ROWS,
    TILE_COLUMNS = WARPS_ACROSS * WARP_COLUMNS,
    MATRIX_WIDTH = WARPS_DOWN * WARPS_ACROSS * MMA_WARP,
    STAGES_AHEAD = STAGES, // operands are in registers, so their slot can be refilled at once
};

typedef struct {
    Total at[OWN_SUM_ROWS][OWN_SUM_COLUMNS];
} Accumulators;

INLINE unsigned warp_top(void) {
    return team_thread() / MMA_WARP / WARPS_ACROSS * WARP_ROWS;
}

INLINE unsigned warp_left(void) {
    return team_thread() / MMA_WARP % WARPS_ACROSS * WARP_COLUMNS;
}

// Both count from the thread's first row or column.
INLINE int row_offset(int i) {
    return i / A_GROUP * 8 * A_GROUP + i % A_GROUP;
}

INLINE int column_offset(int j) {
    return j / 4 * 16 + j % 4;
}

INLINE int sum_row(int i) {
    return (int)(warp_top() + team_thread() % MMA_WARP / 4 * A_GROUP) + row_offset(i);
}

INLINE int sum_column(int j) {
    return (int)(warp_left() + team_thread() % 4 * 4) + column_offset(j);
}

INLINE unsigned packed_slot(unsigned line, unsigned k, unsigned group, unsigned run) {
    return (line / group * (SLICE_DEPTH / run) + k / run) * group * run + line % group * run +
           k % run;
}

#if (ELEMENT_BYTES == 8 && (PTX_GENERATION == 800 || PTX_GENERATION >= 900)) || \
    (ELEMENT_BYTES == 1 && PTX_GENERATION >= 800)

// Sixteen lines of a k-slice are 32 vectors, and the layout makes vector `lane` the very registers
// that the instruction wants from that lane. So the reads are free of bank conflicts.
typedef struct {
    RawVector a[WARP_ROWS / 16], b[WARP_COLUMNS / 16];
} Operands;

INLINE void load_operands(Operands *operands, const RawVector *a, const RawVector *b) {
    const unsigned lane = team_thread() % MMA_WARP;
    UNROLLED_FOR (int m = 0; m < WARP_ROWS / 16; m++)
        operands->a[m] = (a + warp_top() / 16 * MMA_WARP + lane)[m * MMA_WARP];
    UNROLLED_FOR (int m = 0; m < WARP_COLUMNS / 16; m++)
        operands->b[m] = (b + warp_left() / 16 * MMA_WARP + lane)[m * MMA_WARP];
}

// One instruction: 16 rows by the 8 even (half 0) or odd (half 1) of 16 columns.
INLINE void mma(Total *upper, Total *lower, RawVector a, RawVector b, int half) {
#if ELEMENT_BYTES == 8 && PTX_GENERATION == 800
    UNROLLED_FOR (int row = 0; row < 2; row++) { // the A100's instruction takes 8 rows
        Total *sums = row == 0 ? upper : lower;
        __asm__ volatile(
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sums[half]), "+d"(sums[half + 2])
            : "d"(((Doubles)a)[row]), "d"(((Doubles)b)[half]));
    }
#elif ELEMENT_BYTES == 8
    __asm__ volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
                     "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : "+d"(upper[half]), "+d"(upper[half + 2]), "+d"(lower[half]),
                       "+d"(lower[half + 2])
                     : "d"(((Doubles)a)[0]), "d"(((Doubles)a)[1]), "d"(((Doubles)b)[half]));
#else
    __asm__ volatile(
        "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(upper[half]), "+r"(upper[half + 2]), "+r"(lower[half]), "+r"(lower[half + 2])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[2 * half]), "r"(b[2 * half + 1]));
#endif
}

INLINE void multiply_add(Accumulators *accumulators, const Operands *operands) {
    UNROLLED_FOR (int i = 0; i < WARP_ROWS / 16; i++)
        UNROLLED_FOR (int j = 0; j < WARP_COLUMNS / 16; j++)
            UNROLLED_FOR (int half = 0; half < 2; half++)
                mma(&accumulators->at[2 * i][4 * j], &accumulators->at[2 * i + 1][4 * j],
                    operands->a[i], operands->b[j], half);
}

#else

// The plain twin. float32 always takes it, since the tensor cores have no true float32.
typedef struct {
    Element a[SLICE_DEPTH][OWN_SUM_ROWS], b[SLICE_DEPTH][OWN_SUM_COLUMNS];
} Operands;

INLINE void load_operands(Operands *operands, const RawVector *a, const RawVector *b) {
    enum { PER = VECTOR_BYTES / sizeof(Element) };
    const Element *own_a = __builtin_assume_aligned(
        a + packed_slot(sum_row(0), 0, A_GROUP, A_RUN) / PER, VECTOR_BYTES);
    const Element *own_b = __builtin_assume_aligned(
        b + packed_slot(sum_column(0), 0, B_GROUP, B_RUN) / PER, VECTOR_BYTES);
    for (int k = 0; k < SLICE_DEPTH; k++) {
        UNROLLED_FOR (int i = 0; i < OWN_SUM_ROWS; i++)
            operands->a[k][i] = own_a[packed_slot(row_offset(i), k, A_GROUP, A_RUN)];
        UNROLLED_FOR (int j = 0; j < OWN_SUM_COLUMNS; j++)
            operands->b[k][j] = own_b[packed_slot(column_offset(j), k, B_GROUP, B_RUN)];
    }
}

INLINE void multiply_add(Accumulators *accumulators, const Operands *operands) {
    for (int k = 0; k < SLICE_DEPTH; k++)
        UNROLLED_FOR (int i = 0; i < OWN_SUM_ROWS; i++)
            UNROLLED_FOR (int j = 0; j < OWN_SUM_COLUMNS; j++)
                accumulators->at[i][j] += (Total)operands->a[k][i] * operands->b[k][j];
}

#endif

// For a tile that overhangs the matrix: only its first rows and columns are wanted.
INLINE void multiply_add_corner(Accumulators *accumulators, const Operands *operands, int rows,
                                int columns) {
    multiply_add(accumulators, operands);
}
