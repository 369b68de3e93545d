// The flags of `offlab check` make clang call a function before each access. Those named __tsan
// stand in front of ThreadSanitizer's own, so one build serves both.
#include "accesses.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "footprints.h"
#include "host_pointers.h"
#include "log.h"
#include "races.h"
#include "stale.h"
#include "unwritten.h"

typedef enum { PLAIN, ATOMIC, COPY } Manner;

void __tsan_func_entry(void *caller), __tsan_func_exit(void);

_Thread_local Context context;

bool is_within(const Block *block, const char *address, size_t bytes, SiteId by) {
    const int64_t offset = address - block->begin;
    if (block->is_live && offset >= 0 && offset + bytes <= block->bytes)
        return true;
    const char *detail = !block->begin ? "far" : block->is_live ? "beyond" : "unmapped";
    log_once(
        (Event){"outside_section", detail, by, 0, block->clause, {offset, (int64_t)block->bytes}});
    return false;
}

// Fresh memory on a GPU is often zero, and with that the program can usually go on.
__attribute__((noinline)) static void meet_unwritten(const char *address, Way way,
                                                     const Block *block, const void *code) {
    const SiteId origin = unwritten_origin(address);
    if (origin && remove_mark(address, origin) && way == READ)
        log_once((Event){"unwritten_read", NULL, site_of_code(code, 0), origin,
                         block ? block->clause : 0});
}

// A narrow write could by chance leave the mark as it is.
INLINE void check_written(const char *address, size_t bytes, Way way, Manner manner,
                          const Block *block, const void *code) {
    const bool matters = way == READ ? manner != COPY : bytes < sizeof(uint32_t);
    if (matters && __builtin_expect(unwritten_origin(address), 0))
        meet_unwritten(address, way, block, code);
}

INLINE void follow_twin(const Block *block, const char *address, size_t bytes, Way way,
                        const void *code) {
    const char *host = twin_of(block, address);
    Shadow *shadow = shadow_of(host);
    if (way == WRITE)
        device_wrote(shadow, host, bytes, bit_of(block), site_of_code(code, block->clause));
    else if (is_stale(shadow, host, bytes, bit_of(block)))
        judge_device_read(block, address, bytes, code);
}

__attribute__((noinline)) static void follow_twin_in_parts(const Block *block, const char *address,
                                                           size_t bytes, Way way,
                                                           const void *code) {
    for (size_t done = 0, part; done < bytes; done += part) {
        part = in_chunk(twin_of(block, address + done), bytes - done);
        follow_twin(block, address + done, part, way, code);
    }
}

INLINE void on_device(const char *address, size_t bytes, Way way, Manner manner, const void *code) {
    if (!context.kernel->has_hooks)
        context.kernel->has_hooks = true;
    const Block *block = block_near(address);
    if (!block)
        block = outside_arena(address, code);
    if (block) {
        const size_t offset = address - block->begin;
        if (offset >= block->bytes || offset + bytes > block->bytes || !block->is_live) {
            is_within(block, address, bytes, site_of_code(code, 0));
            return;
        }
        check_written(address, bytes, way, manner, block, code);
        if (block->host && in_chunk(twin_of(block, address), bytes) == bytes)
            follow_twin(block, address, bytes, way, code);
        else if (block->host)
            follow_twin_in_parts(block, address, bytes, way, code);
        if (pending_tasks && manner != ATOMIC)
            touch_block(block, address, bytes, way, site_of_code(code, block->clause));
    }
    if (context.kernel->seeks_races && manner != ATOMIC)
        seek_race(address, bytes, way, code);
}

void host_is_written(const char *host, size_t bytes, SiteId by) {
    for (size_t done = 0, part; done < bytes; done += part) {
        part = in_chunk(host + done, bytes - done);
        Shadow *shadow = shadow_of(host + done);
        if (shadow)
            host_wrote(shadow, host + done, part, by);
    }
}

INLINE void on_host(const char *address, size_t bytes, Way way, Manner manner, const void *code) {
    const Block *block = block_near(address);
    if (block) {
        log_once((Event){"unmapped_pointer", "on_host", site_of_code(code, 0), 0, block->clause});
        return;
    }
    check_written(address, bytes, way, manner, NULL, code);
    Shadow *shadow = shadow_of(address);
    const bool is_one_part = in_chunk(address, bytes) == bytes;
    if (way == READ && (!is_one_part || (shadow && is_stale(shadow, address, bytes, HOST_BIT))))
        judge_host_read(address, bytes, code);
    else if (way == WRITE && !is_one_part)
        host_is_written(address, bytes, site_of_code(code, 0));
    else if (way == WRITE && shadow)
        host_wrote(shadow, address, bytes, site_of_code(code, 0));
    if (pending_tasks && manner != ATOMIC)
        touch_from_host_code(address, bytes, way, code);
}

INLINE void touch(const volatile void *address, size_t bytes, Way way, Manner manner,
                  const void *code) {
    if (context.kernel)
        on_device((const char *)address, bytes, way, manner, code);
    else if (is_checking)
        on_host((const char *)address, bytes, way, manner, code);
}

static void touch_any(const volatile void *address, size_t bytes, Way way, Manner manner,
                      const void *code) {
    if (bytes)
        touch(address, bytes, way, manner, code);
}

#define HOOK(name, bytes, way)                \
    EXPORTED void name##bytes(void *at) {     \
        touch(at, bytes, way, PLAIN, CALLER); \
    }

#define PLAIN_ACCESSES(bytes)                  \
    HOOK(__tsan_read, bytes, READ)             \
    HOOK(__tsan_write, bytes, WRITE)           \
    HOOK(__tsan_unaligned_read, bytes, READ)   \
    HOOK(__tsan_unaligned_write, bytes, WRITE) \
    HOOK(__sanitizer_cov_load, bytes, READ)    \
    HOOK(__sanitizer_cov_store, bytes, WRITE)

PLAIN_ACCESSES(1)
PLAIN_ACCESSES(2)
PLAIN_ACCESSES(4)
PLAIN_ACCESSES(8)
PLAIN_ACCESSES(16)

// Declares `next`, ThreadSanitizer's function of this name.
#define FIND_NEXT(function)            \
    static __typeof__(function) *next; \
    if (!next)                         \
    next = dlsym(RTLD_NEXT, #function)

static void touch_atomically(const volatile void *at, size_t bytes, bool reads, bool writes,
                             const void *code) {
    if (reads)
        touch_any(at, bytes, READ, ATOMIC, code);
    if (writes)
        touch_any(at, bytes, WRITE, ATOMIC, code);
}

// None has over five arguments, and all are passed in registers, so one form hands them all on.
#define ATOMIC_ACCESS(bits, operation, reads, writes)                                     \
    EXPORTED uint64_t __tsan_atomic##bits##_##operation(void *at, uint64_t a, uint64_t b, \
                                                        uint64_t c, uint64_t d) {         \
        FIND_NEXT(__tsan_atomic##bits##_##operation);                                     \
        touch_atomically(at, (bits) / 8, reads, writes, CALLER);                          \
        __tsan_func_entry(CALLER); /* so that a race names the program's line */          \
        const uint64_t result = next(at, a, b, c, d);                                     \
        __tsan_func_exit();                                                               \
        report_any_race();                                                                \
        return result;                                                                    \
    }

#define ATOMIC_ACCESSES(bits)                  \
    ATOMIC_ACCESS(bits, load, true, false)     \
    ATOMIC_ACCESS(bits, store, false, true)    \
    ATOMIC_ACCESS(bits, exchange, false, true) \
    ATOMIC_ACCESS(bits, fetch_add, true, true) \
    ATOMIC_ACCESS(bits, fetch_sub, true, true) \
    ATOMIC_ACCESS(bits, fetch_and, true, true) \
    ATOMIC_ACCESS(bits, fetch_or, true, true)  \
    ATOMIC_ACCESS(bits, fetch_xor, true, true) \
    ATOMIC_ACCESS(bits, compare_exchange_val, true, true)

ATOMIC_ACCESSES(8)
ATOMIC_ACCESSES(16)
ATOMIC_ACCESSES(32)
ATOMIC_ACCESSES(64)

EXPORTED void *__tsan_memmove(void *to, const void *from, size_t bytes) {
    touch_any(from, bytes, READ, COPY, CALLER);
    touch_any(to, bytes, WRITE, COPY, CALLER);
    return memmove(to, from, bytes);
}

EXPORTED void *__tsan_memcpy(void *, const void *, size_t) __attribute__((alias("__tsan_memmove")));

EXPORTED void *__tsan_memset(void *to, int value, size_t bytes) {
    touch_any(to, bytes, WRITE, COPY, CALLER);
    return memset(to, value, bytes);
}

// How data usually reaches a mapped array without a store of the program's.
EXPORTED size_t fread(void *to, size_t size, size_t count, FILE *file) {
    FIND_NEXT(fread);
    const size_t got = next(to, size, count, file);
    if (is_programs(CALLER))
        touch_any(to, size * got, WRITE, COPY, CALLER);
    return got;
}

// And how a result leaves without a load.
EXPORTED size_t fwrite(const void *from, size_t size, size_t count, FILE *file) {
    FIND_NEXT(fwrite);
    if (is_programs(CALLER))
        touch_any(from, size * count, READ, COPY, CALLER);
    return next(from, size, count, file);
}
