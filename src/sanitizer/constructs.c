// The runtime's side: the calls that clang makes for target constructs, and OMPT's callbacks.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "heap.h"
#include "log.h"
#include "mappings.h"
#include "races.h"
#include "tasks.h"

enum { ON_SYNCHRONISATION = 23, TASKWAIT = 5, TASKGROUP = 6, REDUCTION = 7 };

int omp_get_default_device(void), omp_get_num_devices(void);

_Thread_local Construct *construct;

// One construct runs at a time, whichever threads call them.
static pthread_mutex_t running = PTHREAD_MUTEX_INITIALIZER;

static const char *end_of_stack(void) {
    static _Thread_local char *end;
    pthread_attr_t attributes;
    if (!end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        size_t bytes;
        pthread_attr_getstack(&attributes, (void **)&end, &bytes);
        end += bytes;
        pthread_attr_destroy(&attributes);
    }
    return end;
}

// Before the runtime sees them, since one that runs into the next array makes it abort. Only the
// debug information has the size of an array that is not on the heap, so offlab gets their extents.
static void check_sections(const Construct *of, void **bases) {
    static int64_t longest[UINT16_MAX];
    const Maps *maps = &of->maps;
    for (int c = 0; c < maps->count && maps->names; c++) {
        if (maps->types[c] & (BY_VALUE | STRIDED) || !strchr(maps->names[c], '['))
            continue;
        const SiteId clause = site_of_clause(of, c);
        const int64_t offset = (char *)maps->begins[c] - (char *)bases[c];
        if (allocation_holding(maps->begins[c]).begin) {
            fits_its_array(maps->begins[c], maps->sizes[c], clause);
        } else if (offset + maps->sizes[c] > longest[clause] && !(maps->types[c] & MEMBER_OF)) {
            longest[clause] = offset + maps->sizes[c];
            log_event((Event){"extent", NULL, clause, 0, clause, {maps->sizes[c], offset}});
        }
    }
}

static void begin(Construct *called, int64_t device, void **bases) {
    static uint64_t count;
    called->device = device < 0 ? omp_get_default_device() : (int)device;
    pthread_mutex_lock(&running);
    called->number = ++count;
    if (called->device < omp_get_num_devices() && called->device < MOST_DEVICES)
        find_variables(called->device);
    check_sections(called, bases);
    construct = called;
}

static void end(void) {
    settle_new_blocks();
    construct = NULL;
    pthread_mutex_unlock(&running);
}

EXPORTED int __tgt_target_kernel(Location *where, int64_t device, int32_t teams, int32_t threads,
                                 void *region, KernelArguments *given) {
    FIND_REAL(__tgt_target_kernel);
    given->flags &= ~(uint64_t)NOWAIT_FLAG;
    if (!is_checking)
        return real(where, device, teams, threads, region, given);
    Construct kernel = {
        KERNEL,
        where->source,
        {given->count, given->begins, given->sizes, given->types, given->names, given->mappers},
        .trips = given->trips,
        .threads = threads,
        .stack = {__builtin_frame_address(0), end_of_stack()}};
    begin(&kernel, device, given->bases);
    const int declined = real(where, device, teams, threads, region, given);
    if (declined || !kernel.has_hooks)
        log_once(
            (Event){"unchecked", declined ? "on_host" : "no_hooks", site_of_clause(&kernel, -1)});
    end();
    return declined;
}

// The task of a construct with `nowait` is already running, so its form needs no call of its own.
#define DATA_CONSTRUCT(name, kind)                                                             \
    EXPORTED void __tgt_target_data_##name##_mapper(                                           \
        Location *where, int64_t device, int32_t count, void **bases, void **begins,           \
        int64_t *sizes, int64_t *types, const char **names, void **mappers) {                  \
        FIND_REAL(__tgt_target_data_##name##_mapper);                                          \
        Construct data = {kind, where->source, {count, begins, sizes, types, names, mappers}}; \
        if (is_checking)                                                                       \
            begin(&data, device, bases);                                                       \
        real(where, device, count, bases, begins, sizes, types, names, mappers);               \
        if (is_checking)                                                                       \
            end();                                                                             \
    }                                                                                          \
    EXPORTED __typeof__(__tgt_target_data_##name##_mapper)                                     \
        __tgt_target_data_##name##_nowait_mapper                                               \
        __attribute__((alias("__tgt_target_data_" #name "_mapper")));

DATA_CONSTRUCT(begin, DATA_BEGIN)
DATA_CONSTRUCT(end, DATA_END)
DATA_CONSTRUCT(update, UPDATE)

EXPORTED void __tgt_register_lib(DeviceCode *module) {
    FIND_REAL(__tgt_register_lib);
    real(module);
    if (is_checking)
        add_variables(module);
}

static void on_launch(int endpoint, void *target, void *operation, unsigned teams) {
    if (!construct)
        return;
    if (endpoint == BEGIN) {
        settle_new_blocks();
        construct->seeks_races = is_worth_watching(construct);
        context.kernel = construct;
    } else {
        context.kernel = NULL;
    }
}

static void on_data_operation(int endpoint, void *task, void *target, void *id, int operation,
                              void *from, int from_device, void *to, int to_device, size_t bytes,
                              const void *code) {
    operation %= ASYNCHRONOUS;
    if (operation == ALLOCATE)
        device_wants = endpoint == BEGIN ? bytes : 0;
    if (operation == ALLOCATE && endpoint == END && bytes)
        on_allocated(from, to, to_device, code);
    else if (operation == DELETE && endpoint == BEGIN)
        on_released(from);
    else if ((operation == TO_DEVICE || operation == FROM_DEVICE) && endpoint == BEGIN)
        on_copy(from, to, bytes, code);
}

// The runtime takes one tool, and one callback for each event. Archer needs this one too.
typedef void Synchronisation(int kind, int endpoint, void *region, void *task, const void *code);
static Synchronisation *archers;
static Lookup *runtimes_lookup;

static void on_synchronisation(int kind, int endpoint, void *region, void *task, const void *code) {
    if (kind == TASKGROUP)
        (endpoint == BEGIN ? begin_taskgroup : end_taskgroup)();
    else if (kind != REDUCTION && endpoint == BEGIN)
        await_tasks(kind != TASKWAIT);
    if (archers)
        archers(kind, endpoint, region, task, code);
}

static int set_callback(int event, void *callback) {
    if (event == ON_SYNCHRONISATION && callback != on_synchronisation) {
        archers = callback;
        callback = on_synchronisation;
    }
    return ((__typeof__(set_callback) *)runtimes_lookup("ompt_set_callback"))(event, callback);
}

static void *lookup_for_archer(const char *name) {
    return strcmp(name, "ompt_set_callback") == 0 ? (void *)set_callback : runtimes_lookup(name);
}

static int initialize(Lookup *lookup, int host_device, void *data) {
    runtimes_lookup = lookup;
    set_callback(ON_SYNCHRONISATION, on_synchronisation);
    start_archer(lookup_for_archer, host_device);
    set_callback(ON_DATA_OPERATION, on_data_operation);
    set_callback(ON_LAUNCH, on_launch);
    return true;
}

static void finalize(void *data) {
}

EXPORTED void *ompt_start_tool(unsigned version, const char *runtime) {
    static void *tool[] = {initialize, finalize, NULL};
    return getenv("OFFLAB_CHECK_FOLDER") ? tool : NULL;
}
