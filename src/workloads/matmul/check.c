// How a product is checked: one element by its inner product, and all of them by Freivalds' test.
//
// For a random vector r, C r must equal A (B r), which takes n^2 operations where C took n^3. A
// wrong element of C shows in its row's entry. In floating point the two sides differ by rounding,
// so a row that stands out is only a suspect: it is worked out in full, element by element.
#include "check.h"

#include <stdlib.h>

#include "array.h"

enum { TRIALS = 2 }; // since two errors in one row may cancel for one vector

static Type input_type(const Problem *p) {
    return (Type[]){F64, F32, I8}[(int)p->option[TYPE]];
}

static Type result_type(const Problem *p) {
    return input_type(p) == I8 ? I32 : input_type(p);
}

static double epsilon_of(Type type) {
    return type == F64 ? DBL_EPSILON : type == F32 ? FLT_EPSILON : 0;
}

typedef struct {
    Sum sum;
    double partial_sums; // their sizes, added up
} InnerProduct;

INLINE void add_product(InnerProduct *inner, double product) {
    sum_add(&inner->sum, product);
    inner->partial_sums += fabs(inner->sum.high);
}

// Each addition may be off by a rounding of the sum so far. That is far tighter than n roundings
// of the terms' sizes, and so it also catches a product made in a lower precision.
static Expected expected_of(const Problem *p, InnerProduct inner) {
    const double underflow = input_type(p) == F32 ? (double)p->n * FLT_TRUE_MIN : 0;
    const double sizes = inner.partial_sums + 4 * inner.sum.magnitude;
    return (Expected){sum_value(inner.sum), epsilon_of(input_type(p)) * sizes + underflow};
}

// Row i of C from column `first`, `count` elements at once, so that B is read along its rows.
static void inner_products(const Problem *p, int64_t i, int64_t first, int count,
                           InnerProduct *inner) {
    const Type type = input_type(p);
    for (int64_t k = 0; k < p->n; k++) {
        const double a = element_get(p->array[MATRIX_A], type, i * p->n + k);
        for (int j = 0; j < count; j++)
            add_product(&inner[j], a * element_get(p->array[MATRIX_B], type, k * p->n + first + j));
    }
}

Expected matmul_expect(const Problem *p, int array, int64_t index) {
    InnerProduct inner = {0};
    inner_products(p, index / p->n, index % p->n, 1, &inner);
    return expected_of(p, inner);
}

double matmul_expect_cost(const Problem *p) {
    return 30 * (double)p->n; // a column of B misses the cache at every element
}

// The index of the first wrong element of row i, or -1.
static int64_t wrong_in_row(const Problem *p, int64_t i) {
    enum { RUN = 256 };
    for (int64_t first = 0; first < p->n; first += RUN) {
        const int count = (int)smaller(RUN, p->n - first);
        InnerProduct inner[RUN] = {0};
        inner_products(p, i, first, count, inner);
        for (int j = 0; j < count; j++) {
            const int64_t index = i * p->n + first + j;
            const Expected wanted = expected_of(p, inner[j]);
            const double found = element_get(p->array[MATRIX_C], result_type(p), index);
            if (!(fabs(found - wanted.value) <= wanted.bound))
                return index;
        }
    }
    return -1;
}

// An entry of a product with the random vectors.
typedef struct {
    double value[TRIALS];
    uint64_t exact[TRIALS]; // for integers, modulo 2^64
    double square;          // of the size that the terms add up to, if their signs are random
} Entry;

// Between 1 and 2 in size, or odd, so that no element of C counts for little.
static Entry random_entry(uint64_t seed, int64_t j) {
    Entry entry = {.square = 7.0 / 3};
    for (int t = 0; t < TRIALS; t++) {
        entry.exact[t] = random_bits(seed, MAX_ARRAYS + 2 + t, j) | 1;
        entry.value[t] =
            (1 + random_unit(seed, MAX_ARRAYS + 2 + t, j)) * (entry.exact[t] & 2 ? 1 : -1);
    }
    return entry;
}

static Entry row_times(const Problem *p, int array, Type type, int64_t i, const Entry *vector) {
    Entry entry = {0};
    Sum sums[TRIALS] = {0};
    const bool is_real = type == F64 || type == F32;
    for (int64_t j = 0; j < p->n; j++) {
        const double element = element_get(p->array[array], type, i * p->n + j);
        entry.square += element * element * vector[j].square;
        for (int t = 0; t < TRIALS; t++)
            if (is_real)
                sum_add(&sums[t], element * vector[j].value[t]);
            else
                entry.exact[t] += (uint64_t)(int64_t)element * vector[j].exact[t];
    }
    for (int t = 0; t < TRIALS; t++)
        entry.value[t] = sum_value(sums[t]);
    return entry;
}

// The roundings of an element's n additions add up like a random walk, and so do a row's elements.
// This allows about six standard deviations of that.
static bool stands_out(const Problem *p, Entry found, Entry wanted) {
    const double size = sqrt(fmax(found.square, wanted.square));
    const double noise = epsilon_of(input_type(p)) * sqrt((double)p->n) * size;
    for (int t = 0; t < TRIALS; t++)
        if (found.exact[t] != wanted.exact[t] || !isfinite(noise) ||
            !(fabs(found.value[t] - wanted.value[t]) <= noise))
            return true;
    return false;
}

int64_t matmul_audit(const Problem *p) {
    const int64_t n = p->n;
    Entry *r = malloc(2 * n * sizeof *r), *Br = r + n;
    if (!r)
        return 0;
    for (int64_t j = 0; j < n; j++)
        r[j] = random_entry(p->seed, j);
#pragma omp parallel for num_threads(host_threads())
    for (int64_t k = 0; k < n; k++)
        Br[k] = row_times(p, MATRIX_B, input_type(p), k, r);
    int64_t first_wrong = INT64_MAX;
#pragma omp parallel for num_threads(host_threads()) reduction(min : first_wrong)
    for (int64_t i = 0; i < n; i++)
        if (first_wrong == INT64_MAX && stands_out(p, row_times(p, MATRIX_C, result_type(p), i, r),
                                                   row_times(p, MATRIX_A, input_type(p), i, Br))) {
            const int64_t wrong = wrong_in_row(p, i);
            first_wrong = wrong < 0 ? INT64_MAX : wrong;
        }
    free(r);
    return first_wrong == INT64_MAX ? -1 : first_wrong;
}
