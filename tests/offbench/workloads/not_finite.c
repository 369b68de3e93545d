// Hands the Ozaki product an element that --load would refuse. The result says whether it declined.
#include "workloads/matmul/ozaki.h"

enum { PLANTED = TYPE + 1 };

static Arrays arrays(const Problem *p) {
    const int64_t n = p->n, side = residue_side(p);
    return (Arrays){{
        [MATRIX_A] = {"A", F64, INPUT, n, n},
        [MATRIX_B] = {"B", F64, INPUT, n, n},
        [MATRIX_C] = {"C", F64, SCRATCH, n, n},
        [PACKED_A] = {"declined", I32, OUTPUT, 1},
        [PACKED_B] = {"unused", I8, SCRATCH, 1},
        [TENSOR_MAPS] = {"tensor_maps", I8, SCRATCH, 2 * MOST_PERSISTENT_TEAMS, 128},
        [SCALES] = {"scales", F64, SCRATCH, 2, n},
        [RESIDUES] = {"residues", I8, SCRATCH, 2 * F64_MODULI, side, side},
        [PRODUCT_RESIDUES] = {"product_residues", I8, SCRATCH, F64_MODULI, side, side},
    }};
}

static double fill(const Problem *p, int array, int64_t index) {
    const double planted[] = {NAN, INFINITY, -INFINITY, 1};
    const bool is_planted = array == (int)p->option[0] && index == p->n + 2;
    return is_planted ? planted[(int)p->option[PLANTED]] : 1;
}

static void reference(Problem *p) {
    *(int32_t *)p->array[PACKED_A] = p->option[PLANTED] < 3;
}

static void attempt(Problem *p) {
    int32_t *declined = p->array[PACKED_A];
    const int32_t answer = !f64_ozaki(p);
#pragma omp target
    *declined = answer;
}

static Cost cost(const Problem *p) {
    return (Cost){1, 1, 1, F64};
}

static const Workload not_finite = {
    .name = "not-finite",
    .size = {.initial = 5, .least = 5},
    .options = {{"matrix", "0 for A, 1 for B", 0, 0, 1}, {"planted", "its index", 0, 0, 3}},
    .arrays = arrays,
    .fill = fill,
    .cost = cost,
    .reference = reference,
    .variants = {{"attempt", "", attempt, .fixed_team = true}},
};
REGISTER_WORKLOAD(not_finite)
