// A problem's arrays on the host and on the device.
#pragma once

#include "base/point.h"

// Every bit set: NaN in a real and -1 in an integer.
enum { POISON = 0xff };

typedef struct {
    Point point; // the one that it was made for
    Arrays arrays;
    int count;
    void *host[MAX_ARRAYS];
    bool leaves_host;
    bool pinned;  // really, not just asked for
    bool mapped;  // the arrays exist on the device now
    bool changed; // the host holds results, not inputs and poison
} Storage;

// Allocates the host's arrays and fills or loads the inputs. False when memory is short.
bool storage_create(Storage *storage, const Point *point);
void storage_destroy(Storage *storage);

// Whether `point` has the same arrays and inputs, which saves making them again.
bool storage_serves(const Storage *storage, const Point *point);

// The point's problem with these arrays.
Problem storage_problem(const Storage *storage, const Point *point);

// Puts the inputs back in the host's arrays, and poisons the rest.
void storage_reset(Storage *storage);
void storage_save(const Storage *storage, const char *folder);

// These do nothing for kernels that run in the host's memory.
void storage_map(Storage *storage);
void storage_unmap(Storage *storage);
void storage_poison_device(const Storage *storage);
void storage_upload(const Storage *storage);

// Brings the results to the host's arrays from wherever swap_arrays left them in `after`.
void storage_download(Storage *storage, const Problem *after);

void parallel_copy(void *to, const void *from, size_t bytes);
