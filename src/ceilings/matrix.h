// The peak of the tensor cores for one Element: each of n teams repeats one k-slice, on operands of
// all ones that stay in registers. Include it after fma.h.
#pragma once

#include "matrix_unit.h"

enum { MATRIX_ROUNDS = 2048 };

static void TYPED(products)(Problem *p) {
    const RawVector *ones = p->array[SOURCE];
    Total *totals = p->array[TARGET];
    const int64_t n = p->n;
#pragma omp target teams distribute num_teams(team_count(n)) thread_limit(MATRIX_WIDTH)
    for (int64_t team = 0; team < n; team++) {
#pragma omp parallel
        if (team_has_width(MATRIX_WIDTH)) {
            note_team();
            Operands operands;
            Accumulators accumulators = {0};
            load_operands(&operands, ones, ones);
            for (int round = 0; round < MATRIX_ROUNDS; round++)
                multiply_add(&accumulators, &operands);
            Total total = 0;
            REGISTER_FOR (int i = 0; i < OWN_SUM_ROWS; i++)
                REGISTER_FOR (int j = 0; j < OWN_SUM_COLUMNS; j++)
                    total += accumulators.at[i][j];
            totals[team * MATRIX_WIDTH + omp_get_thread_num()] = total;
        }
    }
}

static Arrays matrix_arrays(const Problem *p) {
    return (Arrays){{{"ones", ELEMENT_TYPE, INPUT, larger(TILE_ROWS, TILE_COLUMNS), SLICE_DEPTH},
                     {"totals", TOTAL_TYPE, OUTPUT, p->n, MATRIX_WIDTH}}};
}

static Cost matrix_cost(const Problem *p) {
    return (Cost){.flops =
                      2.0 * TILE_ROWS * TILE_COLUMNS * SLICE_DEPTH * MATRIX_ROUNDS * (double)p->n,
                  .type = ELEMENT_TYPE};
}

static Expected matrix_expect(const Problem *p, int array, int64_t index) {
    return (Expected){(double)OWN_SUM_ROWS * OWN_SUM_COLUMNS * SLICE_DEPTH * MATRIX_ROUNDS, 0};
}

const Workload MATRIX_CEILING = {
    .name = "ceilings",
    .arrays = matrix_arrays,
    .fill = one,
    .cost = matrix_cost,
    .variants = {{MATRIX_NAME, .run = TYPED(products), .fixed_team = true, .matrix_units = true}},
    .expect = matrix_expect,
    .expect_cost = closed_form};
