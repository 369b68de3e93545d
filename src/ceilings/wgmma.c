// The int8 peak of Hopper's tensor cores through wgmma, which is above that of mma.sync: each of n
// teams repeats one product of operands that are all ones.
#include "ceilings.h"

#include "wgmma.h"

enum { WIDTH = 256, ROUNDS = 4096, BOX_BYTES = WGMMA_ROWS * BOX_WIDTH };

typedef struct {
    RawVector at[BOX_BYTES / VECTOR_BYTES];
} Box;

INLINE int32_t repeat_product(Box *box, const RawVector *ones) {
    for (int v = (int)team_thread(); v < BOX_BYTES / VECTOR_BYTES; v += WIDTH)
        box->at[v] = ones[v];
    wgmma_fence_stores();
    team_barrier(WIDTH);
    const WgmmaColumns columns = wgmma_load_columns((int8_t *)box, 0, 0);
    WgmmaAccumulators c = {0};
#pragma GCC unroll 1
    for (int round = 0; round < ROUNDS; round += 8) {
        wgmma_begin();
        UNROLLED_FOR (int again = 0; again < 8; again++)
            wgmma(&c, (int8_t *)box, 0, columns);
        wgmma_commit();
        wgmma_finish(&c);
    }
    int32_t total = 0;
    UNROLLED_FOR (int b = 0; b < WGMMA_BLOCKS; b++)
        total += c.at[b][0] + c.at[b][1] + c.at[b][2] + c.at[b][3];
    return total;
}

static void warpgroup_products(Problem *p) {
    const RawVector *ones = p->array[SOURCE];
    int32_t *totals = p->array[TARGET];
    const int n = (int)p->n;
#pragma omp target teams distribute num_teams(team_count(n)) thread_limit(WIDTH) \
    LARGE_SHARED_CLAUSE(Box)
    for (int team = 0; team < n; team++) {
        LARGE_SHARED(Box, room);
#pragma omp parallel
        if (team_has_width(WIDTH)) {
            note_team();
            totals[team * WIDTH + team_thread()] = repeat_product(large_shared(room), ones);
        }
    }
}

static Arrays arrays(const Problem *p) {
    return (Arrays){{{"ones", I8, INPUT, BOX_BYTES}, {"totals", I32, OUTPUT, p->n, WIDTH}}};
}

static double one(const Problem *p, int array, int64_t index) {
    return 1;
}

static const double PRODUCTS_A_THREAD = 4.0 * WGMMA_BLOCKS * WGMMA_DEPTH * ROUNDS;

static Cost cost(const Problem *p) {
    return (Cost){.flops = 2 * PRODUCTS_A_THREAD * WIDTH * (double)p->n, .type = I8};
}

static Expected expect(const Problem *p, int array, int64_t index) {
    return (Expected){PRODUCTS_A_THREAD, 0};
}

static double closed_form(const Problem *p) {
    return 1;
}

const Workload CEILING_WGMMA = {
    .name = "ceilings",
    .arrays = arrays,
    .fill = one,
    .cost = cost,
    .variants = {{"wgmma_i8", .run = warpgroup_products, .fixed_team = true, .matrix_units = true}},
    .expect = expect,
    .expect_cost = closed_form};
