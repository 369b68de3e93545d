// Packing and software pipelining, for the tensor cores. A and B are first packed, padded with
// zeros, into the order in which the micro-kernel reads them. The product then needs no bounds
// checks and only whole, aligned vectors, at any n. Packing is inside the measured time.
//
//             k-slice 0  1  2             packed A, in memory order
//   rows of tile 0  | a | b | c |   ->    a b c d e f      each laid out as matrix_unit.h says
//   rows of tile 1  | d | e | f |
//
// The k-slices stream through a ring of stages in shared memory, and the operands of the next
// are read into registers while this one is multiplied (double buffering).
#pragma once

#include "matrix_unit.h"
#include "tile_order.h"

enum {
    PER_VECTOR = VECTOR_BYTES / sizeof(Element),
    A_SLICE = TILE_ROWS * SLICE_DEPTH / PER_VECTOR, // vectors
    B_SLICE = TILE_COLUMNS * SLICE_DEPTH / PER_VECTOR,
    ROUND_SLICES = STAGE_SLICES % 2 ? 2 * STAGE_SLICES : STAGE_SLICES, // even, for the two operands
};

typedef struct {
    RawVector a[STAGE_SLICES * A_SLICE], b[STAGE_SLICES * B_SLICE];
} Stage;

typedef union {
    RawVector vector;
    Element at[PER_VECTOR];
} Packed;

// Vector v of a packed matrix. A "line" is a row of A or a column of B; each tile of lines lies
// as its slices in turn, and each slice as matrix_unit.h lays it out.
INLINE RawVector gather(const Element *matrix, int n, int slices, int64_t v, bool is_a) {
    const int lines = is_a ? TILE_ROWS : TILE_COLUMNS, vectors = is_a ? A_SLICE : B_SLICE;
    const unsigned group = is_a ? A_GROUP : B_GROUP, run = is_a ? A_RUN : B_RUN;
    const unsigned slice = (uint64_t)v / vectors, first_slot = (uint64_t)v % vectors * PER_VECTOR;
    Packed packed;
    UNROLLED_FOR (unsigned e = 0; e < PER_VECTOR; e++) {
        const unsigned slot = first_slot + e;
        const int line = (int)(slice / slices * lines + slot / (group * SLICE_DEPTH) * group +
                               slot / run % group);
        const int k = (int)(slice % slices * SLICE_DEPTH +
                            slot % (group * SLICE_DEPTH) / (group * run) * run + slot % run);
        packed.at[e] =
            line < n && k < n ? matrix[is_a ? (int64_t)line * n + k : (int64_t)k * n + line] : 0;
    }
    return packed.vector;
}

// A CPU core packs a whole slice at a time, and reads it in the order in which it lies.
INLINE void pack_slice(Element *restrict to, const Element *matrix, int n, int slices, int slice,
                       bool is_a) {
    const int lines = is_a ? TILE_ROWS : TILE_COLUMNS, group = is_a ? A_GROUP : B_GROUP;
    const int first_line = slice / slices * lines, first_k = slice % slices * SLICE_DEPTH;
    const int real_lines = (int)smaller(lines, n - first_line);
    const int depth = (int)smaller(SLICE_DEPTH, n - first_k);
    if (real_lines < lines || depth < SLICE_DEPTH)
        __builtin_memset(to, 0, sizeof *to * lines * SLICE_DEPTH);
    for (int line = 0; is_a && line < real_lines; line++)
        for (int k = 0; k < depth; k++)
            to[(line / group * SLICE_DEPTH + k) * group + line % group] =
                matrix[(int64_t)(first_line + line) * n + first_k + k];
    for (int k = 0; !is_a && k < depth; k++)
        for (int line = 0; line < real_lines; line += group)
            __builtin_memcpy(to + line * SLICE_DEPTH + k * group,
                             matrix + (int64_t)(first_k + k) * n + first_line + line,
                             sizeof *to * smaller(group, real_lines - line));
}

INLINE void pack_piece(RawVector *packed, const Element *matrix, int n, int slices, int64_t piece,
                       bool is_a) {
    if (GPU_OR_CPU(true, false))
        packed[piece] = gather(matrix, n, slices, piece, is_a);
    else
        pack_slice((Element *)(packed + piece * (is_a ? A_SLICE : B_SLICE)), matrix, n, slices,
                   (int)piece, is_a);
}

static void TYPED(pack)(const Problem *p, int slices) {
    const Element *A = p->array[MATRIX_A], *B = p->array[MATRIX_B];
    RawVector *packed_a = p->array[PACKED_A], *packed_b = p->array[PACKED_B];
    const int n = (int)p->n, width = TEAM_WIDTH(256);
    const int64_t a_pieces = pieces_of(n, TILE_ROWS) * slices * GPU_OR_CPU(A_SLICE, 1);
    const int64_t all = a_pieces + pieces_of(n, TILE_COLUMNS) * slices * GPU_OR_CPU(B_SLICE, 1);
#pragma omp target teams distribute parallel for num_teams(team_count(pieces_of(all, width))) \
    thread_limit(width)
    for (int64_t piece = 0; piece < all; piece++) {
        if (piece < a_pieces)
            pack_piece(packed_a, A, n, slices, piece, true);
        else
            pack_piece(packed_b, B, n, slices, piece - a_pieces, false);
    }
}

INLINE void copy_vectors(RawVector *to, const RawVector *from, int count) {
    const unsigned thread = team_thread();
    REGISTER_FOR (int v = 0; v < count / MATRIX_WIDTH; v++)
        copy_begin(to + thread + v * MATRIX_WIDTH, from + thread + v * MATRIX_WIDTH);
}

// Past the last stage the batch is empty, which keeps the count of unfinished batches right.
INLINE void fetch_stage(Stage *slot, const RawVector *a, const RawVector *b, int stage,
                        int stages) {
    if (stage < stages) {
        copy_vectors(slot->a, a + (int64_t)stage * STAGE_SLICES * A_SLICE, STAGE_SLICES * A_SLICE);
        copy_vectors(slot->b, b + (int64_t)stage * STAGE_SLICES * B_SLICE, STAGE_SLICES * B_SLICE);
    }
    copy_commit();
}

INLINE void multiply_panels(Accumulators *accumulators, const RawVector *a, const RawVector *b,
                            int slices, Stage ring[STAGES]) {
    const int stages = slices / STAGE_SLICES;
    UNROLLED_FOR (int stage = 0; stage < STAGES_AHEAD; stage++)
        fetch_stage(&ring[stage], a, b, stage, stages);
    COPY_WAIT(STAGES_AHEAD - 1);
    team_barrier(MATRIX_WIDTH);
    Operands operands[2];
    load_operands(&operands[0], ring[0].a, ring[0].b);
    for (int stage = 0, slot = 0; stage < stages;)
        UNROLLED_FOR (int slice = 0; slice < ROUND_SLICES; slice++) {
            const int next = (slice + 1) % STAGE_SLICES;
            if (next == 0) {
                // After this barrier the next stage has landed, and nobody needs this one's slot.
                COPY_WAIT(STAGES_AHEAD - 2);
                team_barrier(MATRIX_WIDTH);
                fetch_stage(&ring[STAGES_AHEAD == STAGES ? slot : (slot + STAGES_AHEAD) % STAGES],
                            a, b, stage + STAGES_AHEAD, stages);
                stage++;
                slot = slot == STAGES - 1 ? 0 : slot + 1;
            }
            load_operands(&operands[(slice + 1) % 2], ring[slot].a + next * A_SLICE,
                          ring[slot].b + next * B_SLICE);
            multiply_add(accumulators, &operands[slice % 2]);
        }
}

// A CPU needs no stages: its cache holds the slice, and the micro-kernel prefetches the next.
INLINE void multiply_in_place(Accumulators *accumulators, const RawVector *a, const RawVector *b,
                              int slices, int rows, int columns) {
    for (int64_t slice = 0; slice < slices; slice++) {
        Operands operands;
        load_operands(&operands, a + slice * A_SLICE, b + slice * B_SLICE);
        multiply_add_corner(accumulators, &operands, rows, columns);
    }
}

// A thread's columns come in runs of four, which are whole vectors wherever rows are aligned.
INLINE void store_accumulators(const Accumulators *accumulators, Total *C, int n, int top,
                               int left) {
    typedef Total Four __attribute__((vector_size(4 * sizeof(Total)), aligned(16), may_alias));
    REGISTER_FOR (int i = 0; i < OWN_SUM_ROWS; i++)
        REGISTER_FOR (int j = 0; j < OWN_SUM_COLUMNS; j += 4) {
            const int row = top + sum_row(i), column = left + sum_column(j);
            const Total *four = &accumulators->at[i][j];
            if (row < n && column < n && n % 4 == 0)
                *(Four *)(C + (int64_t)row * n + column) =
                    (Four){four[0], four[1], four[2], four[3]};
            else if (row < n)
                UNROLLED_FOR (int e = 0; e < 4; e++)
                    if (column + e < n)
                        C[(int64_t)row * n + column + e] = four[e];
        }
}

static void TYPED(multiply)(const Problem *p, int slices) {
    const RawVector *packed_a = p->array[PACKED_A], *packed_b = p->array[PACKED_B];
    Total *C = p->array[MATRIX_C];
    const int n = (int)p->n, tiles = tile_count(n, TILE_ROWS, TILE_COLUMNS);
#pragma omp target teams distribute num_teams(team_count(tiles)) thread_limit(MATRIX_WIDTH)
    for (int tile = 0; tile < tiles; tile++) {
        RawVector ring[STAGES * sizeof(Stage) / VECTOR_BYTES + COPY_SLACK];
#pragma omp parallel
        if (team_has_width(MATRIX_WIDTH)) {
            note_team();
            const Corner corner = tile_corner(tile, n, TILE_ROWS, TILE_COLUMNS);
            const int row = corner.top / TILE_ROWS, column = corner.left / TILE_COLUMNS;
            Accumulators accumulators = {0};
            const RawVector *a = packed_a + (int64_t)row * slices * A_SLICE;
            const RawVector *b = packed_b + (int64_t)column * slices * B_SLICE;
            if (GPU_OR_CPU(true, false))
                multiply_panels(&accumulators, a, b, slices, aligned_for_copies(ring));
            else
                multiply_in_place(&accumulators, a, b, slices, n - corner.top, n - corner.left);
            store_accumulators(&accumulators, C, n, corner.top, corner.left);
        }
    }
}

static void TYPED(packed)(Problem *p) {
    const int slices = (int)round_up(pieces_of(p->n, SLICE_DEPTH), GPU_OR_CPU(ROUND_SLICES, 1));
    for (int64_t step = 0; step < p->steps; step++) {
        TYPED(pack)(p, slices);
        TYPED(multiply)(p, slices);
    }
}
