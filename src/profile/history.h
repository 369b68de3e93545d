// Remembers what each range of host memory last carried to or from a device, and so finds the
// transfers and allocations that repeat an earlier one.
#pragma once

#include "log.h"

// A place on the device. Freed memory is used again, so the address alone does not identify it.
typedef struct {
    const void *address;
    int64_t allocation; // its serial number, or 0 for a global variable
} Buffer;

typedef struct {
    Tally *tally; // says which way, and which device
    const void *host;
    int64_t bytes;
    Buffer buffer;
    Held held;       // before an upload
    bool is_routine; // such as omp_target_memcpy, which may fill many buffers from one array
} Copy;

// Reads all of the copy's bytes if they have `arrived`, and returns how long that took.
// It takes the log's lock.
int64_t history_note_copy(Copy copy, bool arrived);

// The rest need the log's lock.
Buffer history_buffer(int64_t device, const void *address);

// Whether there is a last copy of these bytes of the host to compare with, and its buffer.
bool history_last_buffer(int64_t device, const void *host, int64_t bytes, Buffer *last);

static inline bool same_buffer(Buffer a, Buffer b) {
    return a.address == b.address && a.allocation == b.allocation;
}

void history_note_allocation(Tally *tally, const void *host, int64_t bytes, const void *on_device);

// Returns the tally of the allocation, or NULL.
Tally *history_note_release(int64_t device, const void *on_device);
