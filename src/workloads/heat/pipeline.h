// The pipeline of tuned.c: one warp takes rows of a strip through all the steps of a pass.
//
// On a GPU, two savings leave three float64 instructions for a cell, where the plain form has five:
//  - Level t holds 8^t times the true values, which is exact: a cell is 4 c + n + e + s + w.
//    So temperatures must be under 1e297.
//  - One cell's n + e is the s + w of the cell above it and to the right, and is added once.
#pragma once

#include "heat.h"

#include "async_copy.h"
#include "compute_here.h"
#include "shuffle.h"

enum {
    LEVELS = SHUFFLED_STEPS,
    HALO = LEVELS,
    OWN = GPU_OR_CPU(4, 256), // neighbouring columns that a lane holds
    IN_REGISTERS = GPU_OR_CPU(true, false),
    STRIP = WARP * OWN,
    STORED = STRIP - 2 * HALO,
    RING = GPU_OR_CPU(8, 2), // rows; all but one are in flight
};

typedef struct {
    _Alignas(VECTOR_BYTES) double rows[RING][STRIP];
    TeamScratch scratch;
} SharedMemory;

typedef struct {
    const double
        *from;  // this lane's first cell in the plate's top row, and then in the next to fetch
    double *to; // the same for storing
    const int32_t *pin_columns, *row_pins;
    int n, left; // the halo's first column
} Strip;

// What a walk must look out for. Each kind of walk gets code of its own, with constants for these.
typedef struct {
    int steps;
    bool walls; // the plate's sides
    bool pins;  // the arc, and the plate's top and bottom
} Care;

// The last row that a level took in, and that row's 4 c + n + e.
typedef struct {
    _Alignas(VECTOR_BYTES) double last[OWN], partial[OWN];
} Level;

// A CPU's levels keep their last two rows in memory, and hand rows on without copying them. A
// vector of zeros lies on either side of each.
enum { ROW_PITCH = OWN + DOUBLES, ROWS_IN_MEMORY = GPU_OR_CPU(0, 2 * LEVELS + 1) };

typedef struct {
    _Alignas(VECTOR_BYTES) double cells[DOUBLES + ROWS_IN_MEMORY * ROW_PITCH];
    double *above[LEVELS], *middle[LEVELS], *spare;
} RowsInMemory;

typedef struct {
    Level levels[GPU_OR_CPU(LEVELS, 1)];
    RowsInMemory memory;
    unsigned arc[OWN]; // bit t: this column's cell in the row that enters level t is the arc's
    int first, count;  // the rows that it takes in, with the halo; r counts from the first
} Pipeline;

// Coalesced: here neighbouring lanes take neighbouring cells. What lies outside the plate reaches
// only border cells, which are set anew in every step, so it can be anything.
INLINE void fetch_row(SharedMemory *shared, Strip *strip, const Pipeline *pipeline, int r,
                      Care care) {
    const unsigned lane = team_thread(), n = strip->n;
    if (r < pipeline->count && (!care.pins || (unsigned)(pipeline->first + r) < n))
        REGISTER_FOR (int j = 0; j < STRIP; j += WARP)
            copy_or_zero(&shared->rows[(unsigned)r % RING][lane + j], strip->from + j,
                         sizeof(double), !care.walls || strip->left + lane + j < n);
    copy_commit();
    // A CPU's copies are not asynchronous, so it asks for a later row in advance.
    for (int j = 0; !IN_REGISTERS && j < STRIP; j += 64 / sizeof(double))
        __builtin_prefetch(strip->from + 2 * (int64_t)n + j, 0, 2);
    strip->from = whole_pointer(strip->from + strip->n);
}

INLINE bool is_border_row(const Strip *strip, int i, Care care) {
    return care.pins && (i == 0 || i == strip->n - 1);
}

// Back through the row's slot, so that the stores are coalesced too.
INLINE void store_row(double *slot, const double row[OWN], Strip *strip, int i, bool wanted,
                      Care care) {
    const int lane = (int)team_thread(), n = strip->n;
    const double unscale = 1.0 / (double)(1LL << 3 * care.steps);
    SIMD_FOR (int c = 0; c < OWN; c++)
        slot[team_thread() * OWN + c] = is_border_row(strip, i, care) ? 0 : row[c] * unscale;
    warp_barrier();
    REGISTER_FOR (int j = 0; j < STRIP; j += WARP) {
        const int column = strip->left + lane + j;
        if (wanted && lane + j >= HALO && lane + j < HALO + STORED && (!care.walls || column < n))
            strip->to[j] = care.walls && (column == 0 || column == n - 1) ? 0 : slot[lane + j];
    }
    strip->to = whole_pointer(strip->to + n);
}

INLINE int own_column(const Strip *strip, int c) {
    return strip->left + (int)team_thread() * OWN + c;
}

INLINE void note_arc(unsigned arc[OWN], const Strip *strip, int i) {
    SIMD_FOR (int c = 0; c < OWN; c++)
        arc[c] <<= 1;
    if (i < 0 || i >= strip->n)
        return;
#pragma GCC unroll 1
    for (int k = strip->row_pins[i]; k < strip->row_pins[i + 1]; k++)
        SIMD_FOR (int c = 0; c < OWN; c++)
            arc[c] |= strip->pin_columns[k] == own_column(strip, c);
}

// Part 1 of a step, and the border that the step before left. Strips start on multiples of 4.
INLINE void pin_row(double row[OWN], const unsigned arc[OWN], const Strip *strip, int i, int level,
                    Care care) {
    const double scale = (double)(1LL << 3 * level);
    SIMD_FOR (int c = 0; c < OWN; c++) {
        const int column = own_column(strip, c);
        const bool cold = (level > 0 && is_border_row(strip, i, care)) || column == strip->n - 1;
        const bool warm = c % 4 == 0 && column == 0, hot = care.pins && arc[c] >> level & 1;
        row[c] = cold || warm || hot ? (hot ? ARC_HEAT : warm ? WALL_HEAT : 0) * scale : row[c];
    }
}

// Takes in `row`, and turns it into the next step's row above it.
INLINE void advance_level(Level *level, double row[OWN], TeamScratch *scratch) {
    double left = row[OWN - 1], right = row[0];
    warp_shuffle_neighbours(&left, &right, scratch);
    double diagonals[OWN + 1]; // [c] is row[c] plus the cell above it and to the left
    diagonals[0] = row[0];     // that cell is another lane's, and went into `partial`
    SIMD_FOR (int c = 1; c < OWN; c++)
        diagonals[c] = level->last[c - 1] + row[c];
    diagonals[OWN] = level->last[OWN - 1] + right;
    SIMD_FOR (int c = 0; c < OWN; c++) {
        level->last[c] = row[c];
        row[c] = level->partial[c] + diagonals[c];
        level->partial[c] = fma(4, level->last[c], diagonals[c + 1]);
    }
    level->partial[0] += left;
    REGISTER_FOR (int c = 0; c < OWN; c++)
        compute_here(&level->partial[c]);
}

// pin_row and advance_level for a CPU, where a row lies in memory and can be indexed by a variable.
INLINE void set_cell(double row[OWN], const Strip *strip, int column, double value) {
    if ((unsigned)(column - strip->left) < OWN)
        row[column - strip->left] = value;
}

INLINE void pin_row_in_memory(double row[OWN], const Strip *strip, int i, int level, Care care) {
    const double scale = (double)(1LL << 3 * level);
    for (int c = 0; level > 0 && is_border_row(strip, i, care) && c < OWN; c++)
        row[c] = 0;
    set_cell(row, strip, 0, WALL_HEAT * scale);
    set_cell(row, strip, strip->n - 1, 0);
    if (care.pins && i >= 0 && i < strip->n)
        for (int k = strip->row_pins[i]; k < strip->row_pins[i + 1]; k++)
            set_cell(row, strip, strip->pin_columns[k], ARC_HEAT * scale);
}

INLINE void deal_out_rows(RowsInMemory *memory) {
    double *row = memory->cells + DOUBLES;
    for (int level = 0; level < LEVELS; level++, row += 2 * ROW_PITCH) {
        memory->above[level] = row;
        memory->middle[level] = row + ROW_PITCH;
    }
    memory->spare = row;
}

// Returns the next step's row above `below`, which takes the place of the oldest.
INLINE double *advance_level_in_memory(RowsInMemory *memory, int level, double *below) {
    double *made = memory->above[level], *middle = memory->middle[level];
    SIMD_FOR (int c = 0; c < OWN; c++)
        made[c] = fma(4, middle[c], made[c] + below[c]) + (middle[c - 1] + middle[c + 1]);
    memory->above[level] = middle;
    memory->middle[level] = below;
    return made;
}

INLINE void take_row(Pipeline *pipeline, SharedMemory *shared, Strip *strip, int r, Care care) {
    const int i = pipeline->first + r;
    double *slot = shared->rows[(unsigned)r % RING];
    double held[OWN], *row = IN_REGISTERS ? held : pipeline->memory.spare;
    if (care.pins && IN_REGISTERS)
        note_arc(pipeline->arc, strip, i);
    COPY_WAIT(RING - 2);
    warp_barrier();
    fetch_row(shared, strip, pipeline, r + RING - 1, care);
    SIMD_FOR (int c = 0; c < OWN; c++)
        row[c] = slot[team_thread() * OWN + c];
    REGISTER_FOR (int level = 0; level < LEVELS; level++)
        if (level < care.steps && IN_REGISTERS) {
            if (care.walls)
                pin_row(row, pipeline->arc, strip, i - level, level, care);
            advance_level(&pipeline->levels[level], row, &shared->scratch);
        } else if (level < care.steps) {
            if (care.walls)
                pin_row_in_memory(row, strip, i - level, level, care);
            row = pipeline->memory.spare = advance_level_in_memory(&pipeline->memory, level, row);
        }
    store_row(slot, row, strip, i - care.steps, r >= 2 * care.steps && r < pipeline->count, care);
}

// Makes the rows [top, bottom). A level's last row moves to other registers with each row that
// comes, and back after two, so the usual walk takes two at a time and copies nothing.
INLINE void walk_rows(SharedMemory *shared, Strip strip, int top, int bottom, Care care) {
    Pipeline pipeline = {.first = top - care.steps, .count = bottom - top + 2 * care.steps};
    if (!IN_REGISTERS)
        deal_out_rows(&pipeline.memory);
    strip.from += (int64_t)pipeline.first * strip.n;
    strip.to += (int64_t)(pipeline.first - care.steps) * strip.n;
#pragma GCC unroll 1
    for (int r = 0; r < RING - 1; r++)
        fetch_row(shared, &strip, &pipeline, r, care);
#pragma GCC unroll 1
    for (int r = 0; r < pipeline.count;) {
        take_row(&pipeline, shared, &strip, r++, care);
        if (!care.walls)
            take_row(&pipeline, shared, &strip, r++, care);
    }
}
