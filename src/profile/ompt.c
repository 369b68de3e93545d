// OMPT, OpenMP's interface for tools: the runtime calls these for each allocation, copy and launch
// that it really makes.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "constructs.h"
#include "cupti.h"
#include "driver.h"
#include "kernels.h"
#include "runtime.h"

typedef enum { NO_DEVICE, EMULATED, NVIDIA, OTHER_GPU } Vendor;

static Vendor vendors[MOST_DEVICES];
static bool is_counting; // the program runs under Nsight Compute
static _Thread_local int64_t operation_start, fallback_start;
static _Thread_local Tally *operation;

static Vendor vendor_of(int64_t device) {
    return device >= 0 && device < MOST_DEVICES ? vendors[device] : NO_DEVICE;
}

// The time from the construct's start until now was spent in setting the device up.
static void count_as_start_up(Header *header) {
    Construct *construct = current_construct();
    if (!construct || !construct->tally)
        return;
    const int64_t taken = now() - construct->start - construct->left_out;
    construct->left_out += taken;
    header->start_up += taken;
    header->in_calls -= taken;
}

static void on_device_start(int number, const char *architecture, void *device, void *lookup,
                            const char *documentation) {
    // Only the emulated device's memory can be read from the host.
    const Vendor vendor = strncmp(architecture, "sm_", 3) == 0         ? NVIDIA
                          : strcmp(architecture, "generic-64bit") == 0 ? EMULATED
                                                                       : OTHER_GPU;
    if (number < 0 || number >= MOST_DEVICES)
        return;
    vendors[number] = vendor;
    is_counting = getenv("OFFLAB_PROFILE_COUNTING");
    const Card card = vendor == NVIDIA ? driver_current_card(number) : (Card){0};
    const char *spin = getenv("OFFLAB_SPIN");
    if (vendor == NVIDIA && spin && strcmp(spin, "1") == 0)
        driver_spin_in_waits();
    const char *problem = vendor == OTHER_GPU ? "only NVIDIA's cards have CUPTI"
                          : vendor != NVIDIA  ? NULL
                          : is_counting       ? "Nsight Compute has the GPU's clock"
                                              : cupti_start();
    Header *header = log_lock();
    if (!header)
        return;
    const Device described = {number, log_text(architecture), log_text(card.name),
                              card.multiprocessors, card.threads_each};
    *(Device *)log_append(DEVICE, sizeof described) = described;
    if (problem)
        header->no_device_clock = log_text(problem);
    log_unlock();
}

static void on_device_load(int device, const char *file, int64_t offset, void *address,
                           size_t bytes, void *image, void *on_device, uint64_t module) {
    Header *header = log_lock();
    if (!header)
        return;
    kernels_add_image(image);
    count_as_start_up(header);
    log_unlock();
}

// The construct's own argument may only say "the default device".
static void on_target(int kind, int endpoint, int device, void *task, void *target_task,
                      void *target, const void *code) {
    if (endpoint == BEGIN && current_construct())
        current_construct()->device = device;
}

static void begin_operation(Key key) {
    Header *header = log_lock();
    operation = header ? tally_for(key) : NULL;
    if (!header)
        return;
    header->ompt = true;
    operation_start = now();
    log_enter(operation_start);
    log_unlock();
    cupti_charge_to(operation);
}

// Returns with the log's lock held, unless there is no operation.
static bool end_operation(int64_t bytes) {
    const int64_t time = now();
    cupti_charge_to(NULL);
    if (!operation || !log_lock())
        return false;
    add(&operation->all, bytes);
    operation->host_time += time - operation_start;
    log_event((Event){log_ref(operation), operation->kind, operation_start, time, this_thread()});
    log_leave(time);
    return true;
}

static void widen(Shape *all, Shape one) {
    all->fewest_teams = all->most_teams ? MIN(all->fewest_teams, one.most_teams) : one.most_teams;
    all->most_teams = MAX(all->most_teams, one.most_teams);
    all->most_threads = MAX(all->most_threads, one.most_threads);
    all->most_trips = MAX(all->most_trips, one.most_trips);
}

// The first launch may meet cold caches, and where launches differ the largest take the time.
static bool is_worth_counting(const Tally *launches, Shape asked) {
    return is_counting && launches && vendor_of(launches->device) == NVIDIA &&
           (launches->all.count < 2 || asked.most_trips > launches->shape.most_trips * 3 / 2);
}

// A counted launch is replayed many times before it returns, which is the profiler's time.
static void end_counted_launch(Construct *construct) {
    driver_count(construct->device, false);
    Header *header = log_lock();
    if (!header)
        return;
    const int64_t taken = now() - operation_start;
    operation->host_time -= taken;
    header->own += taken;
    construct->left_out += taken;
    log_unlock();
}

static void on_launch(int endpoint, void *target, void *id, unsigned teams) {
    static _Thread_local bool is_counted;
    Construct *construct = current_construct();
    if (!construct)
        return;
    if (endpoint == BEGIN) {
        begin_operation((Key){construct->site, .kind = LAUNCH, .device = construct->device});
        is_counted = is_worth_counting(operation, construct->asked);
        if (is_counted)
            driver_count(construct->device, true);
        return;
    }
    if (is_counted)
        end_counted_launch(construct);
    if (!end_operation(0))
        return;
    Shape shape = construct->asked;
    const Launch launch = cupti_take_launch();
    if (launch.function) {
        shape.most_teams = launch.teams;
        shape.most_threads = launch.threads;
        if (!operation->shape.registers || launch.threads > operation->shape.most_threads)
            driver_describe(construct->device, launch, &operation->shape);
    }
    widen(&operation->shape, shape);
    log_unlock();
}

static Key data_key(Kind kind, int device, const void *host, int64_t bytes, const void *code) {
    const Construct *construct = current_construct();
    Key key = construct ? construct_key(construct, kind, host, bytes)
                        : (Key){.site.code = code, .kind = kind};
    key.device = device;
    key.pinned = (kind == UPLOAD || kind == DOWNLOAD) && vendor_of(device) == NVIDIA &&
                 driver_is_pinned(host);
    return key;
}

// A download may still be under way. A construct without nowait waits for it before it ends, and
// NVIDIA's driver returns only when pageable memory has been written.
static void follow_bytes(Copy copy) {
    Construct *construct = current_construct();
    if (construct && !copy.tally->argument)
        return; // the runtime's own buffer
    const bool is_download = copy.tally->kind == DOWNLOAD;
    if (is_download && construct && !construct->nowait && construct->awaited_count < MOST_AWAITED) {
        construct->awaited[construct->awaited_count++] = copy;
        return;
    }
    const Vendor vendor = vendor_of(copy.tally->device);
    const bool blocks = vendor == EMULATED || (vendor == NVIDIA && !copy.tally->pinned);
    const int64_t taken = history_note_copy(copy, !is_download || blocks);
    if (construct)
        construct->left_out += taken;
}

static Held compare_with_device(int64_t device, const void *host, const void *on_device,
                                size_t bytes) {
    if (vendor_of(device) == EMULATED)
        return memcmp(host, on_device, bytes) == 0 ? INTACT : OVERWRITTEN;
    return vendor_of(device) == NVIDIA ? driver_compare(device, host, on_device, bytes)
                                       : NOT_READ_BACK;
}

// An upload that repeats either is needless or resets what a kernel has written. A kernel may write
// in some steps only, so the device's copy is read before each, until one is seen to reset it.
static Held read_back(Key key, const void *host, const void *on_device, size_t bytes) {
    Header *header = key.kind == UPLOAD ? log_lock() : NULL;
    if (!header)
        return NOT_READ_BACK;
    Held held = NOT_READ_BACK;
    Buffer last;
    if (tally_for(key)->held != OVERWRITTEN &&
        history_last_buffer(key.device, host, bytes, &last)) {
        const int64_t start = now();
        held = same_buffer(last, history_buffer(key.device, on_device))
                   ? compare_with_device(key.device, host, on_device, bytes)
                   : FREED;
        const int64_t taken = now() - start;
        header->own += taken;
        if (current_construct())
            current_construct()->left_out += taken;
    }
    log_unlock();
    return held;
}

static void on_copy(int endpoint, Kind kind, int device, void *host, void *on_device, size_t bytes,
                    const void *code) {
    static _Thread_local Held held;
    if (endpoint == BEGIN) {
        const Key key = data_key(kind, device, host, bytes, code);
        held = read_back(key, host, on_device, bytes);
        begin_operation(key);
    } else if (end_operation(bytes)) {
        const Buffer buffer = history_buffer(device, on_device);
        log_unlock();
        if (kind != EXCHANGE)
            follow_bytes((Copy){operation, host, bytes, buffer, held, !current_construct()});
    }
}

static void on_allocation(int endpoint, int device, void *host, void *on_device, size_t bytes,
                          const void *code) {
    if (endpoint == BEGIN) {
        begin_operation(data_key(ALLOCATION, device, host, bytes, code));
    } else if (end_operation(bytes)) {
        history_note_allocation(operation, host, bytes, on_device);
        log_unlock();
    }
}

static void on_release(int endpoint, int device, void *on_device) {
    const int64_t time = now();
    if (!log_lock())
        return;
    if (endpoint == BEGIN) {
        operation = history_note_release(device, on_device);
        operation_start = time;
        log_enter(time);
    } else {
        if (operation) {
            operation->release_time += time - operation_start;
            log_event((Event){log_ref(operation), RELEASE, operation_start, time, this_thread()});
        }
        log_leave(time);
    }
    log_unlock();
}

static void on_data_operation(int endpoint, void *task, void *target, void *id, int type,
                              void *source, int source_device, void *destination,
                              int destination_device, size_t bytes, const void *code) {
    switch (type % ASYNCHRONOUS) {
    case ALLOCATE:
        on_allocation(endpoint, destination_device, source, destination, bytes, code);
        break;
    case TO_DEVICE:
        on_copy(endpoint, UPLOAD, destination_device, source, destination, bytes, code);
        break;
    case FROM_DEVICE:
        on_copy(endpoint, vendor_of(destination_device) == NO_DEVICE ? DOWNLOAD : EXCHANGE,
                source_device, destination, source, bytes, code);
        break;
    case DELETE:
        on_release(endpoint, source_device, source);
        break;
    default:
        break;
    }
}

// A region that fell back is timed by the teams or the parallel region that it opens on the host.
static void on_parallel_begin(void *task, const void *frame, Tally **parallel, unsigned threads,
                              int flags, const void *code) {
    *parallel = take_fallback();
    if (*parallel)
        fallback_start = now();
}

static void on_parallel_end(Tally **parallel, void *task, int flags, const void *code) {
    Tally *tally = *parallel;
    if (!tally || !log_lock())
        return;
    const int64_t time = now();
    *parallel = NULL;
    tally->host_time += time - fallback_start;
    log_event((Event){log_ref(tally), FALLBACK, fallback_start, time, this_thread()});
    log_unlock();
}

static int initialize(void *(*lookup)(const char *), int host_device, void *data) {
    int (*set_callback)(int event, void *callback) = lookup("ompt_set_callback");
    set_callback(ON_DEVICE_START, on_device_start);
    if (!getenv("OFFLAB_PROFILE_FOLDER"))
        return true; // it was loaded only for OFFLAB_SPIN
    set_callback(ON_DEVICE_LOAD, on_device_load);
    set_callback(ON_TARGET, on_target);
    set_callback(ON_DATA_OPERATION, on_data_operation);
    set_callback(ON_LAUNCH, on_launch);
    set_callback(ON_PARALLEL_BEGIN, on_parallel_begin);
    set_callback(ON_PARALLEL_END, on_parallel_end);
    return true;
}

static void finalize(void *data) {
}

// The runtime takes one tool, and a program's own comes before this one.
__attribute__((constructor)) static void note_other_tool(void) {
    const void *first = dlsym(RTLD_DEFAULT, "ompt_start_tool");
    if (first && module_holding(first).base != module_holding(&vendors).base)
        note_loaded("other-tool");
}

EXPORTED void *ompt_start_tool(unsigned version, const char *runtime) {
    static void *tool[] = {initialize, finalize, NULL};
    return tool;
}
