#include "cupti.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "quiet_thread.h"

// CUPTI's numbers, and the beginnings of its structures, which stay the same in every release.
enum { COPY_RECORD = 1, KERNEL_RECORD = 10, DRIVER_CALLS = 1, ON_ENTRY = 0 };
enum { CU_LAUNCH = 307, CU_LAUNCH_EX = 652, CU_UPLOAD = 277, CU_DOWNLOAD = 279, CU_EXCHANGE = 281 };

typedef struct {
    uint32_t kind, unread[3];
    uint64_t start, end;
    union {
        struct {
            uint32_t unread[2], stream, correlation;
        } copy;
        struct {
            uint32_t unread[4], stream, more_unread[10], correlation;
        } kernel;
    };
} Record;

typedef struct {
    uint32_t site;
    const char *function;
    const void *arguments, *unread[5];
    uint32_t correlation;
} DriverCall;

typedef struct {
    uint32_t grid[3], block[3], shared_bytes;
} Geometry;

typedef struct {
    void *function;
    Geometry geometry;
} LaunchArguments;

typedef struct {
    const Geometry *geometry;
    void *function;
} LaunchExArguments;

enum { BUFFER_BYTES = 1 << 20, FLUSH_MICROSECONDS = 250000, SLOTS = 1 << 18 };

static struct {
    int (*subscribe)(void **subscriber, void *callback, void *data);
    int (*enable_callback)(uint32_t enable, void *subscriber, int domain, uint32_t call);
    int (*register_buffers)(void *request, void *complete);
    int (*enable)(int kind);
    int (*next_record)(uint8_t *buffer, size_t bytes, Record **record);
    int (*flush)(uint32_t flags);
    int (*timestamp)(uint64_t *time);
    int (*error_name)(int error, const char **name);
} cupti;

// A record comes long after its call, and bears only the call's number: its correlation.
static struct {
    uint32_t correlation;
    Tally *tally;
} slots[SLOTS];

static int64_t clock_offset;
static pid_t traced_process; // 0 once CUPTI must not be called
static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local Tally *charged;
static _Thread_local Launch launch;

void cupti_charge_to(Tally *tally) {
    charged = tally;
}

Launch cupti_take_launch(void) {
    const Launch taken = launch;
    launch.function = NULL;
    return taken;
}

static void note_launch(void *function, const Geometry *shape) {
    launch = (Launch){function, (int64_t)shape->grid[0] * shape->grid[1] * shape->grid[2],
                      shape->block[0] * shape->block[1] * shape->block[2], shape->shared_bytes};
}

static void on_driver_call(void *data, int domain, uint32_t id, const DriverCall *call) {
    const bool is_launch = id == CU_LAUNCH || id == CU_LAUNCH_EX;
    // Around a launch the runtime makes small copies of its own, which are not the kernel's time.
    if (call->site != ON_ENTRY || !charged || is_launch != (charged->kind == LAUNCH))
        return;
    slots[call->correlation % SLOTS].correlation = call->correlation;
    slots[call->correlation % SLOTS].tally = charged;
    const LaunchArguments *plain = call->arguments;
    const LaunchExArguments *extended = call->arguments;
    if (id == CU_LAUNCH)
        note_launch(plain->function, &plain->geometry);
    else if (id == CU_LAUNCH_EX)
        note_launch(extended->function, extended->geometry);
}

static void charge(const Record *record) {
    const bool is_kernel = record->kind == KERNEL_RECORD;
    const uint32_t correlation = is_kernel ? record->kernel.correlation : record->copy.correlation;
    Tally *tally = slots[correlation % SLOTS].tally;
    if (!tally || slots[correlation % SLOTS].correlation != correlation || !record->start ||
        record->end < record->start || !log_lock())
        return;
    tally->device_time += record->end - record->start;
    tally->device_timed++;
    log_event((Event){log_ref(tally), tally->kind, record->start + clock_offset,
                      record->end + clock_offset,
                      .stream = is_kernel ? record->kernel.stream : record->copy.stream});
    log_unlock();
}

static void on_buffer_wanted(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *bytes = BUFFER_BYTES;
    *most_records = 0;
}

static void on_buffer_filled(void *context, uint32_t stream, uint8_t *buffer, size_t bytes,
                             size_t filled) {
    for (Record *record = NULL; cupti.next_record(buffer, filled, &record) == 0;)
        if (record->kind == KERNEL_RECORD || record->kind == COPY_RECORD)
            charge(record);
    free(buffer);
}

static void flush(bool for_good) {
    if (traced_process != getpid() || log_is_locked_here())
        return;
    pthread_mutex_lock(&flushing);
    if (traced_process)
        cupti.flush(for_good);
    if (for_good)
        traced_process = 0;
    pthread_mutex_unlock(&flushing);
}

void cupti_flush(void) {
    flush(false);
}

static void flush_for_good(void) {
    flush(true);
}

// So that a program that is killed loses only its last moments.
static void *flush_now_and_then(void *nothing) {
    while (traced_process) {
        usleep(FLUSH_MICROSECONDS);
        flush(false);
    }
    return NULL;
}

static int trace(void *library) {
    cupti.subscribe = dlsym(library, "cuptiSubscribe");
    cupti.enable_callback = dlsym(library, "cuptiEnableCallback");
    cupti.register_buffers = dlsym(library, "cuptiActivityRegisterCallbacks");
    cupti.enable = dlsym(library, "cuptiActivityEnable");
    cupti.next_record = dlsym(library, "cuptiActivityGetNextRecord");
    cupti.flush = dlsym(library, "cuptiActivityFlushAll");
    cupti.timestamp = dlsym(library, "cuptiGetTimestamp");
    cupti.error_name = dlsym(library, "cuptiGetResultString");

    void *subscriber;
    int error = cupti.subscribe(&subscriber, on_driver_call, NULL);
    const uint32_t calls[] = {CU_LAUNCH, CU_LAUNCH_EX, CU_UPLOAD, CU_DOWNLOAD, CU_EXCHANGE};
    for (size_t each = 0; !error && each < sizeof calls / sizeof *calls; each++)
        cupti.enable_callback(true, subscriber, DRIVER_CALLS, calls[each]);
    error = error ? error : cupti.register_buffers(on_buffer_wanted, on_buffer_filled);
    error = error ? error : cupti.enable(KERNEL_RECORD);
    return error ? error : cupti.enable(COPY_RECORD);
}

const char *cupti_start(void) {
    static bool tried;
    static char problem[256];
    if (tried)
        return NULL;
    tried = true;
    const char *path = getenv("OFFLAB_PROFILE_CUPTI");
    void *library = path ? dlopen(path, RTLD_LAZY) : NULL;
    if (!library)
        return path ? dlerror() : "CUPTI was not found";
    const int error = trace(library);
    if (error) {
        const char *name = "an error";
        cupti.error_name(error, &name);
        snprintf(problem, sizeof problem, "%s answered %s", path, name);
        return problem;
    }
    uint64_t time = 0;
    cupti.timestamp(&time);
    clock_offset = now() - time;
    traced_process = getpid();
    atexit(flush_for_good);
    pthread_t flusher;
    start_quiet_thread(&flusher, flush_now_and_then, NULL);
    return NULL;
}
