// Ozaki scheme II: a floating-point product from exact int8 products, which the tensor cores make
// some twenty times as fast as float64 ones.
//
//   scale     each row of A and column of B by a power of two, and round it to integers
//   split     those into their residues modulo coprime numbers up to 256, each an int8 matrix
//   multiply  each pair of residue matrices, and keep the residues of their product
//   rebuild   the integer product by the Chinese remainder theorem, and scale it back
//
// The only roundings are the first and the last. An element of the integer product must be under
// half of P, the product of the moduli, so a row is scaled to a norm of just under sqrt(P/2).
#pragma once

#include "matmul.h"

// With fewer, the error would be as large as an ordinary product's. P is 2^117.8, or 2^55.7.
enum { F64_MODULI = 15, F32_MODULI = 7 };

// Residue matrices are padded with zeros to a multiple of this.
enum { RESIDUE_TILE = 256 };

// Above it, a sum of products of residues is too large for residue_of_sum.
enum { OZAKI_LARGEST = 1 << 16 };

// Numbers up to P are held as sums of doubles of 40 bits each, so that the rebuilding is exact.
enum { LIMB_BITS = 40, MOST_LIMBS = 3 };

// The largest numbers up to 256 that have no factor in common.
INLINE int32_t modulus_at(int m) {
    return (const int32_t[F64_MODULI]){256, 255, 253, 251, 247, 241, 239, 233,
                                       229, 227, 223, 217, 211, 199, 197}[m];
}

enum { RECIPROCAL_BITS = 38 };

typedef struct {
    int count;
    int32_t modulus[F64_MODULI], reciprocal[F64_MODULI]; // which is 2^RECIPROCAL_BITS / modulus
    double weight[F64_MODULI][MOST_LIMBS]; // 1 modulo its own modulus, and 0 modulo the others
    double product[MOST_LIMBS], inverse_product;
} Moduli;

Moduli first_moduli(int count);

// From -128 to 127, for |sum| up to 2^30.
INLINE int32_t residue_of_sum(int32_t sum, int32_t modulus, int32_t reciprocal) {
    const int64_t half = (int64_t)1 << (RECIPROCAL_BITS - 1);
    return sum - modulus * (int32_t)(((int64_t)sum * reciprocal + half) >> RECIPROCAL_BITS);
}

// Four residues, as the bytes of a word.
INLINE uint32_t packed_residues(const int32_t residues[4]) {
    uint32_t word = 0;
    UNROLLED_FOR (int e = 0; e < 4; e++)
        word |= (uint32_t)(uint8_t)residues[e] << 8 * e;
    return word;
}

static inline int64_t residue_side(const Problem *p) {
    return round_up(p->n, RESIDUE_TILE);
}

// From RESIDUES, which holds A's matrices and then B's, to PRODUCT_RESIDUES. That holds them as the
// tensor cores do, which keeps both its writing and its reading coalesced: a word for each square
// of c_block.h, by tile, block, modulus and thread.
void multiply_residues(const Problem *p, Moduli moduli);

// They return false, having written nothing of C, for inputs that the scheme would serve badly.
bool f64_ozaki(const Problem *p);
bool f32_ozaki(const Problem *p);
