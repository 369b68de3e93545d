// A second kernel's results, kept where kernels run, so that all of a large result can be compared
// without moving it.
#pragma once

#include "run/storage.h"

typedef struct {
    Block results[MAX_ARRAYS];
    bool on_device;
} Witness;

// Runs `kernel` on `start`, whose arrays are the storage's.
Witness witness_run(Kernel *kernel, const Problem *start, Storage *storage);
void witness_free(Witness *witness);

// Finds the elements of the mapped array `a` that are not finite, or that differ from the witness's
// by more than `share` of its size. Returns their number, or more than `most` if there are more.
int64_t witness_differences(const Witness *witness, const Storage *storage, int a, double share,
                            int64_t *indices, int64_t most);
