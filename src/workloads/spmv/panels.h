// Column panels. Where columns are scattered, nearly every read of x misses the cache. So a second
// copy of the matrix holds first all entries of the first panel of columns, then those of the next,
// and so on, and the part of x that is in use stays in the cache.
//
//   a . | . b        pieces   a   c d | b   e
//   c d | . .   ->   row      0   1   | 0   2
//   . . | e .
//
// The copy is a CSR matrix too. Its rows are the pieces of rows that are not empty.
#pragma once

#include "hardware.h"
#include "spmv.h"

static inline bool in_column_panels(const Problem *p) {
    return p->array[PANEL_STARTS] != NULL;
}

// In columns. A panel's part of x takes a quarter of the cache, as the matrix and y stream through
// it too. There are at least four panels.
static inline int64_t panel_width(const Problem *p) {
    const int64_t in_cache = larger((int64_t)device_cache_bytes() / 4 / sizeof(double), 1 << 18);
    return smaller(in_cache, larger(pieces_of(p->length[COLUMN_COUNT], 4), 1));
}

static inline int64_t panel_count(const Problem *p) {
    return pieces_of(p->length[COLUMN_COUNT], panel_width(p));
}

static inline int64_t most_pieces(const Problem *p) {
    const double in_all_panels = (double)p->length[ROW_COUNT] * (double)panel_count(p);
    return (int64_t)fmin((double)p->length[ENTRY_COUNT], in_all_panels);
}

// The table PANEL_INDICES holds the copy's columns, and after them the row of each piece.
// Writes the three tables, and returns the copy; its row_starts is NULL if memory ran out.
Csr csr_copy_into_panels(const Problem *p);
