// The steps of ozaki.h before and after the products, for one Element and its number of moduli,
// COUNT. A line is a row of A or a column of B; SCALES has a number for each, rows first.
#pragma once

#include "compute_here.h"
#include "ozaki.h"
#include "specialised.h"

enum { LIMBS = (8 * COUNT + LIMB_BITS - 1) / LIMB_BITS };

typedef union {
    double real;
    int64_t bits;
} DoubleBits;

INLINE double sum_of_limbs(const double *limbs) {
    double sum = 0;
    UNROLLED_FOR (int l = 0; l < LIMBS; l++)
        sum += limbs[l];
    return sum;
}

// ---- Scaling

typedef struct {
    double sizes, squares; // of a line's elements, added up
} Norms;

// Rounding to integers gives every element of a line the same absolute error, which harms the small
// ones. Where the mean size is at least 3/4 of the root mean square, large elements of a row and of
// a column must meet, by the Cauchy-Schwarz inequality. Then no element of C can be further off
// than the textbook bound for an inner product allows. Uniform and normal data are that even. The
// test also fails for a NaN, an infinity, and squares that leave the range of float64.
INLINE bool is_even(Norms line, int n) {
    const bool in_range = line.squares > 0x1p-600 && line.squares < 0x1p600;
    return line.sizes == 0 || (in_range && line.sizes * line.sizes >= 9.0 / 16 * n * line.squares);
}

// The largest power of two that keeps the squares under 0.49 P. The rest is room for rounding.
INLINE double scale_of(Norms line, const Moduli *moduli) {
    if (line.sizes == 0)
        return 1;
    const DoubleBits room = {0.49 * sum_of_limbs(moduli->product) / line.squares};
    return (DoubleBits){.bits = ((room.bits >> 52) + 1023) / 2 << 52}.real;
}

INLINE double inverse_of_scale(double scale) {
    return (DoubleBits){.bits = ((int64_t)(2 * 1023) << 52) - (DoubleBits){scale}.bits}.real;
}

// A team measures LINES lines, each in SHARES shares.
enum { LINES = 32, SHARES = 16, JOBS = LINES * SHARES };

INLINE Norms measure_share(const Element *line, int64_t stride, int n, int share) {
    Norms norms = {0, 0};
#pragma GCC unroll 8
    for (int k = share; k < n; k += SHARES) {
        const double element = line[k * stride];
        norms.sizes += fabs(element);
        norms.squares += element * element;
    }
    return norms;
}

// Coalesced: neighbouring threads take the shares of one row, or one share of neighbouring columns.
INLINE void measure_lines(const Element *matrix, int n, int first, bool are_rows,
                          Norms shares[LINES][SHARES]) {
    for (int job = omp_get_thread_num(); job < JOBS; job += team_width()) {
        const int line = are_rows ? job / SHARES : job % LINES;
        const int share = are_rows ? job % SHARES : job / LINES;
        const Element *start = matrix + (int64_t)(first + line) * (are_rows ? n : 1);
        if (first + line < n)
            shares[line][share] = measure_share(start, are_rows ? 1 : n, n, share);
    }
}

INLINE Norms sum_of_shares(const Norms shares[SHARES]) {
    Norms norms = {0, 0};
#pragma GCC unroll 1
    for (int share = 0; share < SHARES; share++) {
        norms.sizes += shares[share].sizes;
        norms.squares += shares[share].squares;
    }
    return norms;
}

// False if some line is too uneven.
static bool TYPED(find_scales)(const Problem *p, Moduli moduli) {
    const Element *A = p->array[MATRIX_A], *B = p->array[MATRIX_B];
    double *scales = p->array[SCALES];
    const int n = (int)p->n, groups = (int)pieces_of(n, LINES);
    int uneven = 0, width = JOBS; // not const, for REGISTERS_AT_MOST
#pragma omp target teams distribute num_teams(team_count(2 * groups)) thread_limit(width) \
    REGISTERS_AT_MOST(64) map(to : moduli) map(tofrom : uneven)
    for (int group = 0; group < 2 * groups; group++) {
        Norms shares[LINES][SHARES];
#pragma omp parallel
        {
            const bool are_rows = group < groups;
            const int first = group % groups * LINES;
            measure_lines(are_rows ? A : B, n, first, are_rows, shares);
#pragma omp barrier
            for (int line = omp_get_thread_num(); line < LINES && first + line < n;
                 line += team_width()) {
                const Norms norms = sum_of_shares(shares[line]);
                scales[(are_rows ? 0 : n) + first + line] = scale_of(norms, &moduli);
                if (!is_even(norms, n)) {
#pragma omp atomic
                    uneven++;
                }
            }
        }
    }
    return uneven == 0;
}

// ---- Splitting

// Adding 1.5 x 2^52 leaves the rounded quotient in the low bits, and only those of the difference
// matter. In float64 `whole` is so large that the quotient may be one off.
INLINE int32_t residue_of_whole(double whole, uint32_t low_bits, int32_t modulus) {
    const DoubleBits quotient = {fma(whole, 1.0 / modulus, 0x1.8p52)};
    const int32_t residue = (int32_t)(low_bits - (uint32_t)quotient.bits * (uint32_t)modulus);
    if (COUNT == F32_MODULI)
        return residue;
    return residue > 127 ? residue - modulus : residue < -128 ? residue + modulus : residue;
}

INLINE void split_four(const double wholes[4], uint32_t *word, int64_t words_apart) {
    uint32_t low_bits[4];
    UNROLLED_FOR (int e = 0; e < 4; e++)
        low_bits[e] = (uint32_t)(int64_t)wholes[e];
    UNROLLED_FOR (int m = 0; m < COUNT; m++) {
        int32_t residues[4];
        UNROLLED_FOR (int e = 0; e < 4; e++)
            residues[e] = residue_of_whole(wholes[e], low_bits[e], modulus_at(m));
        *word = packed_residues(residues);
        word = whole_pointer(word + words_apart);
    }
}

// A team takes a row of A or of B, and a thread four neighbouring elements at a time.
static void TYPED(split)(const Problem *p) {
    const Element *A = p->array[MATRIX_A], *B = p->array[MATRIX_B];
    const double *scales = p->array[SCALES];
    uint32_t *words = p->array[RESIDUES];
    const int n = (int)p->n, side = (int)residue_side(p), across = side / 4;
    int width = 256; // not const, for REGISTERS_AT_MOST
#pragma omp target teams distribute num_teams(team_count(2 * side)) thread_limit(width) \
    REGISTERS_AT_MOST(64)
    for (int row = 0; row < 2 * side; row++) {
#pragma omp parallel
        for (int w = omp_get_thread_num(); w < across; w += team_width()) {
            const bool of_a = row < side;
            const int i = of_a ? row : row - side;
            const Element *from = (of_a ? A : B) + (int64_t)i * n;
            double wholes[4];
            UNROLLED_FOR (int e = 0; e < 4; e++) {
                const int j = 4 * w + e;
                wholes[e] = i < n && j < n ? rint(from[j] * scales[of_a ? i : n + j]) : 0;
            }
            const int64_t first_row = of_a ? i : COUNT * side + i;
            split_four(wholes, words + first_row * across + w, (int64_t)side * across);
        }
    }
}

// ---- Rebuilding

enum { OWN_BLOCKS = 4 }; // of a team

// The weighted sum of the residues is the element, plus a multiple of P. Until the limbs are added,
// lowest first, nothing is rounded.
INLINE void rebuild_square(const uint32_t *word, const Moduli *moduli, double square[4]) {
    uint32_t words[COUNT];
    double limbs[4][LIMBS] = {0};
    UNROLLED_FOR (int m = 0; m < COUNT; m++)
        words[m] = word[m * CONSUMERS];
    UNROLLED_FOR (int m = 0; m < COUNT; m++)
        UNROLLED_FOR (int e = 0; e < 4; e++)
            UNROLLED_FOR (int l = 0; l < LIMBS; l++)
                limbs[e][l] += (int8_t)(words[m] >> 8 * e) * moduli->weight[m][l];
    UNROLLED_FOR (int e = 0; e < 4; e++) {
        const double multiple = rint(sum_of_limbs(limbs[e]) * moduli->inverse_product);
        UNROLLED_FOR (int l = 0; l < LIMBS; l++)
            limbs[e][l] -= multiple * moduli->product[l];
        square[e] = sum_of_limbs(limbs[e]);
        compute_here(&square[e]);
    }
}

INLINE void store_square(Element *C, int n, Corner corner, const double square[4],
                         const double *scales) {
    UNROLLED_FOR (int e = 0; e < 4; e++) {
        const int i = corner.top + e % 2, j = corner.left + e / 2;
        if (i < n && j < n)
            C[(int64_t)i * n + j] = (Element)(square[e] * inverse_of_scale(scales[i]) *
                                              inverse_of_scale(scales[n + j]));
    }
}

// Each thread takes squares that the consumer of the same number made in multiply_residues.
static void TYPED(rebuild)(const Problem *p, Moduli moduli) {
    Element *C = p->array[MATRIX_C];
    const double *scales = p->array[SCALES];
    const uint32_t *words = p->array[PRODUCT_RESIDUES];
    const int n = (int)p->n, side = (int)residue_side(p), across = side / COLUMNS;
    const int parts = side / ROWS * across * (WGMMA_BLOCKS / OWN_BLOCKS);
    int width = CONSUMERS; // not const, for REGISTERS_AT_MOST
#pragma omp target teams distribute num_teams(team_count(parts)) thread_limit(width) \
    REGISTERS_AT_MOST(64) map(to : moduli)
    for (int part = 0; part < parts; part++) {
#pragma omp parallel
        if (team_has_width(CONSUMERS))
#pragma GCC unroll 1
            for (int block = part * OWN_BLOCKS; block < (part + 1) * OWN_BLOCKS; block++) {
                const int tile = block / WGMMA_BLOCKS;
                const int top = tile / across * ROWS + block % WGMMA_BLOCKS * BLOCK_ROWS;
                double square[4];
                rebuild_square(words + (int64_t)block * COUNT * CONSUMERS + team_thread(), &moduli,
                               square);
                store_square(C, n, first_square((Corner){top, tile % across * COLUMNS}), square,
                             scales);
            }
    }
}

bool TYPED(ozaki)(const Problem *p) {
    if (GPU_OR_CPU(false, true))
        return false; // a CPU never comes here, and its compiler is spared the rest
    const Moduli moduli = first_moduli(COUNT);
    if (!TYPED(find_scales)(p, moduli))
        return false;
    TYPED(split)(p);
    multiply_residues(p, moduli);
    TYPED(rebuild)(p, moduli);
    return true;
}
