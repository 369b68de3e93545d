// matmul's record: its arrays, inputs and costs. variants.h holds the variants.
#include "matmul.h"

#include <stdio.h>

#include "array.h"
#include "check.h"
#include "hardware.h"
#include "ozaki.h"

static const char *const TYPES[] = {"f64", "f32", "i8", NULL};

static const TypedKernels *kernels(const Problem *p) {
    static const TypedKernels *const BY_TYPE[] = {&f64_kernels, &f32_kernels, &i8_kernels};
    return BY_TYPE[(int)p->option[TYPE]];
}

static void reference(Problem *p) {
    kernels(p)->reference(p);
}

static void naive(Problem *p) {
    kernels(p)->naive(p);
}

static void blocked(Problem *p) {
    kernels(p)->blocked(p);
}

static void registers(Problem *p) {
    kernels(p)->registers(p);
}

static void packed(Problem *p) {
    kernels(p)->packed(p);
}

static void tuned(Problem *p) {
    const Type type = kernels(p)->element;
    (type == I8 ? i8_specialised : type == F32 ? f32_multistage : f64_multistage)(p);
}

// Packing is the best way for a CPU, unless there is too little work for each core to repay it. It
// also serves any GPU that has neither kind of tensor core.
static Fallback tuned_fallback(const Problem *p) {
    if (GPU_OR_CPU(false, (double)p->n * (double)p->n < 80 * 80 * host_threads()))
        return (Fallback){"naive"};
    const bool has_tensor_cores = kernels(p)->element == I8 ? has_wgmma() : has_dmma();
    return (Fallback){has_tensor_cores ? NULL : "packed"};
}

static void ozaki(Problem *p) {
    for (int64_t step = 0; step < p->steps; step++)
        if (!(kernels(p)->element == F32 ? f32_ozaki : f64_ozaki)(p)) {
            note_fallback("tuned");
            tuned(p); // the inputs do not change, so this is the first step
            return;
        }
}

static Fallback ozaki_fallback(const Problem *p) {
    if (kernels(p)->element != I8 && has_wgmma() && p->n <= OZAKI_LARGEST)
        return (Fallback){0};
    return tuned_fallback(p).variant ? tuned_fallback(p) : (Fallback){"tuned"};
}

static int moduli_count(const Problem *p) {
    return kernels(p)->element == F32 ? F32_MODULI : F64_MODULI;
}

static Arrays arrays(const Problem *p) {
    const TypedKernels *typed = kernels(p);
    const int64_t n = p->n, depth = round_up(n, larger(typed->depth, PADDED_ROW));
    return (Arrays){{
        [MATRIX_A] = {"A", typed->element, INPUT, n, n},
        [MATRIX_B] = {"B", typed->element, INPUT, n, n},
        [MATRIX_C] = {"C", typed->total, OUTPUT, n, n},
        [PACKED_A] = {"packed_A", typed->element, SCRATCH, round_up(n, typed->tile_rows), depth},
        [PACKED_B] = {"packed_B", typed->element, SCRATCH, round_up(n, typed->tile_columns), depth},
        [TENSOR_MAPS] = {"tensor_maps", I8, SCRATCH, 2 * MOST_PERSISTENT_TEAMS, 128},
    }};
}

static Arrays ozaki_arrays(const Problem *p) {
    Arrays all = arrays(p);
    if (ozaki_fallback(p).variant)
        return all;
    const int64_t count = moduli_count(p), side = residue_side(p);
    all.at[SCALES] = (Array){"scales", F64, SCRATCH, 2, p->n};
    all.at[RESIDUES] = (Array){"residues", I8, SCRATCH, 2 * count, side, side};
    all.at[PRODUCT_RESIDUES] = (Array){"product_residues", I8, SCRATCH, count, side, side};
    return all;
}

static double fill(const Problem *p, int array, int64_t index) {
    const double unit = random_unit(p->seed, array, index);
    return kernels(p)->element == I8 ? floor(256 * unit) - 128 : 2 * unit - 1;
}

// When every element of A and B is read `reads` times from global memory, and C is written once.
static Cost cost_with_reads(const Problem *p, double reads) {
    const TypedKernels *typed = kernels(p);
    const double n = (double)p->n, elements = n * n * (double)p->steps;
    const double bytes = 2 * reads * type_bytes(typed->element) + type_bytes(typed->total);
    return (Cost){2 * n * elements, bytes * elements, n * elements, typed->element,
                  .accesses = (2 * reads + 1) * elements};
}

static Cost cost(const Problem *p) {
    return cost_with_reads(p, 1);
}

// On the float64 tensor cores, float32 too is multiplied and summed in float64.
static Cost tuned_cost(const Problem *p) {
    Cost widened = cost(p);
    widened.type = widened.type == F32 ? F64 : widened.type;
    return widened;
}

static Cost ozaki_cost(const Problem *p) {
    Cost emulated = cost(p);
    emulated.int8_ops = moduli_count(p) * emulated.flops;
    return emulated;
}

static NamedCosts named_costs(const Problem *p, double tile) {
    Cost tiled = cost_with_reads(p, (double)p->n / tile);
    tiled.shared_accesses = 2 * tiled.items;
    NamedCosts costs = {
        {{"least", cost(p)}, {"naive, no cache", cost_with_reads(p, (double)p->n)}, {"", tiled}}};
    snprintf(costs.at[2].name, sizeof costs.at[2].name, "blocked, %.0f × %.0f", tile, tile);
    return costs;
}

static const char *declines(const Problem *p) {
    const bool may_overflow = kernels(p)->element == I8 && p->n > INT32_MAX / (128 * 128);
    return may_overflow ? "above n = 131071 a sum of int8 products may overflow int32" : NULL;
}

static const Workload matmul = {
    .name = "matmul",
    .summary = "C = A B for square matrices.",
    .item = "product",
    .size = {.help = "n", .initial = 1536},
    .small_size = 19,
    .options = {[TYPE] = {"type", "of A and B", .choices = TYPES}},
    .arrays = arrays,
    .fill = fill,
    .cost = cost,
    .reference = reference,
    .variants =
        {
            {"naive", "An inner product for each thread, read from global memory.", naive,
             .source = "variants.h"},
            {"blocked", "Tiling: 32 x 32 tiles in shared memory use each loaded value 32 times.",
             blocked, .fixed_team = true, .source = "blocked.h"},
            {"registers", "Register tiling: 8 x 8 accumulators a thread use each operand 8 times.",
             registers, .fixed_team = true, .source = "registers.h"},
            {"packed", "Packing: operands, laid out anew, stream through a software pipeline.",
             packed, .fixed_team = true, .primitives = true, .matrix_units = true,
             .source = "packed.h"},
            {"tuned", "Asynchronous copies feed the tensor cores from A and B as they lie.", tuned,
             .fixed_team = true, .primitives = true, .matrix_units = true, .cost = tuned_cost,
             .fallback = tuned_fallback, .source = "multistage.h"},
            {"ozaki", "Ozaki scheme II: exact int8 products of residues make up the real product.",
             ozaki, .fixed_team = true, .primitives = true, .matrix_units = true,
             .cost = ozaki_cost, .fallback = ozaki_fallback, .arrays = ozaki_arrays,
             .source = "ozaki_steps.h"},
        },
    .expect = matmul_expect,
    .expect_cost = matmul_expect_cost,
    .audit = matmul_audit,
    .declines = declines,
    .rate_unit = "flop/s",
    .cost_notes =
        "C is written once. At the least A and B are read once; naive reads both for every "
        "product; blocked reads them once for each tile, and from shared memory for every "
        "product.",
    .named_costs = named_costs,
    .cost_option = {"tile", "the side of the blocked count's tiles", 32, 1, 1e9},
};
REGISTER_WORKLOAD(matmul)
