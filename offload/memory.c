// Device memory through the OpenMP runtime, for the offload and emulated builds alike.
// Each array is associated with its host address, as `target enter data map(alloc: ...)` would do;
// these calls are used instead because they report a shortage, where the directive aborts.
#include "base/device.h"

#include "base/fail.h"
#include "workload.h"

bool device_allocate(void *host, size_t bytes) {
    const int device = omp_get_default_device();
    void *memory = omp_target_alloc(bytes, device);
    return memory && omp_target_associate_ptr(host, memory, bytes, 0, device) == 0;
}

void device_release(void *host) {
    const int device = omp_get_default_device();
    void *memory = omp_get_mapped_ptr(host, device);
    if (memory) {
        omp_target_disassociate_ptr(host, device);
        omp_target_free(memory, device);
    }
}

void device_upload(void *host, size_t bytes) {
    const int device = omp_get_default_device();
    if (omp_target_memcpy(omp_get_mapped_ptr(host, device), host, bytes, 0, 0, device,
                          omp_get_initial_device()) != 0)
        fail(EXIT_MACHINE, "copying %zu bytes to the device failed", bytes);
}

void device_download(void *host, void *mapped_at, size_t bytes) {
    const int device = omp_get_default_device();
    if (omp_target_memcpy(host, omp_get_mapped_ptr(mapped_at, device), bytes, 0, 0,
                          omp_get_initial_device(), device) != 0)
        fail(EXIT_MACHINE, "copying %zu bytes from the device failed", bytes);
}

void device_set_bytes(void *host, unsigned char value, size_t bytes) {
    unsigned char *memory = host;
    const int64_t vectors = (int64_t)bytes / VECTOR_BYTES;
    const int32_t pattern = (int32_t)(value * 0x01010101U);
#pragma omp target teams distribute parallel for thread_limit(64) num_teams(team_count(8192))
    for (int64_t v = 0; v <= vectors; v++) {
        if (v < vectors)
            ((Ints *)memory)[v] = (Ints){0} + pattern;
        else
            for (size_t i = vectors * VECTOR_BYTES; i < bytes; i++)
                memory[i] = value;
    }
}
