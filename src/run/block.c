#include "block.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

enum { HUGE_PAGE = 2 << 20, FENCE_BYTES = 1 << 18 };

// These exist only under AddressSanitizer, which then also catches a read of a guard zone.
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);

static void tell_sanitizer(const Block *block, void (*mark)(const volatile void *, size_t)) {
    if (mark && block->has_memory) {
        mark(block->data - GUARD_BYTES, GUARD_BYTES);
        mark(block->data + block->bytes, GUARD_BYTES);
    }
}

static int64_t page_bytes(void) {
    return sysconf(_SC_PAGESIZE);
}

static int64_t guard_pages_bytes(void) {
    return round_up(GUARD_BYTES, page_bytes());
}

bool block_reserve(Block *block, size_t bytes) {
    const int64_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : page_bytes();
    const int64_t margin = guard_pages_bytes() + FENCE_BYTES;
    const size_t total = margin + alignment + round_up((int64_t)bytes, page_bytes()) + margin;
    char *mapping = mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    const int64_t offset = round_up((intptr_t)mapping + margin, alignment) - (intptr_t)mapping;
    *block = (Block){mapping + offset, bytes, mapping, total};
    return true;
}

// A masked vector load that reaches past the array is slow where no page is present, so the fences
// have pages, which are all the system's one page of zeros.
static bool raise_fence(char *start) {
    return mmap(start, FENCE_BYTES, PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0) != MAP_FAILED;
}

bool block_allocate(Block *block, size_t bytes) {
    if (!block_reserve(block, bytes))
        return false;
    char *start = block->data - guard_pages_bytes();
    char *end = block->data + round_up((int64_t)bytes + GUARD_BYTES, page_bytes());
    if (mprotect(start, end - start, PROT_READ | PROT_WRITE) != 0 ||
        !raise_fence(start - FENCE_BYTES) || !raise_fence(end)) {
        block_free(block);
        return false;
    }
    block->has_memory = true;
    // Huge pages make first touch, pinning and strided access much cheaper.
    if (bytes >= HUGE_PAGE)
        madvise(block->data, bytes, MADV_HUGEPAGE);
    memset(block->data - GUARD_BYTES, GUARD_FILLING, GUARD_BYTES);
    memset(block->data + bytes, GUARD_FILLING, GUARD_BYTES);
    tell_sanitizer(block, __asan_poison_memory_region);
    return true;
}

void block_free(Block *block) {
    tell_sanitizer(block, __asan_unpoison_memory_region);
    if (block->mapping)
        munmap(block->mapping, block->mapping_bytes);
    *block = (Block){0};
}

__attribute__((no_sanitize_address)) bool guard_is_whole(const char *zone) {
    unsigned char changes = 0;
    for (int at = 0; at < GUARD_BYTES; at++)
        changes |= zone[at] ^ GUARD_FILLING;
    return changes == 0;
}

void parallel_set(void *to, unsigned char value, size_t bytes) {
#pragma omp parallel for num_threads(host_threads()) schedule(static) if (bytes > HUGE_PAGE)
    for (size_t at = 0; at < bytes; at += HUGE_PAGE)
        memset((char *)to + at, value, smaller(HUGE_PAGE, (int64_t)(bytes - at)));
}

void parallel_copy(void *to, const void *from, size_t bytes) {
#pragma omp parallel for num_threads(host_threads()) schedule(static) if (bytes > HUGE_PAGE)
    for (size_t at = 0; at < bytes; at += HUGE_PAGE)
        memcpy((char *)to + at, (const char *)from + at, smaller(HUGE_PAGE, (int64_t)(bytes - at)));
}
