// A counting sort by row. It keeps the order within a row, so the rows of a file that is sorted
// either way need no more sorting.
#include "triplets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void *allocate_in_huge_pages(size_t bytes) {
    enum { HUGE_PAGE = 2 << 20 };
    if (bytes < HUGE_PAGE)
        return calloc(larger((int64_t)bytes, 1), 1);
    const size_t whole = round_up((int64_t)bytes + 1, HUGE_PAGE);
    void *memory = aligned_alloc(HUGE_PAGE, whole);
    if (memory)
        madvise(memory, whole, MADV_HUGEPAGE);
    return memory;
}

static bool has_twin(const Triplets *list, Triplet entry) {
    return list->mirror != 0 && entry.row != entry.column;
}

double triplets_bytes(const Triplets *list) {
    const double stored = (double)list->count * (list->mirror != 0 ? 2 : 1);
    return (double)list->count * sizeof(Triplet) + stored * (sizeof(int32_t) + sizeof(double)) +
           (double)(list->rows + 2) * sizeof(int64_t);
}

// Leaves the start of row r in starts[r + 1], which placing its entries then moves to its end.
static void count_rows(const Triplets *list, int64_t *starts) {
    for (int64_t k = 0; k < list->count; k++) {
        starts[(int64_t)list->at[k].row + 2]++;
        if (has_twin(list, list->at[k]))
            starts[(int64_t)list->at[k].column + 2]++;
    }
    for (int64_t row = 0; row < list->rows; row++)
        starts[row + 2] += starts[row + 1];
}

static void place(Csr *matrix, int64_t row, int32_t column, double value) {
    const int64_t k = matrix->row_starts[row + 1]++;
    matrix->columns[k] = column;
    matrix->values[k] = value;
}

// The places of a file in no order lie all over memory, so they are fetched a little ahead.
static void fetch_place(const Csr *matrix, int64_t far_row, int64_t near_row) {
    __builtin_prefetch(&matrix->row_starts[far_row + 1]);
    __builtin_prefetch(&matrix->columns[matrix->row_starts[near_row + 1]]);
    __builtin_prefetch(&matrix->values[matrix->row_starts[near_row + 1]]);
}

static void place_all(const Triplets *list, Csr *matrix) {
    enum { NEAR = 16, FAR = 32 };
    for (int64_t k = 0; k < list->count; k++) {
        const Triplet entry = list->at[k], near = list->at[smaller(k + NEAR, list->count - 1)];
        const Triplet far = list->at[smaller(k + FAR, list->count - 1)];
        fetch_place(matrix, far.row, near.row);
        place(matrix, entry.row, entry.column, entry.value);
        if (has_twin(list, entry)) {
            fetch_place(matrix, far.column, near.column);
            place(matrix, entry.column, entry.row, list->mirror * entry.value);
        }
    }
}

static int by_column(const void *first, const void *second) {
    return ((const Triplet *)first)->column - ((const Triplet *)second)->column;
}

enum { SHORT_ROW = 48 };

// `room` holds a row of any length.
static void sort_row(int32_t *columns, double *values, int64_t length, Triplet *room) {
    int64_t sorted = 1;
    while (sorted < length && columns[sorted - 1] <= columns[sorted])
        sorted++;
    if (sorted >= length)
        return;
    for (int64_t k = 0; k < length; k++) {
        int64_t to = k; // an insertion sort, where that is quicker than a call of qsort
        for (; length <= SHORT_ROW && to > 0 && room[to - 1].column > columns[k]; to--)
            room[to] = room[to - 1];
        room[to] = (Triplet){.column = columns[k], .value = values[k]};
    }
    if (length > SHORT_ROW)
        qsort(room, length, sizeof *room, by_column);
    for (int64_t k = 0; k < length; k++) {
        columns[k] = room[k].column;
        values[k] = room[k].value;
    }
}

static void sort_and_sum_repeats(Csr *matrix, Triplet *room) {
    int64_t kept = 0, k = 0;
    for (int64_t row = 0; row < matrix->rows; row++) {
        const int64_t end = matrix->row_starts[row + 1];
        sort_row(matrix->columns + k, matrix->values + k, end - k, room);
        for (; k < end; k++)
            if (kept > matrix->row_starts[row] && matrix->columns[kept - 1] == matrix->columns[k]) {
                matrix->values[kept - 1] += matrix->values[k];
            } else {
                matrix->columns[kept] = matrix->columns[k];
                matrix->values[kept++] = matrix->values[k];
            }
        matrix->row_starts[row + 1] = kept;
    }
}

bool triplets_compress(Triplets *list, Csr *matrix) {
    const size_t start_bytes = (list->rows + 2) * sizeof(int64_t);
    *matrix = (Csr){list->rows, list->columns, allocate_in_huge_pages(start_bytes)};
    if (!matrix->row_starts)
        return false;
    count_rows(list, memset(matrix->row_starts, 0, start_bytes));
    const int64_t stored = matrix->row_starts[list->rows + 1];
    matrix->columns = allocate_in_huge_pages(stored * sizeof(int32_t));
    matrix->values = allocate_in_huge_pages(stored * sizeof(double));
    if (!matrix->columns || !matrix->values)
        return false;
    place_all(list, matrix);
    sort_and_sum_repeats(matrix, list->at); // each triplet gave a row one entry at most
    return true;
}
