// Small arithmetic that workloads share, on the host and on the device.
#pragma once

#include <math.h>
#include <stdint.h>

// Inlining lets the compiler keep a thread's arrays in registers and fold constant arguments.
#define INLINE static inline __attribute__((always_inline))

#if defined(OFFBENCH_ROLLED_LOOPS) // in builds for tests, where unrolling only slows the compiler
#define UNROLLED_FOR for
#elif defined(__clang__)
#define UNROLLED_FOR _Pragma("unroll") for
#else
#define UNROLLED_FOR _Pragma("GCC unroll 32") for
#endif

INLINE int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

INLINE int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

// How many pieces of `size` it takes to cover `count`.
INLINE int64_t pieces_of(int64_t count, int64_t size) {
    return (count + size - 1) / size;
}

INLINE int64_t round_up(int64_t count, int64_t size) {
    return pieces_of(count, size) * size;
}

// The output function of Steele, Lea and Flood's SplitMix64: each input bit moves every output bit.
INLINE uint64_t scramble(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

// Depends on its arguments alone, so any thread on any device can produce any element.
INLINE uint64_t random_bits(uint64_t seed, int array, int64_t index) {
    const uint64_t stream = scramble(seed * 64 + (uint64_t)array + 1);
    return scramble(stream + (uint64_t)index * 0x9e3779b97f4a7c15U);
}

// In [0, 1). Setting the fraction of 1.0 avoids an integer conversion, which is slow on a GPU.
INLINE double random_unit(uint64_t seed, int array, int64_t index) {
    const uint64_t bits = 0x3ff0000000000000U | random_bits(seed, array, index) >> 12;
    double one_to_two;
    __builtin_memcpy(&one_to_two, &bits, sizeof bits);
    return one_to_two - 1;
}

// A compensated sum, with the sum of its terms' sizes, from which an error bound follows.
typedef struct {
    double high, low, magnitude;
} Sum;

INLINE void sum_add(Sum *sum, double term) {
    const double high = sum->high + term;
    const double taken = high - sum->high;
    sum->low += (sum->high - (high - taken)) + (term - taken);
    sum->high = high;
    sum->magnitude += fabs(term);
}

INLINE double sum_value(Sum sum) {
    return sum.high + sum.low;
}

// 1/sqrt(x) to 21 bits for a positive, normal x, with no root or division, so that a loop around
// it vectorises. Halving the exponent field gives a guess with x guess^2 between 0.67 and 0.77, and
// a cubic that fits 1/sqrt on that range corrects it. The hexadecimal constant sets the range, and
// is chosen to give the cubic a leading coefficient of 1, which saves a multiplication.
INLINE double plain_rsqrt_estimate(double x) {
    union {
        double real;
        uint64_t bits;
    } guess = {x};
    guess.bits = (uint64_t)(0x5fe2ca67U - (uint32_t)(guess.bits >> 32) / 2) << 32;
    const double t = fma(-x, guess.real * guess.real, 1.004923744);
    return guess.real * fma(t, fma(t, t, 0.574855139), 0.991590339);
}
