// The arithmetic peak of the ordinary units for one Total: each of n threads runs independent
// chains of x = x * factor + addend. Those two come from memory, so the compiler must do the work.
#pragma once

enum {
    CHAINS = GPU_OR_CPU(4, 12),
    ROUNDS = 8192,
    LANES = VECTOR_BYTES / sizeof(Total),
    FMA_WIDTH = TEAM_WIDTH(256)
};

typedef Total Lanes __attribute__((vector_size(VECTOR_BYTES), may_alias));

static void TYPED(chains)(Problem *p) {
    const Lanes *ones = p->array[SOURCE]; // the factor, the addend, and where each chain starts
    Total *totals = p->array[TARGET];
    const int64_t n = p->n;
#pragma omp target teams distribute parallel for num_teams(team_count(n / FMA_WIDTH)) \
    thread_limit(FMA_WIDTH)
    for (int64_t i = 0; i < n; i++) {
        const Total factor = ones[0][0], addend = ones[1][0];
        Lanes x[CHAINS];
        UNROLLED_FOR (int c = 0; c < CHAINS; c++)
            x[c] = ones[2 + c] * (Total)(i % 8);
        for (int round = 0; round < ROUNDS; round += 16)
            UNROLLED_FOR (int again = 0; again < 16; again++)
                UNROLLED_FOR (int c = 0; c < CHAINS; c++)
                    x[c] = x[c] * factor + addend;
        UNROLLED_FOR (int c = 1; c < CHAINS; c++)
            x[0] += x[c];
        totals[i] = 0;
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
            totals[i] += x[0][lane];
        if (i == 0)
            note_team();
    }
}

static Arrays fma_arrays(const Problem *p) {
    return (Arrays){{{"ones", TOTAL_TYPE, INPUT, (int64_t)(CHAINS + 2) * LANES},
                     {"totals", TOTAL_TYPE, OUTPUT, p->n}}};
}

static double one(const Problem *p, int array, int64_t index) {
    return 1;
}

static Cost fma_cost(const Problem *p) {
    return (Cost){.flops = 2.0 * CHAINS * LANES * ROUNDS * (double)p->n, .type = TOTAL_TYPE};
}

static Expected fma_expect(const Problem *p, int array, int64_t index) {
    return (Expected){(double)((ROUNDS + index % 8) * CHAINS * LANES), 0};
}

static double closed_form(const Problem *p) {
    return 1;
}

const Workload TYPED(fma) = {.name = "ceilings",
                             .arrays = fma_arrays,
                             .fill = one,
                             .cost = fma_cost,
                             .variants = {{FMA_NAME, .run = TYPED(chains), .fixed_team = true}},
                             .expect = fma_expect,
                             .expect_cost = closed_form};
