// The order in which tiles of C are made. Those that run at the same time form a squarish patch, a
// band of BAND rows taken column by column, so they share their reads of A and B in the L2 cache.
#pragma once

#include "workload.h"

enum { BAND = 8 };

typedef struct {
    int top, left;
} Corner;

// In 32 bits: a 64-bit division is a call on a GPU, and a kernel with a call cannot overlap wgmmas.
INLINE int tile_count(unsigned n, unsigned rows, unsigned columns) {
    return (int)((n + rows - 1) / rows * ((n + columns - 1) / columns));
}

INLINE Corner tile_corner(unsigned tile, unsigned n, unsigned rows, unsigned columns) {
    const unsigned down = (n + rows - 1) / rows, across = (n + columns - 1) / columns;
    const unsigned band_top = tile / (BAND * across) * BAND, in_band = tile % (BAND * across);
    const unsigned band_rows = down - band_top < BAND ? down - band_top : BAND;
    return (Corner){(int)((band_top + in_band % band_rows) * rows),
                    (int)(in_band / band_rows * columns)};
}
