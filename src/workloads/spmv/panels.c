#include "panels.h"

#include <stdlib.h>

enum { BANDS = 256 }; // of rows, which are dealt out in parallel

// Where a band's next entry and next piece of one panel go.
typedef struct {
    int64_t entry, piece;
    int64_t rows_done; // one more than the row of its last piece
} Cursor;

// Deals a band's entries out to the panels. Without a copy to write, it only counts them.
static void deal_band(Csr matrix, int band, uint32_t width, Cursor *cursors, const Csr *copy,
                      int32_t *piece_rows) {
    for (int64_t row = matrix.rows * band / BANDS; row < matrix.rows * (band + 1) / BANDS; row++)
        for (int64_t k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; k++) {
            Cursor *at = &cursors[(uint32_t)matrix.columns[k] / width];
            if (copy && at->rows_done <= row) {
                copy->row_starts[at->piece] = at->entry;
                piece_rows[at->piece] = (int32_t)row;
            }
            if (copy) {
                copy->columns[at->entry] = matrix.columns[k];
                copy->values[at->entry] = matrix.values[k];
            }
            *at = (Cursor){at->entry + 1, at->piece + (at->rows_done <= row), row + 1};
        }
}

static void deal_bands(const Problem *p, Cursor *cursors, const Csr *copy) {
    int32_t *piece_rows = (int32_t *)p->array[PANEL_INDICES] + p->length[ENTRY_COUNT];
#pragma omp parallel for num_threads(host_threads()) schedule(dynamic)
    for (int band = 0; band < BANDS; band++)
        deal_band(csr_of(p), band, (uint32_t)panel_width(p), cursors + band * panel_count(p), copy,
                  piece_rows);
}

// An exclusive scan, panel by panel, which returns the totals.
static Cursor turn_counts_into_starts(Cursor *cursors, int64_t panels) {
    Cursor total = {0};
    for (int64_t panel = 0; panel < panels; panel++)
        for (int band = 0; band < BANDS; band++) {
            const Cursor count = cursors[band * panels + panel];
            cursors[band * panels + panel] = total;
            total.entry += count.entry;
            total.piece += count.piece;
        }
    return total;
}

Csr csr_copy_into_panels(const Problem *p) {
    Cursor *cursors = calloc(BANDS * panel_count(p), sizeof *cursors);
    if (!cursors)
        return (Csr){0};
    deal_bands(p, cursors, NULL);
    const Cursor total = turn_counts_into_starts(cursors, panel_count(p));
    const Csr copy = {total.piece, p->length[COLUMN_COUNT], p->array[PANEL_STARTS],
                      p->array[PANEL_INDICES], p->array[PANEL_VALUES]};
    deal_bands(p, cursors, &copy);
    copy.row_starts[copy.rows] = total.entry;
    free(cursors);
    return copy;
}
