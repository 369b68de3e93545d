// Reductions, critical sections and locks in a kernel. The runtime's own take further mutexes,
// which would hide races. OpenMP lets a critical section exclude only the threads of one team.
#include "league.h"

enum { COMBINE_HERE = 1 };

void __tsan_acquire(void *order), __tsan_release(void *order);
void __kmpc_barrier(Location *where, int32_t thread);

// clang gives each name 32 bytes. The first word is the lock, and each byte can stand for an order.
typedef struct {
    Lock held;
    char rest[28];
} Name;

static void *order_of(Name *name, bool spans_teams) {
    return &name->rest[spans_teams ? MOST_MEMBERS : league_member()];
}

static void enter(Name *name, bool spans_teams) {
    lock(&name->held);
    __tsan_acquire(order_of(name, spans_teams));
}

static void leave(Name *name, bool spans_teams) {
    __tsan_release(order_of(name, spans_teams));
    unlock(&name->held);
}

#define REDUCE(function)                                                                    \
    EXPORTED int32_t function(Location *where, int32_t thread, int32_t count, size_t bytes, \
                              void *list, void *combine, Name *name) {                      \
        FIND_REAL(function);                                                                \
        if (!context.kernel)                                                                \
            return real(where, thread, count, bytes, list, combine, name);                  \
        enter(name, !context.body);                                                         \
        return COMBINE_HERE;                                                                \
    }

REDUCE(__kmpc_reduce)
REDUCE(__kmpc_reduce_nowait)

EXPORTED void __kmpc_end_reduce_nowait(Location *where, int32_t thread, Name *name) {
    FIND_REAL(__kmpc_end_reduce_nowait);
    if (context.kernel)
        leave(name, !context.body);
    else
        real(where, thread, name);
}

EXPORTED void __kmpc_end_reduce(Location *where, int32_t thread, Name *name) {
    FIND_REAL(__kmpc_end_reduce);
    if (!context.kernel) {
        real(where, thread, name);
        return;
    }
    leave(name, !context.body);
    if (context.body)
        __kmpc_barrier(where, thread);
}

EXPORTED void __kmpc_critical(Location *where, int32_t thread, Name *name) {
    FIND_REAL(__kmpc_critical);
    if (context.kernel)
        enter(name, false);
    else
        real(where, thread, name);
}

EXPORTED void __kmpc_critical_with_hint(Location *where, int32_t thread, Name *name,
                                        uint32_t hint) {
    FIND_REAL(__kmpc_critical_with_hint);
    if (context.kernel)
        enter(name, false);
    else
        real(where, thread, name, hint);
}

EXPORTED void __kmpc_end_critical(Location *where, int32_t thread, Name *name) {
    FIND_REAL(__kmpc_end_critical);
    if (context.kernel)
        leave(name, false);
    else
        real(where, thread, name);
}

EXPORTED void omp_init_lock(Lock *held) {
    FIND_REAL(omp_init_lock);
    (context.kernel ? unlock : real)(held);
}

EXPORTED void omp_destroy_lock(Lock *held) {
    FIND_REAL(omp_destroy_lock);
    if (!context.kernel)
        real(held);
}

EXPORTED int omp_test_lock(Lock *held) {
    FIND_REAL(omp_test_lock);
    if (!context.kernel)
        return real(held);
    const bool was_free = !atomic_exchange(held, 1);
    if (was_free)
        __tsan_acquire(held);
    return was_free;
}

EXPORTED void omp_set_lock(Lock *held) {
    FIND_REAL(omp_set_lock);
    (context.kernel ? lock : real)(held);
    if (context.kernel)
        __tsan_acquire(held);
}

EXPORTED void omp_unset_lock(Lock *held) {
    FIND_REAL(omp_unset_lock);
    if (context.kernel)
        __tsan_release(held);
    (context.kernel ? unlock : real)(held);
}
