// A GPU of any vendor. Kernels and copies go through OpenMP, and the rest through driver.h.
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
#include "driver.h"
#include "workload.h"

static Device the_gpu = {.kind = "gpu", .name = "no GPU", .widest_team = WIDEST_TEAM};

// The host's threads spin for 200 ms after a parallel loop, which slows the launches that follow.
BEFORE_OPENMP static void let_idle_threads_sleep(void) {
    setenv("KMP_BLOCKTIME", "8", false);
}

bool unusable(Device *gpu, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(gpu->problem, sizeof gpu->problem, format, arguments);
    va_end(arguments);
    return false;
}

const char *find_functions(void *library, const DriverFunction *functions, size_t count) {
    for (size_t f = 0; f < count; f++) {
        void *address = dlsym(library, functions[f].name);
        if (!address)
            return functions[f].name;
        memcpy(functions[f].slot, (const void *)&address, sizeof address);
    }
    return NULL;
}

// OpenMP passes over a card that it has no code for or cannot start, and does not say which.
static bool explain_no_device(Device *gpu) {
    for (int card = 0; card < gpu->count; card++) {
        driver_describe(gpu, card);
        if (driver_has_code(gpu))
            return driver_explain(gpu);
    }
    driver_describe(gpu, 0);
    return unusable(gpu,
                    "OpenMP cannot use the %s, whose architecture is %s; this program holds "
                    "code for %s. Rebuild with GPU_ARCH=%s",
                    gpu->name, gpu->generation, BUILD.architectures, gpu->generation);
}

// OpenMP falls back to the CPU in silence. So run a kernel, and ask it where it is.
static bool start_card(Device *gpu) {
    const int devices = omp_get_num_devices(), device = omp_get_default_device();
    if (devices == 0)
        return explain_no_device(gpu);
    if (device < 0 || device >= devices)
        return unusable(gpu,
                        "there is no GPU %d (--device or OMP_DEFAULT_DEVICE): OpenMP can use %d of "
                        "the driver's %d",
                        device, devices, gpu->count);
    int on_host = 1;
#pragma omp target map(from : on_host)
    on_host = omp_is_initial_device();
    return !on_host || unusable(gpu, "OpenMP ran a test kernel on the CPU, not on a GPU");
}

// By UUID and address, since a scheduler may number each task's cards from 0.
uint64_t device_choices_digest(void) {
    Device seen = {0};
    uint64_t digest = 0;
    const int cards = driver_open(&seen) ? seen.count : 0;
    for (int card = 0; card < cards; card++) {
        char identity[sizeof seen.uuid + sizeof seen.pci];
        driver_describe(&seen, card);
        snprintf(identity, sizeof identity, "%s%s", seen.uuid, seen.pci);
        for (const char *letter = identity; *letter; letter++)
            digest = scramble(digest + (unsigned char)*letter);
    }
    return digest;
}

const Device *device_open(bool spin) {
    Device *gpu = &the_gpu;
    if (offload_is_disabled())
        unusable(gpu, "OMP_TARGET_OFFLOAD is disabled");
    else if (!gpu->own_memory)
        gpu->own_memory = driver_open(gpu) && start_card(gpu) && driver_adopt(gpu, spin);
    return gpu;
}

const Device *device_get(void) {
    return &the_gpu;
}

// Without a usable card only loopgpu and taskgpu go on, and then a team is one CPU thread.
int device_block(int asked) {
    return the_gpu.own_memory ? asked : 1;
}

int team_count(int64_t pieces) {
#if defined(__clang__)
    const int64_t most = INT_MAX / WIDEST_TEAM;
#else // GCC starts only the teams that fit on the card at once, and restarts them for the rest.
    const int64_t most = 8 * the_gpu.units;
#endif
    return (int)larger(1, smaller(pieces, the_gpu.own_memory ? most : host_threads()));
}
