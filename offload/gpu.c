// An NVIDIA GPU. Kernels and copies go through OpenMP; the driver library is opened at run time
// only for what OpenMP cannot say or do: the card's facts, why it is unusable, pinning, spinning.
#include "base/device.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/build.h"
#include "base/cpu.h"
#include "base/startup.h"
#include "workload.h"

// Numbers from the CUDA driver API.
enum { MULTIPROCESSORS = 16, L2_BYTES = 38, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };
enum { SCHEDULE_SPIN = 1 };

static struct {
    int (*init)(unsigned flags);
    int (*error_name)(int error, const char **name);
    int (*version)(int *version);
    int (*count)(int *count);
    int (*name)(char *name, int length, int card);
    int (*attribute)(int *value, int attribute, int card);
    int (*total_memory)(size_t *bytes, int card);
    int (*memory_info)(size_t *free, size_t *total);
    int (*set_context_flags)(int card, unsigned flags);
    int (*pin)(void *host, size_t bytes, unsigned flags);
    int (*unpin)(void *host);
} driver;

static Device gpu = {.kind = "gpu", .name = "no GPU", .widest_team = WIDEST_TEAM};

// The host's threads spin for 200 ms after a parallel loop, which slows the launches that follow.
BEFORE_OPENMP static void let_idle_threads_sleep(void) {
    setenv("KMP_BLOCKTIME", "8", false);
}

__attribute__((format(printf, 1, 2))) static bool unusable(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(gpu.problem, sizeof gpu.problem, format, arguments);
    va_end(arguments);
    return false;
}

static bool load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return unusable("no NVIDIA driver: %s", dlerror());
    const struct {
        const char *name;
        void *slot;
    } functions[] = {
        {"cuInit", &driver.init},
        {"cuGetErrorName", &driver.error_name},
        {"cuDriverGetVersion", &driver.version},
        {"cuDeviceGetCount", &driver.count},
        {"cuDeviceGetName", &driver.name},
        {"cuDeviceGetAttribute", &driver.attribute},
        {"cuDeviceTotalMem_v2", &driver.total_memory},
        {"cuMemGetInfo_v2", &driver.memory_info},
        {"cuDevicePrimaryCtxSetFlags_v2", &driver.set_context_flags},
        {"cuMemHostRegister_v2", &driver.pin},
        {"cuMemHostUnregister", &driver.unpin},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address)
            return unusable("the NVIDIA driver is too old: it has no %s", functions[i].name);
        memcpy(functions[i].slot, (const void *)&address, sizeof address);
    }
    return true;
}

static int attribute(int which) {
    int value = 0;
    driver.attribute(&value, which, omp_get_default_device());
    return value;
}

static bool find_card(void) {
    const int error = driver.init(0);
    if (error != 0) {
        const char *name = NULL;
        driver.error_name(error, &name);
        return unusable("the NVIDIA driver finds no GPU (%s); on a cluster, ask the scheduler for "
                        "one, and check CUDA_VISIBLE_DEVICES",
                        name ? name : "unknown error");
    }
    const int card = omp_get_default_device();
    driver.count(&gpu.count);
    if (card < 0 || card >= gpu.count)
        return unusable("there is no GPU %d: the driver finds %d", card, gpu.count);
    size_t bytes = 0;
    int version = 0;
    driver.name(gpu.name, sizeof gpu.name, card);
    driver.total_memory(&bytes, card);
    driver.version(&version);
    gpu.memory_bytes = (double)bytes;
    gpu.units = attribute(MULTIPROCESSORS);
    gpu.cache_bytes = attribute(L2_BYTES);
    snprintf(gpu.driver, sizeof gpu.driver, "%d.%d", version / 1000, version % 1000 / 10);
    snprintf(gpu.generation, sizeof gpu.generation, "sm_%d%d", attribute(CAPABILITY_MAJOR),
             attribute(CAPABILITY_MINOR));
    return true;
}

// OpenMP falls back to the CPU in silence, so ask a kernel where it runs.
static bool start_card(void) {
    if (omp_get_num_devices() == 0)
        return unusable("OpenMP cannot use the %s, whose architecture is %s; this program holds "
                        "code for %s. Rebuild with GPU_ARCH=%s",
                        gpu.name, gpu.generation, BUILD.architectures, gpu.generation);
    int on_host = 1;
#pragma omp target map(from : on_host)
    on_host = omp_is_initial_device();
    return !on_host || unusable("OpenMP ran a test kernel on the CPU, not on the %s", gpu.name);
}

const Device *device_open(bool spin) {
    if (offload_is_disabled())
        unusable("OMP_TARGET_OFFLOAD is disabled");
    else
        gpu.own_memory = load_driver() && find_card() && start_card();
    // By default the runtime sleeps while it waits for a kernel, and wakes 20 to 200 µs late.
    if (gpu.own_memory && spin)
        gpu.spins = driver.set_context_flags(omp_get_default_device(), SCHEDULE_SPIN) == 0;
    return &gpu;
}

const Device *device_get(void) {
    return &gpu;
}

// Without a usable card only loopgpu and taskgpu go on, and then a team is one CPU thread.
int device_block(int asked) {
    return gpu.own_memory ? asked : 1;
}

int team_count(int64_t pieces) {
    return (int)larger(1, smaller(pieces, gpu.own_memory ? INT_MAX / WIDEST_TEAM : host_threads()));
}

double device_free_bytes(void) {
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    driver.memory_info(&free_bytes, &total_bytes);
    return (double)free_bytes;
}

bool device_pin(void *host, size_t bytes) {
    return driver.pin(host, bytes, 0) == 0;
}

void device_unpin(void *host) {
    driver.unpin(host);
}
