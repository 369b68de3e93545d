// Merge-path tiling. Written one after another, the entries and the ends of rows are a single list
// of work. It is cut into tiles of about one size, so long rows and empty ones balance as well as
// short ones. A cut moves back to the start of its row, if that is near.
//
//   work   a a a $ b $ $ | d d d d d d d d | d d $ e e $ f $      $ ends a row
//   tile         0       |        1        |        2
#pragma once

#include "panels.h"

enum {
    TILE_WIDTH = TEAM_WIDTH(128),
    PER_THREAD = GPU_OR_CPU(11, 8192), // odd, so that threads' runs start in different banks
    TILE = TILE_WIDTH * PER_THREAD,
    LINE = GPU_OR_CPU(32, 1), // entries; a tile is read from the start of one
    WORK = TILE - (LINE - 1), // of a tile, at most
    LONGEST_RETREAT = TILE / 8,
};

// Where a tile starts, and the one before it ends.
typedef struct {
    int64_t row, entry;
} Cut;

// The table TILING, as int64s. The host reads its head to shape the launches.
typedef struct {
    int64_t tiles, cuts_within_rows;
    Cut cuts[];
} Tiling;

static inline int64_t most_tiles(int64_t rows, int64_t entries) {
    return pieces_of(rows + entries, WORK - LONGEST_RETREAT);
}

static inline int64_t tiling_words(int64_t tiles) {
    return (int64_t)((sizeof(Tiling) + (tiles + 1) * sizeof(Cut)) / sizeof(int64_t));
}

void csr_cut_into_tiles(Csr matrix, Tiling *tiling);
