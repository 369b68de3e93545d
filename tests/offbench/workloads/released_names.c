// A workload written against the first release: its headers, its names, and records filled by
// position. Each of n teams multiplies one stage of ones; each thread adds up the sums that it
// holds.
#include "array.h"
#include "workload.h"

typedef double Element, Total;
#define ELEMENT_BYTES 8
#include "matrix_unit.h"

enum { ONES, TOTALS_OUT };
enum { EACH_TOTAL = OWN_SUM_ROWS * OWN_SUM_COLUMNS * STEP_DEPTH * STAGE_STEPS };

static void products(Problem *p) {
    const Bytes *ones = p->array[ONES];
    Total *totals = p->array[TOTALS_OUT];
    const int64_t n = p->n;
#pragma omp target teams distribute num_teams(team_count(n)) thread_limit(MATRIX_WIDTH)
    for (int64_t team = 0; team < n; team++) {
#pragma omp parallel
        if (team_has_width(MATRIX_WIDTH)) {
            note_team();
            Operands operands;
            Sums sums = {0};
            load_operands(&operands, ones, ones);
            for (int step = 0; step < STAGE_STEPS; step++)
                multiply_add(&sums, &operands);
            Total total = 0;
            REGISTER_FOR (int i = 0; i < OWN_SUM_ROWS; i++)
                REGISTER_FOR (int j = 0; j < OWN_SUM_COLUMNS; j++)
                    total += sums.at[i][j];
            totals[team * MATRIX_WIDTH + omp_get_thread_num()] = total;
        }
    }
}

static Arrays arrays(const Problem *p) {
    return (Arrays){{{"ones", F64, INPUT, larger(TILE_ROWS, TILE_COLUMNS), STEP_DEPTH},
                     {"totals", F64, OUTPUT, p->n, MATRIX_WIDTH}}};
}

static void reference(Problem *p) {
    const Array totals = arrays(p).at[TOTALS_OUT];
    for (int64_t i = 0; i < array_elements(&totals); i++)
        element_set(p->array[TOTALS_OUT], totals.type, i,
                    EACH_TOTAL * element_get(p->array[ONES], F64, 0));
}

static double fill(const Problem *p, int array, int64_t index) {
    return 1;
}

static Cost cost(const Problem *p) {
    const double threads = (double)p->n * MATRIX_WIDTH;
    return (Cost){2 * EACH_TOTAL * threads, type_bytes(F64) * threads, threads, F64};
}

static Expected expect(const Problem *p, int array, int64_t index) {
    return (Expected){EACH_TOTAL, 0};
}

static const Workload released_names = {"released_names",
                                        "Products of ones.",
                                        "total",
                                        {NULL, "teams", 3},
                                        3,
                                        {{0}},
                                        arrays,
                                        fill,
                                        cost,
                                        reference,
                                        {{"tuned", "One stage.", products, true, true, true}},
                                        0,
                                        expect};
REGISTER_WORKLOAD(released_names)
