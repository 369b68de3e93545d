#include "driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// Numbers from the CUDA driver API.
enum { MULTIPROCESSORS = 16, THREADS_A_MULTIPROCESSOR = 39 };
enum { THREAD_LIMIT = 0, STATIC_SHARED_BYTES = 1, LOCAL_BYTES = 3, REGISTERS = 4 };
enum { MEMORY_TYPE = 2, SCHEDULE_SPIN = 1 };

static struct {
    int (*current_card)(int *card);
    int (*name)(char *name, int length, int card);
    int (*card_attribute)(int *value, int attribute, int card);
    int (*function_attribute)(int *value, int attribute, void *function);
    int (*resident_teams)(int *teams, void *function, int threads, size_t shared_bytes);
    int (*pointer_attributes)(unsigned count, int *attributes, void **values, const void *pointer);
    int (*download)(void *host, const void *on_device, size_t bytes);
    int (*current_context)(void **context);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*set_context_flags)(int card, unsigned flags);
    int (*start_counting)(void);
    int (*stop_counting)(void);
} driver;

// The runtime launches `nowait` kernels from threads that have no context of their own.
static void *contexts[MOST_DEVICES];

// The runtime has opened it already, or there would be no NVIDIA device.
static void find_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    driver.current_card = dlsym(library, "cuCtxGetDevice");
    driver.name = dlsym(library, "cuDeviceGetName");
    driver.card_attribute = dlsym(library, "cuDeviceGetAttribute");
    driver.function_attribute = dlsym(library, "cuFuncGetAttribute");
    driver.resident_teams = dlsym(library, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
    driver.pointer_attributes = dlsym(library, "cuPointerGetAttributes");
    driver.download = dlsym(library, "cuMemcpyDtoH_v2");
    driver.current_context = dlsym(library, "cuCtxGetCurrent");
    driver.push_context = dlsym(library, "cuCtxPushCurrent_v2");
    driver.pop_context = dlsym(library, "cuCtxPopCurrent_v2");
    driver.set_context_flags = dlsym(library, "cuDevicePrimaryCtxSetFlags_v2");
    driver.start_counting = dlsym(library, "cuProfilerStart");
    driver.stop_counting = dlsym(library, "cuProfilerStop");
}

static bool enter_context(int64_t device) {
    return contexts[device] && driver.push_context(contexts[device]) == 0;
}

static void leave_context(bool entered) {
    if (entered)
        driver.pop_context(&(void *){NULL});
}

Card driver_current_card(int device) {
    find_driver();
    driver.current_context(&contexts[device]);
    Card card = {0};
    int ordinal = 0;
    driver.current_card(&ordinal);
    driver.name(card.name, sizeof card.name, ordinal);
    driver.card_attribute(&card.multiprocessors, MULTIPROCESSORS, ordinal);
    driver.card_attribute(&card.threads_each, THREADS_A_MULTIPROCESSOR, ordinal);
    return card;
}

void driver_spin_in_waits(void) {
    int ordinal = 0;
    driver.current_card(&ordinal);
    driver.set_context_flags(ordinal, SCHEDULE_SPIN);
}

static int attribute_of(void *function, int attribute) {
    int value = 0;
    driver.function_attribute(&value, attribute, function);
    return value;
}

void driver_describe(int64_t device, Launch launch, Shape *shape) {
    const bool entered = enter_context(device);
    shape->registers = attribute_of(launch.function, REGISTERS);
    shape->local_bytes = attribute_of(launch.function, LOCAL_BYTES);
    shape->thread_limit = attribute_of(launch.function, THREAD_LIMIT);
    shape->shared_bytes =
        attribute_of(launch.function, STATIC_SHARED_BYTES) + launch.dynamic_shared_bytes;
    int resident = 0;
    driver.resident_teams(&resident, launch.function, launch.threads, launch.dynamic_shared_bytes);
    shape->resident_teams = resident;
    leave_context(entered);
}

// One launch at a time, or one thread could stop the counting that another has just started.
void driver_count(int64_t device, bool on) {
    static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
    if (on)
        pthread_mutex_lock(&counting);
    const bool entered = enter_context(device);
    (on ? driver.start_counting : driver.stop_counting)();
    leave_context(entered);
    if (!on)
        pthread_mutex_unlock(&counting);
}

// Memory that the driver does not know has no type.
bool driver_is_pinned(const void *host) {
    unsigned type = 0;
    driver.pointer_attributes(1, (int[]){MEMORY_TYPE}, (void *[]){&type}, host);
    return type != 0;
}

Held driver_compare(int64_t device, const char *host, const char *on_device, size_t bytes) {
    enum { PIECE = 1 << 20 };
    char *piece = malloc(PIECE);
    const bool entered = enter_context(device);
    Held held = INTACT;
    for (size_t done = 0; done < bytes && held == INTACT; done += PIECE) {
        const size_t size = bytes - done < PIECE ? bytes - done : PIECE;
        if (!piece || driver.download(piece, on_device + done, size) != 0)
            held = NOT_READ_BACK;
        else if (memcmp(piece, host + done, size) != 0)
            held = OVERWRITTEN;
    }
    leave_context(entered);
    free(piece);
    return held;
}
