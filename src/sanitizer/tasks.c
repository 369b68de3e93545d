// A task that has `nowait` on a target construct, or a `depend` clause, is run as soon as it is
// created. So every run takes one order, and the clauses alone say which tasks could overlap.
#include "tasks.h"

#include <stdlib.h>
#include <string.h>

#include "footprints.h"
#include "log.h"

enum { IN = 1, MUTEX_SET = 4, INOUT_SET = 8, ALL_MEMORY = 0x80 };

typedef struct RuntimeTask {
    void *shared;
    int32_t (*routine)(int32_t thread, struct RuntimeTask *);
} RuntimeTask;

int omp_get_level(void);
RuntimeTask *__kmpc_omp_task_alloc(Location *, int32_t, int32_t, size_t, size_t, void *);
void __kmpc_omp_task_begin_if0(Location *, int32_t, RuntimeTask *);
void __kmpc_omp_task_complete_if0(Location *, int32_t, RuntimeTask *);

static _Thread_local RuntimeTask *newest_target, *in_hand;
static _Thread_local char this_thread;
static _Thread_local int open_groups;
static bool has_detached_tasks;

static bool are_ordered(Dependence a, Dependence b) {
    if ((a.kind | b.kind) & ALL_MEMORY)
        return true;
    return a.address == b.address && !(a.kind == b.kind && (a.kind == IN || a.kind == INOUT_SET));
}

typedef struct {
    Dependence *at;
    int count;
} Dependences;

static bool must_follow(Dependences later, const Task *task) {
    for (int l = 0; l < later.count; l++)
        for (int d = 0; d < task->dependence_count; d++)
            if (are_ordered(later.at[l], task->dependences[d]))
                return true;
    return false;
}

static void include(Dependences *all, const Dependence *more, int count) {
    all->at = reallocarray(all->at, all->count + count + 1, sizeof *more); // NOLINT(*realloc*)
    if (!all->at)
        give_up("memory");
    for (const Dependence *each = more; each < more + count; each++) {
        int known = 0;
        while (known < all->count &&
               (all->at[known].address != each->address || all->at[known].kind != each->kind))
            known++;
        if (known == all->count)
            all->at[all->count++] = *each;
    }
}

// Counts, for each task from `newest` back, whether these clauses wait for it, even through others.
static void count_predecessors(Task *newest, const Dependence *clauses, int count, int step) {
    Dependences later = {0};
    include(&later, clauses, count);
    for (Task *task = newest; task && later.count; task = task->older)
        if (task->creator == &this_thread && must_follow(later, task)) {
            task->precedes += step;
            include(&later, task->dependences, task->dependence_count);
        }
    free(later.at);
}

static void await_where(bool (*is_awaited)(const Task *)) {
    for (Task **link = &pending_tasks, *task; (task = *link);) {
        if (task->creator != &this_thread || task->is_running || !is_awaited(task)) {
            link = &task->older;
            continue;
        }
        *link = task->older;
        drop_footprints(task);
        free(task->dependences);
        free(task);
    }
}

static bool is_any(const Task *task) {
    return true;
}

static bool is_in_this_region(const Task *task) {
    return task->level >= omp_get_level();
}

static bool is_predecessor(const Task *task) {
    return task->precedes;
}

void await_tasks(bool is_barrier) {
    if (!pending_tasks || context.kernel)
        return;
    lock_tasks();
    await_where(is_barrier ? is_in_this_region : is_any);
    unlock_tasks();
}

void begin_taskgroup(void) {
    open_groups++;
}

void end_taskgroup(void) {
    lock_tasks();
    for (Task *task = pending_tasks; task && !context.kernel; task = task->older)
        if (task->creator == &this_thread && task->group >= open_groups && !task->precedes++)
            count_predecessors(task->older, task->dependences, task->dependence_count, 1);
    await_where(is_predecessor);
    unlock_tasks();
    open_groups--;
}

static Task *begin_task(Location *where, bool is_target, const Dependence *clauses, int count) {
    Dependences own = {0};
    include(&own, clauses, count);
    Task *task = malloc(sizeof *task);
    if (!task)
        give_up("memory");
    lock_tasks();
    *task = (Task){where->source,
                   &this_thread,
                   omp_get_level(),
                   open_groups,
                   __builtin_frame_address(0),
                   own.count,
                   own.at,
                   is_target,
                   .is_running = true,
                   .older = pending_tasks};
    count_predecessors(task->older, own.at, own.count, 1);
    pending_tasks = task;
    unlock_tasks();
    return task;
}

static void end_task(Task *task) {
    lock_tasks();
    drop_covered_footprints(task);
    count_predecessors(task->older, task->dependences, task->dependence_count, -1);
    task->is_running = false;
    unlock_tasks();
}

static int32_t run_now(Location *where, int32_t thread, RuntimeTask *given,
                       const Dependence *clauses, int count) {
    Task *outer = context.task;
    RuntimeTask *outer_given = in_hand;
    Task *task = context.task = begin_task(where, given == newest_target, clauses, count);
    in_hand = given;
    newest_target = NULL;
    __kmpc_omp_task_begin_if0(where, thread, given);
    given->routine(thread, given);
    __kmpc_omp_task_complete_if0(where, thread, given);
    end_task(task);
    context.task = outer;
    in_hand = outer_given;
    return 0;
}

static bool takes_tasks(void) {
    return is_checking && !context.kernel && !has_detached_tasks;
}

// As an ordinary task, so that it needs none of the runtime's helper threads.
EXPORTED RuntimeTask *__kmpc_omp_target_task_alloc(Location *where, int32_t thread, int32_t flags,
                                                   size_t bytes, size_t shared_bytes, void *routine,
                                                   int64_t device) {
    return newest_target =
               __kmpc_omp_task_alloc(where, thread, flags, bytes, shared_bytes, routine);
}

EXPORTED int32_t __kmpc_omp_task(Location *where, int32_t thread, RuntimeTask *task) {
    FIND_REAL(__kmpc_omp_task);
    if (task == in_hand) // an untied task hands in each of its parts
        return task->routine(thread, task);
    if (task == newest_target && takes_tasks())
        return run_now(where, thread, task, NULL, 0);
    return real(where, thread, task);
}

EXPORTED int32_t __kmpc_omp_task_with_deps(Location *where, int32_t thread, RuntimeTask *task,
                                           int32_t count, Dependence *clauses, int32_t other_count,
                                           Dependence *others) {
    FIND_REAL(__kmpc_omp_task_with_deps);
    if (takes_tasks())
        return run_now(where, thread, task, clauses, count);
    return real(where, thread, task, count, clauses, other_count, others);
}

// For `taskwait depend`, and for a construct that has `depend` but not `nowait`.
EXPORTED void __kmpc_omp_taskwait_deps_51(Location *where, int32_t thread, int32_t count,
                                          Dependence *clauses, int32_t other_count,
                                          Dependence *others, int32_t nowait) {
    FIND_REAL(__kmpc_omp_taskwait_deps_51);
    newest_target = NULL;
    if (pending_tasks && !context.kernel) {
        lock_tasks();
        count_predecessors(pending_tasks, clauses, count, 1);
        await_where(is_predecessor);
        unlock_tasks();
    }
    real(where, thread, count, clauses, other_count, others, nowait);
}

// Such a task ends when the program says so, which may be after it has created the next.
EXPORTED void *__kmpc_task_allow_completion_event(Location *where, int32_t thread,
                                                  RuntimeTask *task) {
    FIND_REAL(__kmpc_task_allow_completion_event);
    if (takes_tasks()) {
        log_event((Event){"unchecked", "detached_task"});
        await_tasks(false);
        has_detached_tasks = true;
    }
    return real(where, thread, task);
}
