// nbody's record: its reference, arrays, costs and expected values. nbody.h defines the work.
#include "nbody.h"

#include "hardware.h"

static void reference(Problem *p) {
    Body *bodies = p->array[BODIES];
    const double dt = p->option[DT];
    for (int64_t step = 0; step < p->steps; step++) {
        for (Body *body = bodies; body < bodies + p->n; body++) {
            Pull pull = {0, 0};
            for (const Body *other = bodies; other < bodies + p->n; other++) {
                const double dx = other->x - body->x, dy = other->y - body->y;
                const double square = dx * dx + dy * dy;
                if (square == 0)
                    continue;
                const double strength = other->mass / (square * sqrt(square));
                pull.x += strength * dx;
                pull.y += strength * dy;
            }
            body->vx += TWICE_G * pull.x * dt;
            body->vy += TWICE_G * pull.y * dt;
        }
        for (Body *body = bodies; body < bodies + p->n; body++) {
            body->x += body->vx * dt;
            body->y += body->vy * dt;
        }
    }
}

static Arrays arrays(const Problem *p) {
    const int64_t rows = p->rows ? p->rows : p->n;
    const int64_t parts = larger(nbody_slice_count(p->n, rows), nbody_part_count(p->n, rows));
    return (Arrays){{[BODIES] = {"bodies", F64, UPDATED, p->n, FIELDS},
                     [PULLS] = {"pulls", F64, SCRATCH, 2 * parts, p->n},
                     [TOTAL_PULLS] = {"total_pulls", F64, SCRATCH, p->n, 2, .split.summed = true},
                     [MOVED] = {"moved", F64, SCRATCH, exchange_is_needed() ? 1 : p->n, FIELDS}}};
}

static double fill(const Problem *p, int array, int64_t index) {
    static const double LEAST[FIELDS] = {0, 0, -100, -100, 0.001};
    static const double RANGE[FIELDS] = {1000, 1000, 200, 200, 0.009};
    return fma(RANGE[index % FIELDS], random_unit(p->seed, array, index), LEAST[index % FIELDS]);
}

static Cost cost(const Problem *p) {
    const double n = (double)p->n, steps = (double)p->steps;
    return (Cost){12 * n * n * steps, 72 * n * steps, n * n * steps, F64};
}

// One step of one field.
static Expected expect(const Problem *p, int array, int64_t index) {
    const Body *bodies = p->array[BODIES], *body = &bodies[index / FIELDS];
    const int field = (int)(index % FIELDS);
    const bool along_x = field % 2 == 0;
    if (field == FIELDS - 1)
        return (Expected){body->mass, 0};
    Sum pull = {0};
    for (const Body *other = bodies; other < bodies + p->n; other++) {
        const double dx = other->x - body->x, dy = other->y - body->y;
        const double distance = sqrt(dx * dx + dy * dy);
        if (distance > 0)
            sum_add(&pull, other->mass * (along_x ? dx : dy) / (distance * distance * distance));
    }
    const double dt = p->option[DT], before = along_x ? body->vx : body->vy;
    const Expected velocity = {
        before + TWICE_G * sum_value(pull) * dt,
        DBL_EPSILON *
            ((double)(p->n + 32) * TWICE_G * pull.magnitude * fabs(dt) + 2 * fabs(before))};
    if (field >= 2)
        return velocity;
    const double place = along_x ? body->x : body->y;
    return (Expected){place + velocity.value * dt,
                      2 * (velocity.bound * fabs(dt) + DBL_EPSILON * fabs(place))};
}

static double expect_cost(const Problem *p) {
    return 12 * (double)p->n;
}

static double plain_tolerance(const Problem *p, int array) {
    return (double)p->n * DBL_EPSILON / 2;
}

// Pieces sum their pulls before any body moves, which takes a second launch.
static Fallback fused_fallback(const Problem *p) {
    return (Fallback){exchange_is_needed() ? "tiled" : NULL};
}

// Few bodies make too few pairs of blocks to keep a CPU's cores busy, or a GPU's multiprocessors.
static Fallback tuned_fallback(const Problem *p) {
    const double n = (double)p->n;
    if (exchange_is_needed())
        return (Fallback){0};
    if (GPU_OR_CPU(false, n < 64 * sqrt(host_threads())))
        return (Fallback){"naive"};
    return (Fallback){runs_on_gpu() && n < 400 * sqrt(resident_teams(1)) ? "fused" : NULL};
}

static const Workload nbody = {
    .name = "nbody",
    .summary = "Gravity between all pairs of bodies in a plane, in float64.",
    .item = "pair",
    .size = {.help = "bodies", .initial = 16384},
    .small_size = 263,
    .options = {[DT] = {"dt", "the time step", 0.01, -1e12, 1e12, .real = true}},
    .arrays = arrays,
    .fill = fill,
    .cost = cost,
    .reference = reference,
    .variants =
        {
            {"naive", "A thread for each body, reading all others from global memory.", nbody_naive,
             .source = "naive.c"},
            {"tiled", "Tiling: several bodies a thread share each read from shared memory.",
             nbody_tiled, .source = "tiled.c"},
            {"rsqrt", "A refined reciprocal-root estimate replaces the root and the division.",
             nbody_rsqrt, .primitives = true, .source = "tiled.c"},
            {"fused", "For few bodies: a team sums their pulls and moves them, in one launch.",
             nbody_fused, .fixed_team = true, .fallback = fused_fallback, .source = "fused.c"},
            {"symmetric", "Newton's third law: each pair is worked out once, for both bodies.",
             nbody_symmetric, .fixed_team = true, .source = "symmetric.c"},
            {"tuned", "The same with warp shuffles, the card's estimate of the root, and a queue.",
             nbody_tuned, .fixed_team = true, .primitives = true, .fallback = tuned_fallback,
             .source = "symmetric.c"},
        },
    .expect = expect,
    .expect_cost = expect_cost,
    .plain = nbody_naive,
    .plain_tolerance = plain_tolerance,
    .chaotic = true,
    .cost_notes =
        "A pair takes 12 flops, with the root and the division as one each. A body's five "
        "numbers are read, and all but its mass written.",
};
REGISTER_WORKLOAD(nbody)
