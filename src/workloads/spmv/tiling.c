#include "tiling.h"

// Before row r lie row_starts[r] entries and r ends.
static Cut next_cut(Csr matrix, Cut last) {
    const int64_t work = last.row + last.entry + WORK;
    int64_t row = last.row;
    while (row < matrix.rows && matrix.row_starts[row + 1] + row + 1 <= work)
        row++;
    const int64_t start = matrix.row_starts[row];
    const bool retreats = row == matrix.rows || work - row - start <= LONGEST_RETREAT;
    return (Cut){row, retreats ? start : work - row};
}

void csr_cut_into_tiles(Csr matrix, Tiling *tiling) {
    *tiling = (Tiling){0};
    Cut cut = tiling->cuts[0] = (Cut){0, 0};
    while (cut.row < matrix.rows) {
        cut = tiling->cuts[++tiling->tiles] = next_cut(matrix, cut);
        tiling->cuts_within_rows += cut.entry != matrix.row_starts[cut.row];
    }
}
