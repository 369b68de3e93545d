// Reductions and critical sections in a kernel. OpenMP lets them exclude only the threads of one
// team, but for the reduction of `teams` itself. So ThreadSanitizer is told of no other order.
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

#define REDUCE(function) \
    EXPORTED int32_t function(Location *where, int32_t thread, int32_t count, size_t bytes, void *list, void *combine, Name *name) { \
        FIND_REAL(function); \
        if (!context.kernel) \
            return real(where, thread, count, bytes, list, combine, name); \
        enter(name, !context.body); \
        return COMBINE_HERE; \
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

EXPORTED void __kmpc_critical_with_hint(Location *where, int32_t thread, Name *name, uint32_t hint) {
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
