// Gives a kernel the teams and threads that it asks for. On a CPU the runtime grants far fewer,
// and a kernel in CUDA's style is then wrong. These functions stand in front of libomp's.
#include <stdarg.h>

#include "league.h"
#include "log.h"

// Odd numbers put the borders between shares of a loop at odd places, where more races show.
enum { USUAL_TEAMS = 61, USUAL_THREADS = 3, WATCHED_TEAMS = 128 };
enum { MOST_ARGUMENTS = 256, MOST_BODIES = 1 << 14 };
enum { DISTRIBUTE_IN_CHUNKS = 91, DISTRIBUTE = 92 };

// The code of a parallel region, and what it has been seen to do.
typedef struct Body {
    const void *code;
    bool shares_a_loop, knows_its_width;
} Body;

typedef struct {
    Location *where;
    void (*code)(int32_t *thread, int32_t *zero, ...);
    Context context;
    int threads;
    void *arguments[MOST_ARGUMENTS];
} Call;

int32_t __kmpc_global_thread_num(Location *);

static _Thread_local int threads_wanted;
static _Thread_local bool is_narrowed;
static _Thread_local uint32_t distributed[2]; // the bounds that this team was last given

static Body *body_of(const void *code) {
    static Body bodies[MOST_BODIES];
    static Lock adding;
    lock(&adding);
    size_t b = (uintptr_t)code / 16 % MOST_BODIES;
    while (bodies[b].code && bodies[b].code != code)
        b = (b + 1) % MOST_BODIES;
    bodies[b].code = code;
    unlock(&adding);
    return &bodies[b];
}

#define FOUR(a, i) (a)[i], (a)[(i) + 1], (a)[(i) + 2], (a)[(i) + 3]
#define SIXTEEN(a, i) FOUR(a, i), FOUR(a, (i) + 4), FOUR(a, (i) + 8), FOUR(a, (i) + 12)
#define SIXTY_FOUR(a, i) \
    SIXTEEN(a, i), SIXTEEN(a, (i) + 16), SIXTEEN(a, (i) + 32), SIXTEEN(a, (i) + 48)

// A function takes no notice of further arguments.
static void invoke(int32_t *thread, int32_t *zero, const Call *call) {
    void *const *a = call->arguments;
    call->code(thread, zero, SIXTY_FOUR(a, 0), SIXTY_FOUR(a, 64), SIXTY_FOUR(a, 128),
               SIXTY_FOUR(a, 192));
}

static void invoke_in_context(int32_t *thread, int32_t *zero, const Call *call) {
    const Context outer = context;
    const bool was_narrowed = is_narrowed;
    context = call->context;
    is_narrowed = call->threads < 0;
    invoke(thread, zero, call);
    context = outer;
    is_narrowed = was_narrowed;
}

#define GATHER(call, count, last)                       \
    do {                                                \
        if ((count) > MOST_ARGUMENTS)                   \
            give_up("arguments");                       \
        va_list list;                                   \
        va_start(list, last);                           \
        for (int a = 0; a < (count); a++)               \
            (call).arguments[a] = va_arg(list, void *); \
        va_end(list);                                   \
    } while (0)

EXPORTED void __kmpc_push_num_teams(Location *where, int32_t thread, int32_t teams,
                                    int32_t threads) {
    FIND_REAL(__kmpc_push_num_teams);
    if (!context.kernel) {
        real(where, thread, teams, threads);
        return;
    }
    context.kernel->teams = teams;
    context.kernel->threads = threads;
}

static void run_team(void *call) {
    int32_t thread = __kmpc_global_thread_num(((Call *)call)->where), zero = 0;
    distributed[0] = distributed[1] = UINT32_MAX;
    invoke(&thread, &zero, call);
}

EXPORTED void __kmpc_fork_teams(Location *where, int32_t count, void *code, ...) {
    FIND_REAL(__kmpc_fork_teams);
    Call call = {where, code, context};
    GATHER(call, count, code);
    if (context.kernel)
        run_teams(context.kernel->teams > 0 ? context.kernel->teams : USUAL_TEAMS, run_team, &call);
    else
        real(where, 1, invoke_in_context, &call);
}

EXPORTED void __kmpc_push_num_threads(Location *where, int32_t thread, int32_t threads) {
    FIND_REAL(__kmpc_push_num_threads);
    if (context.kernel)
        threads_wanted = threads;
    else
        real(where, thread, threads);
}

// A loop that asks for no thread's number gives one result at any width, and a narrow team is much
// cheaper. The width is then negative.
static int width_of(const Call *call) {
    const int limit = context.kernel->threads;
    const int asked =
        threads_wanted > 0 && (limit <= 0 || threads_wanted < limit) ? threads_wanted : limit;
    const Body *body = call->context.body;
    const bool is_combined = context.teams &&
                             (uint32_t)(uintptr_t)call->arguments[0] == distributed[0] &&
                             (uint32_t)(uintptr_t)call->arguments[1] == distributed[1];
    if (context.body)
        return 1;
    if (body->knows_its_width || !(is_combined || body->shares_a_loop))
        return asked > 0 ? asked : USUAL_THREADS;
    const bool is_watched = context.kernel->seeks_races && context.team < WATCHED_TEAMS;
    const int narrow = is_watched || context.teams <= 1 ? USUAL_THREADS : 1;
    return asked <= 0 ? narrow : asked <= narrow ? asked : -narrow;
}

static void fork_threads(void *argument) {
    static __typeof__(__kmpc_push_num_threads) *push;
    static void (*fork)(Location *, int32_t, void *, ...);
    if (!fork) {
        push = runtime_function("__kmpc_push_num_threads");
        fork = runtime_function("__kmpc_fork_call");
    }
    const Call *call = argument;
    if (call->threads)
        push(call->where, __kmpc_global_thread_num(call->where),
             call->threads < 0 ? -call->threads : call->threads);
    fork(call->where, 1, invoke_in_context, call);
}

EXPORTED void __kmpc_fork_call(Location *where, int32_t count, void *code, ...) {
    Call call = {where, code, context};
    GATHER(call, count, code);
    if (context.kernel) {
        call.context.body = body_of(code);
        call.threads = width_of(&call);
        threads_wanted = 0;
    }
    // The launching thread may be in a parallel region of the host's, where it could fork no more.
    if (context.kernel && !context.teams && !context.body)
        run_teams(1, fork_threads, &call);
    else
        fork_threads(&call);
}

static bool asks_width(void) {
    if (is_narrowed)
        log_once((Event){"unchecked", "narrow_team", site_of_clause(context.kernel, -1)});
    if (context.body && !context.body->knows_its_width)
        context.body->knows_its_width = true;
    return context.body;
}

EXPORTED int omp_get_thread_num(void) {
    FIND_REAL(omp_get_thread_num);
    return !context.kernel || asks_width() ? real() : 0;
}

EXPORTED int omp_get_num_threads(void) {
    FIND_REAL(omp_get_num_threads);
    return !context.kernel || asks_width() ? real() : 1;
}

EXPORTED int omp_get_team_num(void) {
    FIND_REAL(omp_get_team_num);
    return context.kernel ? context.team : real();
}

EXPORTED int omp_get_num_teams(void) {
    FIND_REAL(omp_get_num_teams);
    return !context.kernel ? real() : context.teams ? context.teams : 1;
}

typedef struct {
    int64_t first, last, stride;
    bool has_the_end;
} Share;

// clang counts a loop from 0 to `last`. With a chunk of 0, each team gets one stretch.
static Share teams_share(int64_t last, int64_t chunk) {
    const int64_t teams = omp_get_num_teams(), team = context.team, trips = last + 1;
    Share share = {team * chunk, (team + 1) * chunk - 1, teams * chunk};
    if (chunk > 0) {
        share.has_the_end = last / chunk % teams == team;
    } else {
        const int64_t each = trips / teams, longer = trips % teams;
        share.first = team * each + (team < longer ? team : longer);
        share.last = share.first + each - (team >= longer);
        share.stride = trips;
        share.has_the_end = share.last == last && share.first <= last;
    }
    distributed[0] = share.first;
    distributed[1] = share.last < last ? share.last : last;
    return share;
}

// NOLINTBEGIN(bugprone-macro-parentheses): they are types
#define STATIC_SCHEDULE(suffix, Index, Signed)                                                 \
    EXPORTED void __kmpc_for_static_init_##suffix(                                             \
        Location *where, int32_t thread, int32_t schedule, int32_t *has_the_end, Index *first, \
        Index *last, Signed *stride, Signed step, Signed chunk) {                              \
        FIND_REAL(__kmpc_for_static_init_##suffix);                                            \
        if (context.body && !context.body->shares_a_loop)                                      \
            context.body->shares_a_loop = true;                                                \
        if (!context.kernel || (schedule != DISTRIBUTE && schedule != DISTRIBUTE_IN_CHUNKS)) { \
            real(where, thread, schedule, has_the_end, first, last, stride, step, chunk);      \
            return;                                                                            \
        }                                                                                      \
        const Share share = teams_share(*last, schedule == DISTRIBUTE ? 0 : chunk);            \
        *has_the_end = share.has_the_end;                                                      \
        *first = share.first;                                                                  \
        *last = share.last;                                                                    \
        *stride = share.stride;                                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

STATIC_SCHEDULE(4, int32_t, int32_t)
STATIC_SCHEDULE(4u, uint32_t, int32_t)
STATIC_SCHEDULE(8, int64_t, int64_t)
STATIC_SCHEDULE(8u, uint64_t, int64_t)
