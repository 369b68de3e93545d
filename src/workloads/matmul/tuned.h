// tuned: A and B are first packed, padded with zeros, into the order in which the matrix unit reads
// them. The product then needs no bounds checks and only whole, aligned vectors, at any n. They
// stream through a ring of stages in team memory, and the operands of the next step are read while
// this one is multiplied. Packing is inside the measured time.
#pragma once

#include "matrix_unit.h"

enum {
    PER_VECTOR = VECTOR_BYTES / sizeof(Element),
    A_STEP = TILE_ROWS * STEP_DEPTH / PER_VECTOR, // vectors
    B_STEP = TILE_COLUMNS * STEP_DEPTH / PER_VECTOR,
    ROUND_STEPS = STAGE_STEPS % 2 ? 2 * STAGE_STEPS : STAGE_STEPS, // even, for the two operands
    BAND = 8, // rows of tiles that are made together, so that they share their reads in the cache
};

typedef struct {
    Bytes a[STAGE_STEPS * A_STEP], b[STAGE_STEPS * B_STEP];
} Stage;

typedef union {
    Bytes vector;
    Element at[PER_VECTOR];
} Packed;

// Vector v of a packed matrix. A "line" is a row of A or a column of B; each tile of lines lies
// as its steps in turn, and each step as matrix_unit.h lays it out.
INLINE Bytes gather(const Element *matrix, int n, int steps, int64_t v, bool is_a) {
    const int lines = is_a ? TILE_ROWS : TILE_COLUMNS, vectors = is_a ? A_STEP : B_STEP;
    const unsigned group = is_a ? A_GROUP : B_GROUP, run = is_a ? A_RUN : B_RUN;
    const unsigned step = (uint64_t)v / vectors, first_slot = (uint64_t)v % vectors * PER_VECTOR;
    Packed packed;
    UNROLLED_FOR (unsigned e = 0; e < PER_VECTOR; e++) {
        const unsigned slot = first_slot + e;
        const int line =
            (int)(step / steps * lines + slot / (group * STEP_DEPTH) * group + slot / run % group);
        const int k = (int)(step % steps * STEP_DEPTH +
                            slot % (group * STEP_DEPTH) / (group * run) * run + slot % run);
        packed.at[e] =
            line < n && k < n ? matrix[is_a ? (int64_t)line * n + k : (int64_t)k * n + line] : 0;
    }
    return packed.vector;
}

static void TYPED(pack)(const Problem *p, int steps) {
    const Element *A = p->array[MATRIX_A], *B = p->array[MATRIX_B];
    Bytes *packed_a = p->array[PACKED_A], *packed_b = p->array[PACKED_B];
    const int n = (int)p->n, width = TEAM_WIDTH(256);
    const int64_t a_vectors = pieces_of(n, TILE_ROWS) * steps * A_STEP;
    const int64_t all = a_vectors + pieces_of(n, TILE_COLUMNS) * steps * B_STEP;
#pragma omp target teams distribute parallel for num_teams(team_count(pieces_of(all, width))) \
    thread_limit(width)
    for (int64_t v = 0; v < all; v++) {
        if (v < a_vectors)
            packed_a[v] = gather(A, n, steps, v, true);
        else
            packed_b[v - a_vectors] = gather(B, n, steps, v - a_vectors, false);
    }
}

INLINE void copy_vectors(Bytes *to, const Bytes *from, int count) {
    const unsigned thread = team_thread();
    REGISTER_FOR (int v = 0; v < count / MATRIX_WIDTH; v++)
        copy_begin(to + thread + v * MATRIX_WIDTH, from + thread + v * MATRIX_WIDTH);
}

// Past the last stage the batch is empty, which keeps the count of unfinished batches in step.
INLINE void fetch_stage(Stage *slot, const Bytes *a, const Bytes *b, int stage, int stages) {
    if (stage < stages) {
        copy_vectors(slot->a, a + (int64_t)stage * STAGE_STEPS * A_STEP, STAGE_STEPS * A_STEP);
        copy_vectors(slot->b, b + (int64_t)stage * STAGE_STEPS * B_STEP, STAGE_STEPS * B_STEP);
    }
    copy_commit();
}

INLINE void multiply_panels(Sums *sums, const Bytes *a, const Bytes *b, int steps,
                            Stage ring[STAGES]) {
    const int stages = steps / STAGE_STEPS;
    UNROLLED_FOR (int stage = 0; stage < STAGES_AHEAD; stage++)
        fetch_stage(&ring[stage], a, b, stage, stages);
    COPY_WAIT(STAGES_AHEAD - 1);
    team_barrier(MATRIX_WIDTH);
    Operands operands[2];
    load_operands(&operands[0], ring[0].a, ring[0].b);
    for (int stage = 0, slot = 0; stage < stages;)
        UNROLLED_FOR (int step = 0; step < ROUND_STEPS; step++) {
            const int next = (step + 1) % STAGE_STEPS;
            if (next == 0) {
                // After this barrier the next stage has landed, and nobody needs this one's slot.
                COPY_WAIT(STAGES_AHEAD - 2);
                team_barrier(MATRIX_WIDTH);
                fetch_stage(&ring[STAGES_AHEAD == STAGES ? slot : (slot + STAGES_AHEAD) % STAGES],
                            a, b, stage + STAGES_AHEAD, stages);
                stage++;
                slot = slot == STAGES - 1 ? 0 : slot + 1;
            }
            load_operands(&operands[(step + 1) % 2], ring[slot].a + next * A_STEP,
                          ring[slot].b + next * B_STEP);
            multiply_add(sums, &operands[step % 2]);
        }
}

// A thread's columns come in runs of four, which are whole vectors wherever rows are aligned.
INLINE void store_sums(const Sums *sums, Total *C, int n, int top, int left) {
    typedef Total Four __attribute__((vector_size(4 * sizeof(Total)), aligned(16), may_alias));
    REGISTER_FOR (int i = 0; i < OWN_SUM_ROWS; i++)
        REGISTER_FOR (int j = 0; j < OWN_SUM_COLUMNS; j += 4) {
            const int row = top + sum_row(i), column = left + sum_column(j);
            const Total *four = &sums->at[i][j];
            if (row < n && column < n && n % 4 == 0)
                *(Four *)(C + (int64_t)row * n + column) =
                    (Four){four[0], four[1], four[2], four[3]};
            else if (row < n)
                UNROLLED_FOR (int e = 0; e < 4; e++)
                    if (column + e < n)
                        C[(int64_t)row * n + column + e] = four[e];
        }
}

static void TYPED(multiply)(const Problem *p, int steps) {
    const Bytes *packed_a = p->array[PACKED_A], *packed_b = p->array[PACKED_B];
    Total *C = p->array[MATRIX_C];
    const int n = (int)p->n, down = (int)pieces_of(n, TILE_ROWS),
              across = (int)pieces_of(n, TILE_COLUMNS);
    const int tiles = down * across;
#pragma omp target teams distribute num_teams(team_count(tiles)) thread_limit(MATRIX_WIDTH)
    for (int tile = 0; tile < tiles; tile++) {
        Bytes ring[STAGES * sizeof(Stage) / VECTOR_BYTES + COPY_SLACK];
#pragma omp parallel
        if (team_has_width(MATRIX_WIDTH)) {
            note_team();
            const int band_top = tile / (BAND * across) * BAND, in_band = tile % (BAND * across);
            const int band_rows = (int)smaller(BAND, down - band_top);
            const int row = band_top + in_band % band_rows, column = in_band / band_rows;
            Sums sums = {0};
            multiply_panels(&sums, packed_a + (int64_t)row * steps * A_STEP,
                            packed_b + (int64_t)column * steps * B_STEP, steps,
                            aligned_for_copies(ring));
            store_sums(&sums, C, n, row * TILE_ROWS, column * TILE_COLUMNS);
        }
    }
}

static void TYPED(tuned)(Problem *p) {
    const int steps = (int)round_up(pieces_of(p->n, STEP_DEPTH), ROUND_STEPS);
    for (int64_t step = 0; step < p->steps; step++) {
        TYPED(pack)(p, steps);
        TYPED(multiply)(p, steps);
    }
}
