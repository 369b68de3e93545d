// Hopper's warpgroup matrix instruction (wgmma) for int8, fed from the boxes of tma.h. Four warps
// together multiply 256 rows of A, 32 values of k deep, by 16 columns of B for each warp. It runs
// while the warps go on. A warp's result is 32 blocks of C, each as c_block.h says.
//
// The instruction reads int8 from shared memory only along k, which suits A and not B. But one
// operand may come from registers, so B is transposed on its way there, and needs no packing.
#pragma once

#include "c_block.h"
#include "tma.h"

enum { WGMMA_ROWS = 256, WGMMA_DEPTH = 32, WGMMA_BLOCKS = WGMMA_ROWS / BLOCK_ROWS };
enum { WGMMA_SHORT_ROWS = 64 }; // of wgmma_short, which makes only the first blocks

typedef struct {
    int32_t at[WGMMA_BLOCKS][4];
} WgmmaAccumulators;

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)

typedef struct {
    uint32_t at[4];
} WgmmaColumns;

// ldmatrix transposes pairs of bytes, which gives a lane two columns for two values of k in each
// register; a byte permutation then parts the columns. Half of the lanes get their two pairs of k
// the other way round, which keeps the eight rows that are read together in different banks.
INLINE WgmmaColumns wgmma_load_columns(const int8_t *b, unsigned k, unsigned left) {
    const unsigned lane = team_thread() % MMA_WARP;
    const unsigned row = (lane & 17) + (lane & 6) * 2 + ((lane >> 2 ^ lane >> 3) & 1) * 2;
    uint32_t pairs[4];
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                     : "r"(shared_address(b + k * BOX_WIDTH + box_slot(row, left)))
                     : "memory");
    const int even = lane & 2 ? 0x2064 : 0x6420, odd = even + 0x1111;
    WgmmaColumns columns = {
        {__nvvm_prmt(pairs[0], pairs[1], even), __nvvm_prmt(pairs[0], pairs[1], odd),
         __nvvm_prmt(pairs[2], pairs[3], even), __nvvm_prmt(pairs[2], pairs[3], odd)}};
    // The compiler must not move the permutations past wgmma_begin.
    __asm__ volatile(""
                     : "+r"(columns.at[0]), "+r"(columns.at[1]), "+r"(columns.at[2]),
                       "+r"(columns.at[3]));
    return columns;
}

#define BLOCK_OPERANDS(b) "+r"(c->at[b][0]), "+r"(c->at[b][1]), "+r"(c->at[b][2]), "+r"(c->at[b][3])
#define FOUR_BLOCKS(b) \
    BLOCK_OPERANDS(b), BLOCK_OPERANDS(b + 1), BLOCK_OPERANDS(b + 2), BLOCK_OPERANDS(b + 3)
#define ALL_BLOCKS                                                                    \
    FOUR_BLOCKS(0), FOUR_BLOCKS(4), FOUR_BLOCKS(8), FOUR_BLOCKS(12), FOUR_BLOCKS(16), \
        FOUR_BLOCKS(20), FOUR_BLOCKS(24), FOUR_BLOCKS(28)
#define TEN_OPERANDS(tens)                                                                       \
    "%" tens "0, %" tens "1, %" tens "2, %" tens "3, %" tens "4, %" tens "5, %" tens "6, %" tens \
    "7, %" tens "8, %" tens "9, "

// After ordinary stores to a box, and before the barrier that hands it to wgmma.
INLINE void wgmma_fence_stores(void) {
    __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// A batch is wgmma_begin, some calls of wgmma, and wgmma_commit. Until it is done,
// only later batches may touch its accumulators, and nothing may change its operands.
INLINE void wgmma_begin(void) {
    __asm__ volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

// A's descriptor has its address and then this: the 1024 bytes between groups of 8 rows, and the
// swizzle. Both count in units of 16 bytes.
enum { WGMMA_LAYOUT = 1024 / 16 | 1 << 30 };

INLINE void wgmma(WgmmaAccumulators *c, const int8_t *a, unsigned k, WgmmaColumns b) {
    const unsigned address = shared_address(a) / 16 + k / 16;
    __asm__ volatile(
        "{ .reg .b64 descriptor; mov.b64 descriptor, {%132, %133};"
        "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {" TEN_OPERANDS("") TEN_OPERANDS("1")
            TEN_OPERANDS("2") TEN_OPERANDS("3") TEN_OPERANDS("4") TEN_OPERANDS("5")
                TEN_OPERANDS("6") TEN_OPERANDS("7") TEN_OPERANDS("8") TEN_OPERANDS("9")
                    TEN_OPERANDS("10")
                        TEN_OPERANDS("11") "%120, %121, %122, %123, %124, %125, %126, %127}, "
                                           "{%128, %129, %130, %131}, descriptor, 1; }"
        : ALL_BLOCKS
        : "r"(b.at[0]), "r"(b.at[1]), "r"(b.at[2]), "r"(b.at[3]), "r"(address), "n"(WGMMA_LAYOUT)
        : "memory");
}

INLINE void wgmma_short(WgmmaAccumulators *c, const int8_t *a, unsigned k, WgmmaColumns b) {
    const unsigned address = shared_address(a) / 16 + k / 16;
    __asm__ volatile(
        "{ .reg .b64 descriptor; mov.b64 descriptor, {%36, %37};"
        "wgmma.mma_async.sync.aligned.m64n64k32.s32.s8.s8 {" TEN_OPERANDS("") TEN_OPERANDS("1")
            TEN_OPERANDS("2") "%30, %31}, {%32, %33, %34, %35}, descriptor, 1; }"
        : FOUR_BLOCKS(0), FOUR_BLOCKS(4)
        : "r"(b.at[0]), "r"(b.at[1]), "r"(b.at[2]), "r"(b.at[3]), "r"(address), "n"(WGMMA_LAYOUT)
        : "memory");
}

// Leaves this batch in flight, and returns when all earlier ones are done.
INLINE void wgmma_commit(void) {
    __asm__ volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::
                         : "memory");
}

// Returns when all batches are done.
INLINE void wgmma_finish(WgmmaAccumulators *c) {
    __asm__ volatile("wgmma.wait_group.sync.aligned 0;" : ALL_BLOCKS : : "memory");
}

#else

// The plain twins, which have finished when they return.
typedef struct {
    int8_t at[2][WGMMA_DEPTH];
} WgmmaColumns;

INLINE WgmmaColumns wgmma_load_columns(const int8_t *b, unsigned k, unsigned left) {
    WgmmaColumns columns;
    for (int e = 0; e < 2 * WGMMA_DEPTH; e++)
        columns.at[e % 2][e / 2] = b[box_slot(k + e / 2, left + c_block_column() + e % 2)];
    return columns;
}

INLINE void wgmma_fence_stores(void) {
}

INLINE void wgmma_begin(void) {
}

INLINE void plain_wgmma(WgmmaAccumulators *c, const int8_t *a, unsigned k, WgmmaColumns b,
                        int rows) {
#pragma GCC unroll 1
    for (int e = 0; e < 4 * rows / BLOCK_ROWS; e++) {
        const unsigned row = e / 4 * BLOCK_ROWS + c_block_row() + e % 2;
        for (int deeper = 0; deeper < WGMMA_DEPTH; deeper++)
            c->at[e / 4][e % 4] += a[box_slot(row, k + deeper)] * b.at[e / 2 % 2][deeper];
    }
}

INLINE void wgmma(WgmmaAccumulators *c, const int8_t *a, unsigned k, WgmmaColumns b) {
    plain_wgmma(c, a, k, b, WGMMA_ROWS);
}

INLINE void wgmma_short(WgmmaAccumulators *c, const int8_t *a, unsigned k, WgmmaColumns b) {
    plain_wgmma(c, a, k, b, WGMMA_SHORT_ROWS);
}

INLINE void wgmma_commit(void) {
}

INLINE void wgmma_finish(WgmmaAccumulators *c) {
}

#endif
