// The workload: where its matrix comes from, what it costs and how it is checked.
#include "spmv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "matrix_market.h"
#include "patterns.h"
#include "tiling.h"

static const char *const MATRICES[] = {"stencil", "power-law", NULL};
static const Pattern *const PATTERNS[] = {&SPMV_STENCIL, &SPMV_POWER_LAW};

enum {
    LONGEST_SIDE = 1290, // whose cube is an int32. A longer one is only counted, as a stencil
    LONGEST_COUNTED_SIDE = 1 << 19, // whose entries an int64 counts
};

// The file that was read last. It is kept, since a sweep may prepare its arrays more than once.
static Csr from_file;

static const char *survey_file(Problem *p) {
    static const char *path;
    if (path != p->file[MATRIX]) {
        matrix_market_free(&from_file);
        path = p->file[MATRIX];
        const char *complaint = matrix_market_read(path, &from_file);
        if (complaint)
            return complaint;
    }
    p->n = p->length[ROW_COUNT] = from_file.rows;
    p->length[COLUMN_COUNT] = from_file.columns_across;
    p->length[ENTRY_COUNT] = from_file.row_starts[from_file.rows];
    return NULL;
}

static const char *survey(Problem *p) {
    if (p->file[MATRIX])
        return survey_file(p);
    const int64_t side = smaller(p->n, LONGEST_COUNTED_SIDE);
    const Pattern *pattern = side > LONGEST_SIDE ? &SPMV_STENCIL : PATTERNS[(int)p->option[MATRIX]];
    p->length[ROW_COUNT] = p->length[COLUMN_COUNT] = side * side * side;
    p->length[ENTRY_COUNT] = pattern->count_entries(side);
    return NULL;
}

static const char *declines(const Problem *p) {
    return p->length[ROW_COUNT] > INT32_MAX || p->length[COLUMN_COUNT] > INT32_MAX
               ? "rows and columns are numbered in 32 bits"
               : NULL;
}

// For tiles that cover `tiled_rows` rows.
static Arrays arrays_for(const Problem *p, int64_t tiled_rows) {
    const int64_t rows = p->length[ROW_COUNT], entries = p->length[ENTRY_COUNT];
    const int64_t tiles = most_tiles(tiled_rows, entries);
    return (Arrays){{
        [ROW_STARTS] = {"row_starts", I64, INPUT, rows + 1},
        [COLUMNS] = {"columns", I32, INPUT, entries},
        [VALUES] = {"values", F64, INPUT, entries},
        [X] = {"x", F64, INPUT, p->length[COLUMN_COUNT]},
        [Y] = {"y", F64, OUTPUT, rows},
        [TILING] = {"tiling", I64, TABLE, tiling_words(tiles)},
        [CARRIES] = {"carries", F64, SCRATCH, tiles},
    }};
}

static Arrays arrays(const Problem *p) {
    return arrays_for(p, p->length[ROW_COUNT]);
}

static Arrays arrays_in_panels(const Problem *p) {
    const int64_t entries = p->length[ENTRY_COUNT], pieces = most_pieces(p);
    Arrays all = arrays_for(p, pieces);
    all.at[PANEL_STARTS] = (Array){"panel_starts", I64, TABLE, pieces + 1};
    all.at[PANEL_INDICES] = (Array){"panel_indices", I32, TABLE, entries + pieces};
    all.at[PANEL_VALUES] = (Array){"panel_values", F64, TABLE, entries};
    return all;
}

static void draw_values(const Problem *p, int array, int64_t count) {
    double *values = p->array[array];
#pragma omp parallel for num_threads(host_threads())
    for (int64_t i = 0; i < count; i++)
        values[i] = 2 * random_unit(p->seed, array, i) - 1;
}

static void prepare(const Problem *p) {
    const Csr matrix = csr_of(p);
    const int64_t entries = p->length[ENTRY_COUNT];
    draw_values(p, X, matrix.columns_across);
    if (p->file[MATRIX]) {
        memcpy(matrix.row_starts, from_file.row_starts, (matrix.rows + 1) * sizeof(int64_t));
        memcpy(matrix.columns, from_file.columns, entries * sizeof(int32_t));
        memcpy(matrix.values, from_file.values, entries * sizeof(double));
    } else {
        PATTERNS[(int)p->option[MATRIX]]->place_entries(matrix, p->n, p->seed);
        draw_values(p, VALUES, entries);
    }
}

// Loaded arrays may hold anything, and a kernel would follow them out of bounds.
static const char *fault_in(Csr matrix, int64_t entries) {
    static char text[160];
    if (matrix.rows == 0 || matrix.columns_across == 0)
        return "the matrix needs at least one row and one column";
    if (matrix.row_starts[0] != 0 || matrix.row_starts[matrix.rows] != entries)
        return "row_starts must begin with 0, and end with the number of values";
    for (int64_t row = 0; row < matrix.rows; row++)
        if (matrix.row_starts[row + 1] < matrix.row_starts[row]) {
            snprintf(text, sizeof text, "row_starts[%ld] is less than the one before", row + 1);
            return text;
        }
    int64_t first = entries;
#pragma omp parallel for num_threads(host_threads()) reduction(min : first)
    for (int64_t k = 0; k < entries; k++)
        if (matrix.columns[k] < 0 || matrix.columns[k] >= matrix.columns_across)
            first = smaller(first, k);
    if (first == entries)
        return NULL;
    snprintf(text, sizeof text, "columns[%ld] is %d, and those of x are 0 to %ld", first,
             matrix.columns[first], matrix.columns_across - 1);
    return text;
}

// What the newest copy into panels took, with its tiling. It is outside the products' time.
static double reformat_seconds;
static int64_t reformatted_entries;

static const char *derive(const Problem *p) {
    const char *fault = fault_in(csr_of(p), p->length[ENTRY_COUNT]);
    if (fault)
        return fault;
    const double start = omp_get_wtime();
    const Csr matrix = in_column_panels(p) ? csr_copy_into_panels(p) : csr_of(p);
    if (!matrix.row_starts)
        return "there is too little memory to cut the matrix into panels";
    csr_cut_into_tiles(matrix, p->array[TILING]);
    reformat_seconds = omp_get_wtime() - start;
    reformatted_entries = in_column_panels(p) ? p->length[ENTRY_COUNT] : -1;
    return NULL;
}

static Facts facts(const Problem *p) {
    const bool was_reformatted =
        reformat_seconds > 0 && reformatted_entries == p->length[ENTRY_COUNT];
    return was_reformatted ? (Facts){{{"reformat_seconds", reformat_seconds}}} : (Facts){0};
}

static Cost cost(const Problem *p) {
    const double steps = (double)p->steps, entries = (double)p->length[ENTRY_COUNT];
    const double rows = (double)p->length[ROW_COUNT];
    const double read_of_x = fmin((double)p->length[COLUMN_COUNT], entries);
    return (Cost){.flops = steps * 2 * entries,
                  .bytes = steps * (12 * entries + 16 * rows + 8 * read_of_x),
                  .items = steps * entries,
                  .type = F64,
                  .accesses = steps * (2 * entries + 2 * rows + read_of_x)};
}

static void reference(Problem *p) {
    const Csr matrix = csr_of(p);
    const double *x = p->array[X];
    double *y = p->array[Y];
    for (int64_t step = 0; step < p->steps; step++)
        for (int64_t row = 0, k = 0; row < matrix.rows; row++) {
            double sum = 0;
            for (; k < matrix.row_starts[row + 1]; k++)
                sum += matrix.values[k] * x[matrix.columns[k]];
            y[row] = sum;
        }
}

// In any order of summation, each product and each addition rounds by half an epsilon at most.
static Expected expect(const Problem *p, int array, int64_t row) {
    const Csr matrix = csr_of(p);
    const double *x = p->array[X];
    const int64_t first = matrix.row_starts[row], length = matrix.row_starts[row + 1] - first;
    Sum sum = {0};
    for (int64_t k = first; k < first + length; k++)
        sum_add(&sum, matrix.values[k] * x[matrix.columns[k]]);
    const double roundings = length ? (double)length + 3 : 0;
    return (Expected){sum_value(sum), roundings * (DBL_EPSILON / 2 * sum.magnitude + DBL_TRUE_MIN)};
}

// Every step gives the same result.
static double expect_cost(const Problem *p) {
    return 2 * (double)p->length[ENTRY_COUNT] / (double)larger(p->length[ROW_COUNT], 1);
}

static const Workload spmv = {
    .name = "spmv",
    .summary = "y = A x in float64, with a sparse A in compressed rows.",
    .item = "entry",
    .size = {.help = "points on a side of the cube, whose points are the rows", .initial = 128},
    .small_size = 7,
    .options = {[MATRIX] = {"matrix", "generated, or in Matrix Market's format",
                            .choices = MATRICES, .takes_file = true}},
    .arrays = arrays,
    .cost = cost,
    .reference = reference,
    .variants =
        {
            {"naive", "A thread for each row.", csr_naive_product, .source = "naive.c"},
            {"tuned", "Merge-path tiles: equal work for each team, read coalesced.",
             csr_tuned_product, .fixed_team = true, .source = "tuned.c"},
            {"panels",
             "Column panels: a reordered copy keeps the part of x that is in use in cache.",
             csr_tuned_product, .fixed_team = true, .arrays = arrays_in_panels,
             .source = "panels.c"},
        },
    .expect = expect,
    .expect_cost = expect_cost,
    .declines = declines,
    .rate_unit = "flop/s",
    .cost_notes = "An entry takes a product and a sum, and its value and column are read. A row's "
                  "start is read and its y written; x is read once.",
    .facts = facts,
    .survey = survey,
    .prepare = prepare,
    .derive = derive,
};
REGISTER_WORKLOAD(spmv)
