// NVIDIA's cards, through the CUDA driver API.
#include "driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/build.h"
#include "launch_hook.h"

// Numbers from the CUDA driver API.
enum { MULTIPROCESSORS = 16, L2_BYTES = 38, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };
enum { WARP_SIZE = 10, SHARED_BYTES = 8, SHARED_BYTES_OPTED_IN = 97, SCHEDULE_SPIN = 1 };

// GCC leaves its kernels as PTX, for the driver to compile, and they cannot hold our assembly.
#if defined(__clang__)
enum { BUILT_BY_GCC = false };
#else
enum { BUILT_BY_GCC = true };
#endif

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

static const DriverFunction FUNCTIONS[] = {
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

static void *library;
static int described; // the card

static int attribute(int which) {
    int value = 0;
    driver.attribute(&value, which, described);
    return value;
}

// Such as 86, for sm_86.
static int capability(void) {
    return 10 * attribute(CAPABILITY_MAJOR) + attribute(CAPABILITY_MINOR);
}

static const char *error_name(int error) {
    const char *name = NULL;
    driver.error_name(error, &name);
    return name ? name : "unknown error";
}

bool driver_open(Device *gpu) {
    library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return unusable(gpu, "no NVIDIA driver: %s", dlerror());
    const char *missing = find_functions(library, FUNCTIONS, sizeof FUNCTIONS / sizeof *FUNCTIONS);
    if (missing)
        return unusable(gpu, "the NVIDIA driver is too old: it has no %s", missing);
    const int error = driver.init(0);
    if (error != 0 || driver.count(&gpu->count) != 0 || gpu->count == 0)
        return unusable(gpu,
                        "the NVIDIA driver finds no GPU (%s); on a cluster, ask the scheduler for "
                        "one, and check CUDA_VISIBLE_DEVICES",
                        error_name(error));
    return true;
}

// For a MIG slice, the older call gives the whole card's UUID.
static bool is_slice(const Device *gpu, const unsigned char uuid[16]) {
    int (*uuid_of_card)(unsigned char bytes[16], int card) = dlsym(library, "cuDeviceGetUuid");
    unsigned char whole[16];
    return strstr(gpu->name, " MIG ") || (uuid_of_card && uuid_of_card(whole, described) == 0 &&
                                          memcmp(whole, uuid, sizeof whole) != 0);
}

// In the form that nvidia-smi prints.
static void describe_uuid(Device *gpu) {
    unsigned char bytes[16];
    if (driver.uuid(bytes, described) != 0)
        return;
    gpu->is_slice = is_slice(gpu, bytes);
    int length = snprintf(gpu->uuid, sizeof gpu->uuid, "%s", gpu->is_slice ? "MIG" : "GPU");
    for (int b = 0; b < 16; b++) {
        const bool starts_group = b == 0 || b == 4 || b == 6 || b == 8 || b == 10;
        length += snprintf(gpu->uuid + length, sizeof gpu->uuid - length, "%s%02x",
                           starts_group ? "-" : "", bytes[b]);
    }
}

void driver_describe(Device *gpu, int card) {
    described = card;
    size_t bytes = 0;
    int version = 0;
    driver.name(gpu->name, sizeof gpu->name, card);
    driver.pci(gpu->pci, sizeof gpu->pci, card);
    describe_uuid(gpu);
    driver.total_memory(&bytes, card);
    driver.version(&version);
    gpu->memory_bytes = (double)bytes;
    gpu->units = attribute(MULTIPROCESSORS);
    gpu->cache_bytes = attribute(L2_BYTES);
    gpu->warp = attribute(WARP_SIZE);
    gpu->shared_bytes = attribute(SHARED_BYTES);
    gpu->matrix_f64 = !BUILT_BY_GCC && (capability() == 80 || capability() >= 90);
    gpu->matrix_i8 = !BUILT_BY_GCC && capability() >= 80;
    gpu->interface = "CUDA";
    snprintf(gpu->driver, sizeof gpu->driver, "%d.%d", version / 1000, version % 1000 / 10);
    snprintf(gpu->generation, sizeof gpu->generation, "sm_%d", capability());
}

// Code for sm_80 also runs on sm_86: the same major number, and a minor one that is no lower.
bool driver_has_code(const Device *gpu) {
    for (const char *at = BUILD.architectures; (at = strstr(at, "sm_")); at++) {
        const long built = strtol(at + strlen("sm_"), NULL, 10);
        if (built <= capability() && (built / 10 == capability() / 10 || BUILT_BY_GCC))
            return true;
    }
    return false;
}

bool driver_explain(Device *gpu) {
    void *context;
    const int error = driver.retain_context(&context, described);
    if (error != 0)
        return unusable(gpu,
                        "the %s cannot be started (%s); nvidia-smi shows whether another process "
                        "holds it or its memory",
                        gpu->name, error_name(error));
    if (BUILT_BY_GCC)
        return unusable(gpu, "GCC's runtime did not start the %s; it needs libgomp-plugin-nvptx",
                        gpu->name);
#if !defined(OFFBENCH_OWN_RUNTIME)
    if (dlopen("libcuda.so", RTLD_LAZY) != library)
        return unusable(gpu, "LLVM's runtime opens the driver as libcuda.so, which is missing here "
                             "or is a stub. Link that name to libcuda.so.1 in a folder on "
                             "LD_LIBRARY_PATH, or use `make bundle`");
#endif
    return unusable(gpu,
                    "OpenMP did not start the %s, though it is free and this program holds code "
                    "for it, from CUDA %s; the driver supports CUDA %s",
                    gpu->name, BUILD.cuda, gpu->driver);
}

// OpenMP's device numbers are not CUDA's ordinals, so ask the driver.
bool driver_adopt(Device *gpu, bool spin) {
    int card = 0;
    const int error = driver.current_card(&card);
    if (error != 0)
        return unusable(gpu, "the driver cannot say which card ran a kernel (%s)",
                        error_name(error));
    driver_describe(gpu, card);
    if (wrap_launches(library))
        gpu->shared_bytes = attribute(SHARED_BYTES_OPTED_IN);
    // By default LLVM's runtime sleeps while it waits for a kernel, and wakes 20 to 200 µs late.
    // GCC's leaves it to the driver, which spins.
    gpu->spins = BUILT_BY_GCC || (spin && driver.set_context_flags(card, SCHEDULE_SPIN) == 0);
    return true;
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
