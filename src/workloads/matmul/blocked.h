// Tiling in shared memory. A team makes a 32 x 32 tile of C from 32 x 32 tiles of A and B in shared
// memory, so each value fetched from global memory is used 32 times.
#pragma once

enum {
    SIDE = 32,
    BLOCKED_WIDTH = TEAM_WIDTH(SIDE * SIDE),
    OWN_ROWS = GPU_OR_CPU(1, SIDE), // of the tile of C; a CPU's one thread owns it all
    OWN_COLUMNS = OWN_ROWS,
};

// Outside the matrix there are zeros, which add nothing.
INLINE Total element_or_zero(const Element *matrix, int64_t n, int64_t row, int64_t column) {
    return row < n && column < n ? matrix[row * n + column] : 0;
}

INLINE void multiply_blocks(const Element *A, const Element *B, Total *C, int64_t n, int64_t top,
                            int64_t left, Total a[SIDE][SIDE], Total b[SIDE][SIDE]) {
    const int ty = omp_get_thread_num() / SIDE, tx = omp_get_thread_num() % SIDE;
    Total sums[OWN_ROWS][OWN_COLUMNS] = {0};
    for (int64_t first = 0; first < n; first += SIDE) {
        for (int i = ty; i < ty + OWN_ROWS; i++)
            for (int j = tx; j < tx + OWN_COLUMNS; j++) {
                a[i][j] = element_or_zero(A, n, top + i, first + j);
                b[i][j] = element_or_zero(B, n, first + i, left + j);
            }
#pragma omp barrier
        for (int i = 0; i < OWN_ROWS; i++)
#pragma GCC unroll 8
            for (int k = 0; k < SIDE; k++)
                UNROLLED_FOR (int j = 0; j < OWN_COLUMNS; j++)
                    sums[i][j] += a[ty + i][k] * b[k][tx + j];
#pragma omp barrier
    }
    for (int i = 0; i < OWN_ROWS; i++)
        for (int j = 0; j < OWN_COLUMNS; j++)
            if (top + ty + i < n && left + tx + j < n)
                C[(top + ty + i) * n + left + tx + j] = sums[i][j];
}

static void TYPED(blocked)(Problem *p) {
    const Element *A = p->array[MATRIX_A], *B = p->array[MATRIX_B];
    Total *C = p->array[MATRIX_C];
    const int64_t n = p->n, across = pieces_of(n, SIDE), tiles = across * across;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute num_teams(team_count(tiles)) thread_limit(BLOCKED_WIDTH)
        for (int64_t tile = 0; tile < tiles; tile++) {
            Total a[SIDE][SIDE], b[SIDE][SIDE];
#pragma omp parallel
            if (team_has_width(BLOCKED_WIDTH)) {
                note_team();
                multiply_blocks(A, B, C, n, tile / across * SIDE, tile % across * SIDE, a, b);
            }
        }
    }
}
