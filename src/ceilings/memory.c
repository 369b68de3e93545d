// Streaming kernels on float64 vectors, whose length is a multiple of ROW.
#include "ceilings.h"

enum { WIDTH = TEAM_WIDTH(256), ROW = 1 << 15, STREAMS = 4 };

// A GPU reads its array several times in one launch, so that the launch itself costs nothing.
enum { LOAD_PASSES = GPU_OR_CPU(8, 1) };

static double fill(const Problem *p, int array, int64_t index) {
    return (double)(random_bits(p->seed, array, index) >> 44); // small, so that sums are exact
}

static Cost bytes_an_element(const Problem *p, double bytes) {
    return (Cost){.bytes = bytes * (double)p->n, .items = (double)p->n, .type = F64};
}

static void load(Problem *p) {
    const Doubles *source = p->array[SOURCE];
    double *sums = p->array[TARGET];
    const int64_t rows = p->n / ROW, pieces = rows * LOAD_PASSES;
#pragma omp target teams distribute num_teams(team_count(pieces)) thread_limit(WIDTH)
    for (int64_t piece = 0; piece < pieces; piece++) {
        TeamScratch scratch;
#pragma omp parallel
        {
            note_team();
            const Doubles *row = source + piece % rows * (ROW / DOUBLES);
            Doubles partial[STREAMS] = {0};
            for (int v = omp_get_thread_num(); v < ROW / DOUBLES / STREAMS; v += team_width())
                UNROLLED_FOR (int s = 0; s < STREAMS; s++)
                    partial[s] += row[s * (ROW / DOUBLES / STREAMS) + v];
            double sum = 0;
            UNROLLED_FOR (int e = 0; e < STREAMS * DOUBLES; e++)
                sum += partial[e / DOUBLES][e % DOUBLES];
            sum = team_sum(sum, &scratch);
            if (omp_get_thread_num() == 0)
                sums[piece] = sum;
        }
    }
}

static Arrays load_arrays(const Problem *p) {
    return (Arrays){
        {{"source", F64, INPUT, p->n}, {"sums", F64, OUTPUT, p->n / ROW * LOAD_PASSES}}};
}

static Cost load_cost(const Problem *p) {
    Cost cost = bytes_an_element(p, 8 * LOAD_PASSES);
    cost.flops = (double)p->n * LOAD_PASSES;
    return cost;
}

static Expected load_expect(const Problem *p, int array, int64_t index) {
    const double *row = (const double *)p->array[SOURCE] + index % (p->n / ROW) * ROW;
    double sum = 0;
    for (int k = 0; k < ROW; k++)
        sum += row[k];
    return (Expected){sum, 0};
}

const Workload CEILING_LOAD = {
    .name = "ceilings",
    .arrays = load_arrays,
    .fill = fill,
    .cost = load_cost,
    .variants = {{"load", .run = load, .fixed_team = true, .primitives = true}},
    .expect = load_expect};

static void copy(Problem *p) {
    const Doubles *source = p->array[SOURCE];
    Doubles *target = p->array[TARGET];
    const int64_t half = p->n / DOUBLES / 2;
#pragma omp target teams distribute parallel for num_teams(team_count(half / WIDTH)) \
    thread_limit(WIDTH)
    for (int64_t v = 0; v < half; v++) {
        const Doubles first = source[v], second = source[half + v];
        target[v] = first;
        target[half + v] = second;
        if (v == 0)
            note_team();
    }
}

static Arrays copy_arrays(const Problem *p) {
    return (Arrays){{{"source", F64, INPUT, p->n}, {"target", F64, OUTPUT, p->n}}};
}

static Cost read_and_write_cost(const Problem *p) {
    return bytes_an_element(p, 16);
}

static Expected copy_expect(const Problem *p, int array, int64_t index) {
    return (Expected){fill(p, SOURCE, index), 0};
}

const Workload CEILING_COPY = {.name = "ceilings",
                               .arrays = copy_arrays,
                               .fill = fill,
                               .cost = read_and_write_cost,
                               .variants = {{"copy", .run = copy, .fixed_team = true}},
                               .expect = copy_expect};

// In place, so a CPU need not read the lines that it is about to overwrite, as it must for a copy.
static void update(Problem *p) {
    Doubles *values = p->array[SOURCE];
    const int64_t half = p->n / DOUBLES / 2;
#pragma omp target teams distribute parallel for num_teams(team_count(half / WIDTH)) \
    thread_limit(WIDTH)
    for (int64_t v = 0; v < half; v++) {
        const Doubles first = values[v], second = values[half + v];
        values[v] = first + 1;
        values[half + v] = second + 1;
        if (v == 0)
            note_team();
    }
}

static Arrays update_arrays(const Problem *p) {
    return (Arrays){{{"values", F64, UPDATED, p->n}}};
}

static Expected update_expect(const Problem *p, int array, int64_t index) {
    return (Expected){fill(p, SOURCE, index) + 1, 0};
}

const Workload CEILING_UPDATE = {.name = "ceilings",
                                 .arrays = update_arrays,
                                 .fill = fill,
                                 .cost = read_and_write_cost,
                                 .variants = {{"update", .run = update, .fixed_team = true}},
                                 .expect = update_expect};

static void axpy(Problem *p) {
    const Doubles *source = p->array[SOURCE];
    Doubles *target = p->array[TARGET];
    const int64_t vectors = p->n / DOUBLES;
#pragma omp target teams distribute parallel for num_teams(team_count(vectors / WIDTH)) \
    thread_limit(WIDTH)
    for (int64_t v = 0; v < vectors; v++) {
        target[v] += 2 * source[v];
        if (v == 0)
            note_team();
    }
}

static Arrays axpy_arrays(const Problem *p) {
    return (Arrays){{{"source", F64, INPUT, p->n}, {"target", F64, UPDATED, p->n}}};
}

static Cost axpy_cost(const Problem *p) {
    return bytes_an_element(p, 24);
}

static Expected axpy_expect(const Problem *p, int array, int64_t index) {
    return (Expected){fill(p, TARGET, index) + 2 * fill(p, SOURCE, index), 0};
}

const Workload CEILING_AXPY = {.name = "ceilings",
                               .arrays = axpy_arrays,
                               .fill = fill,
                               .cost = axpy_cost,
                               .variants = {{"axpy", .run = axpy, .fixed_team = true}},
                               .expect = axpy_expect};

// The least kernel that can be checked: its time is that of a launch and its wait.
static void launch(Problem *p) {
    double *flag = p->array[0];
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(p->block)
    for (int i = 0; i < 1; i++)
        flag[i] = 1;
}

static Arrays launch_arrays(const Problem *p) {
    return (Arrays){{{"flag", F64, OUTPUT, 1}}};
}

static Cost launch_cost(const Problem *p) {
    return bytes_an_element(p, 8);
}

static Expected launch_expect(const Problem *p, int array, int64_t index) {
    return (Expected){1, 0};
}

const Workload CEILING_LAUNCH = {.name = "ceilings",
                                 .arrays = launch_arrays,
                                 .cost = launch_cost,
                                 .variants = {{"launch", .run = launch}},
                                 .expect = launch_expect};
