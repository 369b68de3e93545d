// sort's record: its reference, arrays, costs and audit.
#include "sort.h"

#include <string.h>

#include "hardware.h"

enum { NAIVE_KEYS = 65536 };

static void merge(const int32_t *from, int32_t *to, int64_t begin, int64_t middle, int64_t end) {
    int64_t left = begin, right = middle, out = begin;
    while (left < middle && right < end) {
        const bool take_left = from[left] <= from[right];
        to[out++] = take_left ? from[left] : from[right];
        left += take_left;
        right += !take_left;
    }
    memcpy(to + out, from + (left < middle ? left : right), (end - out) * sizeof *to);
}

// A bottom-up merge sort.
static void reference(Problem *p) {
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
        memcpy(p->array[SORTED], p->array[KEYS], n * sizeof(int32_t));
        for (int64_t run = 1; run < n; run *= 2) {
            for (int64_t begin = 0; begin < n; begin += 2 * run)
                merge(p->array[SORTED], p->array[SPARE], begin, smaller(begin + run, n),
                      smaller(begin + 2 * run, n));
            swap_arrays(p, SORTED, SPARE);
        }
    }
}

static Arrays arrays(const Problem *p) {
    return (Arrays){{
        [KEYS] = {"keys", I32, INPUT, p->n},
        [SORTED] = {"sorted", I32, OUTPUT, p->n},
        [SPARE] = {"spare", I32, SCRATCH, p->n},
        [OFFSETS] = {"offsets", I64, SCRATCH, DIGITS, pieces_of(p->n, SLICE) + 1},
        [PROGRESS] = {"progress", I64, SCRATCH, sort_progress_words(p->n)},
    }};
}

static double fill(const Problem *p, int array, int64_t index) {
    return (int32_t)random_bits(p->seed, array, index);
}

// Each key is read once and written once.
static Cost cost(const Problem *p) {
    const double keys = (double)p->n * (double)p->steps;
    return (Cost){.bytes = 8 * keys, .items = keys, .type = I32};
}

// Each of n phases reads every key.
static Cost naive_cost(const Problem *p) {
    Cost phases = cost(p);
    phases.bytes += 4 * (double)p->n * phases.items;
    return phases;
}

// Each pass reads the keys twice and writes them once.
static Cost radix_cost(const Problem *p) {
    Cost passes = cost(p);
    passes.bytes = 12 * PASSES * passes.items;
    return passes;
}

static NamedCosts named_costs(const Problem *p, double cost_option) {
    return (NamedCosts){{{"least", cost(p)}, {"odd-even, no cache", naive_cost(p)}}};
}

// The histogram reads the keys, and each pass reads and writes them.
static Cost tuned_cost(const Problem *p) {
    Cost passes = cost(p);
    passes.bytes = (4 + 8 * PASSES) * passes.items;
    return passes;
}

// One tile, nearly all filler, takes a CPU core or a GPU's team longer than a quadratic sort takes.
static Fallback tuned_fallback(const Problem *p) {
    if (GPU_OR_CPU(false, p->n <= 512))
        return (Fallback){"oddeven"};
    if (runs_on_gpu() && (double)p->n < 1100 * sqrt(resident_teams(1)))
        return (Fallback){"counting"};
    return (Fallback){sort_onesweep_fits() ? NULL : "radix"};
}

// Ascending, and the same keys: sums of their hashes agree whatever the order.
static int64_t audit(const Problem *result) {
    const int32_t *keys = result->array[KEYS], *sorted = result->array[SORTED];
    int64_t first_descent = result->n;
    uint64_t difference = 0;
#pragma omp parallel for num_threads(host_threads()) reduction(min : first_descent) \
    reduction(+ : difference)
    for (int64_t i = 0; i < result->n; i++) {
        if (i > 0 && sorted[i - 1] > sorted[i] && i < first_descent)
            first_descent = i;
        difference += scramble((uint32_t)keys[i] + 1ULL) - scramble((uint32_t)sorted[i] + 1ULL);
    }
    return first_descent < result->n ? first_descent : difference ? 0 : -1;
}

static const char *naive_declines(const Problem *p) {
    return p->n > NAIVE_KEYS ? "a launch for each of n phases is too slow above 65536 keys" : NULL;
}

static const char *counting_declines(const Problem *p) {
    return p->n > NAIVE_KEYS ? "comparing all pairs is too slow above 65536 keys" : NULL;
}

static const char *oddeven_declines(const Problem *p) {
    return p->n > ONE_TEAM_KEYS ? "one team of 1024 threads holds at most 2048 keys" : NULL;
}

static const Workload sort = {
    .name = "sort",
    .summary = "Sorts signed 32-bit keys.",
    .item = "key",
    .size = {.help = "keys", .initial = 1 << 24},
    .small_size = 37,
    .arrays = arrays,
    .fill = fill,
    .cost = cost,
    .reference = reference,
    .variants =
        {
            {"naive", "Odd-even transposition, with a launch for each phase.", sort_naive,
             .declines = naive_declines, .cost = naive_cost, .source = "oddeven.c"},
            {"oddeven", "The same in one team's shared memory, with a barrier for each phase.",
             sort_oddeven, .fixed_team = true, .declines = oddeven_declines, .source = "oddeven.c"},
            {"counting", "For few keys: each counts those that go before it, in one launch.",
             sort_counting, .fixed_team = true, .declines = counting_declines,
             .source = "counting.c"},
            {"radix", "A radix sort: four passes, with keys ranked in shared memory.", sort_radix,
             .fixed_team = true, .cost = radix_cost, .source = "radix.c"},
            {"tuned",
             "Onesweep: one histogram, and a scan by decoupled look-back within each pass.",
             sort_onesweep, .fixed_team = true, .primitives = true, .cost = tuned_cost,
             .fallback = tuned_fallback, .source = "onesweep.c"},
        },
    .audit = audit,
    .cost_notes =
        "There is no floating-point work. At the least each key is read and written once; "
        "odd-even transposition also reads every key in each of N phases.",
    .named_costs = named_costs,
};
REGISTER_WORKLOAD(sort)
