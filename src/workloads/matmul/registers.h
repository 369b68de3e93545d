// Register tiling with double buffering, in standard OpenMP alone. A team makes a 128 x 128 tile of
// C as 256 patches of 8 x 8, one for each thread, so 16 values read from shared memory feed 64
// multiply-adds. The next slab of A and B is fetched while this one is multiplied.
#pragma once

#include "blocked.h"

enum {
    WIDE = 128,
    PATCH = 8,
    PATCHES_ACROSS = WIDE / PATCH,
    PATCHES = PATCHES_ACROSS * PATCHES_ACROSS,
    SLAB = GPU_OR_CPU(8, 64), // the depth held in shared memory
    REGISTERS_WIDTH = TEAM_WIDTH(PATCHES),
    OWN_PATCHES = PATCHES / REGISTERS_WIDTH,
    OWN_FETCHES = WIDE * SLAB / REGISTERS_WIDTH,
    PATCH_RUN = GPU_OR_CPU(VECTOR_BYTES / sizeof(Total), PATCH),
};

// A lies transposed, and padded so that the transposing writes meet no bank conflict.
typedef struct {
    _Alignas(VECTOR_BYTES) Total a[SLAB][WIDE + 4];
    _Alignas(VECTOR_BYTES) Total b[SLAB][WIDE];
} Slab;

typedef struct {
    Total a[OWN_FETCHES], b[OWN_FETCHES];
} Fetched;

// A patch's rows and columns come in runs of one vector, so neighbours read neighbouring vectors.
INLINE int patch_line(int patch, int k) {
    return (k / PATCH_RUN * PATCHES_ACROSS + patch) * PATCH_RUN + k % PATCH_RUN;
}

INLINE void fetch_slab(Fetched *fetched, const Element *A, const Element *B, int64_t n, int64_t top,
                       int64_t left, int64_t first, unsigned thread) {
    REGISTER_FOR (int f = 0; f < OWN_FETCHES; f++) {
        const unsigned at = f * REGISTERS_WIDTH + thread;
        fetched->a[f] = element_or_zero(A, n, top + at / SLAB, first + at % SLAB);
        fetched->b[f] = element_or_zero(B, n, first + at / WIDE, left + at % WIDE);
    }
}

INLINE void stage_slab(Slab *slab, const Fetched *fetched, unsigned thread) {
    REGISTER_FOR (int f = 0; f < OWN_FETCHES; f++) {
        const unsigned at = f * REGISTERS_WIDTH + thread;
        slab->a[at % SLAB][at / SLAB] = fetched->a[f];
        slab->b[at / WIDE][at % WIDE] = fetched->b[f];
    }
}

INLINE void multiply_patch(Total (*restrict sums)[PATCH], const Slab *restrict slab,
                           unsigned patch) {
    REGISTER_FOR (int k = 0; k < SLAB; k++)
        UNROLLED_FOR (int i = 0; i < PATCH; i++)
            UNROLLED_FOR (int j = 0; j < PATCH; j++)
                sums[i][j] += slab->a[k][patch_line((int)(patch / PATCHES_ACROSS), i)] *
                              slab->b[k][patch_line((int)(patch % PATCHES_ACROSS), j)];
}

INLINE void store_patch(Total sums[PATCH][PATCH], Total *C, int64_t n, int64_t top, int64_t left,
                        int patch) {
    UNROLLED_FOR (int i = 0; i < PATCH; i++)
        UNROLLED_FOR (int j = 0; j < PATCH; j++) {
            const int64_t row = top + patch_line(patch / PATCHES_ACROSS, i);
            const int64_t column = left + patch_line(patch % PATCHES_ACROSS, j);
            if (row < n && column < n)
                C[row * n + column] = sums[i][j];
        }
}

INLINE void multiply_patches(const Element *A, const Element *B, Total *C, int64_t n, int64_t top,
                             int64_t left, Slab slabs[2]) {
    const int thread = (int)((unsigned)omp_get_thread_num() % REGISTERS_WIDTH);
    Total sums[OWN_PATCHES][PATCH][PATCH] = {0};
    Fetched fetched;
    fetch_slab(&fetched, A, B, n, top, left, 0, thread);
    for (int first = 0, turn = 0; first < n; first += SLAB, turn ^= 1) {
        stage_slab(&slabs[turn], &fetched, thread);
#pragma omp barrier
        fetch_slab(&fetched, A, B, n, top, left, first + SLAB, thread);
        for (int own = 0; own < OWN_PATCHES; own++)
            multiply_patch(sums[own], &slabs[turn], thread + own);
    }
    for (int own = 0; own < OWN_PATCHES; own++)
        store_patch(sums[own], C, n, top, left, thread + own);
}

static void TYPED(registers)(Problem *p) {
    const Element *A = p->array[MATRIX_A], *B = p->array[MATRIX_B];
    Total *C = p->array[MATRIX_C];
    const int64_t n = p->n, across = pieces_of(n, WIDE), tiles = across * across;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute num_teams(team_count(tiles)) thread_limit(REGISTERS_WIDTH)
        for (int64_t tile = 0; tile < tiles; tile++) {
            Slab slabs[2];
#pragma omp parallel
            if (team_has_width(REGISTERS_WIDTH)) {
                note_team();
                multiply_patches(A, B, C, n, tile / across * WIDE, tile % across * WIDE, slabs);
            }
        }
    }
}
