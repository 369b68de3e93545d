// particles: n x 6 float32 (position x, y, z, then velocity x, y, z), updated in place.
// In step t, for axis c:  v = 0.99 v + (((t + 7c) mod 16) - 7.5) / 64,  then  p = p + v.
#include "launch_queue.h"
#include "workload.h"

enum { PARTICLES }; // arrays
enum { AXES = 3, FIELDS = 2 * AXES };
enum { PERIOD = 16 }; // of the force, in steps

#define DRAG 0.99F

INLINE float force(int64_t step, int axis) {
    return ((float)(int)(((unsigned)step + 7 * axis) % PERIOD) - 7.5F) / 64;
}

static void reference(Problem *p) {
    float(*particles)[FIELDS] = p->array[PARTICLES];
    for (int64_t step = p->first_step; step < p->first_step + p->steps; step++)
        for (int64_t i = 0; i < p->n; i++)
            for (int axis = 0; axis < AXES; axis++) {
                particles[i][AXES + axis] = DRAG * particles[i][AXES + axis] + force(step, axis);
                particles[i][axis] += particles[i][AXES + axis];
            }
}

static void naive(Problem *p) {
    float *particles = p->array[PARTICLES];
    const int64_t n = p->rows;
    for (int64_t step = p->first_step; step < p->first_step + p->steps; step++) {
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
        for (int64_t i = 0; i < n; i++) {
            float *position = particles + i * FIELDS, *velocity = position + AXES;
            for (int axis = 0; axis < AXES; axis++) {
                velocity[axis] = DRAG * velocity[axis] + force(step, axis);
                position[axis] += velocity[axis];
            }
        }
    }
}

// Coalescing through shared memory. A team stages a tile of particles, and a thread takes a group
// of them, which fills whole vectors, into its registers.
enum { GROUP = GPU_OR_CPU(2, 16), TILE = 256 * GROUP };

// Sorted into axes, so that a CPU has a particle in each vector lane.
typedef struct {
    float position[AXES][GROUP], velocity[AXES][GROUP];
} Group;

INLINE void make_step(Group *group, int64_t step) {
    UNROLLED_FOR (int axis = 0; axis < AXES; axis++)
        SIMD_FOR (int g = 0; g < GROUP; g++) {
            group->velocity[axis][g] = DRAG * group->velocity[axis][g] + force(step, axis);
            group->position[axis][g] += group->velocity[axis][g];
        }
}

// A whole period is unrolled, which makes its forces constants.
INLINE void make_steps(Group *group, int64_t step, int64_t end) {
#pragma GCC unroll 1
    for (; step < end && step % PERIOD != 0; step++)
        make_step(group, step);
#pragma GCC unroll 1
    for (; step <= end - PERIOD; step += PERIOD)
        UNROLLED_FOR (int phase = 0; phase < PERIOD; phase++)
            make_step(group, phase);
    const int left = (int)(end - step);
    UNROLLED_FOR (int phase = 0; phase < PERIOD - 1; phase++)
        if (phase < left)
            make_step(group, phase);
}

INLINE void move_group(Floats *vectors, int64_t first_step, int64_t end_step) {
    enum { VECTORS = GROUP * FIELDS / FLOATS };
    union {
        Floats vectors[VECTORS];
        float fields[GROUP][FIELDS];
    } held;
    Group group;
    UNROLLED_FOR (int v = 0; v < VECTORS; v++)
        held.vectors[v] = vectors[v];
    SIMD_FOR (int g = 0; g < GROUP; g++)
        UNROLLED_FOR (int axis = 0; axis < AXES; axis++) {
            group.position[axis][g] = held.fields[g][axis];
            group.velocity[axis][g] = held.fields[g][AXES + axis];
        }
    make_steps(&group, first_step, end_step);
    SIMD_FOR (int g = 0; g < GROUP; g++)
        UNROLLED_FOR (int axis = 0; axis < AXES; axis++) {
            held.fields[g][axis] = group.position[axis][g];
            held.fields[g][AXES + axis] = group.velocity[axis][g];
        }
    UNROLLED_FOR (int v = 0; v < VECTORS; v++)
        vectors[v] = held.vectors[v];
}

// Neighbouring threads take neighbouring vectors, and each asks for several before it uses any. The
// last tile may be short. What it has after its last whole vector is copied a float at a time, and
// filled up to `with_zeros` floats.
INLINE void copy_tile(float *to, const float *from, int floats, int with_zeros) {
    enum { IN_FLIGHT = GROUP * FIELDS / FLOATS, STRIDE = TILE / GROUP };
    const int thread = omp_get_thread_num(), vectors = floats / FLOATS;
#pragma GCC unroll 1
    for (int first = thread; first < STRIDE; first += team_width()) {
        Floats held[IN_FLIGHT] = {0};
        UNROLLED_FOR (int f = 0; f < IN_FLIGHT; f++)
            if (first + f * STRIDE < vectors)
                held[f] = ((const Floats *)from)[first + f * STRIDE];
        UNROLLED_FOR (int f = 0; f < IN_FLIGHT; f++)
            if (first + f * STRIDE < vectors)
                ((Floats *)to)[first + f * STRIDE] = held[f];
    }
#pragma GCC unroll 1
    for (int k = vectors * FLOATS + thread; k < with_zeros; k += team_width())
        to[k] = k < floats ? from[k] : 0;
}

// Global memory sees only neighbour beside neighbour; shared memory takes the strides.
INLINE void move_tile(float *tile, int count, Floats *staged, int64_t first_step,
                      int64_t end_step) {
    copy_tile((float *)staged, tile, count * FIELDS, (count + GROUP - 1) / GROUP * GROUP * FIELDS);
#pragma omp barrier
#pragma GCC unroll 1
    for (int g = omp_get_thread_num(); g * GROUP < count; g += team_width())
        move_group(staged + g * (GROUP * FIELDS / FLOATS), first_step, end_step);
#pragma omp barrier
    copy_tile(tile, (const float *)staged, count * FIELDS, count * FIELDS);
}

// One step does not repay sorting a group into axes. So here a CPU's vector lanes take the floats
// as they lie, and the lane of a position works out the velocity again, from three floats ahead.
INLINE void step_floats(float *tile, int count, int64_t step) {
    enum { RUN = GROUP * FIELDS };
    float push[RUN];
    for (int k = 0; k < RUN; k++)
        push[k] = force(step, k % AXES);
    for (int first = 0; first < count * FIELDS; first += RUN)
        SIMD_FOR (int k = 0; k < RUN; k++) {
            const bool is_position = k % FIELDS < AXES;
            const float here = tile[first + k], ahead = tile[first + k + AXES];
            const float velocity = DRAG * (is_position ? ahead : here) + push[k];
            tile[first + k] = is_position ? here + velocity : velocity;
        }
}

// A CPU's cache already does the staging. Looking ahead from the last group would leave the tile.
INLINE void move_in_place(float *tile, int64_t first_step, int64_t end_step) {
    const int as_floats = end_step - first_step == 1 ? TILE - GROUP : 0;
    step_floats(tile, as_floats, first_step);
    for (int g = as_floats; g < TILE; g += GROUP)
        move_group((Floats *)(tile + g * FIELDS), first_step, end_step);
}

static void pass_over_memory(const Problem *p, int64_t first_step, int64_t steps) {
    float *particles = p->array[PARTICLES];
    const int64_t n = p->rows, end_step = first_step + steps;
    const int tiles = (int)pieces_of(n, TILE), width = TEAM_WIDTH(p->block);
#pragma omp target teams distribute num_teams(team_count(tiles)) thread_limit(width)
    for (int tile = 0; tile < tiles; tile++) {
        Floats staged[TILE * FIELDS / FLOATS];
#pragma omp parallel
        {
            note_team();
            float *first = particles + (int64_t)tile * TILE * FIELDS;
            const int count = (int)smaller(TILE, n - (int64_t)tile * TILE);
            if (GPU_OR_CPU(false, count == TILE))
                move_in_place(first, first_step, end_step);
            else
                move_tile(first, count, staged, first_step, end_step);
        }
    }
}

static void tuned(Problem *p) {
    for (int64_t step = 0; step < p->steps; step++)
        pass_over_memory(p, p->first_step + step, 1);
}

static void queued(Problem *p) {
    run_queued(tuned, p);
}

// Kernel fusion: a particle stays in registers through all its steps.
static void fused(Problem *p) {
    pass_over_memory(p, p->first_step, p->steps);
}

static Arrays arrays(const Problem *p) {
    return (Arrays){
        {[PARTICLES] = {"particles", F32, UPDATED, p->n, FIELDS, .split.by_rows = true}}};
}

static double fill(const Problem *p, int array, int64_t index) {
    return 2 * random_unit(p->seed, array, index) - 1;
}

static Cost cost(const Problem *p) {
    const double updates = (double)p->n * (double)p->steps;
    return (Cost){.flops = 9 * updates, .bytes = 48 * updates, .items = updates, .type = F32};
}

static Cost fused_cost(const Problem *p) {
    Cost one_pass = cost(p);
    one_pass.bytes = 48 * (double)p->n;
    return one_pass;
}

// Follows one axis of one particle in float64, with the rounding that float32 may have gathered.
static Expected expect(const Problem *p, int array, int64_t index) {
    const float *particle = (const float *)p->array[PARTICLES] + index / FIELDS * FIELDS;
    const int axis = (int)(index % AXES);
    Expected position = {particle[axis], 0}, velocity = {particle[AXES + axis], 0};
    for (int64_t step = p->first_step; step < p->first_step + p->steps; step++) {
        velocity.bound =
            DRAG * velocity.bound + FLT_EPSILON * (fabs(velocity.value) + fabsf(force(step, axis)));
        velocity.value = DRAG * velocity.value + force(step, axis);
        position.value += velocity.value;
        position.bound += velocity.bound + FLT_EPSILON * fabs(position.value);
    }
    return index % FIELDS < AXES ? position : velocity;
}

static double expect_cost(const Problem *p) {
    return 10 * (double)p->steps;
}

static double plain_tolerance(const Problem *p, int array) {
    return FLT_EPSILON;
}

static const Workload particles = {
    .name = "particles",
    .summary = "Moves independent particles, stored as an array of structures.",
    .item = "update",
    .size = {.help = "particles", .initial = 1 << 23},
    .small_size = 1031,
    .arrays = arrays,
    .fill = fill,
    .cost = cost,
    .reference = reference,
    .variants =
        {
            {"naive", "A thread for each particle, reading its six fields one by one.", naive},
            {"tuned", "Coalescing: tiles pass through shared memory, which takes the strides.",
             tuned},
            {"queued", "The same kernels in a queue, with one wait after the last step.", queued,
             .primitives = true},
            {"fused", "Kernel fusion: all steps are made in registers, in one pass over memory.",
             fused, .cost = fused_cost},
        },
    .expect = expect,
    .expect_cost = expect_cost,
    .plain = naive,
    .plain_tolerance = plain_tolerance,
    .cost_notes = "Each of three axes takes a product and two sums, as dt is 1. A particle's six "
                  "numbers are read and written.",
};
REGISTER_WORKLOAD(particles)
