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
    int (*uuid)(unsigned char bytes[16], int card);
    int (*pci)(char *address, int length, int card);
    int (*current_card)(int *card);
    int (*retain_context)(void **context, int card);
    int (*total_memory)(size_t *bytes, int card);
    int (*memory_info)(size_t *free, size_t *total);
    int (*set_context_flags)(int card, unsigned flags);
    int (*pin)(void *host, size_t bytes, unsigned flags);
    int (*unpin)(void *host);
} driver;

static Device gpu = {.kind = "gpu", .name = "no GPU", .widest_team = WIDEST_TEAM};
static int card; // CUDA's ordinal of that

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
        {"cuDeviceGetUuid_v2", &driver.uuid},
        {"cuDeviceGetPCIBusId", &driver.pci},
        {"cuCtxGetDevice", &driver.current_card},
        {"cuDevicePrimaryCtxRetain", &driver.retain_context},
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
    driver.attribute(&value, which, card);
    return value;
}

static const char *error_name(int error) {
    const char *name = NULL;
    driver.error_name(error, &name);
    return name ? name : "unknown error";
}

static bool find_cards(void) {
    const int error = driver.init(0);
    if (error != 0 || driver.count(&gpu.count) != 0 || gpu.count == 0)
        return unusable("the NVIDIA driver finds no GPU (%s); on a cluster, ask the scheduler for "
                        "one, and check CUDA_VISIBLE_DEVICES",
                        error_name(error));
    return true;
}

// In the form that nvidia-smi prints.
static void describe_uuid(void) {
    unsigned char bytes[16];
    if (driver.uuid(bytes, card) != 0)
        return;
    int length = snprintf(gpu.uuid, sizeof gpu.uuid, "GPU");
    for (int b = 0; b < 16; b++) {
        const bool starts_group = b == 0 || b == 4 || b == 6 || b == 8 || b == 10;
        length += snprintf(gpu.uuid + length, sizeof gpu.uuid - length, "%s%02x",
                           starts_group ? "-" : "", bytes[b]);
    }
}

static void describe_card(int ordinal) {
    card = ordinal;
    size_t bytes = 0;
    int version = 0;
    driver.name(gpu.name, sizeof gpu.name, card);
    driver.pci(gpu.pci, sizeof gpu.pci, card);
    describe_uuid();
    driver.total_memory(&bytes, card);
    driver.version(&version);
    gpu.memory_bytes = (double)bytes;
    gpu.units = attribute(MULTIPROCESSORS);
    gpu.cache_bytes = attribute(L2_BYTES);
    snprintf(gpu.driver, sizeof gpu.driver, "%d.%d", version / 1000, version % 1000 / 10);
    snprintf(gpu.generation, sizeof gpu.generation, "sm_%d%d", attribute(CAPABILITY_MAJOR),
             attribute(CAPABILITY_MINOR));
}

// Code for sm_80 also runs on sm_86: the same major number, and a minor one that is no lower.
static bool has_code_for_card(void) {
    for (const char *at = BUILD.architectures; (at = strstr(at, "sm_")); at++) {
        const long built = strtol(at + strlen("sm_"), NULL, 10);
        if (built / 10 == attribute(CAPABILITY_MAJOR) && built % 10 <= attribute(CAPABILITY_MINOR))
            return true;
    }
    return false;
}

// OpenMP passes over a card that it has no code for or cannot start, and does not say which.
static bool explain_no_device(void) {
    for (int ordinal = 0; ordinal < gpu.count; ordinal++) {
        describe_card(ordinal);
        if (!has_code_for_card())
            continue;
        void *context;
        const int error = driver.retain_context(&context, card);
        if (error != 0)
            return unusable("the %s cannot be started (%s); nvidia-smi shows whether another "
                            "process holds it or its memory",
                            gpu.name, error_name(error));
        return unusable("OpenMP did not start the %s, though it is free and this program holds "
                        "code for it, from CUDA %s; the driver supports CUDA %s",
                        gpu.name, BUILD.cuda, gpu.driver);
    }
    describe_card(0);
    return unusable("OpenMP cannot use the %s, whose architecture is %s; this program holds "
                    "code for %s. Rebuild with GPU_ARCH=%s",
                    gpu.name, gpu.generation, BUILD.architectures, gpu.generation);
}

// OpenMP falls back to the CPU in silence, and its device numbers are not CUDA's ordinals. So run a
// kernel, ask it where it is, and ask the driver which card that was.
static bool start_card(void) {
    const int devices = omp_get_num_devices(), device = omp_get_default_device();
    if (devices == 0)
        return explain_no_device();
    if (device < 0 || device >= devices)
        return unusable("there is no GPU %d (OMP_DEFAULT_DEVICE): OpenMP can use %d of the "
                        "driver's %d",
                        device, devices, gpu.count);
    int on_host = 1;
#pragma omp target map(from : on_host)
    on_host = omp_is_initial_device();
    if (on_host)
        return unusable("OpenMP ran a test kernel on the CPU, not on a GPU");
    int ordinal = 0;
    const int error = driver.current_card(&ordinal);
    if (error != 0)
        return unusable("the driver cannot say which card ran a kernel (%s)", error_name(error));
    describe_card(ordinal);
    return true;
}

const Device *device_open(bool spin) {
    if (offload_is_disabled())
        unusable("OMP_TARGET_OFFLOAD is disabled");
    else
        gpu.own_memory = load_driver() && find_cards() && start_card();
    // By default the runtime sleeps while it waits for a kernel, and wakes 20 to 200 µs late.
    if (gpu.own_memory && spin)
        gpu.spins = driver.set_context_flags(card, SCHEDULE_SPIN) == 0;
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
