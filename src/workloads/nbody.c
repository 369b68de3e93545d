// nbody: n x 5 float64 (x, y, vx, vy, mass), all pairs in two dimensions. In each step, with
// d = p[j] - p[i]:  a[i] = 2G * sum of m[j] d / |d|^3,  then  v = v + a dt,  then  p = p + v dt.
// A pair at distance 0 exerts no force.
#include "workload.h"

enum { BODIES, PULLS }; // arrays
enum { DT };            // options

typedef struct {
    double x, y, vx, vy, mass;
} Body;

typedef struct {
    double x, y;
} Pull;

enum { FIELDS = sizeof(Body) / sizeof(double) };

#define TWICE_G 2e7 // the classic program applies each pair twice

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

// Adds up each body's pulls, which come in `slices` parts, and moves it.
static void move_bodies(const Problem *p, int64_t slices) {
    Body *bodies = p->array[BODIES];
    const Pull *pulls = p->array[PULLS];
    const int64_t n = p->n;
    const double dt = p->option[DT];
#pragma omp target teams distribute parallel for thread_limit(p->block)
    for (int64_t i = 0; i < n; i++) {
        double x = 0, y = 0;
        for (int64_t slice = 0; slice < slices; slice++) {
            x += pulls[slice * n + i].x;
            y += pulls[slice * n + i].y;
        }
        bodies[i].vx += TWICE_G * x * dt;
        bodies[i].vy += TWICE_G * y * dt;
        bodies[i].x += bodies[i].vx * dt;
        bodies[i].y += bodies[i].vy * dt;
    }
}

static void naive(Problem *p) {
    const Body *bodies = p->array[BODIES];
    Pull *pulls = p->array[PULLS];
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for thread_limit(p->block)
        for (int64_t i = 0; i < n; i++) {
            double x = 0, y = 0;
            for (int64_t j = 0; j < n; j++) {
                const double dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y;
                const double square = dx * dx + dy * dy;
                const double strength = square > 0 ? bodies[j].mass / (square * sqrt(square)) : 0;
                x += strength * dx;
                y += strength * dy;
            }
            pulls[i] = (Pull){x, y};
        }
        move_bodies(p, 1);
    }
}

// A thread owns OWN bodies, and its team reads the others TILE at a time. The inner loop takes
// TOGETHER of those in one turn, so a tile ends in massless bodies if need be.
enum { OWN = GPU_OR_CPU(4, 4 * DOUBLES), TILE = 256, TOGETHER = GPU_OR_CPU(4, 1) };

// Added to every |d|^2, this gives a pair at distance 0 a finite strength, times d = 0, with no
// branch. It is lost in rounding for any distance over 1e-52.
#define TINY 0x1p-400

typedef struct {
    double x[TILE], y[TILE], mass[TILE];
} Tile;

// One body a thread would leave a large GPU short of teams, so the other bodies are cut into
// slices, each with its own teams.
INLINE int64_t slice_length(int64_t n) {
    const int64_t slices = pieces_of(GPU_OR_CPU(1 << 22, 1), n);
    return round_up(pieces_of(n, slices), TILE);
}

static int64_t slice_count(int64_t n) {
    return pieces_of(n, slice_length(n));
}

// mass / |d|^3. With r near 1/|d| and e = 1 - |d|^2 r^2, it is mass r^3 (1 - e)^(-3/2), and three
// terms of that series reach full precision: seven operations for a root and a division.
INLINE double strength_of(double mass, double square, bool from_estimate) {
    if (!from_estimate)
        return mass / (square * sqrt(square));
    const double r = rsqrt_estimate(square), r2 = r * r;
    const double e = fma(-square, r2, 1), rough = mass * r * r2;
    return fma(rough * e, fma(e, 1.875, 1.5), rough);
}

// The pulls of bodies [begin, end) on this thread's share of [first_own, end_own).
INLINE void pull_on_own(const Body *bodies, int64_t first_own, int64_t end_own, int64_t begin,
                        int64_t end, Tile *tile, Pull *pulls, bool from_estimate) {
    const int thread = omp_get_thread_num(), width = team_width();
    double x[OWN], y[OWN], pull_x[OWN] = {0}, pull_y[OWN] = {0};
    UNROLLED_FOR (int k = 0; k < OWN; k++) {
        const Body *own = &bodies[smaller(first_own + k * width + thread, end_own - 1)];
        x[k] = own->x;
        y[k] = own->y;
    }
    for (int64_t first = begin; first < end; first += TILE) {
        const int count = (int)smaller(TILE, end - first);
        for (int j = thread; j < round_up(count, TOGETHER); j += width) {
            const Body *other = &bodies[smaller(first + j, end - 1)];
            tile->x[j] = other->x;
            tile->y[j] = other->y;
            tile->mass[j] = j < count ? other->mass : 0;
        }
#pragma omp barrier
        for (int j = 0; j < count; j += TOGETHER)
            UNROLLED_FOR (int other = j; other < j + TOGETHER; other++)
                SIMD_FOR (int k = 0; k < OWN; k++) {
                    const double dx = tile->x[other] - x[k], dy = tile->y[other] - y[k];
                    const double strength = strength_of(
                        tile->mass[other], fma(dx, dx, fma(dy, dy, TINY)), from_estimate);
                    pull_x[k] = fma(strength, dx, pull_x[k]);
                    pull_y[k] = fma(strength, dy, pull_y[k]);
                }
#pragma omp barrier
    }
    UNROLLED_FOR (int k = 0; k < OWN; k++)
        if (first_own + k * width + thread < end_own)
            pulls[first_own + k * width + thread] = (Pull){pull_x[k], pull_y[k]};
}

// A team's piece is one group of own bodies and one slice of the others.
INLINE void pull_piece(const Body *bodies, Pull *pulls, int64_t n, int64_t piece, int width,
                       Tile *tile, bool from_estimate) {
    const int64_t group = (int64_t)width * OWN, groups = pieces_of(n, group),
                  slice = piece / groups;
    const int64_t begin = slice * slice_length(n), end = smaller(begin + slice_length(n), n);
    const int64_t first = piece % groups * group, last = smaller(first + group, n);
    // One round, unless the team is narrower than was asked for.
    for (int64_t own = first; own < last; own += (int64_t)team_width() * OWN)
        pull_on_own(bodies, own, last, begin, end, tile, pulls + slice * n, from_estimate);
}

static void tiled(Problem *p) {
    const Body *bodies = p->array[BODIES];
    Pull *pulls = p->array[PULLS];
    const int width = TEAM_WIDTH(p->block);
    const int64_t n = p->n, pieces = pieces_of(n, (int64_t)width * OWN) * slice_count(n);
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute num_teams(team_count(pieces)) thread_limit(width)
        for (int64_t piece = 0; piece < pieces; piece++) {
            Tile tile;
#pragma omp parallel
            {
                note_team();
                pull_piece(bodies, pulls, n, piece, width, &tile, false);
            }
        }
        move_bodies(p, slice_count(n));
    }
}

// A kernel of its own, because a kernel gets the registers of its hungriest branch.
static void tuned(Problem *p) {
    const Body *bodies = p->array[BODIES];
    Pull *pulls = p->array[PULLS];
    const int width = TEAM_WIDTH(p->block);
    const int64_t n = p->n, pieces = pieces_of(n, (int64_t)width * OWN) * slice_count(n);
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute num_teams(team_count(pieces)) thread_limit(width)
        for (int64_t piece = 0; piece < pieces; piece++) {
            Tile tile;
#pragma omp parallel
            {
                note_team();
                pull_piece(bodies, pulls, n, piece, width, &tile, true);
            }
        }
        move_bodies(p, slice_count(n));
    }
}

static Arrays arrays(const Problem *p) {
    return (Arrays){{[BODIES] = {"bodies", F64, UPDATED, p->n, FIELDS},
                     [PULLS] = {"pulls", F64, SCRATCH, slice_count(p->n) * p->n, 2}}};
}

static double fill(const Problem *p, int array, int64_t index) {
    static const double LEAST[FIELDS] = {0, 0, -100, -100, 0.001};
    static const double RANGE[FIELDS] = {1000, 1000, 200, 200, 0.009};
    return fma(RANGE[index % FIELDS], random_unit(p->seed, array, index), LEAST[index % FIELDS]);
}

// Twelve flops a pair, counting the root and the division as one each.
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
            {"naive", "A thread for each body, reading all others from main memory.", naive},
            {"tiled", "Several bodies a thread share each read of a tile, and slices fill the GPU.",
             tiled},
            {"tuned", "A refined reciprocal-root estimate replaces the root and the division.",
             tuned, .primitives = true},
        },
    .expect = expect,
    .expect_cost = expect_cost,
    .chaotic = true,
};
REGISTER_WORKLOAD(nbody)
