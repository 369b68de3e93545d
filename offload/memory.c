// Device memory through the OpenMP runtime, for the offload and emulated builds alike.
// Each array is associated with its host address, as `target enter data map(alloc: ...)` would do;
// these calls are used instead because they report a shortage, where the directive aborts.
#include "base/device.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/fail.h"
#include "base/startup.h"
#include "device_address.h"
#include "workload.h"

// LLVM's runtime keeps freed allocations of up to 8 KiB for reuse. That is to hold for the same
// arrays as in any other program, whatever their guard zones add.
BEFORE_OPENMP static void pool_small_arrays(void) {
    char bytes[16];
    snprintf(bytes, sizeof bytes, "%d", 8192 + 2 * GUARD_BYTES);
    setenv("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", bytes, false);
}

void device_choose(int number) {
    omp_set_default_device(number);
}

int device_choices(void) {
    return (int)larger(omp_get_num_devices(), 1);
}

char *device_address(void *mapped_at) {
#if defined(__clang__) || __GNUC__ >= 13
    return omp_get_mapped_ptr(mapped_at, omp_get_default_device());
#else
    char *address = NULL;
    if (omp_target_is_present(mapped_at, omp_get_default_device())) {
#pragma omp target data use_device_ptr(mapped_at)
        address = mapped_at;
    }
    return address;
#endif
}

bool device_allocate(void *host, size_t bytes) {
    const int device = omp_get_default_device();
    char *memory = omp_target_alloc(GUARD_BYTES + bytes + GUARD_BYTES, device);
    return memory && omp_target_associate_ptr(host, memory + GUARD_BYTES, bytes, 0, device) == 0;
}

void device_release(void *host) {
    char *memory = device_address(host);
    if (memory) {
        omp_target_disassociate_ptr(host, omp_get_default_device());
        omp_target_free(memory - GUARD_BYTES, omp_get_default_device());
    }
}

void device_lend(void *mapped_at, void *host, size_t bytes) {
    if (omp_target_associate_ptr(host, device_address(mapped_at), bytes, 0,
                                 omp_get_default_device()))
        fail(EXIT_MACHINE, "OpenMP refused to give device memory a second host address");
}

void device_take_back(void *host) {
    omp_target_disassociate_ptr(host, omp_get_default_device());
}

void device_upload(void *mapped_at, ptrdiff_t offset, const void *from, size_t bytes) {
    if (omp_target_memcpy(device_address(mapped_at) + offset, from, bytes, 0, 0,
                          omp_get_default_device(), omp_get_initial_device()) != 0)
        fail(EXIT_MACHINE, "copying %zu bytes to the device failed", bytes);
}

void device_download(void *to, void *mapped_at, ptrdiff_t offset, size_t bytes) {
    if (omp_target_memcpy(to, device_address(mapped_at) + offset, bytes, 0, 0,
                          omp_get_initial_device(), omp_get_default_device()) != 0)
        fail(EXIT_MACHINE, "copying %zu bytes from the device failed", bytes);
}

void device_copy(void *to_mapped_at, void *from_mapped_at, size_t bytes) {
    const int device = omp_get_default_device();
    if (omp_target_memcpy(device_address(to_mapped_at), device_address(from_mapped_at), bytes, 0, 0,
                          device, device) != 0)
        fail(EXIT_MACHINE, "copying %zu bytes within the device failed", bytes);
}

void device_set_bytes(void *host, unsigned char value, size_t bytes) {
    unsigned char *memory = host;
    const int64_t vectors = (int64_t)bytes / VECTOR_BYTES;
    const int32_t pattern = (int32_t)(value * 0x01010101U);
#pragma omp target teams distribute parallel for simd thread_limit(64) num_teams(team_count(8192))
    for (int64_t v = 0; v <= vectors; v++) {
        if (v < vectors)
            ((Ints *)memory)[v] = (Ints){0} + pattern;
        else
            for (size_t i = vectors * VECTOR_BYTES; i < bytes; i++)
                memory[i] = value;
    }
}
