// Where kernels run. host/device.c provides this interface for CPUs; offload/memory.c does, with
// offload/gpu.c or offload/emulated.c, for a device with its own memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GUARD_BYTES = 16384 }; // a multiple of 256, so that arrays keep their alignment

typedef struct {
    const char *kind; // "host", "gpu" or "emulated"
    char name[128];
    char problem[400];      // why it is not usable; empty when it is
    char generation[16];    // of a GPU, such as "sm_90" or "gfx90a"
    const char *interface;  // of a GPU's driver: "CUDA" or "HSA"
    char driver[16];        // the version of that interface
    char uuid[48], pci[24]; // of a GPU, which tell it from its like
    int count;              // such devices in the machine
    int units;              // a GPU's multiprocessors, or a CPU's hardware threads
    int widest_team;        // 0 when any width may be asked for
    int warp;               // a GPU's lanes that run together
    double memory_bytes, cache_bytes;
    size_t shared_bytes;        // the most that a GPU's team can have
    bool matrix_f64, matrix_i8; // offload/matrix_unit.h multiplies these on tensor cores
    bool own_memory;            // arrays must be copied to it
    bool is_slice;              // one MIG instance of a card
    bool spins;                 // the host busy-waits for its kernels
} Device;

// By OpenMP's number for it, before device_open.
void device_choose(int number);
int device_choices(void);             // at least 1
uint64_t device_choices_digest(void); // the same in processes that see the same cards

// Finds and starts the device on the first call, so that start-up is outside every clock.
const Device *device_open(bool spin);
const Device *device_get(void);

// The thread_limit to pass for a --block.
int device_block(int asked);

// The rest is for a device with its own memory. Its arrays are known by their host addresses.
double device_free_bytes(void);
bool device_pin(void *host, size_t bytes);
void device_unpin(void *host);

// Each array gets room for a guard zone on either side, where an `offset` can reach it.
bool device_allocate(void *host, size_t bytes);
void device_release(void *host);
// Lets another host address stand for an array's memory too.
void device_lend(void *mapped_at, void *host, size_t bytes);
void device_take_back(void *host);
void device_upload(void *mapped_at, ptrdiff_t offset, const void *from, size_t bytes);
void device_download(void *to, void *mapped_at, ptrdiff_t offset, size_t bytes);
void device_copy(void *to_mapped_at, void *from_mapped_at, size_t bytes);
void device_set_bytes(void *host, unsigned char value, size_t bytes);

// What launch_in_clusters asked for, until the launch takes it; or 0.
extern _Thread_local int next_cluster_size;
