// saxpy: y = alpha * x + y, on float32 vectors of any length n.
#include "launch_queue.h"
#include "workload.h"

enum { X, Y };  // arrays
enum { ALPHA }; // options

static void reference(Problem *p) {
    const float *x = p->array[X];
    float *y = p->array[Y];
    const float alpha = (float)p->option[ALPHA];
    for (int64_t step = 0; step < p->steps; step++)
        for (int64_t i = 0; i < p->n; i++)
            y[i] = alpha * x[i] + y[i];
}

static void naive(Problem *p) {
    const float *x = p->array[X];
    float *y = p->array[Y];
    const float alpha = (float)p->option[ALPHA];
    const int64_t n = p->rows;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
        for (int64_t i = 0; i < n; i++)
            y[i] = alpha * x[i] + y[i];
    }
}

// Vectorised access: 16 bytes for each thread of a GPU, and as many teams as that takes. A CPU
// thread takes a run of vectors, as several streams, which keeps more of its prefetchers busy. The
// thread after the last whole run finishes the elements that are left. There is no `simd` here: GCC
// 12 would pass all of a warp's vectors through one place on the stack.
enum { RUN = GPU_OR_CPU(1, 1024), STREAMS = GPU_OR_CPU(1, 4) };

static void tuned(Problem *p) {
    const float *x = p->array[X];
    float *y = p->array[Y];
    const float alpha = (float)p->option[ALPHA];
    const int64_t n = p->rows, runs = n / (RUN * FLOATS);
    const int width = TEAM_WIDTH(p->block), teams = team_count(pieces_of(runs + 1, width));
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(width)
        for (int64_t run = 0; run <= runs; run++) {
            if (run < runs)
                for (int64_t v = run * RUN; v < run * RUN + RUN / STREAMS; v++)
                    UNROLLED_FOR (int at = 0; at < RUN; at += RUN / STREAMS)
                        ((Floats *)y)[v + at] += alpha * ((const Floats *)x)[v + at];
            else
                for (int64_t i = runs * RUN * FLOATS; i < n; i++)
                    y[i] = alpha * x[i] + y[i];
            if (run == 0)
                note_team();
        }
    }
}

static void queued(Problem *p) {
    run_queued(tuned, p);
}

static Arrays arrays(const Problem *p) {
    return (Arrays){{[X] = {"x", F32, INPUT, p->n, .split.by_rows = true},
                     [Y] = {"y", F32, UPDATED, p->n, .split.by_rows = true}}};
}

static double fill(const Problem *p, int array, int64_t index) {
    return 2 * random_unit(p->seed, array, index) - 1;
}

static Cost cost(const Problem *p) {
    const double elements = (double)p->n * (double)p->steps;
    return (Cost){.flops = 2 * elements, .bytes = 12 * elements, .items = elements, .type = F32};
}

// The closed form's bound grows with the square of the steps, and soon would hide a missing one.
enum { CLOSED_FORM_STEPS = 1024 };

// Follows the least and the greatest that float32 can give, with or without fused multiply-adds.
static Expected follow_roundings(float alpha, float x, float y, int64_t steps) {
    const volatile float product = alpha * x; // rounded, whatever the compiler would fuse
    float least = y, greatest = y;
    for (int64_t step = 0; step < steps; step++) {
        least = fminf(fmaf(alpha, x, least), product + least);
        greatest = fmaxf(fmaf(alpha, x, greatest), product + greatest);
    }
    return (Expected){((double)least + greatest) / 2, ((double)greatest - least) / 2};
}

// Every step rounds a product and a sum, neither larger than the sizes of all terms together.
static Expected expect(const Problem *p, int array, int64_t i) {
    const float alpha = (float)p->option[ALPHA];
    const float x = ((const float *)p->array[X])[i], y = ((const float *)p->array[Y])[i];
    if (p->steps > CLOSED_FORM_STEPS)
        return follow_roundings(alpha, x, y, p->steps);
    const double steps = (double)p->steps, added = steps * alpha * x;
    return (Expected){y + added, steps * (FLT_EPSILON * (fabsf(y) + fabs(added)) + FLT_TRUE_MIN)};
}

static double expect_cost(const Problem *p) {
    return p->steps > CLOSED_FORM_STEPS ? 10 * (double)p->steps : 2;
}

static double plain_tolerance(const Problem *p, int array) {
    return FLT_EPSILON;
}

static const Workload saxpy = {
    .name = "saxpy",
    .summary = "y = alpha * x + y in float32: two flops for twelve bytes.",
    .item = "element",
    .size = {.help = "elements", .initial = 1 << 26},
    .small_size = 1003,
    .options = {[ALPHA] = {"alpha", "the factor", 2, -1e30, 1e30, .real = true}},
    .arrays = arrays,
    .fill = fill,
    .cost = cost,
    .reference = reference,
    .variants =
        {
            {"naive", "The loop with one directive.", naive},
            {"tuned", "Vectorised access: a whole vector a thread keeps more bytes in flight.",
             tuned},
            {"queued", "The same kernels in a queue, with one wait after the last step.", queued,
             .primitives = true},
        },
    .expect = expect,
    .expect_cost = expect_cost,
    .plain = naive,
    .plain_tolerance = plain_tolerance,
    .rate_unit = "B/s",
    .cost_notes = "An element takes a product and a sum; x and y are read and y is written.",
};
REGISTER_WORKLOAD(saxpy)
