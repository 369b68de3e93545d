// A task goes on the stream of one that it depends on, or else on a stream of its own. Any other
// launch follows all before it, on stream 0.
//
//   stream 0   a ------------+-- d        a and b depend on nothing, c on b, and d on a and c
//   stream 1   b --- c ------+
#include "streams.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"

enum { STREAM_NON_BLOCKING = 1, EVENT_DISABLE_TIMING = 2 }; // in the CUDA driver API
enum { STREAMS = 4, MOST_PLACES = 32 };

static struct {
    int (*create_stream)(void **stream, unsigned flags);
    int (*create_event)(void **event, unsigned flags);
    int (*record)(void *event, void *stream);
    int (*wait_for)(void *stream, void *event, unsigned flags);
} driver;

static const DriverFunction FUNCTIONS[] = {
    {"cuStreamCreate", &driver.create_stream},
    {"cuEventCreate", &driver.create_event},
    {"cuEventRecord", &driver.record},
    {"cuStreamWaitEvent", &driver.wait_for},
};

// LLVM's kmp_depend_info: one item of a task's depend clauses.
typedef struct {
    intptr_t address;
    size_t bytes;
    uint8_t kind;
} Dependence;
enum { DEPEND_IN = 1, DEPEND_ON_ALL_MEMORY = 0x80 };

typedef unsigned StreamSet; // a bit for each

// What a depend clause names, and where its last writer and its readers since then were queued.
typedef struct {
    intptr_t address;
    StreamSet writer, readers;
} Place;

static _Thread_local struct {
    void *stream[STREAMS], *event, *fork;
    bool is_queueing;
    long launches;
    // Since the streams last joined:
    StreamSet used;
    int independent_tasks, place_count;
    Place places[MOST_PLACES];
} own;

void require_driver(int error, const char *what) {
    if (error != 0) {
        fprintf(stderr, "%s failed, with the CUDA driver's error %d.\n", what, error);
        abort();
    }
}

bool streams_open(void *library) {
    return !find_functions(library, FUNCTIONS, sizeof FUNCTIONS / sizeof *FUNCTIONS);
}

// This needs the card's context, which the runtime gives a thread with its first launch.
static void create_streams(void) {
    for (int s = 0; s < STREAMS; s++)
        require_driver(driver.create_stream(&own.stream[s], STREAM_NON_BLOCKING),
                       "Making a stream");
    require_driver(driver.create_event(&own.event, EVENT_DISABLE_TIMING), "Making an event");
    require_driver(driver.create_event(&own.fork, EVENT_DISABLE_TIMING), "Making an event");
}

static void wait_for_streams(int waiting, StreamSet others) {
    for (int s = 0; s < STREAMS; s++)
        if (s != waiting && others >> s & 1) {
            require_driver(driver.record(own.event, own.stream[s]), "Marking a stream");
            require_driver(driver.wait_for(own.stream[waiting], own.event, 0), "Joining streams");
        }
}

static void join_streams(void) {
    wait_for_streams(0, own.used);
    own.used = 0;
    own.independent_tasks = own.place_count = 0;
}

static Place *place_at(intptr_t address) {
    for (int p = 0; p < own.place_count; p++)
        if (own.places[p].address == address)
            return &own.places[p];
    own.places[own.place_count] = (Place){address};
    return &own.places[own.place_count++];
}

// Any kind but `in` counts as a write, which at worst orders more than it must.
static StreamSet predecessors(const Dependence *items, int count) {
    StreamSet found = 0;
    for (int i = 0; i < count; i++) {
        const Place *place = place_at(items[i].address);
        found |= place->writer | (items[i].kind == DEPEND_IN ? 0 : place->readers);
    }
    return found;
}

static int stream_for_task(const Dependence *items, int count) {
    if (own.place_count + count > MOST_PLACES)
        join_streams();
    if (!own.used)
        require_driver(driver.record(own.fork, own.stream[0]), "Marking a stream");
    const StreamSet before = predecessors(items, count);
    const int stream = before ? __builtin_ctz(before) : own.independent_tasks++ % STREAMS;
    if (stream != 0 && !(own.used >> stream & 1))
        require_driver(driver.wait_for(own.stream[stream], own.fork, 0), "Forking a stream");
    wait_for_streams(stream, before);
    own.used |= 1U << stream;
    for (int i = 0; i < count; i++) {
        Place *place = place_at(items[i].address);
        if (items[i].kind == DEPEND_IN)
            place->readers |= 1U << stream;
        else
            *place = (Place){place->address, .writer = 1U << stream};
    }
    return stream;
}

// The depend clauses of the task that this thread is running, if it may have a stream of its own.
static _Thread_local const Dependence *task_items;
static _Thread_local int task_item_count;

void *stream_for_launch(void *stream) {
    if (!own.is_queueing)
        return stream;
    if (!own.fork)
        create_streams();
    own.launches++;
    const Dependence *items = task_items;
    task_items = NULL; // a host task may launch several kernels, and the rest follow the first
    if (items)
        return own.stream[stream_for_task(items, task_item_count)];
    join_streams();
    return own.stream[0];
}

void streams_begin(void) {
    own.is_queueing = true;
    own.launches = 0;
}

void streams_end(void) {
    join_streams();
    own.is_queueing = false;
}

void *main_stream(void) {
    return own.stream[0];
}

long queued_launches(void) {
    return own.launches;
}

// clang turns `depend` and `taskwait` into calls of these two, which pass them on to the runtime.
// Outside a parallel region that runs a task at once, so its kernel is launched within the call.
int __kmpc_omp_task_with_deps(void *source, int thread, void *task, int count, Dependence *items,
                              int unused_count, Dependence *unused);
int __kmpc_omp_taskwait(void *source, int thread);

static __typeof__(__kmpc_omp_task_with_deps) *runtime_task;
static __typeof__(__kmpc_omp_taskwait) *runtime_taskwait;

__attribute__((constructor)) static void find_the_runtime(void) {
    runtime_task = dlsym(RTLD_NEXT, "__kmpc_omp_task_with_deps");
    runtime_taskwait = dlsym(RTLD_NEXT, "__kmpc_omp_taskwait");
}

// The runtime changes the items as it reads them, so they are copied first.
int __kmpc_omp_task_with_deps(void *source, int thread, void *task, int count, Dependence *items,
                              int unused_count, Dependence *unused) {
    Dependence copies[MOST_PLACES];
    bool is_plain = own.is_queueing && count <= MOST_PLACES;
    for (int i = 0; is_plain && i < count; i++) {
        copies[i] = items[i];
        is_plain = !(items[i].kind & DEPEND_ON_ALL_MEMORY);
    }
    task_items = is_plain ? copies : NULL;
    task_item_count = count;
    const int status = runtime_task(source, thread, task, count, items, unused_count, unused);
    task_items = NULL;
    return status;
}

int __kmpc_omp_taskwait(void *source, int thread) {
    const int status = runtime_taskwait(source, thread);
    if (own.is_queueing)
        join_streams();
    return status;
}
